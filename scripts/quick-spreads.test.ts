import fc from "fast-check";
import { expect, test } from "vitest";
import { withQuickSpreads } from "./quick-spreads.mjs";

test("only an object that starts with a spread, and goes on, is changed", () => {
  const untouched = 'f({ ...a }, { b, ...a }, [...a, b], "{ ...a, b }"); ({ b, ...c } = a);';
  expect(withQuickSpreads(untouched)).toBe(untouched);
  expect(withQuickSpreads('x = { ...{ ...a, b: "🐟" }, c: { ...a, ...b } }')).toBe(
    'x = { ...null, ...{ ...null, ...a, b: "🐟" }, c: { ...null, ...a, ...b } }',
  );
});

test("any nest of objects keeps its value, and the order of its keys", () => {
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom("1", '"ab"', "null", "[2]"), tie("object")),
    part: fc.tuple(fc.constantFrom("...", "...", "a: ", "b: "), tie("value")).map((each) => each.join("")),
    object: fc.array(tie("part"), { maxLength: 3 }).map((parts) => `({ ${parts.join(", ")} })`),
  }));
  const run = (code: string) => JSON.stringify(new Function(`return ${code}`)());
  fc.assert(
    fc.property(object, (code) => run(withQuickSpreads(code)) === run(code)),
    { seed: 1 },
  );
});
