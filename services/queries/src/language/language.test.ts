import { ShoalError } from "@shoal/contracts";
import fc from "fast-check";
import { expect, test } from "vitest";
import { typeOf } from "../model/values.ts";
import { resolveDate } from "./dates.ts";
import { parseText } from "./text.ts";

const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;

test("parses every clause", () => {
  const text = `find "big task" where not Due<=2025-01-15 and (a!=-1.5 or 東京 ~ 'x\\ty') and b is empty
    order by -created limit 5 offset 10 select id, "a,b"`;
  expect(parseText(text)).toEqual({
    find: "big task",
    where: [
      { field: "Due", negated: true, operator: "<=", value: "2025-01-15" },
      {
        or: [
          { field: "a", operator: "!=", value: -1.5 },
          { field: "東京", operator: "~", value: "x\ty" },
        ],
      },
      { field: "b", operator: "exists", value: false },
    ],
    orderBy: { field: "created", desc: true },
    limit: 5,
    offset: 10,
    select: ["id", "a", "b"],
  });
});

test.each([
  ["task", 0],
  ["find task where a = In progress", 23],
  ["find task where a = 'open", 20],
  [`find task where ${"(".repeat(13)}`, 28],
  ["find task where contains(a, 1)", 24],
  ["find task where a = date(today)", 24],
  ["find task group by a group by b", 30],
  ["find task where a = 5%", 21],
  ["find task limit 0", 16],
  ["find task order created", 16],
])("%s fails at %i", (text, position) => {
  expect(() => parseText(text)).toThrow(`(at character ${position + 1})`);
});

test("any quoted tag, key and value arrives as it was meant", () => {
  const anything = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(anything, anything, anything, (find, field, value) => {
      const parsed = parseText(`find ${quote(find)} where ${quote(field)} = ${quote(value)}`);
      expect(parsed).toEqual({ find, where: [{ field, operator: "=", value }] });
    }),
    { seed: 1 },
  );
});

test("any other text parses, or fails at a place within it", () => {
  const piece = fc.oneof(
    fc.constantFrom(..."where and or not ( ) = ~ a 1 order by limit select , ' exists is".split(" ")),
    fc.string({ maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = `find x ${pieces.join(" ")}`;
      try {
        expect(parseText(text).find).toBe("x");
      } catch (error) {
        expect(error).toBeInstanceOf(ShoalError);
        expect(error.problem.details.position).toBeLessThanOrEqual(text.length);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  ["today", "2026-03-31"],
  ["yesterday", "2026-03-30"],
  ["2w", "2026-03-17"],
  ["1m", "2026-02-28"],
  ["2025", "2025-01-01"],
  ["2025-W01", "2024-12-30"],
  ["2025-03-01/2025-03-09", "2025-03-01"],
  ["2025-03-01T02:00+02:00", "2025-03-01"],
])("%s is %s", (text, day) => {
  expect(resolveDate(text, { now: Date.parse("2026-03-31T23:00Z"), utcOffset: 0 })).toBe(Date.parse(day));
});

test.each([
  ["5.0", "number"],
  ["2025", "number"],
  ["01234", "text"],
  ["+41791234567", "text"],
  ["12345678901234567891", "text"],
  ["12e3", "text"],
  ["2025-02-30", "text"],
  ["3d", "text"],
  ["2025-02-28", "date"],
  ["true", "checkbox"],
])("the value %s is %s", (text, type) => expect(typeOf(text).type).toBe(type));
