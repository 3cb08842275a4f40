import { createHash } from "node:crypto";
import type { Completion, TurnStep } from "@shoal/agent";
import { clipAsJson, storable } from "@shoal/contracts";
import { type Credentials, masked } from "../credentials.ts";
import type { Report } from "./decide.ts";

/** An event must fit in one message of the bus, which takes 8 MB. */
const MAX_STORED_BYTES = 7_000_000;

/** What comes from a model or a tool has not passed through an operation's validation, so it is cleaned here. */
export function reportOf(given: TurnStep | { error: string }, credentials: Credentials): Report {
  const step = storable(given);
  if ("error" in step) return { kind: "error", error: masked(step.error) };
  if ("call" in step) {
    const { callId, content, isError = false } = step.message;
    return {
      kind: "result",
      result: { callId, tool: step.call.name, content: withinStorage(credentials.seal(content)), isError },
    };
  }
  const { message } = step;
  const toolCalls = message.toolCalls?.map((call) => ({
    ...call,
    arguments: credentials.seal(call.arguments),
  }));
  const usage = {
    inputTokens: wholeCount(step.usage.inputTokens),
    outputTokens: wholeCount(step.usage.outputTokens),
  };
  const [content, reasoning] = credentials.seal([contentOf(step), message.reasoning] as const);
  return { kind: "reply", reply: { content, reasoning, signature: message.signature, toolCalls, usage } };
}

function contentOf({ message: { content, toolCalls }, truncated }: Completion): string {
  if (toolCalls) return content;
  if (truncated)
    return `${content}\n[Cut: the reply reached the model's limit on output tokens.]`.trimStart();
  return content.trim() ? content : "(no response)";
}

function wholeCount(tokens: number): number {
  return Math.min(Math.max(0, Math.ceil(tokens)), 2 ** 31);
}

function withinStorage(text: string): string {
  if (text.length < MAX_STORED_BYTES / 6 || Buffer.byteLength(JSON.stringify(text)) <= MAX_STORED_BYTES)
    return text;
  return `${clipAsJson(text, MAX_STORED_BYTES / 3)}\n[Cut: the result was over 7 MB.]`;
}

/** A model's ids may be of any length. */
export function shortHash(id: string): string {
  return createHash("sha256").update(id).digest("hex").slice(0, 16);
}
