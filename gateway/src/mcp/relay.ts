import { randomUUID } from "node:crypto";
import { isObject } from "@shoal/contracts/json";
import { Signer } from "@shoal/service/signing";
import { jsonDigest } from "../digest.ts";
import { type Fields, RPC_ERROR, type RpcOutcome, refusal } from "../protocol/json-rpc.ts";
import type { Exchange } from "./exchange.ts";
import type { Hub } from "./hub.ts";

/** Long enough for a person to answer a question, or to log in somewhere. */
const STATE_LIFE_MS = 60 * 60_000;

/**
 * A mounted server sees all of Shoal's clients as one, so Shoal must check that the state which it hands out comes
 * back from the same client, for the same request.
 */
interface RequestState {
  boundTo: string;
  expiresAt: number;
  /** Who the server knows the caller as. The call goes on in that session. */
  client: { id: string; isOneCall?: boolean };
  state: unknown;
}

/** Has a mounted server answer the client's request, with `renamed` in place of the client's own params. */
export async function relay(
  hub: Hub,
  exchange: Exchange,
  server: string,
  renamed: Fields,
): Promise<RpcOutcome> {
  const { message, signal, view } = exchange;
  const { method } = message;
  const { stateless } = exchange.session;
  const params = { ...message.params, ...renamed };
  const states = new Signer<RequestState>(hub.secret, "request state");
  const binding = (): string =>
    jsonDigest([stateless?.fingerprint, server, method, params.name, params.uri, params.arguments ?? {}]);
  let client: RequestState["client"] | undefined;
  if (stateless && params.requestState !== undefined) {
    const signed = states.verify(String(params.requestState));
    if (signed?.boundTo !== binding())
      return refusal(
        RPC_ERROR.invalidParams,
        "This requestState was changed, or belongs to another request.",
      );
    if (signed.expiresAt <= Date.now())
      return refusal(
        RPC_ERROR.invalidParams,
        "This requestState has expired. Make the call again from the start.",
      );
    params.requestState = signed.state;
    client = signed.client;
  } else if (stateless?.isAmbiguous && hub.upstreams.mayKeepState(server))
    client = { id: randomUUID(), isOneCall: true };
  const session =
    client && stateless
      ? { ...exchange.session, id: client.id, stateless: { ...stateless, isOneCall: client.isOneCall } }
      : exchange.session;

  exchange.relayed = true;
  const outcome = await hub.upstreams.relay(
    { server, session, method, params },
    { signal, send: (interim) => hub.preferences.wants(session, interim) && exchange.send(interim) },
  );
  if (!("result" in outcome)) return outcome;
  const result = outcome.result as Fields;
  if (result.resultType === "input_required" && result.requestState !== undefined) {
    const requestState = states.sign({
      boundTo: binding(),
      expiresAt: Date.now() + STATE_LIFE_MS,
      client: client ?? { id: session.id },
      state: result.requestState,
    });
    return { result: { ...result, requestState } };
  }
  return { result: withLinks(result, (uri) => view.directory.publicUri({ server, uri })) };
}

/** Copies a tool's result or a prompt with its links changed. A client follows them through us, so they must lead back to their server. */
function withLinks(result: Fields, change: (uri: string) => string): Fields {
  const linked = (block: unknown): unknown =>
    isObject(block) && block.type === "resource_link" && typeof block.uri === "string"
      ? { ...block, uri: change(block.uri) }
      : block;
  const { content, messages } = result;
  if (Array.isArray(messages))
    return {
      ...result,
      messages: messages.map((each) => (isObject(each) ? { ...each, content: linked(each.content) } : each)),
    };
  return Array.isArray(content) ? { ...result, content: content.map(linked) } : result;
}
