import type { Client, Problem, ServiceName } from "@shoal/contracts";
import type { PlainSchema } from "./arguments.ts";

export interface ToolResult {
  content: { type: "text"; text: string }[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
}

export interface Tool {
  name: string;
  /** Names that answer too, and are not listed. */
  aliases?: readonly string[];
  description: string;
  /** A token needs it to see the tool. The service checks each operation's own scope. */
  scope: string;
  /** Advertised, and guides the coercion of arguments that arrive as strings. The operation validates. */
  inputSchema: PlainSchema;
  /** Listed in the lean toolset, `daily`. */
  daily?: boolean;
  /** Arguments that are not listed to someone who works alone. */
  forTeams?: readonly string[];
  annotations: {
    readOnlyHint?: boolean;
    idempotentHint?: boolean;
    destructiveHint?: boolean;
    openWorldHint?: boolean;
  };
  run(args: Record<string, unknown>, call: Client): Promise<ToolResult>;
  /** How a problem looks to this tool's clients. */
  fail(problem: Problem): ToolResult;
}

/** Suggests values for an argument, given the others. The gateway keeps those that start with what is typed. */
export type Completer = (call: Client, others: Record<string, string>) => Promise<string[]>;

export interface Resource {
  /** With `{variables}` it is a template. The first resource that matches a URI serves it. */
  uri: string;
  name: string;
  description: string;
  mimeType: string;
  /** Variables arrive URL-decoded. */
  read(variables: Record<string, string>, call: Client): Promise<string>;
  complete?: Record<string, Completer>;
}

export interface Prompt {
  name: string;
  description: string;
  arguments: { name: string; description: string; required?: boolean }[];
  render(args: Record<string, string>, call: Client): string | Promise<string>;
  complete?: Record<string, Completer>;
}

export interface RestRoute {
  /** Served by POST. */
  path: string;
  description: string;
  run(body: unknown, call: Client): Promise<unknown>;
  fail(problem: Problem): { status: number; body: unknown };
}

/** How a service's operations look to MCP and REST clients. The service's name is the toolset's. */
export interface Surface {
  service: ServiceName;
  /** Joins the server's instructions, which a client's model reads once. */
  instructions?: string;
  tools: readonly Tool[];
  resources?: readonly Resource[];
  /** A function where the list depends on the space. */
  prompts?: readonly Prompt[] | ((call: Client) => Promise<readonly Prompt[]>);
  routes?: readonly RestRoute[];
}
