import { z } from "zod";

const toolChange = z.object({
  tool: z.string().describe("Its name on its server"),
  fields: z.array(z.string()),
  at: z.iso.datetime(),
  was: z.string().optional().describe("The description before, if that changed"),
  is: z.string().optional(),
});
export type ToolChange = z.output<typeof toolChange>;

const upstreamStatus = z.object({
  name: z.string(),
  transport: z.enum(["stdio", "http", "sse"]),
  state: z.enum(["starting", "up", "down", "needs_login"]),
  lastError: z
    .object({ message: z.string(), at: z.iso.datetime(), stderr: z.string().optional() })
    .optional(),
  retryAt: z.iso.datetime().optional().describe("When the next start is due"),
  sessions: z.number().describe("Open on this gateway"),
  spaces: z.array(z.string()).optional().describe("The spaces that it serves; * is all. Shown to the owner"),
  tools: z.array(
    z.object({ name: z.string(), upstreamName: z.string(), description: z.string().optional() }),
  ),
  resources: z.number(),
  prompts: z.number(),
  withheld: z.array(z.object({ name: z.string(), reason: z.string() })),
  warnings: z.array(z.string()).describe("The names in allowedTools and disabledTools that match no tool"),
  changes: z.array(toolChange).describe("The tools whose declaration has changed in the last 30 days"),
});

/** Shaped like an operation, but the gateway answers it itself. */
export const upstreamList = {
  method: "post",
  path: "/api/upstream_list",
  name: "upstream_list",
  scope: "admin",
  description:
    "List the mounted MCP servers as this gateway sees them: state, last error and tools. Scope: admin.",
  input: z.object({}),
  output: z.object({
    servers: z.array(upstreamStatus),
    configError: z.string().optional().describe("Why the last edit of the config file was not applied"),
    needsRestart: z
      .array(z.string())
      .optional()
      .describe("The edited sections of the config file that apply only after a restart"),
  }),
} as const;

export type UpstreamStatus = z.output<typeof upstreamStatus>;
export type UpstreamList = z.output<typeof upstreamList.output>;
