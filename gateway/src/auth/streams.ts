import type { ServerResponse } from "node:http";
import type { Bus } from "@shoal/bus";
import { noticeSubject } from "@shoal/contracts";
import type { Authenticate } from "./authenticate.ts";
import { LEASE_MS } from "./stored-tokens.ts";

/** A cluster may lose the notice of a revocation. Within one process, only a token's expiry comes without one. */
const CHECK_MS = { distributed: 900 - LEASE_MS, local: 5000 };

/** A stream outlives the check of its request, so its token is checked again until it ends. */
export class OpenStreams {
  readonly #tokens = new Map<ServerResponse, string>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly authenticate: Authenticate,
    private readonly bus: Bus,
  ) {
    // After the other listeners, among which the cache of tokens drops what it knew.
    bus.subscribe(noticeSubject("access"), () => queueMicrotask(() => this.check()));
  }

  watch(response: ServerResponse, token: string): void {
    if (response.destroyed) return;
    this.#tokens.set(response, token);
    response.once("close", () => this.#tokens.delete(response));
    const everyMs = this.bus.distributed ? CHECK_MS.distributed : CHECK_MS.local;
    this.#timer ??= setTimeout(() => this.check(), everyMs).unref();
  }

  private check(): void {
    for (const token of new Set(this.#tokens.values())) this.authenticate(token).catch(() => this.end(token));
    if (this.#tokens.size === 0) clearTimeout(this.#timer);
    this.#timer = this.#tokens.size > 0 ? this.#timer?.refresh() : undefined;
  }

  private end(token: string): void {
    for (const [response, held] of this.#tokens) if (held === token) response.destroy();
  }
}
