import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { LoggingLevel } from "@modelcontextprotocol/sdk/types.js";
import { failure, type ShoalError } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { argumentHeaders } from "@shoal/mcp-transport/stateless";
import {
  type Fields,
  metaOf,
  notification,
  RPC_ERROR,
  type RpcMessage,
  type RpcOutcome,
  refusal,
  rpcError,
} from "../protocol/json-rpc.ts";
import { changedKinds, isListChange, type Listing } from "../protocol/listing.ts";
import type { Peers } from "../protocol/peers.ts";
import type { Preferences } from "../protocol/preferences.ts";
import type { ClientSession } from "../protocol/sessions.ts";
import type { Connection } from "./connection.ts";
import type { Directory } from "./directory.ts";
import { isFault } from "./faults.ts";
import { callInRounds } from "./input/input-rounds.ts";
import { ServerRequests } from "./input/server-requests.ts";
import { SuspendedCalls } from "./input/suspended-calls.ts";
import type { Mount } from "./mount.ts";
import { cancelled, PendingRequests } from "./pending.ts";
import { readListing } from "./read-listing.ts";
import { rootsFilter } from "./roots.ts";

const DEFAULT_IDLE_SECONDS = 600;
const MAX_CALLS = 1000;
const RELIST_REST_MS = 200;
/** Only these may be answered with a request for input. */
const TAKES_INPUT = ["tools/call", "prompts/get", "resources/read"];

export interface Relayed {
  server: string;
  session: ClientSession;
  method: string;
  params: Fields;
}

/** The client's end of a call. */
export interface Downstream {
  signal?: AbortSignal;
  /** Without it, what the server says during the call goes to where the client listens. */
  send?(message: RpcMessage): void;
}

export interface SessionHost {
  peers: Peers;
  preferences: Preferences;
  ownPaths: readonly string[];
  directory(session: string): Directory;
}

interface Call {
  downstream: Downstream;
  /** The client's token, and the one that the server knows in its place. */
  progress?: { token: unknown; sent: unknown };
}

/** One client's session with one server. Whatever the server sends on it is for that client alone. */
export class UpstreamSession {
  /** Resolves once the session takes no more calls. */
  readonly ended: Promise<void>;
  isEnded = false;
  lastUsedAt = Date.now();

  readonly #connection: Connection;
  readonly #ready: Promise<void>;
  readonly #idleTimer: NodeJS.Timeout;
  readonly #calls = new Set<Call>();
  readonly #subscribed = new Set<unknown>();
  readonly #serverRequests: ServerRequests;
  readonly #suspended: SuspendedCalls;
  /** What the gateway has asked an older client for a stateless server. */
  readonly #questions: PendingRequests;
  #serverIsStateless = false;
  #allLogs?: Promise<void>;
  #closing = false;
  #retiring = false;
  #listing?: Listing;
  #relisted?: Promise<void>;
  #relistQueued = false;

  constructor(
    private readonly mount: Mount,
    private readonly client: ClientSession,
    private readonly host: SessionHost,
  ) {
    let markEnded = (): void => {};
    this.ended = new Promise((resolve) => {
      markEnded = resolve;
    });
    const idleMs = (mount.config.idleSeconds ?? DEFAULT_IDLE_SECONDS) * 1000;
    this.#idleTimer = setTimeout(() => this.isIdle && this.close(), idleMs);
    const capabilities = mount.permitted(client.capabilities);
    this.#serverRequests = new ServerRequests(capabilities, rootsFilter(mount.config, host.ownPaths));
    this.#connection = mount.connect(
      {
        capabilities,
        onMessage: (message) => this.fromServer(message),
        onEnd: (fault) => {
          this.onEnd(fault);
          markEnded();
        },
      },
      client.stateless !== undefined,
    );
    this.#suspended = new SuspendedCalls(this.#connection.timeoutMs, (answer) => this.fromClient(answer));
    this.#questions = new PendingRequests(`${mount.name}'s client`, (requestId, reason) =>
      this.fromServer(notification("notifications/cancelled", { requestId, reason })),
    );
    this.#ready = this.prepare();
    // Each call reports a failure to start.
    this.#ready.catch(() => {});
  }

  get isIdle(): boolean {
    return this.#calls.size === 0;
  }

  async call(request: Relayed, downstream: Downstream): Promise<RpcOutcome> {
    if (this.#calls.size >= MAX_CALLS)
      throw failure(
        "busy",
        "upstream_busy",
        `${MAX_CALLS} calls wait for the server ${this.mount.name} already.`,
      );
    const call: Call = { downstream };
    this.#calls.add(call);
    try {
      return await (this.client.stateless
        ? this.forStatelessClient(request, call)
        : this.forOlderClient(request, call));
    } finally {
      this.#calls.delete(call);
      this.lastUsedAt = Date.now();
      this.#idleTimer.refresh();
      if (this.#retiring || (this.client.stateless?.isOneCall && this.#suspended.isEmpty)) this.retire();
    }
  }

  /** Takes what the client sent outside a call, if it is meant for this server. */
  fromClient(message: RpcMessage): void {
    const relayed = this.#serverRequests.toServer(message);
    if (relayed && this.#serverIsStateless) this.#questions.settle(relayed);
    else if (relayed) this.#connection.post(relayed);
  }

  async setLevel(level: LoggingLevel | undefined): Promise<void> {
    const { capabilities } = await this.#connection.ready;
    if (level && capabilities.logging) await this.#connection.request("logging/setLevel", { level });
  }

  /** Closes once the calls in flight are answered. */
  retire(): void {
    this.#retiring = true;
    if (this.isIdle) void this.close();
  }

  close(): Promise<void> {
    this.#closing = true;
    return this.#connection.close();
  }

  private async prepare(): Promise<void> {
    // Clears any listing left by an earlier session of this client, on a gateway that has since crashed.
    this.host.peers.tell("listed", this.client.id, { server: this.mount.name });
    this.#serverIsStateless = (await this.#connection.ready).isStateless;
    await this.setLevel(this.host.preferences.of(this.client.id)?.level);
    if (this.mount.state !== "up") this.mount.wake();
    if (this.#serverIsStateless || !this.#serverRequests.allows("roots/list")) return;
    // A server asks for the roots as it starts, and they decide what the first call may touch.
    await this.#connection.request("ping", undefined);
    await this.#serverRequests.rootsSettled();
  }

  private async forOlderClient(request: Relayed, call: Call): Promise<RpcOutcome> {
    const { signal, send } = call.downstream;
    const token = metaOf(request.params)?.progressToken;
    if (token !== undefined) call.progress = { token, sent: token };
    await this.#ready;
    if (!this.#serverIsStateless) return this.send(request, request.params, signal);
    return callInRounds(
      (retry) => this.send(request, { ...request.params, ...retry }, signal),
      async (method, params) => {
        if (!this.#serverRequests.allows(method))
          return refusal(
            RPC_ERROR.missingCapability,
            "The server asks for input that this client cannot give.",
          );
        const { id, outcome } = this.#questions.add(params, {
          signal,
          timeoutMs: this.#connection.timeoutMs,
        });
        const question = this.#serverRequests.toClient({ jsonrpc: "2.0", id, method, params });
        if (send) send(question);
        else this.deliver(question);
        return outcome;
      },
    );
  }

  private async forStatelessClient(request: Relayed, call: Call): Promise<RpcOutcome> {
    const { signal } = call.downstream;
    const { isStateless } = await this.#connection.ready;
    const params = { ...request.params };
    const id = (!isStateless && (params.requestState as string | undefined)) || randomUUID();
    const meta = metaOf(params);
    // A stateless client's token need be unique only within its request, and changes with each round.
    if (meta?.progressToken !== undefined) {
      call.progress = { token: meta.progressToken, sent: id };
      params._meta = { ...meta, progressToken: id };
    }
    if (isStateless) {
      const answers = isObject(params.inputResponses) && Object.entries(params.inputResponses);
      if (answers)
        params.inputResponses = Object.fromEntries(
          answers.map(([key, each]) => [key, this.#serverRequests.screen(each)]),
        );
      return this.send(request, params, signal);
    }
    if (request.session.stateless?.logLevel) {
      // Each request has a level of its own, so the server sends everything and the gateway filters.
      this.#allLogs ??= this.setLevel("debug");
      await this.#allLogs;
    }
    if (!TAKES_INPUT.includes(request.method)) return this.send(request, params, signal);
    return this.#suspended.round(id, params, signal, (first, own) => this.send(request, first, own));
  }

  private async send(
    { method, session }: Relayed,
    params: Fields,
    signal?: AbortSignal,
  ): Promise<RpcOutcome> {
    await this.#ready;
    if (signal?.aborted) throw cancelled();
    if (method === "resources/subscribe" && this.#subscribed.has(params.uri)) return { result: {} };
    if (method === "resources/unsubscribe") this.#subscribed.delete(params.uri);
    const forStateless = this.#serverIsStateless && {
      capabilities: this.mount.permitted(session.capabilities),
      logLevel: session.stateless?.logLevel,
      headers: argumentHeaders(this.schemaOf(method === "tools/call" && params.name), params.arguments),
    };
    const outcome = await this.#connection.request(method, params, { signal, ...forStateless });
    if (method === "resources/subscribe" && "result" in outcome) this.#subscribed.add(params.uri);
    // If this call changed the server's tools, wait for the new list, so that the client's next call finds them.
    if (this.#relisted) await this.#relisted;
    return outcome;
  }

  private schemaOf(tool: unknown): unknown {
    return (this.#listing ?? this.mount.listing)?.tools.find(({ name }) => name === tool)?.inputSchema;
  }

  private fromServer(message: RpcMessage): void {
    const { id, method = "", params } = message;
    if (id !== undefined && !this.#serverRequests.allows(method))
      this.#connection.post(
        rpcError(id, RPC_ERROR.methodNotFound, "The client does not support this request."),
      );
    else if (id !== undefined || method === "notifications/cancelled") {
      const question = this.#serverRequests.toClient(message);
      if (this.client.stateless) this.#suspended.ask(question);
      else this.deliver(question);
    } else if (isListChange(method)) this.relist();
    else if (method === "notifications/progress") this.deliverProgress(message);
    else if (method === "notifications/resources/updated") {
      const source = { server: this.mount.name, uri: String(params?.uri) };
      const uri = this.host.directory(this.client.id).publicUri(source);
      this.deliver(notification(method, { ...params, uri }));
    } else this.deliver(message);
  }

  private deliverProgress({ params }: RpcMessage): void {
    for (const { downstream, progress } of this.#calls)
      if (progress && progress.sent === params?.progressToken)
        downstream.send?.(
          notification("notifications/progress", { ...params, progressToken: progress.token }),
        );
  }

  /** Over stdio nothing tells which call a message belongs to, so it rides on the newest. */
  private deliver(message: RpcMessage): void {
    const carrier = [...this.#calls].findLast(
      ({ downstream }) => downstream.send && !downstream.signal?.aborted,
    );
    // A stateless client hears of changes only where it has subscribed to them.
    const mayRide = !this.client.stateless || message.method === "notifications/message";
    if (carrier && mayRide) carrier.downstream.send?.(message);
    else this.host.peers.tell("pushed", this.client.id, message);
  }

  private relist(): void {
    // A server without sessions tells of a change only on the call that made it.
    if (this.mount.config.url !== undefined && this.mount.state === "up") this.mount.wake();
    if (this.#relistQueued) return;
    this.#relistQueued = true;
    const turn = this.#relisted?.then(() => sleep(RELIST_REST_MS)) ?? Promise.resolve();
    const relisted = turn.then(async () => {
      this.#relistQueued = false;
      const before = this.#listing ?? this.mount.listing;
      const listing = await readListing(this.mount, this.#connection, before).catch(() => before);
      const kinds = changedKinds(before, listing);
      if (this.#relisted === relisted) this.#relisted = undefined;
      if (kinds.length === 0 || this.isEnded) return;
      this.#listing = listing;
      this.mount.history.note(listing?.tools ?? [], "one client");
      this.host.peers.tell("listed", this.client.id, { server: this.mount.name, listing });
      for (const kind of kinds) this.deliver(notification(`notifications/${kind}/list_changed`));
    });
    this.#relisted = relisted;
  }

  private onEnd(fault: ShoalError): void {
    const { peers } = this.host;
    const { id } = this.client;
    this.isEnded = true;
    clearTimeout(this.#idleTimer);
    this.#suspended.close();
    this.#questions.rejectAll(fault);
    if (this.#listing) {
      peers.tell("listed", id, { server: this.mount.name });
      for (const kind of changedKinds(this.#listing, this.mount.listing))
        peers.tell("pushed", id, notification(`notifications/${kind}/list_changed`));
    }
    if (this.#closing || isFault(fault, "upstream_expired")) return;
    this.mount.report(fault);
    if (this.mount.state === "up") this.mount.wake();
    const data = `${fault.message} The next call starts a new session with it.`;
    peers.tell(
      "pushed",
      id,
      notification("notifications/message", { level: "warning", logger: "shoal", data }),
    );
  }
}
