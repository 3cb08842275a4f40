// Ollama cuts a request that is longer than its context, 4,096 tokens on most machines, and does not say so.
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { httpFetch } from "@shoal/http";
import { withDeadline } from "./clock.ts";

const TIMEOUT_MS = 5000;

function markOf(body: unknown): SharedV3ProviderMetadata | undefined {
  return Object(body).system_fingerprint === "fp_ollama" ? { ollama: {} } : undefined;
}

/** Adds `ollama` to the metadata of a reply that is Ollama's. */
export const recogniseOllama: MetadataExtractor = {
  extractMetadata: async ({ parsedBody }) => markOf(parsedBody),
  createStreamExtractor() {
    let mark: SharedV3ProviderMetadata | undefined;
    return {
      processChunk(chunk) {
        mark ??= markOf(chunk);
      },
      buildMetadata: () => mark,
    };
  },
};

/** The context that a loaded model has. An old Ollama does not tell, and a proxy may not pass the question on. */
export function ollamaWindow(endpoint: string, model: string): Promise<number | undefined> {
  return withDeadline(TIMEOUT_MS, undefined, async (signal) => {
    const response = await httpFetch(endpoint.replace(/(\/v1)?\/*$/, "/api/ps"), { signal });
    const { models } = (await response.json()) as { models: { name: string; context_length?: number }[] };
    return models.find(({ name }) => name === model || name === `${model}:latest`)?.context_length;
  }).catch(() => undefined);
}
