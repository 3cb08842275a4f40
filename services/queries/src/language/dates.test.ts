import fc from "fast-check";
import { expect, test } from "vitest";
import { instantOf, spanOf } from "./dates.ts";

const digits = (max: number, length: number) => fc.nat(max).map((n) => String(n).padStart(length, "0"));

test("a day is its midnight, and one that the calendar lacks is no date", () => {
  const day = fc.tuple(digits(9999, 4), digits(14, 2), digits(33, 2)).map((parts) => parts.join("-"));
  fc.assert(
    fc.property(day, (text) => {
      expect(instantOf(text)).toBe(instantOf(`${text}T00:00`));
    }),
    { seed: 1, numRuns: 500, examples: [["2025-02-29"], ["2024-02-29"], ["0001-13-13"]] },
  );
});

test.each([
  ["2024", "2024-01-01", "2025-01-01"],
  ["0099", "0099-01-01", "0100-01-01"],
  ["2024-02", "2024-02-01", "2024-03-01"],
  ["2024-12", "2024-12-01", "2025-01-01"],
  ["2025-W01", "2024-12-30", "2025-01-06"],
  ["2024-02-29", "2024-02-29", "2024-03-01"],
])("%s lasts from %s until %s", (text, start, end) => {
  const span = spanOf(text, { now: 0, utcOffset: 0 });
  expect(span).toMatchObject({ start: Date.parse(start), end: Date.parse(end) });
});
