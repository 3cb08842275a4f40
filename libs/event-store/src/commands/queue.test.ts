import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { CommandQueue } from "./queue.ts";

test("a command joins a batch that still waits for the database, unless it shares a key with it", async () => {
  const batches = [];
  let release: (value?: unknown) => void;
  const free = new Promise((resolve) => (release = resolve));
  const queue = new CommandQueue(async (batch, topUp) => {
    await free;
    topUp();
    batches.push(batch.map(({ input }) => input));
    return batch.map(({ input }) => ({ result: input }));
  });
  const command = { keys: (input) => [input[0]] };
  const submit = (input) => queue.submit({ command, input, origin: {} });

  const first = submit("a1");
  await setImmediate();
  const later = ["b1", "a2", "c1"].map(submit);
  release();

  expect(await Promise.all([first, ...later])).toEqual(["a1", "b1", "a2", "c1"]);
  expect(batches).toEqual([["a1", "b1", "c1"], ["a2"]]);
});
