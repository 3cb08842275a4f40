import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  InitializeRequestSchema,
  type JSONRPCMessage,
  PingRequestSchema,
  SetLevelRequestSchema,
  SUPPORTED_PROTOCOL_VERSIONS,
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { failure } from "@shoal/contracts";
import type { FastifyReply } from "fastify";
import { isRequest, RPC_ERROR, type RpcMessage, type RpcRequest, rpcError } from "../../protocol/json-rpc.ts";
import { type ClientSession, Sessions } from "../../protocol/sessions.ts";
import { CAPABILITIES, CORE_METHODS, METHOD_NOT_FOUND, method, SERVER_INFO } from "../core.ts";
import { Exchange } from "../exchange.ts";
import { subscribe, unsubscribe } from "../resources.ts";
import { type Endpoint, type McpRequest, viewOf } from "./era.ts";
import { SessionStreams } from "./session-stream.ts";

const METHODS = new Map([
  ...CORE_METHODS,
  method(PingRequestSchema, () => ({})),
  method(SubscribeRequestSchema, (context, { uri }) => subscribe(context, uri)),
  method(UnsubscribeRequestSchema, (context, { uri }) => unsubscribe(context, uri)),
  method(SetLevelRequestSchema, (context, { level }) => context.prefer({ level })),
]);

// Shared, because making one costs more than answering a request.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** The revisions up to 2025-11-25, in which `initialize` opens a session. */
export class SessionEra {
  readonly #sessions: Sessions;
  readonly #streams: SessionStreams;

  constructor(private readonly endpoint: Endpoint) {
    const { hub, exchanges } = endpoint;
    this.#sessions = new Sessions(hub.secret);
    this.#streams = new SessionStreams(endpoint);
    hub.peers.on("ended", (id) => this.#sessions.end(id));
    hub.peers.on("sent", (id, { method, params }) => {
      if (method === "notifications/cancelled")
        exchanges.abort(({ session, message }) => session.id === id && message.id === params?.requestId);
    });
  }

  async post(request: McpRequest, reply: FastifyReply, message: RpcMessage): Promise<unknown> {
    const { hub, exchanges } = this.endpoint;
    if (isRequest(message) && message.method === "initialize")
      return this.initialize(request, reply, message);
    const session = this.resume(request);
    if (!isRequest(message)) {
      if (message.method !== "notifications/initialized") hub.peers.tell("sent", session.id, message);
      return reply.code(202).send();
    }
    const exchange = new Exchange(request, reply, session, viewOf(hub, request, session), message);
    const handler = METHODS.get(message.method);
    return exchange.finish(
      handler ? await exchanges.during(exchange, () => handler(hub, exchange)) : METHOD_NOT_FOUND,
    );
  }

  listen(request: McpRequest, reply: FastifyReply): void {
    this.#streams.open(this.resume(request), request, reply);
  }

  resume(request: McpRequest): ClientSession {
    const session = this.#sessions.resume(request.caller, request.headers["mcp-session-id"]);
    checkProtocolVersion(request.headers["mcp-protocol-version"]);
    // The spread comes last: Node 20 copies ten times more slowly when a field follows it.
    request.caller = { session: session.id, ...request.caller };
    return session;
  }

  private async initialize(request: McpRequest, reply: FastifyReply, message: RpcRequest): Promise<unknown> {
    const response = await negotiate(message, viewOf(this.endpoint.hub, request).instructions());
    const version = (response.result as { protocolVersion: string } | undefined)?.protocolVersion;
    if (version)
      reply.header(
        "mcp-session-id",
        this.#sessions.open(request.caller, version, message.params?.capabilities),
      );
    return response;
  }
}

/** The SDK agrees on the version, in a server that lives for this one request. */
async function negotiate(
  { jsonrpc, id, method, params }: RpcRequest,
  instructions: string,
): Promise<RpcMessage> {
  const request = { jsonrpc, id, method, params };
  // The SDK would report bad params as an internal error, and not answer a bad `_meta` at all.
  const [fault] = InitializeRequestSchema.safeParse(request).error?.issues ?? [];
  if (fault) return rpcError(id, RPC_ERROR.invalidParams, `${fault.path.join(".")}: ${fault.message}`);
  const transport: Transport = { start: async () => {}, close: async () => {}, send: async () => {} };
  await new Server(SERVER_INFO, { capabilities: CAPABILITIES, instructions, jsonSchemaValidator }).connect(
    transport,
  );
  return new Promise((resolve) => {
    transport.send = async (response) => resolve(response as RpcMessage);
    transport.onmessage?.(request as JSONRPCMessage);
  });
}

/** Gemini CLI omits the header; the version agreed at the start then stands. */
function checkProtocolVersion(version: unknown): void {
  if (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(String(version))) return;
  throw failure(
    "invalid",
    "unsupported_version",
    `MCP-Protocol-Version must be one of ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}.`,
  );
}
