import { type LoggingLevel, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import { CLIENT_HEADER, isStateless, META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import type { FastifyReply } from "fastify";
import { jsonDigest } from "../../digest.ts";
import {
  type Fields,
  isRequest,
  metaOf,
  RPC_ERROR,
  type RpcMessage,
  type RpcOutcome,
  type RpcRequest,
  refusal,
} from "../../protocol/json-rpc.ts";
import { type ClientSession, knownFeatures } from "../../protocol/sessions.ts";
import { CAPABILITIES, CORE_METHODS, METHOD_NOT_FOUND, SERVER_INFO } from "../core.ts";
import { Exchange } from "../exchange.ts";
import { CopyTracker } from "./copies.ts";
import { type Endpoint, type McpRequest, viewOf } from "./era.ts";
import { FALLS_BACK_TO_SESSION, FingerprintClaims } from "./fingerprint-claims.ts";
import { faultInArguments, faultInRequest } from "./stateless-checks.ts";
import { listen } from "./subscriptions.ts";

const CACHEABLE = /\/(list|read|discover)$/;
const OWN_META = { [META.serverInfo]: SERVER_INFO };

export function speaksStateless({ headers }: McpRequest, message: RpcMessage): boolean {
  return isStateless(message) || headers["mcp-protocol-version"] === STATELESS_VERSION;
}

/** The id of a stateless client that names itself, as `shoal stdio` does. */
export function namedClientId({ caller, headers }: McpRequest): string | undefined {
  const name = headers[CLIENT_HEADER];
  return name ? jsonDigest([caller.space, caller.tokenId, name]) : undefined;
}

/** The revision 2026-07-28, in which each request stands alone. */
export class StatelessEra {
  readonly #claims: FingerprintClaims;
  readonly #copies: CopyTracker;

  constructor(private readonly endpoint: Endpoint) {
    this.#claims = new FingerprintClaims(endpoint.hub);
    this.#copies = new CopyTracker(endpoint.hub.peers);
  }

  async post(request: McpRequest, reply: FastifyReply, given: RpcMessage): Promise<unknown> {
    const { hub, exchanges } = this.endpoint;
    // Over HTTP a client cancels by closing the request's stream, and has nothing else to tell.
    if (!isRequest(given)) return reply.code(202).send();
    const refuse = (fault: RpcOutcome): FastifyReply => {
      request.noteFailure?.();
      return reply.code(400).send({ jsonrpc: "2.0", id: given.id, ...fault });
    };
    const fault = faultInRequest(request, given);
    if (fault) return refuse(fault);
    const { session, message, contested } = this.identify(request, given);
    const view = viewOf(hub, request, session);
    const mismatch = faultInArguments(request, message, view);
    if (mismatch) return refuse(mismatch);
    const exchange = new Exchange(request, reply, session, view, message);

    if (message.method === "server/discover") return this.discover(exchange, contested);
    if (message.method === "subscriptions/listen") {
      if (contested) this.#claims.holdWhileOpen(contested, reply.raw);
      const refused = await listen(this.endpoint, exchange);
      return refused && exchange.finish(refused);
    }
    const handler = CORE_METHODS.get(message.method);
    if (!handler) return exchange.finish(METHOD_NOT_FOUND, 404);
    return finish(exchange, await exchanges.during(exchange, () => handler(hub, exchange)));
  }

  private identify(request: McpRequest, given: RpcRequest): Identified {
    const {
      [META.version]: _,
      [META.clientInfo]: clientInfo,
      [META.capabilities]: declared,
      [META.logLevel]: logLevel,
      ..._meta
    } = metaOf(given.params) ?? {};
    const { space, tokenId } = request.caller;
    const capabilities = knownFeatures(declared as Fields);
    const named = namedClientId(request);
    const fingerprint = named ?? jsonDigest([space, tokenId, clientInfo, capabilities]);
    const isContested = !named && FALLS_BACK_TO_SESSION.includes((clientInfo as Fields | undefined)?.name);
    // Services learn of a client only if it is surely one, since they keep its place in a chain of thought.
    const sure = isContested ? this.#claims.holderOf(fingerprint) : named;
    if (sure) request.caller = { session: sure, ...request.caller };
    // After a restart no holder is known, but the other windows are still in their sessions.
    const id = sure ?? (isContested ? fingerprint : this.copyOf(fingerprint, request, given));
    return {
      session: {
        id: id ?? fingerprint,
        space,
        tokenId,
        protocolVersion: STATELESS_VERSION,
        capabilities,
        stateless: { logLevel: logLevel as LoggingLevel | undefined, fingerprint, isAmbiguous: !id },
      },
      message: {
        ...given,
        params: { ...given.params, _meta: Object.keys(_meta).length > 0 ? _meta : undefined },
      },
      contested: isContested ? fingerprint : undefined,
    };
  }

  private copyOf(
    fingerprint: string,
    { headers, raw }: McpRequest,
    { id, method }: RpcRequest,
  ): string | undefined {
    // Only a mounted server's session needs copies told apart.
    if (this.endpoint.hub.upstreams.isEmpty) return undefined;
    const isProxied = (headers["x-forwarded-for"] ?? headers.forwarded ?? headers.via) !== undefined;
    return this.#copies.senderOf(fingerprint, { id, method, socket: raw.socket, isProxied });
  }

  private async discover(exchange: Exchange, contested: string | undefined): Promise<unknown> {
    const { view, reply, message } = exchange;
    if (contested && !(await this.#claims.claim(contested))) {
      const data = { supported: SUPPORTED_PROTOCOL_VERSIONS, requested: STATELESS_VERSION };
      const why = "Another client looks just like this one. Use a session, or send a Shoal-Client header.";
      return reply
        .code(400)
        .send({ jsonrpc: "2.0", id: message.id, ...refusal(RPC_ERROR.unsupportedVersion, why, data) });
    }
    const instructions = view.instructions();
    return finish(exchange, {
      result: { supportedVersions: [STATELESS_VERSION], capabilities: CAPABILITIES, instructions },
    });
  }
}

interface Identified {
  session: ClientSession;
  /** Without what the client says of itself, so that a mounted server of either era can be sent it. */
  message: RpcRequest;
  /** The client's fingerprint, if `FingerprintClaims` keeps it to one client. */
  contested?: string;
}

/** Gives the core's outcome the fields and codes of this revision. */
function finish(exchange: Exchange, outcome: RpcOutcome): string | undefined {
  const { method, params } = exchange.message;
  if ("error" in outcome) {
    const { code, message, data } = outcome.error;
    if (code === RPC_ERROR.resourceNotFound)
      return exchange.finish(refusal(RPC_ERROR.invalidParams, message, data ?? { uri: params?.uri }));
    return exchange.finish(outcome, code === RPC_ERROR.missingCapability ? 400 : 200);
  }
  const result: Fields = { resultType: "complete", ...outcome.result };
  result._meta = result._meta ? { ...metaOf(result), ...OWN_META } : OWN_META;
  // What a client sees depends on its token, so no shared cache may keep it.
  if (result.resultType === "complete" && CACHEABLE.test(method))
    Object.assign(result, { ttlMs: result.ttlMs ?? 0, cacheScope: "private" });
  return exchange.finish({ result });
}
