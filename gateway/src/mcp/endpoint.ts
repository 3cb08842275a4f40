import { mayHoldLongNumber, parseExact } from "@shoal/mcp-transport/exact-json";
import { errorHandler } from "@shoal/service/http/server";
import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from "fastify";
import { RPC_ERROR, type RpcMessage, readMessage, rpcError, transportError } from "../protocol/json-rpc.ts";
import type { Endpoint, McpRequest, Route } from "./eras/era.ts";
import { SessionEra } from "./eras/sessions.ts";
import { namedClientId, StatelessEra, speaksStateless } from "./eras/stateless.ts";
import { Exchanges } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import { watchChanges } from "./streams/changes.ts";
import { Listeners } from "./streams/listeners.ts";

/** MCP's streamable HTTP transport. `overdue` fires when a stop has waited long enough for the calls in flight. */
export function mcpEndpoint(hub: Hub, overdue: AbortSignal): FastifyPluginAsync {
  const { peers } = hub;
  const exchanges = new Exchanges();
  const listeners = new Listeners(hub);
  const changes = watchChanges(hub, listeners);
  const endpoint: Endpoint = {
    hub,
    exchanges,
    listeners,
    listen(listener, reply) {
      listeners.add(listener, reply);
      changes.greet(listener);
    },
  };
  const sessions = new SessionEra(endpoint);
  const stateless = new StatelessEra(endpoint);

  peers.on("ended", (id) => exchanges.abort(({ session }) => session.id === id, "The session was ended."));
  overdue.addEventListener("abort", () =>
    exchanges.abort(() => true, "Shoal is stopping. Try again shortly."),
  );

  async function post(request: McpRequest, reply: FastifyReply): Promise<unknown> {
    if (!accepts(request, "application/json") || !accepts(request, "text/event-stream"))
      return notAcceptable(reply, "application/json, text/event-stream");
    const { body, bodyText } = request;
    const checked = readMessage(body);
    const message = mayHoldLongNumber(bodyText) ? (parseExact(bodyText) as RpcMessage) : checked;
    return (speaksStateless(request, message) ? stateless : sessions).post(request, reply, message);
  }

  return async (app) => {
    app.setErrorHandler(errorHandler(hub.logger, (problem) => ({ body: transportError(problem) })));
    app.post<Route>("/mcp", post);
    app.get<Route>("/mcp", { exposeHeadRoute: false }, async (request, reply) =>
      accepts(request, "text/event-stream")
        ? sessions.listen(request, reply)
        : notAcceptable(reply, "text/event-stream"),
    );
    app.delete<Route>("/mcp", async (request, reply) => {
      const named = request.headers["mcp-session-id"] ? undefined : namedClientId(request);
      peers.tell("ended", named ?? sessions.resume(request).id, null);
      await peers.flush();
      return reply.send();
    });
    app.addHook("preClose", async () => listeners.close());
  };
}

function accepts({ headers: { accept = "" } }: FastifyRequest, type: string): boolean {
  return accept.includes(type) || accept.includes("*/*");
}

function notAcceptable(reply: FastifyReply, types: string): FastifyReply {
  return reply.code(406).send(rpcError(null, RPC_ERROR.invalidRequest, `Send Accept: ${types}`));
}
