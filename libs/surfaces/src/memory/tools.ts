import { MAX_REPLY_CHARS, type OperationName } from "@shoal/contracts";
import { RESTORE_DAYS } from "@shoal/contracts/memory/limits";
import { ANY_OBJECT, type PlainSchema } from "../arguments.ts";
import { textResult } from "../reply.ts";
import type { Tool, ToolResult } from "../surface.ts";
import { type ToolDeclaration, tool } from "../tool.ts";
import { envelope, isFault, problemEnvelope } from "./envelope.ts";
import { recall } from "./recall.ts";

const REPO = "The git remote, else the main checkout's path";

const filters = {
  repo: "A git remote, name or path",
  date_from: "ISO-8601, inclusive",
  date_to: "",
};

const ranking = {
  ...filters,
  top_k: "Default 5",
  prefer_repo: "Rank this repository first",
  as_of: "Only what memory held at this time",
};

/** A conversation that comes as a string is refused, not parsed: models mangle long JSON inside JSON. */
const conversation_json: PlainSchema = { ...ANY_OBJECT, coerce: false };

const AUTHOR_FILTERS = ["author", "mine", "visibility"] as const;

const idempotent = { idempotentHint: true };

function result(body: Record<string, unknown>): ToolResult {
  return { ...textResult(JSON.stringify(body)), structuredContent: body };
}

/** Answers in memory's envelope. An operation that can cut its own reply is told how much fits. */
function memoryTool<Name extends OperationName>(
  name: Name,
  declared: Omit<ToolDeclaration<Name>, "fail">,
  onFailure = {},
): Tool {
  return tool(name, {
    prepare: (args, takes) => (takes.properties?.max_chars ? { ...args, max_chars: MAX_REPLY_CHARS } : args),
    render: (output) => result(envelope(output as object)),
    ...declared,
    fail: (problem) => ({
      ...result({ ...problemEnvelope(problem, name), ...onFailure }),
      // Clients learn of a refusal from `status`, and many throw on `isError` before they read it.
      ...(isFault(problem) && { isError: true }),
    }),
  });
}

export const tools: readonly Tool[] = [
  recall,
  memoryTool("memory_search", {
    description:
      'Search this user\'s conversations, notes, commands, edits and commits from any AI client. Takes keywords, a "phrase", ' +
      "a question, a pasted error, a path or a hash. A row is an excerpt; a lower score is better. To read around it, call " +
      "memory_retrieve with its id and around = chunk_index, or step = step.index.",
    hide: ["max_chars", "typing", "any_project", ...AUTHOR_FILTERS],
    describe: { ...ranking, limit: "" },
  }),
  memoryTool("memory_ask", {
    description:
      "Gather cited evidence on a question from memory, with a confidence. answer_basis is not_found when memory holds " +
      "nothing on it. memory_search costs fewer tokens.",
    hide: ["max_chars", ...AUTHOR_FILTERS],
    describe: ranking,
  }),
  memoryTool("memory_retrieve", {
    description: "Read a conversation or note. Pass cursor back to read on.",
    daily: true,
    hide: ["max_chars", "any_project"],
    simplify: { memory_status: { type: "string" } },
    describe: { id: "", revision: "", step: "Read around this step" },
  }),
  memoryTool("memory_list", {
    description: "List conversations and notes, the most recently active first.",
    hide: ["max_chars", "order", "any_project", ...AUTHOR_FILTERS],
    describe: filters,
  }),
  memoryTool("memory_remember", {
    description:
      "Save a short note for later sessions: a decision, a preference, a fix. It must stand alone.",
    daily: true,
    hide: ["source"],
    // A model that chose "shared" with nobody to share with would expose the note to whoever is invited later.
    forTeams: ["visibility"],
    describe: {
      key: "Its subject. A later note with this key and repo supersedes it",
      repo: REPO,
      visibility: "To your team. Default: shared if repo is set",
    },
    annotations: idempotent,
  }),
  memoryTool("memory_insert", {
    description: "Save a conversation. A repeat is not doubled, and new messages are appended.",
    simplify: { conversation_json },
    describe: {
      conversation_json:
        'An object, not a string: {"messages":[{"role":"user"|"assistant","text":"..."}]}, and optionally title, source ' +
        "(your client's name), timestamp, tags, metadata {summary, upstream_thread_id}. Omit id.",
      repo: REPO,
    },
    annotations: idempotent,
  }),
  memoryTool(
    "memory_validate",
    {
      description: "Check a conversation as memory_insert would; store nothing.",
      simplify: { conversation_json },
      hide: ["project_id", "repo"],
      describe: { conversation_json: "As for memory_insert" },
    },
    { valid: false },
  ),
  memoryTool("memory_forget", {
    description: `Hide a conversation or note everywhere, when the user asks. They can restore it for ${RESTORE_DAYS} days.`,
    annotations: { ...idempotent, destructiveHint: true },
  }),
];
