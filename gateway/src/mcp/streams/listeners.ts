import type { FastifyReply } from "fastify";
import type { RpcMessage } from "../../protocol/json-rpc.ts";
import type { ClientSession } from "../../protocol/sessions.ts";
import type { ClientView } from "../client-view.ts";
import type { Hub } from "../hub.ts";
import type { EventStream } from "./event-stream.ts";

const KEEP_ALIVE_MS = 25_000;

/** A stream on which a client hears of changes: a session's `GET`, or a `subscriptions/listen`. */
export interface Listener {
  session: ClientSession;
  view: ClientView;
  stream: EventStream;
  /** By URI. For a resource of ours, the value is a digest of what the client last knew it to hold. */
  subscriptions(): Map<string, string | undefined>;
  /** Sends the message, if the client wants it. */
  tell(message: RpcMessage): void;
}

/** The listeners that this gateway holds. */
export class Listeners {
  readonly #bySession = new Map<string, Set<Listener>>();
  readonly #bySpace = new Map<string, Set<Listener>>();

  constructor({ peers }: Hub) {
    peers.on("pushed", (session, message) => {
      for (const listener of this.of(session)) listener.tell(message);
    });
    for (const event of ["listening", "ended"] as const)
      peers.on(event, (session) => this.drop(this.of(session)));
    setInterval(() => {
      for (const listener of this.all()) listener.stream.keepAlive();
    }, KEEP_ALIVE_MS).unref();
  }

  of(session: string): Listener[] {
    return [...(this.#bySession.get(session) ?? [])];
  }

  in(space: string): Listener[] {
    return [...(this.#bySpace.get(space) ?? [])];
  }

  has(space: string): boolean {
    return this.#bySpace.has(space);
  }

  all(): Listener[] {
    return [...this.#bySpace.values()].flatMap((listeners) => [...listeners]);
  }

  add(listener: Listener, { raw }: FastifyReply): void {
    for (const [index, key] of this.placesOf(listener))
      index.set(key, (index.get(key) ?? new Set()).add(listener));
    raw.on("close", () => this.drop([listener]));
    // The client may have left while its token was checked.
    if (raw.destroyed) this.drop([listener]);
  }

  close(): void {
    this.drop(this.all());
  }

  private drop(listeners: Listener[]): void {
    for (const listener of listeners) {
      listener.stream.end();
      for (const [index, key] of this.placesOf(listener))
        if (index.get(key)?.delete(listener) && index.get(key)?.size === 0) index.delete(key);
    }
  }

  private placesOf({ session }: Listener): [Map<string, Set<Listener>>, string][] {
    return [
      [this.#bySession, session.id],
      [this.#bySpace, session.space],
    ];
  }
}
