// Holds the SQL compiler against a plain evaluator that shares no code with it.
import fc from "fast-check";
import { expect, inject, test } from "vitest";
import { sendSource } from "../../cli/src/import/records/send.ts";
import { newUser } from "../support/user.ts";

const LONG = Array.from({ length: 45 }, (_, n) => `x${n}`).join("");
const TEXTS = [
  "a",
  "A",
  "ab",
  "Müller",
  "MÜLLER",
  "100%",
  "a_b",
  "a\\b",
  "it's",
  '"; --',
  "007",
  "$1",
  `${LONG}a`,
  `${LONG}b`,
];
const NUMBERS = ["5", "5.0", "-2", "0.5", "13"];
const DATES = ["2025-01-01", "2025-01-01T12:00:00Z", "2025-06-30", "2026-02-28"];
const FIELDS = ["F", "G", 'it\'s "odd"'];
const TAGS = ["t", "u", "T"];

const record = fc.record({
  name: fc.constantFrom("", ...TEXTS),
  tags: fc.subarray(TAGS),
  created: fc.constantFrom(...DATES.map((date) => Date.parse(date))),
  parentId: fc.option(
    fc.nat(45).map((n) => `r${n}`),
    { nil: undefined },
  ),
  // G never has a second value, which makes for other statements.
  fields: fc
    .dictionary(
      fc.constantFrom(...FIELDS),
      fc.array(fc.constantFrom(...TEXTS, ...NUMBERS, ...DATES), { maxLength: 3 }),
    )
    .map((fields) => (fields.G ? { ...fields, G: fields.G.slice(0, 1) } : fields)),
});

const conditionOn = (keys: string[], operators: string[], values: string[]) =>
  fc.record({
    not: fc.boolean(),
    key: fc.constantFrom(...keys),
    operator: fc.constantFrom(...operators),
    value: fc.constantFrom(...values),
  });
const ORDERINGS = ["<", "<=", ">", ">="];
const condition = fc.oneof(
  conditionOn(FIELDS, ["=", "!=", "~", "exists"], [...TEXTS, ...NUMBERS, ...DATES]),
  conditionOn(FIELDS, ORDERINGS, [...NUMBERS, ...DATES]),
  conditionOn(["name", "parent.name"], ["=", "!=", "~", "exists"], TEXTS),
  conditionOn(["tags", "parent.tags"], ["=", "!=", "~", "exists"], TAGS),
  conditionOn(["created"], ["=", "!=", ...ORDERINGS], DATES),
);
const range = fc
  .tuple(
    conditionOn(FIELDS, ORDERINGS, [...NUMBERS, ...DATES]),
    conditionOn(FIELDS, ORDERINGS, [...NUMBERS, ...DATES]),
  )
  .map(([from, to]) => [[{ ...from, not: false }], [{ ...to, key: from.key, not: false }]]);
const query = fc.record({
  find: fc.constantFrom("*", "*", ...TAGS),
  where: fc.oneof(range, {
    weight: 5,
    arbitrary: fc
      .array(fc.array(condition, { minLength: 1, maxLength: 3 }), { maxLength: 3 })
      .filter(
        (terms) =>
          terms.flat().filter(({ key }) => key.startsWith("parent.")).length <= 1 || terms.flat().length <= 3,
      ),
  }),
  orderBy: fc.constantFrom("created", "name", "id", "parent.name", "fields.F", "fields.G"),
  desc: fc.boolean(),
  offset: fc.nat(3),
  limit: fc.constantFrom(5, 100),
});

function valuesOf(records, one, key: string): string[] {
  if (key.startsWith("parent.")) {
    const parent = records.find(({ id }) => id === one.parentId);
    return parent ? valuesOf(records, parent, key.slice(7)) : [];
  }
  if (key === "created") return [new Date(one.created).toISOString()];
  return [["id", "name", "tags"].includes(key) ? one[key] : (one.fields[key.replace("fields.", "")] ?? [])]
    .flat()
    .filter(Boolean);
}

const asNumber = (text: string) => (NUMBERS.includes(text) ? Number(text) : Number.NaN);
const asDate = (text: string) => (/^\d{4}-/.test(text) ? Date.parse(text) : Number.NaN);

function holds(values: string[], { key, operator, value }): boolean {
  const equals = (text: string) =>
    key.endsWith("name")
      ? text === value
      : text.toLowerCase() === value.toLowerCase() ||
        asNumber(text) === asNumber(value) ||
        (DATES.includes(value) &&
          (value.includes("T") ? asDate(text) === asDate(value) : text.startsWith(value)));
  if (operator === "exists") return values.length > 0;
  if (operator === "=") return values.some(equals);
  if (operator === "!=") return values.length > 0 && !values.some(equals);
  if (operator === "~") return values.some((text) => text.toLowerCase().includes(value.toLowerCase()));
  const measure = DATES.includes(value) ? asDate : asNumber;
  return values.some((text) => {
    // A day is compared as a whole, but `created > DAY` means since.
    const isWholeDay = /^\d{4}-\d\d-\d\d$/.test(value) && !(key === "created" && operator === ">");
    const gap = measure(isWholeDay ? text.slice(0, 10) : text) - measure(value);
    return { "<": gap < 0, "<=": gap <= 0, ">": gap > 0, ">=": gap >= 0 }[operator];
  });
}

function evaluate(records, { find, where, orderBy, desc }): string[] {
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
  const sortKey = (one): [number, string | number] => {
    const [first] = valuesOf(records, one, orderBy);
    if (first === undefined) return [2, 0];
    const quantity = [asNumber(first), asDate(first)].find(Number.isFinite);
    return quantity === undefined ? [1, first.toLowerCase()] : [0, quantity];
  };
  return records
    .filter((one) => find === "*" || one.tags.includes(find))
    .filter((one) =>
      where.every((any) => any.some((each) => holds(valuesOf(records, one, each.key), each) !== each.not)),
    )
    .sort((a, b) => {
      const [[classA, keyA], [classB, keyB]] = [sortKey(a), sortKey(b)];
      return classA - classB || compare(keyA, keyB) * (desc ? -1 : 1) || compare(a.id, b.id);
    })
    .map(({ id }) => id);
}

function textOf({ find, where, orderBy, desc, limit, offset }): string {
  const written = ({ not, key, operator, value }) =>
    `${not ? "not " : ""}${JSON.stringify(key)} ${operator} ${operator === "exists" ? "" : JSON.stringify(value)}`;
  const terms = where.map((any) => `where (${any.map(written).join(" or ")})`);
  return `find ${find} ${terms.join(" ")} order by ${desc ? "-" : ""}${orderBy} limit ${limit} offset ${offset} select id`;
}

test("every query gives what a plain evaluator gives, now and as of an earlier import", async () => {
  const user = newUser(inject("server"));
  const moments = [];
  for (const [seed, numRuns] of [
    [1, 40],
    [2, 32],
  ]) {
    const records = fc
      .sample(record, { seed, numRuns, unbiased: true })
      .map((one, n) => ({ ...one, id: `r${n}` }));
    await sendSource(user.api, { workspace: "w", kind: "test", records });
    moments.push({ records, asOf: (await user.api("query", { find: "*" })).position });
  }
  await fc.assert(
    fc.asyncProperty(query, fc.constantFrom(...moments), async (asked, { records, asOf }) => {
      const expected = evaluate(records, asked);
      const { results, total } = await user.api("query", { text: textOf(asked), asOf });
      expect(total).toBe(expected.length);
      expect(results.map(({ id }) => id)).toEqual(expected.slice(asked.offset, asked.offset + asked.limit));
    }),
    { seed: 3, numRuns: 250, unbiased: true },
  );
});
