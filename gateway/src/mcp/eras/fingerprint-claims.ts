import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { BusError } from "@shoal/bus";
import { LRUCache } from "lru-cache";
import type { Hub } from "../hub.ts";

/** The programs that are known to open a session when the stateless revision is refused, and to listen while they run. */
export const FALLS_BACK_TO_SESSION: readonly unknown[] = ["claude-code", "copilot-cli"];
/** Covers the time from a client's probe to its first `subscriptions/listen`. */
const START_MS = 5000;
const ASK_TIMEOUT_MS = 1000;

/**
 * Two windows of one program with one token send the very same stateless requests, and would share a mounted server's
 * child and a chain of thought. So the first holds their fingerprint for as long as it listens, and the others are
 * sent back to sessions.
 */
export class FingerprintClaims {
  readonly #claimedHere = new Set<string>();
  /** By fingerprint. Each holder gets a new id, so that it inherits nothing from the one before. */
  readonly #holders = new LRUCache<string, string>({ max: 10_000 });

  constructor(private readonly hub: Hub) {
    hub.peers.on("claimed", (holder, fingerprint) => this.#holders.set(fingerprint, holder));
  }

  holderOf(fingerprint: string): string | undefined {
    return this.#holders.get(fingerprint);
  }

  /** False if a client on any gateway holds the fingerprint. */
  async claim(fingerprint: string): Promise<boolean> {
    const { bus, peers } = this.hub;
    if (this.#claimedHere.has(fingerprint)) return false;
    this.#claimedHere.add(fingerprint);
    const isFree = await bus.request(subjectOf(fingerprint), null, { timeoutMs: ASK_TIMEOUT_MS }).then(
      () => false,
      (error) => error instanceof BusError && error.reason === "no_responder",
    );
    const release = isFree ? this.hold(fingerprint) : undefined;
    setTimeout(() => {
      this.#claimedHere.delete(fingerprint);
      release?.();
    }, START_MS).unref();
    if (!isFree) return false;
    peers.tell("ended", this.holderOf(fingerprint) ?? fingerprint, null);
    peers.tell("claimed", randomUUID(), fingerprint);
    await peers.flush();
    return true;
  }

  holdWhileOpen(fingerprint: string, response: ServerResponse): void {
    if (!response.destroyed) response.once("close", this.hold(fingerprint));
  }

  private hold(fingerprint: string): () => void {
    const stop = this.hub.bus.serve(subjectOf(fingerprint), async () => true);
    return () => void stop().catch(() => {});
  }
}

function subjectOf(fingerprint: string): string {
  return `shoal.gateway.client.${fingerprint}`;
}
