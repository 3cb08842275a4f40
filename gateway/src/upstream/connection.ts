import { setTimeout as sleep } from "node:timers/promises";
import {
  type JSONRPCMessage,
  LATEST_PROTOCOL_VERSION,
  type ServerCapabilities,
  SseError,
  StreamableHTTPClientTransport,
  SUPPORTED_PROTOCOL_VERSIONS,
  specTypeSchemas,
  type Transport,
} from "@modelcontextprotocol/client";
import type { McpServerConfig } from "@shoal/config";
import type { ShoalError } from "@shoal/contracts";
import { mcpTransport, type TransportOptions, transportKind } from "@shoal/mcp-transport";
import { ChildTransport } from "@shoal/mcp-transport/child";
import { rounded } from "@shoal/mcp-transport/exact-json";
import { META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { type Fields, metaOf, notification, type RpcMessage, type RpcOutcome } from "../protocol/json-rpc.ts";
import { explainTransportError, httpStatusOf, isFault, upstreamFault, wantsLogin } from "./faults.ts";
import { FloodGate } from "./flood-gate.ts";
import { PendingRequests } from "./pending.ts";
import { CLIENT_INFO, type RequestOptions, StatelessServer } from "./stateless-server.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_START_MS = 60_000;
const PROBE_MS = 10_000;
const REFUSAL_WAIT_MS = 3000;
const TERMINATE_TIMEOUT_MS = 1000;

export interface ConnectionOptions extends TransportOptions {
  name: string;
  config: McpServerConfig;
  /** What we declare as the client. */
  capabilities: Fields;
  /** Whether to try the stateless revision before `initialize`. */
  discoversFirst?: boolean;
  /** Gets the server's notifications and requests. */
  onMessage(message: RpcMessage): void;
  /** Called once, when the connection takes no more requests. */
  onEnd(fault: ShoalError): void;
}

export interface ServerDescription {
  capabilities: ServerCapabilities;
  instructions?: string;
  isStateless: boolean;
}

export function timeoutMsOf({ timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: McpServerConfig): number {
  return timeoutSeconds * 1000;
}

/**
 * One session with another server, of either era. It speaks JSON-RPC on the SDK's transports, because the SDK's
 * client validates results, drops unknown fields and rewords errors, none of which a relay may do.
 */
export class Connection {
  readonly ready: Promise<ServerDescription>;
  readonly timeoutMs: number;
  #transport!: Transport;
  #fault?: ShoalError;
  #closed?: Promise<void>;
  #stateless?: StatelessServer;
  /** Why `server/discover` was turned away, if a login would mend it. That says more than a refused `initialize`. */
  #loginError?: unknown;
  #initialized = false;
  #pinging = false;
  #abandonStart?: (fault: ShoalError) => void;
  readonly #pending: PendingRequests;
  /** Over HTTP, a request to a stateless server is cancelled by closing its stream. */
  readonly #streams = new Map<number, AbortController>();
  readonly #floodGate = new FloodGate();

  constructor(private readonly options: ConnectionOptions) {
    this.timeoutMs = timeoutMsOf(options.config);
    this.#pending = new PendingRequests(options.name, (requestId, reason) => {
      const stream = this.#streams.get(requestId);
      if (stream) stream.abort();
      else this.post(notification("notifications/cancelled", { requestId, reason }));
    });
    const startMs = Math.min(this.timeoutMs, MAX_START_MS);
    const timer = setTimeout(() => this.fail(`did not start within ${startMs / 1000} s`), startMs);
    this.ready = new Promise<ServerDescription>((resolve, reject) => {
      this.#abandonStart = reject;
      this.start().then(resolve, (error) => this.end(this.explain(error)));
    }).finally(() => clearTimeout(timer));
  }

  request(method: string, params: Fields | undefined, options?: RequestOptions): Promise<RpcOutcome> {
    return this.#stateless?.request(method, params, options) ?? this.send(method, params, options);
  }

  /** Sends a notification or a response. If that fails, the transport reports it. */
  post(message: RpcMessage): void {
    if (!this.#fault) this.#transport.send(message as JSONRPCMessage).catch(() => {});
  }

  /** Resolves once a child is gone. */
  close(): Promise<void> {
    this.fail("was closed");
    return this.#closed ?? Promise.resolve();
  }

  private send(
    method: string,
    params: Fields | undefined,
    options: RequestOptions = {},
  ): Promise<RpcOutcome> {
    if (this.#fault) return Promise.reject(this.#fault);
    const pending = this.#pending.add(params, { timeoutMs: this.timeoutMs, ...options });
    const { id } = pending;
    this.#floodGate.credit();
    const stream = this.#stateless && this.#transport.hasPerRequestStream ? new AbortController() : undefined;
    if (stream) this.#streams.set(id, stream);
    this.#transport
      .send(
        { jsonrpc: "2.0", id, method, params },
        stream && { requestSignal: stream.signal, headers: options.headers },
      )
      .catch((error) => pending.reject(this.#initialized ? this.explainRefusal(error) : error))
      .finally(() => this.#streams.delete(id));
    return pending.outcome;
  }

  /**
   * Unless told otherwise it begins with `initialize`, which every older server survives. It turns to the stateless
   * revision if that is refused, is answered with that revision, or opens no HTTP session, without which a server
   * cannot ask its client anything.
   */
  private async start(): Promise<ServerDescription> {
    const { config, discoversFirst } = this.options;
    const kind = transportKind(config);
    if (discoversFirst && kind !== "sse") {
      const server = await this.probe();
      if (server) return server;
    }
    let outcome: RpcOutcome;
    try {
      outcome = await this.initialize(config);
    } catch (error) {
      if (kind !== "http" || ![400, 404, 405].includes(httpStatusOf(error) ?? 0)) throw error;
      const server = await this.discover();
      if (server) return server;
      if (this.#loginError || config.type) throw this.#loginError ?? error;
      // The protocol's way to find an old SSE server: it refuses the POST.
      return this.begin(await this.initialize({ ...config, type: "sse" }).catch(() => Promise.reject(error)));
    }
    const mayBeStateless =
      "error" in outcome ||
      (outcome.result as Fields | null)?.protocolVersion === STATELESS_VERSION ||
      (kind === "http" && !this.#transport.sessionId);
    return (mayBeStateless && (await this.discover())) || this.begin(outcome);
  }

  /** On a transport of its own, since an older server may exit or hang at a method that it does not know. */
  private async probe(): Promise<ServerDescription | undefined> {
    const transport = await this.open(this.options.config);
    const { onclose } = transport;
    transport.onclose = () =>
      this.#initialized ? onclose?.() : this.#pending.rejectAll(new Error("exited"));
    const server = await this.discover();
    if (!server) await transport.close();
    return server;
  }

  private async discover(): Promise<ServerDescription | undefined> {
    const stateless = new StatelessServer((...request) => this.send(...request), this.options.capabilities);
    this.#stateless = stateless;
    const outcome = await stateless.request("server/discover", {}, { timeoutMs: PROBE_MS }).catch((error) => {
      if (wantsLogin(error)) this.#loginError = error;
      return undefined;
    });
    const parsed = specTypeSchemas.DiscoverResult["~standard"].validate(resultIn(outcome));
    if (parsed.issues || !parsed.value.supportedVersions.includes(STATELESS_VERSION)) {
      this.#stateless = undefined;
      return undefined;
    }
    const { capabilities, instructions } = parsed.value;
    this.#initialized = true;
    await stateless.watchLists(capabilities);
    return { capabilities, instructions, isStateless: true };
  }

  private async initialize(config: McpServerConfig): Promise<RpcOutcome> {
    await this.open(config);
    const { capabilities } = this.options;
    return this.send("initialize", {
      protocolVersion: LATEST_PROTOCOL_VERSION,
      capabilities,
      clientInfo: CLIENT_INFO,
    });
  }

  private async begin(initialized: RpcOutcome): Promise<ServerDescription> {
    const parsed = specTypeSchemas.InitializeResult["~standard"].validate(resultIn(initialized));
    if (parsed.issues)
      throw (
        this.#loginError ??
        upstreamFault(this.options.name, "refused both to initialize and to be discovered")
      );
    const { protocolVersion, capabilities, instructions } = parsed.value;
    if (!SUPPORTED_PROTOCOL_VERSIONS.includes(protocolVersion))
      throw upstreamFault(this.options.name, "speaks a version of MCP that Shoal does not");
    this.#transport.setProtocolVersion?.(protocolVersion);
    await this.#transport.send(notification("notifications/initialized") as JSONRPCMessage);
    this.#initialized = true;
    return { capabilities, instructions, isStateless: false };
  }

  private async open(config: McpServerConfig): Promise<Transport> {
    if (this.#fault) throw this.#fault;
    const { fetch, onStderr } = this.options;
    const transport = mcpTransport(config, { fetch, onStderr });
    this.#transport = transport;
    transport.onmessage = (message) => this.receive(message as RpcMessage);
    transport.onerror = (error) => this.pingAfter(error);
    transport.onclose = () =>
      this.fail((transport instanceof ChildTransport && transport.exitCause) || "hung up");
    await transport.start();
    return transport;
  }

  private receive(message: RpcMessage): void {
    if (this.#pending.settle(message) || !this.admit() || typeof message.method !== "string") return;
    if (message.method === "notifications/progress") this.#pending.extend(message.params?.progressToken);
    try {
      if (message.method === "notifications/subscriptions/acknowledged")
        this.#pending.acknowledge(metaOf(message.params)?.[META.subscriptionId]);
      else if (message.method === "ping") this.post({ jsonrpc: "2.0", id: message.id, result: {} });
      else this.options.onMessage(message);
    } catch {
      this.fail("sent a message that cannot be relayed");
    }
  }

  /** Counts an unsolicited message or error against the flood limit. False once the connection has ended. */
  private admit(): boolean {
    if (!this.#floodGate.admit()) this.fail("was stopped for sending a flood of messages");
    return !this.#fault;
  }

  /** A broken HTTP stream names no request, so we ask whether the server is still there. */
  private pingAfter(error: Error): void {
    if (!this.admit() || !this.#initialized || this.#pinging || this.#transport instanceof ChildTransport)
      return;
    // An old SSE session lasts as long as its stream.
    if (error instanceof SseError) {
      this.fail("hung up");
      return;
    }
    // An HTTP status shows that the server is alive, and the refused request has been rejected already.
    if (httpStatusOf(error)) return;
    this.#pinging = true;
    this.request("ping", undefined, { timeoutMs: PROBE_MS })
      .catch((fault: ShoalError) => fault.problem.kind === "unavailable" && this.end(fault))
      .finally(() => {
        this.#pinging = false;
      });
  }

  private explain(error: unknown): ShoalError {
    return explainTransportError(this.options.name, error, this.options.config.url === undefined);
  }

  /** The protocol says 404 for a forgotten session; servers that follow the SDK's examples say 400. */
  private explainRefusal(error: unknown): ShoalError {
    const status = httpStatusOf(error);
    if (status !== 404 && !(status === 400 && this.#transport.sessionId)) return this.explain(error);
    const fault = upstreamFault(
      this.options.name,
      `no longer knows the session (HTTP ${status})`,
      "upstream_expired",
    );
    this.end(fault);
    return fault;
  }

  private fail(what: string): void {
    if (!this.#fault) this.end(upstreamFault(this.options.name, what));
  }

  private end(fault: ShoalError): void {
    if (this.#fault) return;
    this.#fault = fault;
    this.#abandonStart?.(fault);
    this.#stateless?.close();
    this.#closed = this.release(fault).catch(() => {});
    this.options.onEnd(fault);
  }

  private async release(fault: ShoalError): Promise<void> {
    const transport = this.#transport;
    // When a session has expired, only a request that the server itself turns away is known not to have run,
    // and may be sent again. So the others get time to be turned away, and then count as lost.
    const expired = isFault(fault, "upstream_expired");
    const lost = expired ? upstreamFault(this.options.name, "lost the session during the call") : fault;
    if (expired) await Promise.race([this.#pending.settled(), sleep(REFUSAL_WAIT_MS)]);
    this.#pending.rejectAll(lost);
    if (!expired && transport instanceof StreamableHTTPClientTransport)
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(TERMINATE_TIMEOUT_MS)]);
    await transport.close();
  }
}

function resultIn(outcome: RpcOutcome | undefined): unknown {
  return outcome && "result" in outcome ? rounded(outcome.result) : undefined;
}
