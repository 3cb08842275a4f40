import { z } from "zod";
import { personName } from "../access/fields.ts";
import { defineOperations } from "../operation.ts";
import { erasePerson } from "../person-erasure.ts";
import {
  label,
  MAX_IMPORT_RECORDS,
  MAX_TAGS,
  recordContent,
  recordId,
  writableWorkspace,
} from "./records.ts";
import * as replies from "./replies.ts";

export const MAX_ROWS = 1000;
const IMPORT_TIMEOUT_MS = 120_000;
const MAX_QUERY_CHARS = 10_000;
export const PERIODS = ["day", "week", "month", "quarter", "year"] as const;
export const MEASURES = ["count", "sum", "avg", "min", "max"] as const;
export const RELATIONS = ["child", "parent", "reference", "field"] as const;
export const DIRECTIONS = ["both", "in", "out"] as const;

const upTo = (max: number) => z.number().int().min(1).max(max);
const key = z.string().min(1).max(300);
const keys = z
  .array(key)
  .max(200)
  .transform((list) => (list.length > 0 ? list : undefined));
const date = z.string().max(100);
const workspace = z
  .string()
  .max(300)
  .optional()
  .describe("Default: all of them but `shoal`, which is Shoal's own activity");
const expectedVersion = z.number().int().min(0).optional().describe("Refuse unless this is its version");
const masked = z.number().optional().describe("How many credentials were masked, if any");
const source = label.describe("The kind of source, such as `tana`. It owns the records that it imports.");

/** zod leaves this key out in silence, and a filter without its condition would match everything. */
function withEveryKey<Schema extends z.ZodType>(schema: Schema): Schema {
  const check = (given: unknown, context: z.RefinementCtx): unknown => {
    if (Object.hasOwn(Object(given), "__proto__")) context.addIssue("__proto__ cannot be a key");
    return given;
  };
  return z.preprocess(check, schema) as never;
}

const filter = {
  workspace,
  where: withEveryKey(z.record(z.string(), z.unknown()))
    .optional()
    .describe("Key -> condition; all must hold"),
  includeSubtags: z.boolean().default(false),
  asOf: z
    .union([date, z.number().int().min(0)])
    .optional()
    .describe("Answer as at this date, time or log position"),
  now: date
    .optional()
    .describe(
      "The time that relative dates count from, with the offset of their zone. Default: the server's",
    ),
};

const grouping = z.union([
  key,
  z.strictObject({
    field: key.optional(),
    period: z.enum(PERIODS).optional(),
    dateField: key.optional(),
  }),
]);

const givenValue = z.union([z.string(), z.number(), z.boolean(), z.strictObject({ ref: recordId })], {
  error: 'A value is text, a number, true, false or {"ref": id}',
});

/** An import checks many thousands, and nothing else should pay for compiling it. */
const importedRecord = z.lazy(() =>
  z.compile(recordContent.extend({ digest: z.string().min(1).max(128), renamedFrom: recordId.optional() })),
);

export const queriesOperations = defineOperations("queries", {
  query: {
    description: "Find records by tag and conditions. Give `find`, or a whole query as `text`.",
    kind: "read",
    input: z.strictObject({
      find: key.optional().describe("A tag, or * for every record"),
      text: z
        .string()
        .max(MAX_QUERY_CHARS)
        .optional()
        .describe("As in `find task where Status = Done`. Its clauses overrule the other arguments."),
      ...filter,
      select: keys.optional(),
      orderBy: z
        .union([key, z.array(key).min(1).max(8)], { error: "Give a key, or a list of up to 8" })
        .optional()
        .describe("A key or several; - before one descends. Default: -created"),
      limit: upTo(MAX_ROWS).default(100),
      offset: z.number().int().min(0).default(0),
    }),
    output: replies.page,
  },
  query_search: {
    description: "Find the records whose name holds every word, best first.",
    kind: "read",
    input: z.object({
      query: z.string().trim().min(1).max(500),
      workspace,
      includeDescription: z.boolean().default(false).describe("Look in descriptions too"),
      limit: upTo(MAX_ROWS).default(20),
      offset: z.number().int().min(0).default(0),
      select: keys.optional(),
      raw: z.boolean().default(false).describe("Leave out tags and ancestors"),
      includeAncestor: z.boolean().default(true),
      createdAfter: date.optional(),
      createdBefore: date.optional(),
      updatedAfter: date.optional(),
      updatedBefore: date.optional(),
    }),
    output: replies.hits,
  },
  query_node: {
    description: "Read one record, with its descendants or its history. Null if there is none.",
    kind: "read",
    input: z.object({
      nodeId: recordId,
      workspace,
      depth: z.number().int().min(0).max(10).optional().describe("Default: 0, or 1 for a day's page"),
      history: z.boolean().default(false),
      asOf: filter.asOf,
      descriptionOffset: z.number().int().min(0).default(0).describe("Read a long description on from here"),
      select: keys.optional(),
    }),
    output: replies.node.nullable(),
  },
  query_aggregate: {
    description: "Count records, or sum, average or bound a field, in groups.",
    kind: "read",
    input: z.strictObject({
      find: key.optional(),
      text: z
        .string()
        .max(MAX_QUERY_CHARS)
        .optional()
        .describe("In place of `find`: a query, whose tag and conditions count"),
      ...filter,
      groupBy: z
        .union([z.array(grouping).max(2), grouping.transform((only) => [only])], {
          error: "Give one or two keys, periods or {field, period} objects",
        })
        .default([]),
      aggregate: z
        .array(z.strictObject({ fn: z.enum(MEASURES), field: key.optional(), alias: label.optional() }))
        .min(1)
        .max(6)
        .default([{ fn: "count" }]),
      showPercent: z.boolean().default(false),
      top: upTo(MAX_ROWS).optional().describe("Keep the groups with the highest first aggregate"),
      limit: upTo(MAX_ROWS).default(100),
    }),
    output: replies.aggregation,
  },
  query_related: {
    description: "Walk from a record to its parent, children and references, in either direction.",
    kind: "read",
    input: z.object({
      nodeId: recordId,
      workspace,
      direction: z.enum(DIRECTIONS).default("both"),
      types: z.array(z.enum(RELATIONS)).default([...RELATIONS]),
      depth: z.number().int().min(0).max(5).default(1),
      limit: upTo(100).default(50),
      select: keys.optional(),
    }),
    output: replies.neighbourhood,
  },
  query_schema: {
    description: "List the workspaces and their tags, with counts, fields, types and sample values.",
    kind: "read",
    input: z.object({
      workspace,
      tag: key.optional().describe("Only this tag, with more samples"),
      limit: upTo(MAX_ROWS).default(50).describe("Tags, most used first"),
      offset: z.number().int().min(0).default(0),
    }),
    output: replies.outline,
  },
  record_save: {
    description: "Create a record, or change the given parts of the one with this id.",
    kind: "write",
    input: z.strictObject({
      id: recordId.optional(),
      workspace: writableWorkspace.optional(),
      kind: z.enum(["content", "tag"]).optional().describe("tag: define the tag `name` as extending `tags`"),
      name: z.string().trim().min(1).optional(),
      description: z.string().optional(),
      tags: z.array(label).max(MAX_TAGS).optional(),
      fields: withEveryKey(
        z.record(
          label,
          z.union([givenValue, z.array(givenValue), z.null()], {
            error: 'Give text, a number, true, false, {"ref": id}, a list of those, or null to remove it',
          }),
        ),
      ).optional(),
      parentId: z.union([recordId, z.literal("")]).optional(),
      done: z.boolean().optional(),
      expectedVersion,
    }),
    output: replies.receipt.extend({ outcome: z.enum(["added", "updated", "unchanged"]), masked }),
  },
  record_delete: {
    description: "Delete a record. Its history stays, and so do its children.",
    kind: "write",
    input: z.strictObject({ id: recordId, workspace: writableWorkspace.optional(), expectedVersion }),
    output: replies.receipt.extend({ outcome: z.literal("deleted") }),
  },
  record_erase: {
    description: "Destroy a record for good, deleted or not, with all its history.",
    kind: "write",
    scope: "tokens",
    input: z.strictObject({
      id: recordId,
      workspace: writableWorkspace.optional(),
      person: personName.optional().describe("For an admin: whose record it is. Default: the caller's"),
    }),
    output: z.object({ id: z.string(), workspace: z.string(), erased: z.literal(true) }),
  },
  queries_erase_person: erasePerson,
  record_digests: {
    description: "List what a source has imported, so that an importer can send only the differences.",
    kind: "read",
    // As bulk work, it does not make the import that follows give way to it.
    timeoutMs: IMPORT_TIMEOUT_MS,
    input: z.object({ workspace: writableWorkspace, source, after: z.number().int().min(0).default(0) }),
    output: z.object({
      digests: z.array(z.tuple([z.string(), z.string().nullable()])).describe("[id, digest]"),
      next: z.number().optional().describe("The next page's `after`"),
    }),
  },
  record_import: {
    description: "Store one batch of a source's records, and delete those that it no longer has.",
    kind: "write",
    timeoutMs: IMPORT_TIMEOUT_MS,
    input: z.strictObject({
      workspace: writableWorkspace,
      source,
      records: z.array(importedRecord).max(MAX_IMPORT_RECORDS).default([]),
      deletions: z.array(recordId).max(MAX_IMPORT_RECORDS).default([]),
      includeErased: z
        .boolean()
        .optional()
        .describe("Bring back records that were erased, or deleted by hand"),
    }),
    output: z.object({
      added: z.number(),
      updated: z.number(),
      unchanged: z.number(),
      deleted: z.number(),
      erased: z.number().optional().describe("How many were skipped as erased, if any"),
      kept: z.number().optional().describe("How many keep a change that was made by hand, if any"),
      masked,
    }),
  },
});

type Declared = typeof queriesOperations;
/** An operation's input with its defaults filled in, as its handler gets it. */
export type Request<Name extends keyof Declared> = z.output<Declared[Name]["input"]>;
export type Reply<Name extends keyof Declared> = z.output<Declared[Name]["output"]>;
