import type { ToolCall } from "./messages.ts";

/** What a model is told of a tool. */
export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

export interface ToolOutcome {
  content: string;
  isError?: boolean;
  /** The error is not the tool's own: the call broke off on its way, and may or may not have run. */
  interrupted?: boolean;
}

export interface AgentTool extends ToolSpec {
  readOnly: boolean;
  /** Its annotations say that it changes data, and do not say that it reaches beyond its server. */
  writes?: boolean;
  /** Running it twice with one idempotency key has the effect of once. */
  repeatable: boolean;
  /** A failure that the model should read is an outcome. An error that is thrown ends the turn. */
  run(args: Record<string, unknown>, options: RunOptions): Promise<ToolOutcome>;
}

export interface RunOptions {
  call: ToolCall;
  signal?: AbortSignal;
  idempotencyKey?: string;
}
