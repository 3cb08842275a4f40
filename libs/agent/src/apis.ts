// The three APIs that providers speak. Each one's package is loaded only when it is used.
import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { ProviderConfig } from "@shoal/config";
import { failure } from "@shoal/contracts/problem";
import { httpFetch } from "@shoal/http";
import { exactFetch, withDigits } from "@shoal/mcp-transport/exact-json";
import { recogniseOllama } from "./ollama.ts";
import type { Quirks } from "./quirks.ts";

/** A model, and what its API needs in each call beside the conversation. */
export interface ModelConnection {
  model: LanguageModelV3;
  prepare(call: LanguageModelV3CallOptions): LanguageModelV3CallOptions;
}

interface Target {
  baseURL: string;
  apiKey: string;
  fetch: typeof httpFetch;
}

type ChatBody = { messages?: { role: string; reasoning_content?: string }[]; max_tokens?: number };

export function connect(
  config: ProviderConfig,
  name: string,
  quirks: Quirks,
  apiKey = "",
): Promise<ModelConnection> {
  const fetch: typeof httpFetch = (url, init) => httpFetch(url, withDigits(init));
  const target = { baseURL: baseUrlOf(config), apiKey, fetch };
  const connectTo = { messages, responses, "chat-completions": chatCompletions }[apiOf(config)];
  return connectTo(target, name, quirks);
}

export function apiOf({
  kind,
  api,
  endpoint = "",
}: ProviderConfig): "messages" | "responses" | "chat-completions" {
  if (kind === "anthropic") return "messages";
  // OpenAI's current models call tools only through the Responses API, which few other servers have.
  return api ?? (isOpenAi(endpoint) ? "responses" : "chat-completions");
}

export function baseUrlOf({ kind, endpoint }: ProviderConfig): string {
  // Anthropic's own clients take the address without its version.
  if (kind === "anthropic") return (endpoint ?? "https://api.anthropic.com").replace(/(\/v1)?\/*$/, "/v1");
  if (endpoint) return endpoint.replace(/\/$/, "");
  throw failure("invalid", "missing_endpoint", "An openai-compatible provider needs an endpoint.");
}

/** Its regions have addresses such as eu.api.openai.com. */
function isOpenAi(endpoint: string): boolean {
  return /^https:\/\/(\w+\.)?api\.openai\.com(:443)?(\/|$)/i.test(endpoint);
}

async function messages(target: Target, name: string, quirks: Quirks): Promise<ModelConnection> {
  const { createAnthropic } = await import("@ai-sdk/anthropic");
  const cached = { anthropic: { cacheControl: { type: "ephemeral" } } };
  const dropStale = { anthropic: { thinking: { blockBinding: { prefixMismatchBehavior: "drop_block" } } } };
  return {
    // This API gives a call's arguments as an object, which the SDK would round as it parses the reply.
    model: createAnthropic({ ...target, fetch: exactFetch(target.fetch) as typeof httpFetch })(name),
    prepare: ({ prompt, ...call }) => ({
      ...call,
      // The next request starts with this whole one. If old history has to go, the tools and system prompt remain.
      prompt: prompt.map((message, at) =>
        !quirks.has("no-cache-marks") && (message.role === "system" || at === prompt.length - 1)
          ? { ...message, providerOptions: cached }
          : message,
      ),
      providerOptions: quirks.has("binds-thinking") ? dropStale : undefined,
    }),
  };
}

async function responses(target: Target, name: string): Promise<ModelConnection> {
  const { createOpenAI } = await import("@ai-sdk/openai");
  return {
    model: createOpenAI(target).responses(name),
    prepare: (call) => ({
      ...call,
      // This API is strict by default, which makes the model fill in every optional argument.
      tools: call.tools?.map((tool) => ({ ...tool, strict: false })),
      // The provider keeps no copy, and hands over its reasoning encrypted instead.
      providerOptions: { openai: { store: false } },
    }),
  };
}

async function chatCompletions(target: Target, name: string, quirks: Quirks): Promise<ModelConnection> {
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const transformRequestBody = ({
    messages = [],
    max_tokens,
    ...body
  }: ChatBody): Record<string, unknown> => ({
    ...body,
    // OpenAI's newer models refuse `max_tokens`, and other servers know nothing else.
    [isOpenAi(target.baseURL) ? "max_completion_tokens" : "max_tokens"]: max_tokens,
    messages: messages.map(({ reasoning_content: reasoning, ...message }) => {
      if (message.role !== "assistant") return message;
      if (quirks.has("needs-reasoning")) return { ...message, reasoning_content: reasoning ?? "" };
      return { ...message, [quirks.has("reasoning-field") ? "reasoning" : "reasoning_content"]: reasoning };
    }),
  });
  const options = {
    name: "provider",
    includeUsage: true,
    transformRequestBody,
    metadataExtractor: recogniseOllama,
  };
  return { model: createOpenAICompatible({ ...target, ...options })(name), prepare: (call) => call };
}
