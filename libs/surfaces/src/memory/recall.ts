import { clip } from "@shoal/contracts";
import type { Recalled } from "@shoal/contracts/memory/recall";
import { errorResult, renderWithinBudget } from "../reply.ts";
import type { Tool } from "../surface.ts";
import { tool } from "../tool.ts";

/** memory_retrieve takes any unique start of an id. */
const SHORT_ID_CHARS = 8;
const TITLE_CHARS = 40;

const ofAnyToken = tool("recall", {
  description:
    "Search all that this user and their agents said, did and noted: past sessions with their commands, errors and " +
    'edits, notes, imported documents, thoughts and tasks. Takes a question, keywords, an error, a path or a "phrase". ' +
    "memory_retrieve reads around a row's id.",
  daily: true,
  hide: [
    "until",
    "prefer_repo",
    "branch",
    "source",
    "tags",
    "as_of",
    "project_id",
    "any_project",
    "time_zone",
    "typing",
    "author",
    "mine",
    "visibility",
  ],
  render({ results, warnings = [] }) {
    const rows = results.length > 0 ? results.map(describe) : ["Nothing matches."];
    return renderWithinBudget(rows.length, (count) => [...rows.slice(0, count), ...warnings].join("\n\n"));
  },
  fail: ({ message }) => errorResult(message),
});

/** It is listed with the rest of its toolset. A token that may only read another service can still call it. */
export const recall: Tool = { ...ofAnyToken, scope: "memory:read" };

/** Stored text is indented, so that none can pass for a row's heading. */
function describe(row: Recalled): string {
  const text = row.answer === undefined ? row.text : `${row.text}\n→ ${row.answer}`;
  return `${headingOf(row).replace(/\s+/g, " ")}\n ${text.replace(/\s*[\n\r\u2028\u2029]\s*/g, "\n ")}`;
}

function headingOf(row: Recalled): string {
  const { kind, id, place, step, workspace, time, by, repo, title, status, author, visibility } = row;
  const shortId = id.slice(0, SHORT_ID_CHARS);
  const address = {
    conversation: `${shortId}#${place}`,
    step: `${shortId}#s${step}`,
    note: `note ${shortId}`,
    record: `record ${id} in ${workspace}`,
    thought: `thought ${place + 1} of ${id}`,
    task: `task ${id} (${status})`,
  }[kind];
  const about = kind === "thought" ? title : repo?.split("/").at(-1);
  const sharer = visibility === "shared" && `(shared by ${author})`;
  return [address, time.slice(0, "YYYY-MM-DD".length), by, about && clip(about, TITLE_CHARS), sharer]
    .filter(Boolean)
    .join(" ");
}
