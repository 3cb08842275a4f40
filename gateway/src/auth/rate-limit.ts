import { type Caller, failure } from "@shoal/contracts";
import { LRUCache } from "lru-cache";

const BURST_SECONDS = 10;

/** A bucket for each token, which holds ten seconds of its rate. Each gateway counts for itself. */
export class RateLimit {
  readonly #buckets = new LRUCache<string, { credit: number; at: number }>({ max: 10_000 });

  constructor(private readonly defaultRate: number) {}

  spend(
    { tokenId, callsPerSecond: rate = this.defaultRate }: Pick<Caller, "tokenId" | "callsPerSecond">,
    now: number,
  ): void {
    const capacity = rate * BURST_SECONDS;
    const { credit, at } = this.#buckets.get(tokenId) ?? { credit: capacity, at: now };
    const available = Math.min(capacity, credit + ((now - at) / 1000) * rate);
    if (available < 1) {
      throw failure(
        "busy",
        "rate_limited",
        `This token may make ${rate} calls a second. Try again in a second.`,
        {
          retry_after_seconds: 1,
        },
      );
    }
    this.#buckets.set(tokenId, { credit: available - 1, at: now });
  }
}
