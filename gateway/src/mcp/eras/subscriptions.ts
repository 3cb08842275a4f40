import { META } from "@shoal/mcp-transport/stateless";
import { clientFor } from "../../context.ts";
import {
  type Fields,
  metaOf,
  notification,
  RPC_ERROR,
  type RpcMessage,
  type RpcOutcome,
  refusal,
} from "../../protocol/json-rpc.ts";
import type { Exchange } from "../exchange.ts";
import { digestOfResource, MAX_SUBSCRIPTIONS } from "../resources.ts";
import { EventStream } from "../streams/event-stream.ts";
import type { Endpoint } from "./era.ts";

const FILTER_KEYS = new Map([
  ["notifications/tools/list_changed", "toolsListChanged"],
  ["notifications/prompts/list_changed", "promptsListChanged"],
  ["notifications/resources/list_changed", "resourcesListChanged"],
]);

/** Opens the stream of a `subscriptions/listen`, or returns why not. */
export async function listen(endpoint: Endpoint, exchange: Exchange): Promise<RpcOutcome | undefined> {
  const { session, view, message, reply } = exchange;
  // Loaded late, so that a gateway without stateless clients starts sooner.
  const { specTypeSchemas } = await import("@modelcontextprotocol/server");
  const parsed = specTypeSchemas.SubscriptionFilter["~standard"].validate(message.params?.notifications);
  if (parsed.issues) return refusal(RPC_ERROR.invalidParams, `notifications: ${parsed.issues[0]?.message}`);
  const { resourceSubscriptions: uris, ...lists } = parsed.value;
  if (uris && uris.length > MAX_SUBSCRIPTIONS)
    return refusal(RPC_ERROR.invalidParams, `A stream holds at most ${MAX_SUBSCRIPTIONS} subscriptions.`);

  const subscriptions = await subscribeAll(endpoint, exchange, uris ?? []);
  const filter: Fields = { ...lists, resourceSubscriptions: uris && [...subscriptions.keys()] };
  const stream = new EventStream(reply);
  const send = (method: string, params?: Fields): void =>
    stream.send(
      notification(method, { ...params, _meta: { ...metaOf(params), [META.subscriptionId]: message.id } }),
    );
  const tell = ({ method = "", params }: RpcMessage): void => {
    const isWanted =
      method === "notifications/resources/updated"
        ? subscriptions.has(String(params?.uri))
        : filter[FILTER_KEYS.get(method) ?? ""];
    if (isWanted) send(method, params);
  };
  send("notifications/subscriptions/acknowledged", { notifications: filter });
  endpoint.listen({ session, view, stream, tell, subscriptions: () => subscriptions }, reply);
  return undefined;
}

/** A resource that is unknown, or out of the token's reach, is left out, which the acknowledgement shows. */
async function subscribeAll(
  { hub }: Endpoint,
  { request, session, view }: Exchange,
  uris: string[],
): Promise<Map<string, string | undefined>> {
  const subscriptions = new Map<string, string | undefined>();
  for (const uri of uris) {
    const found = view.findResource(uri);
    if (found && "resource" in found) {
      const digest = await digestOfResource(found, clientFor(hub, request)).catch(() => undefined);
      if (digest) subscriptions.set(uri, digest);
    } else if (found) {
      const outcome = await hub.upstreams.renewSubscription(session, found);
      if (!outcome || "result" in outcome) subscriptions.set(uri, undefined);
    }
  }
  return subscriptions;
}
