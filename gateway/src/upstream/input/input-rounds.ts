import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { isObject } from "@shoal/contracts/json";
import { META } from "@shoal/mcp-transport/stateless";
import { type Fields, metaOf, RPC_ERROR, type RpcOutcome, refusal } from "../../protocol/json-rpc.ts";

const MAX_ROUNDS = 100;
/** A server that asks nothing, and only wants to be called again, is not ready yet. */
const POLL_MS = 250;

/**
 * A stateless server's call for an older client. That client expects requests during one call, so the gateway puts
 * each question to it, and calls the server again with the answers.
 */
export async function callInRounds(
  call: (retry: Fields) => Promise<RpcOutcome>,
  ask: (method: string, params?: Fields) => Promise<RpcOutcome>,
): Promise<RpcOutcome> {
  let retry: Fields = { inputResponses: undefined, requestState: undefined };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const outcome = await call(retry);
    if ("error" in outcome) return outcome;
    const { resultType, inputRequests, requestState } = outcome.result as Fields;
    if (resultType !== "input_required") return { result: inOlderForm(outcome.result as Fields) };
    const answers: [string, object][] = [];
    for (const [key, question] of Object.entries(inputRequests ?? {})) {
      const method = String(question?.method);
      const answer = await ask(method, withElicitationId(method, question?.params));
      if ("error" in answer) return answer;
      answers.push([key, answer.result]);
    }
    if (answers.length === 0) await setTimeout(POLL_MS);
    retry = { inputResponses: answers.length > 0 ? Object.fromEntries(answers) : undefined, requestState };
  }
  return refusal(RPC_ERROR.internal, `The server still asks for input after ${MAX_ROUNDS} rounds.`);
}

function withElicitationId(method: string, params?: Fields): Fields | undefined {
  return method === "elicitation/create" && params?.mode === "url"
    ? { elicitationId: randomUUID(), ...params }
    : params;
}

/** Older clients refuse structured content that is not an object. */
function inOlderForm({ resultType, ttlMs, cacheScope, structuredContent, ...result }: Fields): Fields {
  const { [META.serverInfo]: _, ...meta } = metaOf(result) ?? {};
  return {
    ...result,
    structuredContent: isObject(structuredContent) ? structuredContent : undefined,
    _meta: Object.keys(meta).length > 0 ? meta : undefined,
  };
}
