import { z } from "zod";
import { visibility } from "./fields.ts";
import { STEP_KINDS } from "./steps.ts";

export const count = z.number().int().min(0);
export const cursor = z.string().nullable().describe("Pass it back to go on; null at the end");
export const masked = count.describe("How many credentials were masked");

/** Absent on the owner's private things, so that someone who works alone never sees them. */
export const attribution = {
  author: z.string().optional().describe("The person who saved it"),
  visibility: visibility.optional(),
};

const kind = z.enum(["conversation", "note"]);

const message = z.object({
  role: z.string(),
  text: z.string(),
  name: z.string().optional(),
  timestamp: z.string().optional(),
  kind: z.string().optional(),
});

const step = z.object({
  kind: z.enum(STEP_KINDS),
  after: count.describe("How many messages precede it"),
  timestamp: z.string().optional(),
  text: z.string(),
  purpose: z.string().optional(),
  outcome: z.enum(["ok", "failed", "rejected"]).optional(),
  output: z.string().optional(),
  files: z.array(z.string()).optional(),
  ref: z.string().optional(),
  web: z.boolean().optional(),
});

const shownStep = step.extend({ index: count, truncated: z.literal(true).optional() });

const header = z.object({
  id: z.string(),
  source: z.string(),
  timestamp: z.string(),
  title: z.string().optional(),
  metadata: z.looseObject({ tags: z.array(z.string()).optional(), repo: z.string().optional() }),
});

const history = z
  .array(z.object({ text: z.string(), timestamp: z.string(), author: attribution.author }))
  .describe("A note's earlier texts, oldest first");

export const memory = header.extend({
  ...attribution,
  messages: z.array(message),
  steps: z.array(shownStep).optional().describe("Those that stand among these messages"),
  kind: z.literal("note").optional(),
  key: z.string().optional(),
  history: history.optional(),
});

export const citation = z.object({ id: z.string(), chunk_index: count, score: z.number(), text: z.string() });

export const searchRow = citation.extend({
  score: z.number().describe("From 0 to 1; lower is better"),
  ...attribution,
  role: z.string(),
  name: z.string().optional(),
  kind: z.string().optional().describe("How a person said it, if not as an ordinary prompt"),
  step: z
    .object({ index: count, kind: z.string(), outcome: z.string().optional() })
    .optional()
    .describe("Set if the row is a step. Its chunk_index is then that of the message before it"),
  timestamp: z.string().optional().describe("When it was said or done"),
  truncated: z.literal(true).optional(),
  answer: z
    .object({ chunk_index: count, text: z.string() })
    .optional()
    .describe("What a question was answered with"),
  competes: z
    .literal(true)
    .optional()
    .describe("Set on two rows, of which the first may have replaced the second"),
  conversation: header.extend({
    messages: z.array(message).optional(),
    truncated: z.literal(true).optional(),
  }),
  conversation_score: z.number(),
  conversation_match_count: count,
  matching_chunks: count.optional(),
  evidence_chunks: z.array(citation).optional(),
  used_in_answer: z.boolean().optional(),
  thread_id: z.string().optional(),
  thread_conversation_ids: z.array(z.string()).optional(),
  thread_conversation_count: count.optional(),
  matching_conversations: count.optional(),
});

export const answer = z.object({
  answer: z.string(),
  confidence: z.enum(["high", "medium", "low", "none"]),
  confidence_reason: z.string(),
  answer_basis: z.enum(["direct_memory", "not_found"]),
  results: z.array(searchRow),
  citations: z.array(citation),
  provenance: z.array(
    z.object({
      conversation_id: z.string(),
      author: attribution.author,
      source: z.string(),
      title: z.string().nullable(),
      repo: z.string().optional(),
      stored_at: z.string(),
      matching_chunks: count,
      used_in_answer: z.boolean(),
    }),
  ),
  evidence: z.array(
    z.object({
      type: z.literal("chunk"),
      conversation_id: z.string(),
      chunk_index: count,
      role: z.string(),
      text: z.string(),
      score: z.number(),
      used_in_answer: z.boolean(),
    }),
  ),
  structured_evidence: z.object({ facts: z.array(z.unknown()), results: z.array(searchRow) }),
  context_tokens_used: count.optional(),
  chunks_selected: count.optional(),
  chunks_dropped: count.optional(),
  tokenizer_used: z.string().optional(),
});

export const listRow = z.object({
  id: z.string(),
  kind,
  ...attribution,
  source: z.string(),
  timestamp: z.string(),
  last_timestamp: z.string().optional().describe("Of its latest message or step, if that is later"),
  updated_at: z.string(),
  title: z.string().optional().describe("If none was given, how the person's first request begins"),
  tags: z.array(z.string()),
  repo: z.string().optional(),
  key: z.string().optional(),
  branch: z.string().optional(),
  automated: z.literal(true).optional(),
  message_count: count,
  step_count: count.optional(),
  changes: z
    .array(shownStep.pick({ index: true, kind: true, text: true, timestamp: true, ref: true }))
    .optional()
    .describe("With the filter `file`: the latest steps that changed it"),
  next_commit: z
    .string()
    .optional()
    .describe("With the filter `file`: the hash of the session's first commit from its latest change on"),
  text: z.string().describe("A note's text, or how a conversation opens"),
  truncated: z.literal(true).optional(),
});

export const forgottenRow = listRow.extend({ forgotten_at: z.string(), erase_at: z.string() });

export const importOutcome = z.object({
  outcome: z.enum(["added", "updated", "unchanged", "skipped"]),
  id: z.string().optional().describe("The stored id; absent if skipped"),
  message_count: count.optional().describe("How many messages are stored now"),
  cursor: z.string().optional().describe("For the next part, if the item had `more`"),
  reason: z.enum(["invalid", "forgotten", "erased", "superseded", "other_project", "unknown"]).optional(),
  message: z.string().optional().describe("Why it was skipped, for a person"),
});

const exportedHeader = header.extend({ project_id: z.string() });

export const exportedItem = z.discriminatedUnion("kind", [
  exportedHeader.extend({
    kind: z.literal("conversation"),
    repo_aliases: z.array(z.string()).optional(),
    repo_root_commit: z.string().optional(),
    messages: z.array(message),
    steps: z.array(step.extend({ key: z.string() })).optional(),
    after: count
      .optional()
      .describe("Set on a later part of the item before: how many messages came earlier"),
    history: z
      .array(z.object({ from: count, messages: z.array(message) }))
      .optional()
      .describe(
        "Earlier revisions, oldest first: each is the next one up to the place `from`, and then its own messages. On the last part",
      ),
  }),
  exportedHeader.extend({
    kind: z.literal("note"),
    key: z.string().optional(),
    text: z.string(),
    history: history.optional(),
  }),
]);

const tally = { conversations: count, notes: count, messages: count };

export const stats = z.object({
  ...tally,
  forgotten: count,
  days: z.array(z.object({ day: z.string(), ...tally })).describe("By UTC day of `timestamp`, oldest first"),
  sources: z.array(z.object({ source: z.string(), ...tally })).describe("The largest first, at most 100"),
  repos: z.array(z.object({ repo: z.string(), ...tally })).describe("The largest first, at most 100"),
});

export type Memory = z.output<typeof memory>;
export type ShownStep = z.output<typeof shownStep>;
export type Citation = z.output<typeof citation>;
export type SearchRow = z.output<typeof searchRow>;
export type Answer = z.output<typeof answer>;
export type ListRow = z.output<typeof listRow>;
export type ImportOutcome = z.output<typeof importOutcome>;
export type ExportedItem = z.output<typeof exportedItem>;
export type Stats = z.output<typeof stats>;
