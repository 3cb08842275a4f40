import { setImmediate, setTimeout } from "node:timers/promises";
import { failure } from "@shoal/contracts";
import { Lanes, type Requester, type Scheduler } from "@shoal/event-store";

const MAX_RUNNING_READS = 32;
const MAX_WAITING = 1000;
/** How long one space may go on starting calls before the event loop gets a turn. */
const SLICE_MS = 10;

/** Keeps a flood of calls from one space from holding up the others. */
export class Admission {
  readonly #reads = new Lanes(MAX_RUNNING_READS);
  /** When each space started its first call of this turn of the event loop. */
  readonly #sliceStarts = new Map<string, number>();
  /** How many calls of each space wait for its next slice. */
  readonly #waiting = new Map<string, number>();
  /** The spaces whose calls have started since the thread was last free. */
  readonly #onThread = new Set<string>();

  constructor(private readonly scheduler: Scheduler) {}

  /**
   * Starts a call, unless its caller leaves while it waits. A call can keep the thread busy for a while, so once a
   * space has used up its slice, its further calls wait until everybody else's input has been handled.
   */
  async start<Result>(call: Requester, work: () => Result): Promise<Awaited<Result>> {
    const { space } = call;
    while (this.scheduler.pauseMsOf(space) > 0 || this.hasUsedSlice(space)) await this.wait(call);
    this.meter(space);
    return await work();
  }

  /** Like `start`, but only so many reads of a space run at once. Writes have the store's queue for that. */
  async startRead<Result>(call: Requester, work: () => Result): Promise<Awaited<Result>> {
    const ahead = this.#reads.jobsOf(call.space);
    if (ahead >= MAX_RUNNING_READS + MAX_WAITING) throw tooManyCalls();
    return await this.#reads.run(call.space, () => {
      if (ahead >= MAX_RUNNING_READS) call.signal.throwIfAborted();
      return this.start(call, work);
    });
  }

  private async wait({ space, signal }: Requester): Promise<void> {
    const waiting = (): number => this.#waiting.get(space) ?? 0;
    if (waiting() >= MAX_WAITING) throw tooManyCalls();
    this.#waiting.set(space, waiting() + 1);
    const pauseMs = this.scheduler.pauseMsOf(space);
    await (pauseMs > 0 ? setTimeout(pauseMs) : setImmediate());
    this.#waiting.set(space, waiting() - 1);
    signal.throwIfAborted();
  }

  /** Tells the scheduler how long the space held the thread: until its call first waits for I/O. */
  private meter(space: string): void {
    const isMetered = this.#onThread.size > 0;
    this.#onThread.add(space);
    if (isMetered) return;
    const startedAt = performance.now();
    // A tick that is queued from a promise runs once no promise is left to run.
    process.nextTick(() => {
      // If calls of several spaces ran interleaved, there is no telling whose time it was.
      if (this.#onThread.size === 1) this.scheduler.charge(space, performance.now() - startedAt);
      this.#onThread.clear();
    });
  }

  private hasUsedSlice(space: string): boolean {
    const now = performance.now();
    const startedAt = this.#sliceStarts.get(space);
    if (startedAt !== undefined) return now - startedAt > SLICE_MS;
    if (this.#sliceStarts.size === 0) void setImmediate().then(() => this.#sliceStarts.clear());
    this.#sliceStarts.set(space, now);
    return false;
  }
}

function tooManyCalls(): Error {
  return failure("busy", "busy", "Too many calls wait in this space. Try again shortly.");
}
