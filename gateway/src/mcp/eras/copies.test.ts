import { EventEmitter } from "node:events";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { CopyTracker } from "./copies.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

const newCopies = () => new CopyTracker({ on() {}, tell() {}, tellOthers() {} });

/** A process that counts its requests. Its connection opens again when it has been closed. */
function program(copies: CopyTracker, discovers: boolean) {
  let socket: EventEmitter | undefined;
  let next = 0;
  const close = (afterMs: number) => {
    vi.advanceTimersByTime(afterMs);
    socket?.emit("close");
    socket = undefined;
  };
  const send = (id: unknown, method = "tools/call") => {
    socket ??= new EventEmitter();
    return copies.senderOf("print", { id, method, socket, isProxied: false });
  };
  return {
    send,
    call() {
      if (discovers && next === 0) send("probe", "server/discover");
      return send(next++);
    },
    /** Its connection times out. */
    hangUp: () => close(70_000),
    exit: () => close(5000),
  };
}

test("however copies take turns and lose their connections, no id stands for two of them", () => {
  const steps = fc.array(fc.tuple(fc.nat(2), fc.boolean()), { maxLength: 40 });
  const property = fc.property(fc.boolean(), steps, (discovers, turns) => {
    const copies = newCopies();
    const programs = [0, 1, 2].map(() => program(copies, discovers));
    const owners = new Map<string, number>();
    for (const [who, hangsUp] of turns) {
      const id = programs[who].call();
      if (id) expect(owners.get(id) ?? who).toBe(who);
      if (id) owners.set(id, who);
      if (hangsUp) programs[who].hangUp();
    }
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test.each([true, false])(
  "a program that is run again keeps one new id each time (discovers: %s)",
  (discovers) => {
    const copies = newCopies();
    const runs = [2, 5, 3].map((calls) => {
      const run = program(copies, discovers);
      const ids = new Set(Array.from({ length: calls }, () => run.call()));
      run.hangUp();
      return [...ids];
    });
    expect(runs).toEqual(Array(3).fill([expect.any(String)]));
    expect(new Set(runs.flat()).size).toBe(3);
  },
);

test.each([
  ["exited", (run) => run.exit()],
  ["has been silent for an hour", (run) => [run.hangUp(), vi.advanceTimersByTime(3_600_000)]],
])("a run that pauses between calls keeps its id past the count of one that %s", (_, end) => {
  const copies = newCopies();
  const [first, second] = [program(copies, true), program(copies, true)];
  for (let calls = 0; calls < 3; calls++) first.call();
  end(first);
  const ids = Array.from({ length: 6 }, () => [second.call(), second.hangUp()][0]);
  expect([...new Set(ids)]).toEqual([expect.any(String)]);
});

test("a copy that seemed to have exited is noticed when it goes on", () => {
  const copies = newCopies();
  const [first, second] = [program(copies, true), program(copies, true)];
  for (let calls = 0; calls < 3; calls++) first.call();
  first.exit();
  expect([second.call(), first.call()]).toEqual([expect.any(String), undefined]);
});

test.each([
  ["has closed", expect.any(String)],
  ["is open", undefined],
])("an idle copy has exited only if its stream has closed: it %s", (stream, expected) => {
  const copies = newCopies();
  const [first, second, socket] = [program(copies, true), program(copies, true), new EventEmitter()];
  first.call();
  copies.senderOf("print", { id: "listen:0", method: "subscriptions/listen", socket, isProxied: false });
  first.hangUp();
  if (stream === "has closed") socket.emit("close");
  second.call();
  second.hangUp();
  expect(second.call()).toEqual(expected);
});

test("copies that ran before the gateway started are noticed", () => {
  const copies = newCopies();
  const [one, other] = [program(copies, true), program(copies, true)];
  expect([one.send(30), other.send(50), one.send(31)]).toEqual([expect.any(String), undefined, undefined]);
});

test("a lone client keeps its id through new connections and requests that overtake each other", () => {
  const lone = program(newCopies(), true);
  const own = lone.call();
  lone.hangUp();
  expect([3, 1, 2, 4].map((id) => lone.send(id))).toEqual(Array(4).fill(own));
});
