import { type Bus, busClient } from "@shoal/bus";
import { type Caller, type Notice, noticeSubject, OWNER, systemCaller } from "@shoal/contracts";
import { hashToken } from "@shoal/contracts/access/secrets";
import { LRUCache } from "lru-cache";

/** How long a cached log position counts as current, measured from when it was requested. */
export const LEASE_MS = 700;

/**
 * Caches the access service's tokens. Revoking one appends to its space's log, so a cached token is valid for as long as
 * the log's position is unchanged. A notice reports a change at once; if it is lost, the lease on the position runs out.
 */
export class StoredTokens {
  readonly #found = new LRUCache<string, { caller: Caller; position: number }>({ max: 10_000 });
  readonly #leases = new LRUCache<string, { until: number; position: Promise<number> }>({ max: 10_000 });

  constructor(private readonly bus: Bus) {
    bus.subscribe<Notice>(noticeSubject("access"), ({ space }) => this.#leases.delete(space));
  }

  knows(token: string): boolean {
    return this.#found.has(token);
  }

  /** `key` is what the token is stored under, if that is not its hash. */
  async callerOf(token: string, key?: string): Promise<Caller | undefined> {
    const known = this.#found.get(token);
    if (known && known.position === (await this.positionOf(known.caller.space))) return known.caller;
    const call = busClient(this.bus, systemCaller(OWNER.space));
    const { found } = await call("access_lookup", { hash: key ?? hashToken(token) });
    if (found) this.#found.set(token, found);
    else this.#found.delete(token);
    return found?.caller;
  }

  private positionOf(space: string): Promise<number> {
    const now = performance.now();
    const lease = this.#leases.get(space);
    if (lease && now < lease.until) return lease.position;
    const position = busClient(this.bus, systemCaller(space))("access_head", {}).then(
      (head) => head.position,
    );
    this.#leases.set(space, { until: now + LEASE_MS, position });
    position.catch(() => this.#leases.delete(space));
    return position;
  }
}
