// Between our messages and the AI SDK's. Only its provider layer is used: the loop and the retries are ours.
import { randomUUID } from "node:crypto";
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
  LanguageModelV3Reasoning,
  LanguageModelV3Text,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { unmarkNumbers } from "@shoal/mcp-transport/exact-json";
import type { Context } from "./context.ts";
import { type AssistantMessage, argumentsOf, CUT_OFF, type ToolCall } from "./messages.ts";
import { blocksOf, signatureOf } from "./signature.ts";

const WITHHELD = "[The provider withheld this reply.]";

export interface Delta {
  kind: "text" | "reasoning";
  text: string;
}

export type Generated = Pick<
  LanguageModelV3GenerateResult,
  "content" | "usage" | "finishReason" | "providerMetadata"
>;
type AssistantParts = Extract<LanguageModelV3Message, { role: "assistant" }>["content"];

export function toWire({ system, messages, tools }: Context): LanguageModelV3CallOptions {
  const toolNames = new Map<string, string>();
  const prompt = messages.map((message): LanguageModelV3Message => {
    if (message.role === "user") return { role: "user", content: [{ type: "text", text: message.content }] };
    if (message.role === "assistant") {
      for (const { id, name } of message.toolCalls ?? []) toolNames.set(id, name);
      return { role: "assistant", content: partsOf(message) };
    }
    const { callId: toolCallId, content: value, isError } = message;
    const output = { type: isError ? "error-text" : "text", value } as const;
    const toolName = toolNames.get(toolCallId) ?? "";
    return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
  });
  return {
    prompt: system ? [{ role: "system", content: system }, ...prompt] : prompt,
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: "function",
      name,
      description,
      inputSchema,
    })),
  };
}

function partsOf(reply: AssistantMessage): AssistantParts {
  const left = { text: reply.content, reasoning: reply.reasoning ?? "" };
  const calls = (reply.toolCalls ?? []).map(callPartOf);
  const parts = blocksOf(reply).flatMap(({ type, chars, metadata }): AssistantParts => {
    if (type === "tool-call") return calls.splice(0, 1);
    const text = left[type].slice(0, chars);
    left[type] = left[type].slice(text.length);
    // Hidden reasoning is a proof with no text. Anthropic refuses blank text.
    return text.trim() || (type === "reasoning" && metadata)
      ? [{ type, text, providerOptions: metadata }]
      : [];
  });
  if (left.text.trim()) parts.push({ type: "text", text: left.text });
  return [...parts, ...calls];
}

function callPartOf(call: ToolCall): AssistantParts[number] {
  return {
    type: "tool-call",
    toolCallId: call.id,
    toolName: call.name,
    input: argumentsOf(call) ?? {},
    providerOptions: { google: { thoughtSignature: call.signature } },
  };
}

export function fromWire({ content: parts, finishReason }: Generated): AssistantMessage {
  const reply: AssistantMessage = { role: "assistant", content: "" };
  const calls = new Map<string, ToolCall>();
  for (const part of parts) {
    if (part.type === "text") reply.content += part.text;
    if (part.type === "reasoning" && part.text) reply.reasoning = (reply.reasoning ?? "") + part.text;
    if (part.type === "tool-call") {
      const id = part.toolCallId && !calls.has(part.toolCallId) ? part.toolCallId : randomUUID();
      calls.set(id, {
        id,
        name: part.toolName,
        arguments: unmarkNumbers(part.input),
        ...thoughtSignatureIn(part.providerMetadata),
      });
    }
  }
  const signature = signatureOf(parts);
  if (signature) reply.signature = signature;
  if (finishReason.unified === "content-filter" && !reply.content.trim()) reply.content = WITHHELD;
  const toolCalls = [...calls.values()];
  const last = toolCalls.at(-1);
  // Anthropic closes the JSON of a call that it cut off, which would then run with part of its arguments.
  if (last && ["length", "content-filter"].includes(finishReason.unified)) last.arguments += CUT_OFF;
  return last ? { ...reply, toolCalls } : reply;
}

function thoughtSignatureIn(metadata: SharedV3ProviderMetadata = {}): { signature: string } | undefined {
  const [own] = Object.values(metadata);
  const signature = own?.thoughtSignature;
  return typeof signature === "string" ? { signature } : undefined;
}

/** The same result as `doGenerate`, with each piece of text passed on as it comes. */
export async function generateStreaming(
  model: LanguageModelV3,
  options: LanguageModelV3CallOptions,
  onDelta: (delta: Delta) => void,
): Promise<Generated> {
  const content: LanguageModelV3Content[] = [];
  const open = new Map<string, LanguageModelV3Text | LanguageModelV3Reasoning>();
  for await (const part of (await model.doStream(options)).stream) {
    if (part.type === "error") throw part.error;
    if (part.type === "tool-call") content.push(part);
    const kind = (["text", "reasoning"] as const).find((each) => part.type.startsWith(`${each}-`));
    if (kind && "id" in part) {
      const key = `${kind} ${part.id}`;
      const block: LanguageModelV3Text | LanguageModelV3Reasoning = open.get(key) ?? { type: kind, text: "" };
      if (!open.has(key)) content.push(block);
      open.set(key, block);
      // A block's proof may come with its start, a piece of it or its end.
      if ("providerMetadata" in part && part.providerMetadata) block.providerMetadata = part.providerMetadata;
      if (part.type.endsWith("-end")) open.delete(key);
      if ("delta" in part && part.delta) {
        block.text += part.delta;
        onDelta({ kind, text: part.delta });
      }
    }
    if (part.type === "finish" && part.finishReason.unified !== "error") return { ...part, content };
  }
  throw new Error("the reply broke off");
}
