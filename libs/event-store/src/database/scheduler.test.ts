import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Scheduler } from "./scheduler.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

/** The lengths of the batches for 300 items of 10,000 characters, which take `msEach` to store. */
async function batchLengths(msEach: number, beforeEachBatch = (_scheduler: Scheduler) => {}) {
  const scheduler = new Scheduler(1);
  const items = Array.from({ length: 300 }, (_, index) => index);
  const batches: number[][] = [];
  beforeEachBatch(scheduler);
  await scheduler.bulk(
    items,
    () => 10_000,
    async (batch) => {
      batches.push(batch);
      vi.advanceTimersByTime(msEach * batch.length);
      beforeEachBatch(scheduler);
    },
  );
  expect(batches.flat()).toEqual(items);
  return batches.map(({ length }) => length);
}

test("bulk work takes long batches alone, shorter ones on a slow database, and the shortest beside callers", async () => {
  expect((await batchLengths(2))[2]).toBe(80);
  expect((await batchLengths(10))[2]).toBe(20);
  expect((await batchLengths(2, (scheduler) => scheduler.noteCall("a")))[2]).toBe(5);
});

test.each([true, false])(
  "bulk work rests after a batch only if somebody called during it: %s",
  async (calls) => {
    const scheduler = new Scheduler(1);
    const order: string[] = [];
    await scheduler.bulk(
      ["first", "second"],
      () => 1e6,
      async (batch) => {
        order.push(...batch);
        vi.advanceTimersByTime(5);
        if (calls) scheduler.noteCall("a");
        setImmediate(() => order.push("caller"));
      },
    );
    expect(order.slice(0, 2)).toEqual(["first", calls ? "caller" : "second"]);
  },
);

test("bulk work ends at the first batch that fails", async () => {
  const store = vi.fn(() => Promise.reject(new Error("full")));
  await expect(new Scheduler(1).bulk([1, 2, 3], () => 1e6, store)).rejects.toThrow("full");
  expect(store).toHaveBeenCalledOnce();
});

test("after a slow statement, another space's call runs all its statements before the next", async () => {
  const scheduler = new Scheduler(1);
  const { signal } = new AbortController();
  const order: string[] = [];
  const run = (space: string, ms: number) =>
    scheduler.inTurn(space, signal, async () => {
      order.push(space);
      vi.advanceTimersByTime(ms);
    });
  scheduler.noteCall("quiet");
  const [first, second] = [run("noisy", 50), run("noisy", 0)];
  await first;
  for (let statement = 0; statement < 3; statement++) await run("quiet", 1);
  await second;
  expect(order).toEqual(["noisy", "quiet", "quiet", "quiet", "noisy"]);
});
