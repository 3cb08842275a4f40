import type { FastifyReply, FastifyRequest } from "fastify";
import type { ClientSession } from "../../protocol/sessions.ts";
import { ClientView } from "../client-view.ts";
import type { Exchanges } from "../exchange.ts";
import type { Hub } from "../hub.ts";
import type { Listener, Listeners } from "../streams/listeners.ts";

export type Route = { Querystring: { tools?: string | string[] } };
export type McpRequest = FastifyRequest<Route>;

/** What the adapters of both eras work with. */
export interface Endpoint {
  hub: Hub;
  exchanges: Exchanges;
  listeners: Listeners;
  /** Starts to tell a listener of changes. */
  listen(listener: Listener, reply: FastifyReply): void;
}

export function viewOf(
  { upstreams }: Hub,
  { caller, query }: McpRequest,
  client?: ClientSession,
): ClientView {
  return new ClientView(caller, upstreams, query.tools?.toString(), client);
}
