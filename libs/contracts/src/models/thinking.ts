import { z } from "zod";

export const EXPORT_FORMATS = ["markdown", "json", "mermaid"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const session = z.object({
  id: z.string(),
  title: z.string(),
  author: z.string().optional().describe("The person whose it is. Absent for the owner"),
  tags: z.array(z.string()),
  thoughtCount: z.number(),
  branchCount: z.number(),
  models: z.array(z.string()).describe("The mental models that its steps applied, in order of first use"),
  closed: z.boolean(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
  lastAccessedAt: z.iso.datetime().describe("The last thought or resume"),
});
export type ThinkingSession = z.infer<typeof session>;

export const thought = z.object({
  id: z.string().describe("Unique in its session: `3` on the main chain, `<branch>:3` on a branch"),
  step: z.number().describe("Its place in the order of writing, from 1, across all branches"),
  thoughtNumber: z.number(),
  thought: z.string(),
  totalThoughts: z.number(),
  nextThoughtNeeded: z.boolean(),
  needsMoreThoughts: z.boolean().optional(),
  model: z.string().optional(),
  prev: z.string().optional().describe("The id of the thought before; for a branch's first, where it forks"),
  isRevision: z.boolean().optional(),
  revisesThought: z.number().optional(),
  revises: z.string().optional().describe("The id of the thought that it revises"),
  branchId: z.string().optional(),
  branchFromThought: z.number().optional(),
  timestamp: z.iso.datetime(),
});
export type Thought = z.infer<typeof thought>;

export const branch = z.object({
  id: z.string(),
  origin: z.string().describe("The id of the thought where it forks"),
  fromThought: z.number(),
  firstStep: z.number(),
  lastNumber: z.number(),
});
export type Branch = z.infer<typeof branch>;

export const chainPage = z.object({
  session,
  thoughts: z.array(
    thought.extend({
      next: z.array(z.string()).describe("The ids of those that follow it"),
      revisedBy: z.array(z.string()).optional().describe("The ids of those that revise it, on any page"),
    }),
  ),
  branches: z.array(branch),
  nextAfter: z.number().optional().describe("If more thoughts follow, the `after` of the next page"),
});
export type ChainPage = z.infer<typeof chainPage>;

export const sessionPage = z.object({ sessions: z.array(session), count: z.number(), hasMore: z.boolean() });
export type SessionPage = z.infer<typeof sessionPage>;

// The reference sequential-thinking server takes numbers and booleans as strings too.
const flag = z.union([z.boolean(), z.stringbool()], { error: "Give true or false" });
const ordinal = z
  .union([z.number(), z.string().regex(/^\d*$/).transform(Number)], { error: "Give a whole number" })
  .pipe(z.number().int().min(0).max(1e9))
  .optional();

export const sessionId = z.string({ error: "Give the id of a thinking session" }).max(100);

/** Some models fill in every optional field, so 0 and "" mean "not set". */
export const step = z.object({
  thought: z
    .string({ error: "Give this step's text" })
    .max(100_000, "A step holds at most 100000 characters. Split it into several")
    .regex(/\S/, "Give this step's text"),
  nextThoughtNeeded: flag.describe("false closes the session"),
  thoughtNumber: ordinal,
  totalThoughts: ordinal,
  isRevision: flag.optional(),
  revisesThought: ordinal,
  branchFromThought: ordinal,
  branchId: z.string().max(80).optional(),
  needsMoreThoughts: flag.optional(),
  model: z.string().max(100).optional().describe("The mental model that this step applies"),
  sessionId: sessionId.optional().describe("Default: the MCP client's open session, else a new one"),
  sessionTitle: z.string().max(200).optional(),
  sessionTags: z.array(z.string().min(1).max(50)).max(20).optional(),
});
export type ThinkingStep = z.output<typeof step>;

export const stepReply = z.object({
  thoughtNumber: z.number(),
  totalThoughts: z.number(),
  nextThoughtNeeded: z.boolean(),
  branches: z.array(z.string()),
  thoughtHistoryLength: z.number(),
  sessionId: z.string().nullable(),
  sessionClosed: z.literal(true).optional(),
  closedSessionId: z.string().optional(),
  note: z.string().optional().describe("Says so if the step was not stored as it was sent"),
});
export type StepReply = z.infer<typeof stepReply>;
