// One search over everything, and the embeddings that let it go by meaning.

import { z } from "zod";
import { defineOperations } from "../operation.ts";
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
import { MAX_SEARCH_ROWS } from "./limits.ts";
import { attribution } from "./replies.ts";

export const RECALL_KINDS = ["conversation", "step", "note", "record", "thought", "task"] as const;
export type RecallKind = (typeof RECALL_KINDS)[number];

const count = z.number().int().min(0);

const recalled = z.object({
  kind: z.enum(RECALL_KINDS),
  id: z.string().describe("Of the conversation, note, record, chain of thought or task"),
  place: count.describe("Of the message, thought or task's note, from 0. Of a step, the message before it"),
  step: count.optional(),
  workspace: z.string().optional(),
  time: z.string().describe("When it was said or done"),
  ...attribution,
  by: z.string().optional(),
  source: z.string().optional(),
  repo: z.string().optional(),
  title: z.string().optional(),
  status: z.string().optional().describe("Of a task"),
  text: z.string(),
  truncated: z.boolean(),
  answer: z.string().optional().describe("Of a question: from the message that follows"),
});
export type Recalled = z.output<typeof recalled>;

const embeddingsStatus = z.object({
  state: z
    .enum(["off", "indexing", "ready"])
    .describe("`ready` means that all that was acknowledged in this space has its vector"),
  ranking: z.enum(["words", "words and meaning"]),
  model: z.string().optional(),
  download: z.object({ received: count, total: count }).optional().describe("In bytes"),
  passages: count.optional().describe("How many have a vector"),
  pending: count.optional().describe("How many texts wait for theirs"),
  refused: count.optional().describe("How many texts the provider would not take"),
  error: z.string().optional(),
  retry_at: z.string().optional(),
});
export type EmbeddingsStatus = z.output<typeof embeddingsStatus>;

export const recallOperations = defineOperations("memory", {
  recall: {
    description:
      "Search conversations, steps, notes, records, chains of thought and tasks in one ranking, as far as the token " +
      "may read them. A filter leaves out the kinds that have no such property.",
    kind: "read",
    scope: "any",
    input: z.object({
      query: nonBlank(10_000),
      repo: repo.optional().describe("Only this repository: its name, remote or path"),
      file: file.optional(),
      kind: z.enum(RECALL_KINDS).optional(),
      since: timestamp.optional().describe("ISO-8601"),
      limit: z.number().int().min(1).max(MAX_SEARCH_ROWS).default(5),
      until: timestamp.optional().describe("Inclusive; a bare date covers its whole day"),
      prefer_repo: repo.optional().describe("Matches from this repository rank first"),
      branch: branch.optional(),
      source: source.optional(),
      tags: tags.optional().describe("All must be present"),
      ...authorFilters,
      as_of: timestamp.optional().describe("Only what memory held at this time"),
      project_id: projectId.default("default"),
      any_project: anyProject,
      time_zone: timeZone.optional(),
      typing: z.boolean().optional().describe("The last word may be unfinished"),
    }),
    output: z.object({ results: z.array(recalled), warnings: z.array(z.string()).optional() }),
  },
  memory_embeddings_status: {
    description:
      "Tell whether this space is searched by meaning, and how many texts still lack their vectors.",
    kind: "read",
    input: z.object({}),
    output: embeddingsStatus,
  },
  memory_embeddings_set: {
    description:
      "Turn search by meaning on or off, for every space. Without a folder or a configured provider, `enabled` has " +
      "the server download the built-in model, once.",
    kind: "write",
    scope: "owner",
    input: z.object({
      enabled: z.boolean(),
      folder: nonBlank(4096).optional().describe("On the server: an ONNX model with its tokenizer"),
    }),
    output: embeddingsStatus,
  },
  memory_similarities: {
    description: "Compare short texts with a query by meaning, if a model on this machine is on.",
    kind: "read",
    scope: "internal",
    input: z.object({ query: nonBlank(1000), texts: z.array(z.string().max(1000)).max(5000) }),
    output: z.object({ cosines: z.array(z.number()).optional() }),
  },
});
