import { z } from "zod";
import { defineOperations } from "../operation.ts";
import { erasePerson } from "../person-erasure.ts";
import { briefingDeclarations } from "./briefing.ts";
import { conversation, type ImportItem, type LaterPart, laterMessages } from "./conversation.ts";
import {
  anyProject,
  authorFilters,
  branch,
  file,
  nonBlank,
  projectId,
  repo,
  source,
  tags,
  timestamp,
  timeZone,
} from "./fields.ts";
import {
  BULK_TIMEOUT_MS,
  MAX_IMPORT_ITEMS,
  MAX_SEARCH_ROWS,
  MAX_TITLE_CHARS,
  MAX_VERSION_IDS,
  PAGE_CHARS,
  RESTORE_DAYS,
} from "./limits.ts";
import { noteDeclarations } from "./note-operations.ts";
import * as reply from "./replies.ts";
import { sharingDeclarations } from "./sharing.ts";
import { steps } from "./steps.ts";

const id = nonBlank(128).toLowerCase();
const rows = z.number().int().min(1).max(MAX_SEARCH_ROWS);
const queryText = nonBlank(10_000);
const project_id = projectId.default("default");
const memory_status = z.enum(["active", "pending_review", "rejected", "all"]).default("active");
const maxChars = z
  .number()
  .int()
  .min(2000)
  .max(PAGE_CHARS)
  .default(PAGE_CHARS)
  .describe("Cut the reply to this much JSON");

const selection = {
  source: source.optional(),
  repo: repo.optional(),
  date_from: timestamp.optional().describe("Inclusive"),
  date_to: timestamp.optional().describe("Inclusive; a bare date covers its whole day"),
};

const filters = {
  ...selection,
  ...authorFilters,
  tags: tags.optional().describe("All must be present"),
  thread_id: z.string().optional(),
  kind: z.enum(["conversation", "note"]).optional(),
};

const ranking = {
  ...filters,
  project_id,
  memory_status,
  top_k: rows.default(5),
  file: file.optional(),
  branch: branch.optional(),
  time_zone: timeZone.optional(),
  prefer_repo: repo.optional().describe("Matches from this repository rank first"),
  as_of: timestamp.optional().describe("Only what memory held at this time; a bare date means its end"),
  result_mode: z.enum(["chunks", "compact", "conversations", "threads"]).default("chunks"),
  include_messages: z.boolean().default(false),
  max_chars: maxChars,
};

const copies = z
  .array(z.string())
  .optional()
  .describe("Other conversations, such as resumed copies, that still hold some of its lines");

const paging = { limit: rows.default(20), cursor: z.string().optional() };

export const memoryOperations = defineOperations("memory", {
  memory_validate: {
    description: "Check a conversation as memory_insert would, and store nothing.",
    kind: "read",
    input: z.object({ conversation_json: conversation, project_id, repo: repo.optional() }),
    output: z.object({ valid: z.literal(true) }),
  },
  memory_insert: {
    description:
      "Save a conversation. One that is already stored is not doubled, and one that has grown is appended to.",
    kind: "write",
    input: z.object({ conversation_json: conversation, project_id, repo: repo.optional() }),
    output: z.object({
      id: z.string(),
      deduplicated: z.boolean(),
      appended_messages: reply.count,
      embedded_chunks: reply.count,
      chunks: reply.count,
      masked: reply.masked,
    }),
  },
  memory_append: {
    description:
      "Store steps, and messages after the first `after` of a conversation, which must have that many. Messages that are already " +
      "there change nothing; from the first that differs they replace the rest, as a new revision.",
    kind: "write",
    input: z.object({
      id,
      after: reply.count.max(2 ** 30),
      messages: laterMessages,
      steps: steps.default([]),
      title: nonBlank(MAX_TITLE_CHARS).optional(),
    }),
    output: z.object({
      id: z.string(),
      outcome: z.enum(["updated", "unchanged"]),
      message_count: reply.count,
      masked: reply.masked,
    }),
  },
  memory_import: {
    description:
      "Save many conversations and notes, behind other callers. An item is what memory_insert takes or memory_export " +
      "gives. It is matched by id, by source and metadata.upstream_thread_id, or by content; an edited one becomes a " +
      "new revision, and the start of a stored one changes nothing. A bad item is skipped, and the rest land. A " +
      "conversation may have `steps`. Send one that is too long for a request with `more: true` and all the messages " +
      "that fit; then send the rest as items {cursor, messages, steps, more}, each with the cursor of the result before.",
    kind: "write",
    timeoutMs: BULK_TIMEOUT_MS,
    input: z.object({
      items: z.array(z.custom<ImportItem | LaterPart>()).max(MAX_IMPORT_ITEMS),
      include_erased: z.boolean().default(false).describe("Bring back what was erased"),
      known_only: z
        .boolean()
        .default(false)
        .describe("Only update what is stored: skip what is new, as `unknown`"),
    }),
    output: z.object({
      results: z.array(reply.importOutcome).describe("One for each item, in order"),
      masked: reply.masked,
    }),
  },
  memory_versions: {
    description:
      "Tell which of these conversations and notes are stored and not forgotten, each with a version that changes " +
      "whenever it does. An importer learns from it what it need not send again.",
    kind: "read",
    // As bulk work, it does not make the import that follows give way to it.
    timeoutMs: BULK_TIMEOUT_MS,
    input: z.object({ ids: z.array(z.guid().toLowerCase()).max(MAX_VERSION_IDS) }),
    output: z.object({ versions: z.array(z.object({ id: z.string(), version: z.string() })) }),
  },
  ...noteDeclarations,
  ...sharingDeclarations,
  ...briefingDeclarations,
  memory_search: {
    description: "Find the messages, steps and notes that best match a query.",
    kind: "read",
    input: z.object({
      query: z
        .string()
        .trim()
        .min(1, "must not be blank; to browse by filters alone, use memory_list")
        .pipe(queryText),
      typing: z.boolean().optional().describe("The last word may be unfinished"),
      any_project: anyProject,
      limit: rows.optional().describe("Default: top_k"),
      cursor: z
        .string()
        .regex(/^\d{1,9}$/, "must be the cursor of an earlier page")
        .optional(),
      ...ranking,
    }),
    output: z.object({ results: z.array(reply.searchRow), cursor: reply.cursor }),
  },
  memory_ask: {
    description:
      "Gather cited evidence on a question, and say how well it covers it. No language model is used.",
    kind: "read",
    input: z.object({
      question: queryText,
      max_context_tokens: z.number().int().min(1).optional(),
      ...ranking,
    }),
    output: reply.answer,
  },
  memory_retrieve: {
    description:
      "Read a conversation with its steps, or a note. A long one comes in pages, which may end inside a message.",
    kind: "read",
    input: z.object({
      id: id.describe("Or any unique start of it"),
      project_id,
      any_project: z.boolean().optional().describe("Find the id in whichever project has it"),
      memory_status,
      from: reply.count.default(0).describe("The first message, from 0"),
      around: reply.count
        .max(2 ** 30)
        .optional()
        .describe("Read around this message: a row's chunk_index"),
      step: reply.count.optional().describe("Read around the step with this index"),
      count: z.number().int().min(1).optional().describe("How many messages; around a hit, on each side"),
      steps: z.boolean().default(true).describe("false: messages only"),
      revision: z.number().int().min(1).optional().describe("Default: the newest"),
      cursor: z
        .string()
        .regex(/^\d{1,9}(:\d{1,9}){5}$/, "must be the cursor of an earlier page")
        .optional(),
      max_chars: maxChars,
    }),
    output: z.object({
      id: z.string(),
      memory: reply.memory,
      revision: reply.count,
      message_count: reply.count,
      step_count: reply.count.optional(),
      from: reply.count.describe("The place of the first message given"),
      continues: z.literal(true).optional().describe("The first message goes on from the page before"),
      cursor: reply.cursor,
    }),
  },
  memory_list: {
    description:
      "List conversations and notes, the most recently active first. A session and its resumed copies are one row.",
    kind: "read",
    input: z.object({
      ...filters,
      file: file.optional(),
      branch: branch.optional(),
      ...paging,
      project_id,
      any_project: anyProject,
      order: z
        .enum(["timestamp", "updated"])
        .default("timestamp")
        .describe("When its last message or step took place, or when it was last saved"),
      max_chars: maxChars,
    }),
    output: z.object({ results: z.array(reply.listRow), cursor: reply.cursor }),
  },
  memory_timeline: {
    description: "The conversations and notes of one day, a row each.",
    kind: "read",
    input: z.object({
      day: z.iso.date("must be a date, as YYYY-MM-DD"),
      limit: paging.limit,
      max_chars: maxChars,
    }),
    output: z.object({ results: z.array(reply.searchRow) }),
  },
  memory_export: {
    description:
      "Page through all of your own that is not forgotten, in the form that memory_import takes. A long conversation comes in " +
      "parts that follow each other: join those that have `after` to the one before, or pass them to memory_append.",
    kind: "read",
    input: z.object({ ...filters, project_id: projectId.optional(), cursor: z.string().optional() }),
    output: z.object({ items: z.array(reply.exportedItem), cursor: reply.cursor }),
  },
  memory_stats: {
    description: "Count what memory holds: in all, and by day, source and repo.",
    kind: "read",
    input: z.object({
      ...filters,
      project_id: projectId.optional(),
      time_zone: timeZone.optional().describe("Whose days are counted: an IANA name. Default: UTC"),
    }),
    output: reply.stats,
  },
  memory_forget: {
    description: `Hide a conversation or a note everywhere. Its author or an admin can restore it for ${RESTORE_DAYS} days; then it is erased.`,
    kind: "write",
    input: z.object({ id }),
    output: z.object({ id: z.string(), erase_at: z.string(), copies }),
  },
  memory_forgotten: {
    description:
      "List what is forgotten and can still be restored, the latest first: one's own, and for an admin the shared too.",
    kind: "read",
    scope: "tokens",
    input: z.object(paging),
    output: z.object({ results: z.array(reply.forgottenRow), cursor: reply.cursor }),
  },
  memory_restore: {
    description: "Undo memory_forget, of one's own thing or, for an admin, of any.",
    kind: "write",
    scope: "tokens",
    input: z.object({ id }),
    output: z.object({ id: z.string() }),
  },
  memory_erase_person: erasePerson,
  memory_erase: {
    description:
      "Destroy for good one conversation or note, or all that match the filters, forgotten or not. They must be one's own. An admin may also erase what is shared, and anything by its id.",
    kind: "write",
    scope: "tokens",
    timeoutMs: BULK_TIMEOUT_MS,
    input: z
      .strictObject({
        id: id.optional(),
        ...selection,
        dry_run: z.boolean().default(false).describe("Only count"),
      })
      .refine(
        ({ dry_run: _, ...chosen }) => Object.keys(chosen).length > 0,
        "Say what to erase: an id, or any of repo, source, date_from and date_to",
      ),
    output: z.object({ matched: reply.count, erased: reply.count, copies }),
  },
});
