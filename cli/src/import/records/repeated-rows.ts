// Rows with the same name are told apart by a number: `a`, `a (2)`, `a (3)`. By their place in the file alone,
// deleting one row would rewrite all that follow it. So a row takes the number under which it is stored.
import type { Skipped } from "@shoal/contracts/queries/source";
import type { Checked } from "./checked.ts";
import { contentPart, digestOfText } from "./digests.ts";

const NUMBERED = /^(.*) \(([2-9]|[1-9]\d{1,8})\)$/s;

type Item = Checked | Skipped;
type Stored = ReadonlyMap<string, string | null>;

/** A numbered row's digest leaves out its id, so that the row is found under any number. */
export function rowDigest({ record, json }: Checked): string {
  return digestOfText(NUMBERED.test(record.id) ? JSON.stringify({ ...record, id: "" }) : json);
}

export async function* withStoredNumbers(items: AsyncIterable<Item>, stored: Stored): AsyncGenerator<Item> {
  if (stored.size === 0) return yield* items;
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  const storedByName = groupBy([...stored.keys()], (id) => partsOf(id).name);
  const renumbered = new Map<Item, Item>();
  for (const [name, rows] of groupBy(all, (item) => partsOf(idOf(item)).name)) {
    const ids = storedByName.get(name) ?? [];
    if (ids.length === 0 || (rows.length === 1 && ids.length === 1 && ids[0] === idOf(rows[0] as Item)))
      continue;
    const digests = new Map(ids.map((id) => [partsOf(id).number, contentPart(stored.get(id) ?? "")]));
    for (const [at, number] of numbersOf(name, rows, digests).entries())
      renumbered.set(rows[at] as Item, withNumber(rows[at] as Item, name, number));
  }
  for (const item of all) yield renumbered.get(item) ?? item;
}

/** An unchanged row keeps its number. Any other takes a stored one that lies between its neighbours', or a new one. */
function numbersOf(name: string, rows: Item[], digests: Map<number, string>): number[] {
  const stored = [...digests.keys()].sort((a, b) => a - b);
  const byDigest = groupBy(stored.toReversed(), (number) => digests.get(number) ?? "");
  const storedAs = (row: Item, number: number): number | undefined => {
    const item = withNumber(row, name, number);
    return "record" in item ? byDigest.get(rowDigest(item))?.pop() : undefined;
  };
  const kept = rows.map((row) => storedAs(row, 1) ?? storedAs(row, 2));
  const taken = new Set(kept);
  const free = stored.filter((number) => !taken.has(number));
  const owns = rows.map((row) => partsOf(idOf(row)).number);
  let highest = [...stored, ...owns].reduce((most, number) => Math.max(most, number), 0);
  let [previous, nextKept, nextFree] = [0, 0, 0];
  return owns.map((own, at) => {
    while (nextKept < rows.length && (nextKept < at || kept[nextKept] === undefined)) nextKept++;
    while ((free[nextFree] ?? Infinity) <= previous) nextFree++;
    const isOpen = (number?: number): boolean =>
      number !== undefined &&
      !taken.has(number) &&
      number > previous &&
      number < (kept[nextKept] ?? Infinity);
    // A number between two rows that is not stored may be that of an erased row, which has to stay erased.
    const between = [free[nextFree], own, previous + 1].find(isOpen);
    const number = kept[at] ?? between ?? ++highest;
    taken.add(number);
    if (kept[at] ?? between) previous = number;
    highest = Math.max(highest, number);
    return number;
  });
}

function withNumber(item: Item, name: string, number: number): Item {
  const id = number === 1 ? name : `${name} (${number})`;
  if ("skipped" in item) return { ...item, id };
  const record = { ...item.record, id };
  return { record, json: JSON.stringify(record) };
}

function idOf(item: Item): string {
  return ("skipped" in item ? item.id : item.record.id) ?? "";
}

function partsOf(id: string): { name: string; number: number } {
  const [, name = id, number = 1] = NUMBERED.exec(id) ?? [];
  return { name, number: Number(number) };
}

function groupBy<Value>(values: Value[], keyOf: (value: Value) => string): Map<string, Value[]> {
  const groups = new Map<string, Value[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}
