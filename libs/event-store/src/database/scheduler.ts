import { setImmediate, setTimeout } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";

/** A caller that has just called is likely to call again. */
const ACTIVE_MS = 2000;

/** How long a batch of bulk work should take. A caller may have to wait for a whole one. */
const BATCH_MS = { alone: 200, besideCallers: 10 };
/** After a batch during which somebody called, bulk work rests this many times as long as the batch took. */
const REST_FACTOR = 2;
/** The bounds of a batch's size. The lower one keeps a slow disk's sync from shrinking batches to nothing. */
const BATCH_CHARS = { min: 32_000, max: 800_000 };
/** About how fast text is stored. */
const USUAL_CHARS_PER_MS = 4000;

/** A space whose work blocks the others for longer than `after` must then pause for as long, up to `max` in all. */
const PAUSE_MS = { after: 40, max: 500 };

/** Limits how much work runs at once for each key, in order of arrival. */
export class Lanes {
  readonly #lanes = new Map<string, LimitFunction>();

  constructor(private readonly width: number) {}

  /** Running and waiting. */
  jobsOf(key: string): number {
    const lane = this.#lanes.get(key);
    return lane ? lane.activeCount + lane.pendingCount : 0;
  }

  run<Result>(key: string, work: () => Result | Promise<Result>): Promise<Result> {
    const lane = this.#lanes.get(key) ?? pLimit(this.width);
    this.#lanes.set(key, lane);
    return lane(work);
  }
}

/** Shares a database between callers, who wait for an answer, and bulk work, which can take its time. */
export class Scheduler {
  readonly #background: LimitFunction;
  readonly #spaces: Lanes;
  #lastCall = { space: "", at: Number.NEGATIVE_INFINITY };
  /** When a space other than that of `#lastCall` last called. */
  #otherSpaceCalledAt = Number.NEGATIVE_INFINITY;
  readonly #pausedUntil = new Map<string, number>();
  #lastChargedAt = 0;

  /** `width` is how many connections background work may hold at once, and so may each space's ad hoc statements. */
  constructor(private readonly width: number) {
    this.#background = pLimit(width);
    this.#spaces = new Lanes(width);
  }

  /** Records a call that somebody is waiting for. Bulk work makes smaller batches while there are such calls. */
  noteCall(space: string): void {
    if (space !== this.#lastCall.space) this.#otherSpaceCalledAt = this.#lastCall.at;
    this.#lastCall = { space, at: performance.now() };
  }

  /**
   * Records that a space has just held the thread or the database for `ms`, and pauses it if others are calling. A
   * call needs the thread and the database several times, and without the pause it would wait behind such work each
   * time.
   */
  charge(space: string, ms: number): void {
    if (ms <= PAUSE_MS.after) return;
    const now = performance.now();
    this.#lastChargedAt = now;
    if (this.othersAreActive(space))
      this.#pausedUntil.set(space, now + Math.min(this.pauseMsOf(space) + ms, PAUSE_MS.max));
  }

  /** Charges for a commit by its size. The time that it took would include waiting for others. */
  chargeCommit(space: string, chars: number): void {
    this.charge(space, chars / USUAL_CHARS_PER_MS);
  }

  /** How long the space must still wait before it starts more work. */
  pauseMsOf(space: string): number {
    return Math.max(0, (this.#pausedUntil.get(space) ?? 0) - performance.now());
  }

  async sitOutPause(space: string): Promise<void> {
    const ms = this.pauseMsOf(space);
    if (ms > 0) await setTimeout(ms);
  }

  /** The driver serves in order of arrival. Background work queues here first, so a caller never waits behind much of it. */
  background<Result>(work: () => Promise<Result>): Promise<Result> {
    // Requests that have already reached the process go first.
    return this.#background(() => setImmediate().then(work));
  }

  /**
   * Runs a statement whose cost the caller controls. It queues behind its own space's, so one space cannot fill the
   * driver's queue, and it is never started once `signal` has fired.
   */
  inTurn<Result>(space: string, signal: AbortSignal, statement: () => Promise<Result>): Promise<Result> {
    return this.#spaces.run(space, async () => {
      await this.sitOutPause(space);
      signal.throwIfAborted();
      const sentAt = performance.now();
      try {
        return await statement();
      } finally {
        // Only a single connection can be blocked. Time spent queued behind the last slow work is not this space's.
        if (this.width === 1) this.charge(space, performance.now() - Math.max(sentAt, this.#lastChargedAt));
      }
    });
  }

  /**
   * Hands `items` to `store` in batches, one batch at a time, and gathers the next while the last is stored.
   * `charsOf` estimates an item's work, in characters of text. Batches are sized by how long the last one took:
   * short while callers are active, with rests between them, and long otherwise.
   */
  async bulk<Item>(
    items: Iterable<Item> | AsyncIterable<Item>,
    charsOf: (item: Item) => number,
    store: (batch: Item[]) => Promise<unknown>,
  ): Promise<void> {
    let charsPerMs = USUAL_CHARS_PER_MS;
    const timed = async (batch: Item[], chars: number): Promise<void> => {
      const startedAt = performance.now();
      await store(batch);
      const ms = performance.now() - startedAt;
      charsPerMs = chars / ms;
      if (this.#lastCall.at > startedAt) await setTimeout(Math.min(ms * REST_FACTOR, PAUSE_MS.max));
    };

    let storing: Promise<void> | undefined;
    let batch: Item[] = [];
    let chars = 0;
    try {
      for await (const item of items) {
        batch.push(item);
        chars += charsOf(item);
        if (chars < this.batchChars(charsPerMs)) continue;
        await storing;
        storing = timed(batch, chars);
        // Its fault is thrown where it is next awaited.
        storing.catch(() => {});
        [batch, chars] = [[], 0];
      }
    } finally {
      await storing;
    }
    if (batch.length > 0) await store(batch);
  }

  private batchChars(charsPerMs: number): number {
    const ms = isRecent(this.#lastCall.at) ? BATCH_MS.besideCallers : BATCH_MS.alone;
    return Math.min(BATCH_CHARS.max, Math.max(BATCH_CHARS.min, ms * charsPerMs));
  }

  private othersAreActive(space: string): boolean {
    return isRecent(space === this.#lastCall.space ? this.#otherSpaceCalledAt : this.#lastCall.at);
  }
}

function isRecent(time: number): boolean {
  return performance.now() - time < ACTIVE_MS;
}
