import { setImmediate, setTimeout } from "node:timers/promises";
import { type Fact, failure } from "@shoal/contracts";
import { isOutage } from "../database/errors.ts";
import type { Outcome, Submission } from "./commit.ts";

const MAX_BATCH = 256;
const MAX_WAITING = 2000;
const OUTAGE_RETRY_DELAYS_MS = [50, 250, 1000];

interface Queued<Event extends Fact> extends Submission<Event> {
  keys: readonly string[];
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Calls `topUp` as its transaction begins, which may add to `batch` the commands that have arrived meanwhile. */
type Committer<Event extends Fact> = (
  batch: readonly Submission<Event>[],
  topUp?: () => void,
) => Promise<Outcome[]>;

/** One space's commands. Those that arrive during a commit share the next one. */
export class CommandQueue<Event extends Fact> {
  #waiting: Queued<Event>[] = [];
  #draining = false;

  constructor(private readonly commit: Committer<Event>) {}

  get depth(): number {
    return this.#waiting.length;
  }

  submit(submission: Submission<Event>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.depth >= MAX_WAITING)
        throw failure("busy", "busy", "Too many writes wait in this space. Try again shortly.");
      const { command, input, origin, receiptKey } = submission;
      const keys = receiptKey ? [receiptKey, ...command.keys(input)] : command.keys(input);
      this.#waiting.push({ command, input, origin, receiptKey, keys, resolve, reject });
      if (!this.#draining) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.#draining = true;
    // Lets the requests that have already reached the process join in.
    await setImmediate();
    while (this.depth > 0) {
      const batch: Queued<Event>[] = [];
      this.fill(batch);
      const deferred = await this.run(batch, () => this.fill(batch));
      this.#waiting.unshift(...deferred);
    }
    this.#draining = false;
  }

  /** Moves into the batch every waiting command that shares no key with any command ahead of it. */
  private fill(batch: Queued<Event>[]): void {
    const rest: Queued<Event>[] = [];
    const touched = new Set(batch.flatMap(({ keys }) => keys));
    for (const next of this.#waiting) {
      if (next.origin.signal?.aborted) {
        next.reject(failure("cancelled", "cancelled", "The call was cancelled."));
        continue;
      }
      const [first] = batch;
      const hasRoom = first && batch.length < MAX_BATCH && !commitsAlone(first) && !commitsAlone(next);
      const joins = !first || (hasRoom && !next.keys.some((key) => touched.has(key)));
      (joins ? batch : rest).push(next);
      for (const key of next.keys) touched.add(key);
    }
    this.#waiting = rest;
  }

  /** Settles a batch's commands, and returns those that must decide again. Receipts make every retry safe. */
  private async run(batch: Queued<Event>[], topUp?: () => void, attempt = 0): Promise<Queued<Event>[]> {
    if (batch.length === 0) return [];
    try {
      const outcomes = await this.commit(batch, topUp);
      // The replies wait a turn, so that the next commit's reads are sent first and the database works meanwhile.
      void setImmediate().then(() => settle(batch, outcomes));
      return batch.filter((_, index) => outcomes[index] === "deferred");
    } catch (error) {
      const outage = isOutage(error);
      const delayMs = OUTAGE_RETRY_DELAYS_MS[attempt];
      if (outage && delayMs) return setTimeout(delayMs).then(() => this.run(batch, topUp, attempt + 1));
      if (!outage && batch.length > 1) {
        // One command has failed the whole transaction. Halving the batch isolates it, and the others are committed.
        const half = batch.length >>> 1;
        return [...(await this.run(batch.slice(0, half))), ...(await this.run(batch.slice(half)))];
      }
      for (const { reject } of batch) reject(error);
      return [];
    }
  }
}

function commitsAlone({ command }: Submission<Fact>): boolean {
  return Boolean(command.exclusive || command.background);
}

function settle(batch: readonly Queued<Fact>[], outcomes: readonly Outcome[]): void {
  for (const [index, { resolve, reject }] of batch.entries()) {
    const outcome = outcomes[index];
    if (typeof outcome !== "object") continue;
    if ("error" in outcome) reject(outcome.error);
    else resolve(outcome.result);
  }
}
