import { type Client, unchecked } from "@shoal/contracts/client";
import type { Recalled } from "@shoal/contracts/memory/recall";
import type { ListRow, SearchRow } from "@shoal/contracts/memory/replies";
import { clip } from "@shoal/contracts/text";
import { connect } from "../client/connect.ts";
import { findRecords, printHits } from "../query/records.ts";
import { oneLine, print, printable } from "../terminal/output.ts";
import { dayOf, sharedBy, tableOf } from "./header.ts";
import {
  type AuthorOptions,
  authorFiltersOf,
  repoNamed,
  type SelectionOptions,
  selectionOf,
} from "./selection.ts";

const SEARCH_ROWS = 10;
const LABEL_CHARS = 60;

interface RecallOptions extends SelectionOptions, AuthorOptions {
  tag?: string[];
  project?: string;
  limit?: number;
  preferRepo?: string;
  asOf?: string;
  file?: string;
  branch?: string;
  notes?: boolean;
  records?: boolean;
  forgotten?: boolean;
  cursor?: string;
}

export async function search(query: string, options: RecallOptions): Promise<void> {
  const call = await connect(options);
  const limit = options.limit ?? SEARCH_ROWS;
  if (options.records) return printHits(await findRecords(call, query, limit), options);
  const asked: Record<string, unknown> = { query, limit, time_zone: localZone(), ...filtersOf(options) };
  if (options.json) {
    const found = await call("memory_search", unchecked(asked));
    if (found.results.length === 0) console.error("Nothing matches.");
    return print(found, options, () => "");
  }
  const { date_from: since, date_to: until, ...rest } = asked;
  const { results, warnings = [] } = await call("recall", unchecked({ ...rest, since, until }));
  for (const warning of warnings) console.error(printable(warning));
  if (results.length === 0) console.error(printable(`Nothing matches.${await hintFor(call, options)}`));
  print(results, options, () => results.map(describeRecalled).join("\n\n"));
}

export async function ask(question: string, options: RecallOptions): Promise<void> {
  const call = await connect(options);
  const answer = await call("memory_ask", {
    question,
    top_k: options.limit,
    time_zone: localZone(),
    ...filtersOf(options),
  });
  print(answer, options, ({ results, confidence, confidence_reason: reason }) =>
    results.length === 0
      ? reason
      : [...results.map(describeRow), `Confidence: ${confidence}. ${reason}`].join("\n\n"),
  );
}

export async function list(options: RecallOptions): Promise<void> {
  const call = await connect(options);
  const paging = { limit: options.limit, cursor: options.cursor };
  const page: { results: (ListRow & { erase_at?: string })[]; cursor: string | null } = options.forgotten
    ? await call("memory_forgotten", paging)
    : await call("memory_list", {
        ...paging,
        ...filtersOf(options),
        kind: options.notes ? "note" : undefined,
      });
  const rows = page.results.map(
    ({ id, timestamp, last_timestamp, erase_at, source, repo = "", title, text }) => [
      id,
      dayOf(erase_at ?? last_timestamp ?? timestamp),
      oneLine(source),
      oneLine(repo),
      clip(oneLine(title ?? text), LABEL_CHARS),
    ],
  );
  const headings = ["id", options.forgotten ? "erased on" : "date", "source", "repo", "about"];
  print(page, options, () => tableOf(headings, rows, page.results));
  if (rows.length === 0) console.error(printable(`Nothing to list.${await hintFor(call, options)}`));
  if (page.cursor) console.error(`There is more: add --cursor=${page.cursor}`);
}

/** Why an empty result may not be what was meant. The token may not be allowed to find that out. */
async function hintFor(call: Client, { source, json }: RecallOptions): Promise<string> {
  if (json) return "";
  const stats = source ? await call("memory_stats", {}).catch(() => undefined) : undefined;
  const sources = stats?.sources.map((row) => row.source) ?? [];
  if (source && sources.length > 0 && !sources.includes(source))
    return ` The sources are: ${sources.join(", ")}.`;
  return "";
}

function filtersOf(options: RecallOptions): object {
  const { tag, project, preferRepo, asOf, file, branch } = options;
  return {
    ...selectionOf(options),
    ...authorFiltersOf(options),
    file,
    branch,
    tags: tag,
    project_id: project,
    prefer_repo: repoNamed(preferRepo),
    as_of: asOf,
  };
}

function localZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

function describeRow(row: SearchRow): string {
  const {
    id,
    chunk_index: place,
    text,
    truncated = false,
    conversation,
    timestamp: time = conversation.timestamp,
  } = row;
  const { source, title, metadata } = conversation;
  const about = { source, title, repo: metadata.repo as string | undefined, by: row.name ?? row.role };
  const parts = {
    step: row.step?.index,
    answer: row.answer?.text,
    author: row.author,
    visibility: row.visibility,
  };
  return describeRecalled({ kind: "conversation", id, place, time, text, truncated, ...about, ...parts });
}

function describeRecalled(row: Recalled): string {
  const { kind, id, step, by, text, answer } = row;
  const address = ["conversation", "step", "note"].includes(kind)
    ? `${id}#${step === undefined ? row.place : `s${step}`}`
    : id;
  const about = [
    address,
    dayOf(row.time),
    row.source ?? kind,
    row.status,
    row.workspace,
    row.repo,
    row.title,
    sharedBy(row),
  ];
  // A record's text starts with its name, which the first line shows already.
  const said = kind === "record" && text.startsWith(`${row.title}\n`) ? text.replace(/^.*\n/, "") : text;
  // A step's lines mean something: the command, its output, and what mended it.
  const lines = step === undefined ? [by ? `${by}: ${said}` : said] : said.split("\n");
  const body = `${lines.map(oneLine).join("\n  ")}${row.truncated ? " …" : ""}`;
  const reply = answer ? `\n  answer: ${oneLine(answer)}` : "";
  return `${about.flatMap((field) => (field ? oneLine(field) : [])).join("  ")}\n  ${body}${reply}`;
}
