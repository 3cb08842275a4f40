import { parseExact } from "@shoal/mcp-transport/exact-json";

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, so it may not parse. */
  arguments: string;
  /** Gemini wants it back with the call. */
  signature?: string;
}

export interface UserMessage {
  role: "user";
  content: string;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  reasoning?: string;
  /** Opaque. Anthropic and OpenAI take reasoning back only with it. */
  signature?: string;
  toolCalls?: ToolCall[];
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  content: string;
  isError?: boolean;
}

/** The system prompt is not a message: a request has exactly one, and it comes first. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export const CANCELLED_RESULT = "The call was cancelled before its result came. It may have taken effect.";

/** Ends the arguments of a call that the model did not get to finish, so that they do not parse. */
export const CUT_OFF = " [cut off]";

export function withoutReasoning(message: Message): Message {
  return message.role === "assistant" ? { ...message, reasoning: undefined, signature: undefined } : message;
}

/** The calls of the last reply that have no result yet, in order. */
export function openCalls(history: readonly Message[]): ToolCall[] {
  const index = history.findLastIndex(({ role }) => role !== "tool");
  const reply = history[index];
  if (reply?.role !== "assistant") return [];
  const answered = new Set(history.slice(index + 1).map((result) => (result as ToolMessage).callId));
  return (reply.toolCalls ?? []).filter(({ id }) => !answered.has(id));
}

/** A call's arguments, unless they are not a JSON object. A long number, such as an id, keeps its digits. */
export function argumentsOf(call: ToolCall): Record<string, unknown> | undefined {
  try {
    const parsed = parseExact(call.arguments.trim() || "{}");
    return parsed?.constructor === Object ? (parsed as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}
