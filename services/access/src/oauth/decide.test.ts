import fc from "fast-check";
import { expect, test } from "vitest";
import {
  CODE_LIFE_MS,
  decideLapse,
  decideRedeem,
  decideRefresh,
  IDLE_LIFE_MS,
  RETRY_WINDOW_MS,
  type Rotation,
} from "./decide.ts";

const id = "g";
const ENDED = { events: [{ type: "TokenRevoked", stream: id, data: {} }], result: {} };
const at = (generation: number) => ({ generation, issuedAt: 0 });

test("a code works once, within five minutes", () => {
  const redeem = (rotation: Rotation | undefined, now: number) =>
    decideRedeem(rotation, { id, familyHash: "f" }, now);
  expect(redeem(at(0), CODE_LIFE_MS - 1)).toMatchObject({ result: { generation: 1 } });
  expect(redeem(at(0), CODE_LIFE_MS)).toEqual(ENDED);
  expect(redeem(at(1), 0)).toEqual(ENDED);
  expect(redeem(undefined, 0)).toEqual({ events: [], result: {} });
});

test("the token before the newest is a retry for a minute, and then a theft", () => {
  const refresh = (generation: number, now: number) => decideRefresh(at(5), { id, generation }, now);
  expect(refresh(4, RETRY_WINDOW_MS - 1)).toEqual({ events: [], result: { generation: 5 } });
  expect(refresh(4, RETRY_WINDOW_MS)).toEqual(ENDED);
  expect(refresh(3, 0)).toEqual(ENDED);
  expect(refresh(5, IDLE_LIFE_MS)).toEqual(ENDED);
});

test("a grant lapses only if it was not used meanwhile", () => {
  expect(decideLapse(at(0), { id }, CODE_LIFE_MS)).toEqual(ENDED);
  expect(decideLapse(at(1), { id }, IDLE_LIFE_MS - 1)).toEqual({ events: [], result: {} });
  expect(decideLapse(at(1), { id }, IDLE_LIFE_MS)).toEqual(ENDED);
});

test("a client that keeps its newest token stays signed in through lost replies and restored backups", () => {
  const step = fc.record({
    waitMs: fc.nat(IDLE_LIFE_MS / 50),
    lostReplies: fc.nat(2),
    restores: fc.option(fc.nat()),
  });
  const property = fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
    const history: Rotation[] = [at(1)];
    let [held, now] = [1, 0];
    for (const { waitMs, lostReplies, restores } of steps) {
      if (restores !== null) history.length = 1 + (restores % history.length);
      now += waitMs;
      for (let attempt = 0; attempt <= lostReplies; attempt++) {
        const decision = decideRefresh(history.at(-1), { id, generation: held }, now + attempt);
        expect(decision).toMatchObject({ result: { generation: held + 1 } });
        if ("events" in decision && decision.events.length > 0)
          history.push({ generation: held + 1, issuedAt: now });
      }
      held++;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
