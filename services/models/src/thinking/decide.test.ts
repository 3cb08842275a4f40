import type { Branch, ThinkingStep, Thought } from "@shoal/contracts/models/thinking";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_BRANCHES } from "./chain.ts";
import { type ThinkingState, think } from "./decide.ts";

/** One client's steps, with the state that the read model would hold between them. */
function run(steps: Partial<ThinkingStep>[]) {
  const state: ThinkingState = {};
  const sessions = new Map<string, { thoughts: Thought[]; branches: Map<string, Branch> }>();
  const replies = steps.map((given, index) => {
    const step = { thought: `step ${index}`, nextThoughtNeeded: true, ...given };
    const decision = think(state, { step, client: "client", freshId: `s${index}` }, 0);
    if ("refused" in decision) return decision.refused.code;
    for (const { type, stream, data } of decision.events) {
      if (type === "ClientSeated") state.current = data;
      if (type !== "ThoughtRecorded") continue;
      const held = sessions.get(stream) ?? { thoughts: [] as Thought[], branches: new Map() };
      sessions.set(stream, held);
      held.thoughts.push(data.thought);
      if (data.branch) held.branches.set(data.branch.id, data.branch);
      state.chain = { ...data, branches: [...held.branches.values()], referred: held.thoughts };
    }
    return decision.result;
  });
  const chains = [...sessions.values()].map(({ thoughts }) => thoughts);
  return { replies, chains, ids: chains.map((thoughts) => thoughts.map(({ id }) => id).join(" ")) };
}

const numbered = (...numbers: number[]) => numbers.map((thoughtNumber) => ({ thoughtNumber }));
const fork = { branchId: "b", branchFromThought: 1 };
const done = { nextThoughtNeeded: false };

test.each<[string, Partial<ThinkingStep>[], string[]]>([
  ["repeated and skipped numbers become the next", numbered(1, 1, 9, 2), ["1 2 3 4"]],
  ["a branch counts on from where it forks", [{}, {}, {}, fork, { branchId: "b" }, {}], ["1 2 3 b:2 b:3 4"]],
  [
    "numbers that run straight through the session are kept",
    [{}, {}, { ...fork, thoughtNumber: 3 }, ...numbered(4)],
    ["1 2 b:3 4"],
  ],
  ["a step after the last opens a new session", [{}, done, ...numbered(3)], ["1 2", "1"]],
  ["a revision after the last reopens the session", [{}, done, { revisesThought: 1 }, {}], ["1 2 3 4"]],
  [
    "a second branch may follow one that ended",
    [{}, { ...fork, ...done }, { ...fork, branchId: "c" }],
    ["1 b:2 c:2"],
  ],
  [
    "thought 1 under a new title starts afresh",
    [{}, { thoughtNumber: 1, sessionTitle: "Other" }],
    ["1", "1"],
  ],
  [
    "so does any step under a new title",
    [{}, { sessionTitle: "Other" }, { thoughtNumber: 2, sessionTitle: "Third" }],
    ["1", "1", "1"],
  ],
  ["a repeated title goes on", [{ sessionTitle: "Same" }, { sessionTitle: "Same" }], ["1 2"]],
  [
    "a revision stays with its thought, whatever its title",
    [{}, { revisesThought: 1, sessionTitle: "Other" }],
    ["1 2"],
  ],
  [
    "filled-in optional fields mean nothing",
    [{ isRevision: false, revisesThought: 1, branchId: "", branchFromThought: 0 }],
    ["1"],
  ],
])("%s", (_, steps, ids) => {
  expect(run(steps).ids).toEqual(ids);
});

test("a number means the step's own chain, then the main one, then a branch", () => {
  const revising = (revisesThought: number, branchId?: string) => ({ revisesThought, branchId });
  const { chains } = run([{}, {}, fork, revising(2, "b"), { branchId: "b" }, revising(2), revising(4)]);
  expect(chains[0].flatMap(({ revises }) => revises ?? [])).toEqual(["b:2", "2", "b:4"]);
});

test("a session's branches are limited", () => {
  const forks = Array.from({ length: MAX_BRANCHES + 1 }, (_, index) => ({ ...fork, branchId: `b${index}` }));
  const { replies } = run([{}, ...forks, { branchId: "b0" }]);
  expect(replies.filter((reply) => typeof reply === "string")).toEqual(["too_many_branches"]);
});

test("any steps make a tree with unique ids, and only a bad reference loses a thought", () => {
  const number = fc.nat(6);
  const step = fc.record(
    {
      thoughtNumber: number,
      totalThoughts: number,
      revisesThought: number,
      branchFromThought: number,
      branchId: fc.constantFrom("a", "a:1", "1"),
      nextThoughtNeeded: fc.nat(9).map(Boolean),
    },
    { requiredKeys: [] },
  );
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    const { replies, chains } = run(steps);
    for (const [index, reply] of replies.entries()) {
      const { revisesThought, branchId, thoughtNumber } = steps[index];
      if (typeof reply === "string") expect(revisesThought || branchId).toBeTruthy();
      else if (thoughtNumber && thoughtNumber !== reply.thoughtNumber)
        expect(reply.note).toContain("Stored as");
    }
    for (const thoughts of chains) {
      const earlier = new Map<string | undefined, Thought>();
      for (const thought of thoughts) {
        expect(earlier.has(thought.id)).toBe(false);
        expect(thought.step).toBe(earlier.size + 1);
        if (thought.step === 1) expect(thought.id).toBe("1");
        else expect(earlier.get(thought.prev)?.thoughtNumber).toBeLessThan(thought.thoughtNumber);
        expect(earlier.get(thought.revises)?.thoughtNumber).toBe(thought.revisesThought);
        earlier.set(thought.id, thought);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
