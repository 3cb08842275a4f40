import { z } from "zod";
import { defineOperations } from "../operation.ts";
import { erasePerson } from "../person-erasure.ts";
import { capabilityGraph, model, modelSummary, tag, tagName } from "./library.ts";
import {
  branch,
  chainPage,
  EXPORT_FORMATS,
  session,
  sessionId,
  sessionPage,
  step,
  stepReply,
  thought,
} from "./thinking.ts";

const nothing = z.object({});
const named = z.object({ name: z.string().max(100) });
const saved = z.object({ name: z.string(), outcome: z.enum(["added", "updated", "unchanged"]) });

export const libraryOperations = defineOperations("models", {
  models_list: {
    description:
      "List the mental models that have every given tag: the built-in ones, then this space's own.",
    kind: "read",
    input: z.object({
      tags: z.array(z.string().max(100)).max(100).optional(),
      tag: z.string().max(100).optional().describe("Deprecated: use tags"),
    }),
    output: z.object({
      models: z.array(modelSummary),
      count: z.number(),
      filter: z.array(z.string()).optional(),
    }),
  },
  models_get: {
    description: "Read a mental model: when to use it, its steps, a worked example and its pitfalls.",
    kind: "read",
    input: z.object({ model: z.string().max(100).optional().describe("Required: the model's name") }),
    output: model,
  },
  models_tags: {
    description: "List the tags that mental models are filed under.",
    kind: "read",
    input: nothing,
    output: z.object({ tags: z.array(tag), count: z.number() }),
  },
  models_graph: {
    description: "Describe Shoal's tools, mental models and tags as a graph of entities and relations.",
    kind: "read",
    input: nothing,
    output: capabilityGraph,
  },
  models_save: {
    description: "Add a mental model to this space, or replace one that it added. New tags come with it.",
    kind: "write",
    input: z.object({
      markdown: z
        .string()
        .max(100_000)
        .describe("Front matter (name, title, description, tags), then the text"),
      defaultName: z.string().max(300).optional().describe("Names the model if its front matter does not"),
    }),
    output: saved.extend({ newTags: z.array(z.string()) }),
  },
  models_retire: {
    description: "Retire one of this space's own models. Thoughts that applied it keep its name.",
    kind: "write",
    input: named,
    output: named,
  },
  models_save_tag: {
    description: "Add a tag to this space, or change the description of one of its own.",
    kind: "write",
    input: z.object({ name: tagName, description: z.string().trim().min(1).max(200) }),
    output: saved,
  },
  models_retire_tag: {
    description: "Retire one of this space's own tags. No model may still have it.",
    kind: "write",
    input: named,
    output: named,
  },
});

const sessionPaging = {
  limit: z.number().int().min(1).max(200).default(10),
  offset: z.number().int().min(0).max(1e9).default(0),
};
const chainPaging = {
  after: z.number().int().min(0).max(1e9).default(0).describe("Start after this step"),
  limit: z.number().int().min(1).max(1000).default(200).describe("A page also ends near 1 MB"),
};
export const exportFormat = z.enum(EXPORT_FORMATS).default("markdown");

export const thinkingOperations = defineOperations("models", {
  think: {
    description: "Record a step of thinking: the next of a chain, a revision, or a step on a branch.",
    kind: "write",
    input: step,
    output: stepReply,
  },
  think_list: {
    description: "List thinking sessions, the most recently used first.",
    kind: "read",
    input: z.object({
      ...sessionPaging,
      tags: z.array(z.string().max(100)).max(100).optional().describe("Any of them matches"),
    }),
    output: sessionPage,
  },
  think_search: {
    description:
      "Find the sessions that hold every word of a query in their title, tags, models or thoughts.",
    kind: "read",
    input: z.object({ ...sessionPaging, query: z.string().max(500).regex(/\S/, "Give words to look for") }),
    output: sessionPage.extend({ query: z.string() }),
  },
  think_get: {
    description: "Read a page of a session's thoughts, those on branches too, in the order of writing.",
    kind: "read",
    input: z.object({ sessionId, ...chainPaging }),
    output: chainPage,
  },
  think_resume: {
    description: "Reopen a session, and make it the one that this MCP client's next thoughts go to.",
    kind: "write",
    input: z.object({ sessionId }),
    output: z.object({
      success: z.literal(true),
      sessionId: z.string(),
      session,
      thoughtCount: z.number(),
      lastThought: thought,
      branches: z.array(branch),
      message: z.string(),
    }),
  },
  think_export: {
    description: "Write a page of a session as Markdown, JSON or a Mermaid graph.",
    kind: "read",
    input: z.object({
      sessionId,
      format: exportFormat,
      ...chainPaging,
      limit: chainPaging.limit.default(1000),
    }),
    output: z.object({
      sessionId: z.string(),
      format: z.enum(EXPORT_FORMATS),
      content: z.string(),
      nextAfter: chainPage.shape.nextAfter,
    }),
  },
  think_erase: {
    description: "Destroy a thinking session for good, in the log too: one's own, or for an admin any.",
    kind: "write",
    scope: "tokens",
    input: z.object({ id: z.string().max(1000) }),
    output: z.object({ id: z.string(), erased: z.literal(true) }),
  },
});

export const modelsOperations = {
  ...libraryOperations,
  ...thinkingOperations,
  ...defineOperations("models", { models_erase_person: erasePerson }),
};
