import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout } from "node:timers/promises";
import type { LoggingLevel } from "@modelcontextprotocol/sdk/types.js";
import type { Bus } from "@shoal/bus";
import type { Logger } from "@shoal/service/logger";
import type { RpcMessage } from "./json-rpc.ts";
import type { Listing } from "./listing.ts";

const SUBJECT = "shoal.gateway.sessions";
const FLUSH_TIMEOUT_MS = 1000;

export type PreferenceChange =
  { level: LoggingLevel } | { subscribe: string; digest?: string } | { unsubscribe: string };

/** A request of a stateless client that does not name itself. */
export interface Sighting {
  /** It is a new copy's first, or the sole copy's, or nobody can tell whose. */
  verdict: "first" | "same" | "doubtful";
  isDiscovery: boolean;
  /** Its id, if the client counts its requests. */
  number?: number;
  /** With `first`, the id that the new copy goes by. */
  copy?: string;
}

/** What can happen to a session on one gateway, and matter on another. */
interface SessionEvents {
  /** The client sent a notification, or the answer to a server's request. */
  sent: RpcMessage;
  /** For the streams on which the client listens. */
  pushed: RpcMessage;
  /** The client opened a GET stream, which replaces any other. */
  listening: null;
  preferred: PreferenceChange;
  /** A mounted server offers this client something else than it offers to all, or no longer does. */
  listed: { server: string; listing?: Listing };
  /** A stateless client has become the only one with this fingerprint. */
  claimed: string;
  /** By fingerprint. */
  sighted: Sighting;
  ended: null;
}

interface Envelope {
  from: string;
  type: keyof SessionEvents;
  session: string;
  detail: unknown;
}

/** All gateways, this one included, which hears its own events at once and without the bus. */
export class Peers {
  readonly #id = randomUUID();
  readonly #local = new EventEmitter();

  constructor(
    private readonly bus: Bus,
    private readonly logger: Logger,
  ) {
    bus.subscribe<Envelope>(SUBJECT, ({ from, type, session, detail }) => {
      if (from !== this.#id) this.#local.emit(type, session, detail);
    });
  }

  on<Type extends keyof SessionEvents>(
    type: Type,
    listener: (session: string, detail: SessionEvents[Type]) => void,
  ): void {
    this.#local.on(type, listener);
  }

  tell<Type extends keyof SessionEvents>(type: Type, session: string, detail: SessionEvents[Type]): void {
    this.#local.emit(type, session, detail);
    this.tellOthers(type, session, detail);
  }

  tellOthers<Type extends keyof SessionEvents>(
    type: Type,
    session: string,
    detail: SessionEvents[Type],
  ): void {
    try {
      this.bus.publish(SUBJECT, { from: this.#id, type, session, detail } satisfies Envelope);
    } catch (err) {
      this.logger.warn({ err, type }, "other gateways missed a session's event");
    }
  }

  /** Waits until what was told has left, so that the client's next request finds it on any gateway. */
  async flush(): Promise<void> {
    await Promise.race([this.bus.flush().catch(() => {}), setTimeout(FLUSH_TIMEOUT_MS)]);
  }
}
