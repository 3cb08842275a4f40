import { isObject } from "@shoal/contracts/json";
import { stringifyExact } from "@shoal/mcp-transport/exact-json";
import type { FastifyReply, FastifyRequest } from "fastify";
import { cancellationOf } from "../cancellation.ts";
import {
  metaOf,
  notification,
  RPC_ERROR,
  type RpcMessage,
  type RpcOutcome,
  type RpcRequest,
  rpcError,
} from "../protocol/json-rpc.ts";
import type { ClientSession } from "../protocol/sessions.ts";
import type { ClientView } from "./client-view.ts";
import { EventStream } from "./streams/event-stream.ts";

const BEAT_MS = 2000;
const BEATS_PER_KEEP_ALIVE = 25;

/** A request that is being answered. The reply is plain JSON, unless something must reach the client first. */
export class Exchange {
  /** Set once another server answers, whose progress must not be mixed with ours. */
  relayed = false;
  readonly #cancellation: AbortController;
  #stream?: EventStream;
  #beats = 0;

  constructor(
    readonly request: FastifyRequest,
    readonly reply: FastifyReply,
    readonly session: ClientSession,
    readonly view: ClientView,
    readonly message: RpcRequest,
  ) {
    this.#cancellation = cancellationOf(request);
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal;
  }

  send(message: RpcMessage): void {
    this.stream().send(message);
  }

  /** Returns what is left for Fastify to send. The status counts only while no stream has begun. */
  finish(outcome: RpcOutcome, status = 200): string | undefined {
    const response: RpcMessage = { jsonrpc: "2.0", id: this.message.id, ...outcome };
    if ("error" in outcome || (isObject(outcome.result) && outcome.result.isError))
      this.request.noteFailure?.();
    if (!this.#stream) {
      this.reply.code(status).header("content-type", "application/json; charset=utf-8");
      return stringifyExact(response);
    }
    try {
      this.#stream.send(response);
    } finally {
      this.#stream.end();
    }
    return undefined;
  }

  /** A client that cancels, or has left, gets no response. Any other is told why. */
  abort(reason?: string): void {
    this.#cancellation.abort();
    if (reason) this.send(rpcError(this.message.id, RPC_ERROR.internal, reason));
    this.stream().end();
  }

  /** Shows a client that waits long that we are still at work. */
  beat(): void {
    const beats = this.#beats++;
    const progressToken = metaOf(this.message.params)?.progressToken;
    if (beats === 0) return;
    if (progressToken !== undefined && !this.relayed)
      this.send(notification("notifications/progress", { progressToken, progress: beats }));
    else if (beats % BEATS_PER_KEEP_ALIVE === 0) this.stream().keepAlive();
  }

  private stream(): EventStream {
    this.#stream ??= new EventStream(this.reply);
    return this.#stream;
  }
}

/**
 * The requests in flight. They share one timer, and a cancellation searches the set, so a call needs no timer or
 * index.
 */
export class Exchanges extends Set<Exchange> {
  constructor() {
    super();
    setInterval(() => {
      for (const exchange of this) exchange.beat();
    }, BEAT_MS).unref();
  }

  /** Keeps an exchange among those in flight until its answer is known. */
  async during(exchange: Exchange, answer: () => Promise<RpcOutcome>): Promise<RpcOutcome> {
    this.add(exchange);
    // A client cannot reconnect to a reply, so once the connection closes nobody will read the result.
    exchange.reply.raw.on("close", () => this.has(exchange) && exchange.abort());
    try {
      return await answer();
    } finally {
      this.delete(exchange);
    }
  }

  abort(matches: (exchange: Exchange) => boolean, reason?: string): void {
    for (const exchange of this) if (matches(exchange)) exchange.abort(reason);
  }
}
