import { operationNamed, requireScope } from "@shoal/contracts";
import { parseInput } from "@shoal/service/input";
import { expect, test } from "vitest";

import { plainWords } from "./wording.ts";

function refusalOf(work) {
  try {
    work();
  } catch (error) {
    return error.problem;
  }
}

test.each([
  [{}, "Title: cannot be empty."],
  [{ title: " ", priority: 5000 }, "Title: cannot be empty. Priority: must be at most 1000."],
  [{ title: "a", priority: 0.5 }, "Priority: must be a whole number."],
  [{ title: "a", depends_on: ["b", "c".repeat(201)] }, "Waits for: takes at most 200 characters."],
  [{ title: "a", assignee: "" }, "Assignee: cannot be empty."],
])("the refusal of the task %j names a form's fields", (input, words) => {
  const problem = refusalOf(() => parseInput(operationNamed("swarm_post_task").input, input));
  expect(plainWords(problem, { depends_on: "Waits for" })).toBe(words);
});

test("advice to call an operation is left out, and the cause never is", () => {
  const said = (message) => plainWords({ message });
  expect(said('There is no record "a". query_search finds ids.')).toBe('There is no record "a".');
  expect(said("query_node is taken. Choose another name.")).toBe("query_node is taken. Choose another name.");
  expect(plainWords(refusalOf(() => requireScope({ scopes: [] }, "admin")))).toMatch(/token that may not/);
});
