import fc from "fast-check";
import { expect, test } from "vitest";
import { Copies } from "./copies.ts";

const newCopies = () => new Copies({ on() {}, tell() {}, tellOthers() {} });

/** A process that counts its requests. Its connection opens again when it has been closed. */
function program(copies: Copies, discovers: boolean) {
  let [connection, next] = [{ destroyed: false }, 0];
  const send = (id: unknown, method = "tools/call") => {
    if (connection.destroyed) connection = { destroyed: false };
    return copies.senderOf("print", { id, method, connection, isProxied: false });
  };
  return {
    send,
    call() {
      if (discovers && next === 0) send("probe", "server/discover");
      return send(next++);
    },
    hangUp: () => Object.assign(connection, { destroyed: true }),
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
