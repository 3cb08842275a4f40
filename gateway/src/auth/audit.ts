import { randomUUID } from "node:crypto";
import type { Caller } from "@shoal/contracts";
import type { AuditTally } from "@shoal/contracts/access/operations";
import { HOUR_MS } from "@shoal/contracts/time";

const BATCH_TALLIES = 200;
/** A caller chooses the names that it calls, so their number is capped, for each token and hour. */
const MAX_NAMES = 200;
/** While the access service is down, tallies wait in memory up to this many. */
const MAX_UNSENT = 50_000;

/** Counts calls in memory, and hands the totals over now and then. No call waits for that. */
export class AuditTrail {
  #hour = 0;
  readonly #byToken = new Map<string, Map<string, AuditTally>>();
  readonly #unsent = new Set<AuditTally>();

  constructor(private readonly store: (tallies: AuditTally[]) => Promise<unknown>) {}

  count(caller: Caller, call: string, now: number): AuditTally {
    const tally = this.tallyOf(caller, call, now);
    tally.calls++;
    tally.lastAt = now;
    this.changed(tally);
    return tally;
  }

  fail(tally: AuditTally): void {
    tally.failed++;
    this.changed(tally);
  }

  /** What cannot be stored stays for the next time. */
  async flush(): Promise<void> {
    const pending = [...this.#unsent];
    while (pending.length > 0) {
      const batch = pending.splice(0, BATCH_TALLIES);
      for (const tally of batch) this.#unsent.delete(tally);
      await this.store(batch.map((tally) => ({ ...tally }))).catch((error) => {
        for (const tally of batch) this.changed(tally);
        throw error;
      });
    }
  }

  private changed(tally: AuditTally): void {
    if (this.#unsent.size < MAX_UNSENT) this.#unsent.add(tally);
  }

  private tallyOf(
    { space, tokenId, name: tokenName, person }: Caller,
    name: string,
    now: number,
  ): AuditTally {
    const hour = now - (now % HOUR_MS);
    if (hour !== this.#hour) this.#byToken.clear();
    this.#hour = hour;

    const key = `${space} ${tokenId}`;
    const tallies = this.#byToken.get(key) ?? new Map<string, AuditTally>();
    const call = tallies.size < MAX_NAMES || tallies.has(name) ? name : "(other)";
    const known = tallies.get(call);
    if (known) return known;
    const counts = { calls: 0, failed: 0, firstAt: now, lastAt: now };
    const tally = { id: randomUUID(), space, tokenId, tokenName, person, call, hour, ...counts };
    this.#byToken.set(key, tallies.set(call, tally));
    return tally;
  }
}
