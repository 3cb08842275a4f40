import { z } from "zod";

const warnings = z.array(z.string()).optional();
const tags = z.array(z.string());
const fields = z.record(z.string(), z.string().nullable());
const summary = z.object({ id: z.string(), name: z.string() });
const inWorkspace = z.string().optional().describe("Given where the reply spans workspaces");

const row = z
  .object({
    id: z.string(),
    name: z.string(),
    parentId: z.string().nullable(),
    nodeType: z.string(),
    created: z.number(),
    updated: z.number(),
    doneAt: z.number().nullable(),
    workspace: inWorkspace,
    tags,
    version: z.number(),
    group: z.string().optional().describe("With `group by`, the group that this row is in"),
    fields,
  })
  .partial();
export type Row = z.output<typeof row>;

const sortKey = z.object({ field: z.string(), desc: z.boolean() });

export const page = z.object({
  workspace: z.string(),
  query: z.object({
    find: z.string(),
    where: z.array(z.unknown()).optional(),
    groupBy: z.string().optional(),
    orderBy: sortKey.optional(),
    thenBy: z.array(sortKey).optional(),
    select: z.array(z.string()).optional(),
    limit: z.number(),
    offset: z.number(),
  }),
  groups: z
    .array(z.object({ group: z.string(), total: z.number() }))
    .optional()
    .describe("With `group by`, the groups that this page has rows of"),
  results: z.array(row),
  count: z.number(),
  total: z.number(),
  hasMore: z.boolean(),
  position: z.number().optional().describe("Pass it as `asOf`, and later pages see the same moment"),
  fieldNames: z.array(z.string()).optional(),
  warnings,
});

const hit = summary.extend({
  rank: z.number(),
  workspace: inWorkspace,
  tags: tags.optional(),
  excerpt: z.string().optional(),
  ancestor: summary.extend({ tags }).optional(),
  pathFromAncestor: z.array(z.string()).optional(),
  depthFromAncestor: z.number().optional(),
});
export type Hit = z.output<typeof hit>;

export const hits = z.object({
  workspace: z.string(),
  query: z.string(),
  results: z.array(hit.partial()),
  count: z.number(),
  hasMore: z.boolean(),
  warnings,
});

const change = z.object({
  position: z.number(),
  importEnd: z.number().optional().describe("If its import went on, the `asOf` that shows all of it"),
  at: z.number(),
  actor: z.string(),
  version: z.number(),
  change: z.enum(["added", "updated", "deleted"]),
  changes: z
    .record(z.string(), z.object({ from: z.string().nullable(), to: z.string().nullable() }))
    .optional(),
});
export type HistoryItem = z.output<typeof change>;

const branch = summary.extend({
  tags,
  fields: fields.optional(),
  description: z.string().optional(),
  get children() {
    return z.array(branch);
  },
});
export type Branch = z.output<typeof branch>;

export const node = row
  .omit({ group: true })
  .extend({
    description: z.string(),
    nextDescriptionOffset: z
      .number()
      .describe("If the description goes on, the `descriptionOffset` of its next part"),
    markdown: z.string(),
    references: z.record(z.string(), z.array(z.string())).describe("Field -> the ids that it refers to"),
    children: z.array(branch),
    history: z.array(change).describe("Newest first"),
    deleted: z.literal(true),
    warnings,
  })
  .partial();

export const aggregation = z.object({
  workspace: z.string(),
  query: z.record(z.string(), z.unknown()),
  result: z.object({
    total: z.number(),
    groupCount: z.number(),
    groups: z.record(z.string(), z.unknown()).describe("Group -> figure, or name -> figure for several"),
    percentages: z.record(z.string(), z.unknown()).optional(),
    warning: z.string().optional(),
  }),
  warnings,
});

const neighbour = summary.extend({
  workspace: inWorkspace,
  tags: tags.optional(),
  relationship: z.object({
    type: z.string(),
    direction: z.enum(["in", "out"]),
    field: z.string().optional(),
    path: z.array(z.string()),
    distance: z.number(),
  }),
});
export type Neighbour = z.output<typeof neighbour>;

export const neighbourhood = z.object({
  workspace: z.string(),
  sourceNode: summary,
  related: z.array(neighbour.partial()),
  count: z.number(),
  truncated: z.boolean(),
});

const fieldOutline = z.object({
  name: z.string(),
  type: z.string(),
  count: z.number(),
  samples: z.array(z.string()),
  origin: z.string().optional().describe("The tag that it is inherited from"),
});
export type FieldOutline = z.output<typeof fieldOutline>;

const tagOutline = z.object({
  name: z.string(),
  count: z.number(),
  extends: tags.optional(),
  fields: z.array(fieldOutline),
});
export type TagOutline = z.output<typeof tagOutline>;

export const outline = z.object({
  workspace: z.string(),
  workspaces: z.array(z.object({ name: z.string(), count: z.number() })),
  keys: z.array(z.string()).describe("What every record has, beside its fields"),
  tags: z.array(tagOutline).describe("`*` stands for the records without a tag"),
  hasMore: z.boolean(),
  warnings,
});

export const receipt = z.object({ id: z.string(), workspace: z.string(), version: z.number(), warnings });
