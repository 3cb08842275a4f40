// The columns of `select` that a record does not hold: arithmetic, and keys such as `links` and `author.born`.
import { DAY_MS, isoTime } from "@shoal/contracts/time";
import { sql } from "drizzle-orm";
import type { Expression, Query } from "../language/ast.ts";
import { resolveDate, utcOffsetOf } from "../language/dates.ts";
import { displayOf, textOf, typeOf } from "../model/values.ts";
import { fieldNamedBy, isRemote, MAX_OPERAND_CHARS, type RecordSet, standardKey, valuesOf } from "./keys.ts";
import type { Placed } from "./page.ts";
import { type Column, ownKeysOf } from "./rows.ts";

/** In an expression, the day that the request counts from. */
export const TODAY = "today";
const MAX_LISTED = 100;
const TIMES = ["created", "updated", "doneAt"] as const;

/** A date is held as days since 1970, so that dates and days add up. */
type Quantity = { amount: number; isDate: boolean };

/** The keys that `select` reads. */
export function keysSelectedBy({ select = [], computed = [] }: Query): string[] {
  const names = new Set(computed.map(({ name }) => name));
  const operands = computed.flatMap(({ expression }) => keysIn(expression)).filter((key) => key !== TODAY);
  return [...new Set([...select.filter((key) => !names.has(key)), ...operands])];
}

export async function computedColumns(
  recordSet: RecordSet,
  query: Query,
  page: readonly Placed[],
): Promise<Map<string, Column>> {
  const remote = new Map<string, Map<number, string[]>>();
  for (const key of keysSelectedBy(query).filter((each) => isRemote(recordSet, each)))
    remote.set(key, await labelsOf(recordSet, key, page));

  function valuesAt(row: Placed, given: string): string[] {
    const { record, position } = row;
    if (remote.has(given)) return remote.get(given)?.get(position) ?? [];
    const key = standardKey(recordSet, given);
    const time = TIMES.find((name) => name === key);
    if (time) return record[time] === undefined ? [] : [new Date(record[time]).toISOString()];
    const field = fieldNamedBy(key, recordSet.shadowed);
    if (field === undefined) return [ownKeysOf(row)[key] ?? []].flat().map(String);
    const values = record.fields.find(([name]) => name === field)?.[1].map(textOf);
    if (values || key !== TODAY) return values ?? [];
    return [new Date(resolveDate(TODAY, recordSet.view.clock) ?? 0).toISOString()];
  }

  const columns = new Map<string, Column>();
  const otherWords = query.select?.filter((key) => standardKey(recordSet, key) !== key) ?? [];
  for (const key of [...remote.keys(), ...otherWords])
    columns.set(key, (row) => displayOf(valuesAt(row, key)) || null);
  for (const { name, expression } of query.computed ?? [])
    columns.set(name, (row) =>
      "key" in expression
        ? displayOf(valuesAt(row, expression.key)) || null
        : display(evaluate(expression, (key) => quantityOf(valuesAt(row, key)[0]))),
    );
  return columns;
}

export function keysIn(expression: Expression): string[] {
  if ("operator" in expression) return [...keysIn(expression.left), ...keysIn(expression.right)];
  return "key" in expression ? [expression.key] : [];
}

/** A list that is cut ends in …, so that a page of 1,000 rows stays a few megabytes. */
async function labelsOf(
  recordSet: RecordSet,
  key: string,
  page: readonly Placed[],
): Promise<Map<number, string[]>> {
  const values = valuesOf(recordSet, key);
  const rows = await recordSet.view.database.adHoc.execute<{
    record: number;
    labels: string[];
    isCut: boolean;
  }>(sql`
    select record, json_agg(label order by ordinal) filter (where fits) as labels, not bool_and(fits) as "isCut"
    from (
      select record, ordinal, label, count(*) over earlier < ${MAX_LISTED}
        and coalesce(sum(length(label)) over earlier, 0) < ${MAX_OPERAND_CHARS} as fits
      from (${values.rows}) v where record = any(${`{${page.map(({ position }) => position)}}`}::bigint[])
      window earlier as (partition by record order by ordinal rows between unbounded preceding and 1 preceding)) listed
    group by record`);
  const shown = (label: string): string => (values.holds === "date" ? isoTime(Number(label)) : label);
  return new Map(
    rows.map(({ record, labels, isCut }) => [record, labels.map(shown).concat(isCut ? "…" : [])]),
  );
}

function quantityOf(text = ""): Quantity | undefined {
  const { type, number } = typeOf(text);
  if (number === undefined) return undefined;
  return type === "date"
    ? { amount: (number + utcOffsetOf(text)) / DAY_MS, isDate: true }
    : { amount: number, isDate: false };
}

/** Nothing, if an operand is missing or is text, or if the operation means nothing for dates. */
function evaluate(expression: Expression, read: (key: string) => Quantity | undefined): Quantity | undefined {
  if ("number" in expression) return { amount: expression.number, isDate: false };
  if ("key" in expression) return read(expression.key);
  const [a, b] = [evaluate(expression.left, read), evaluate(expression.right, read)];
  if (!a || !b) return undefined;
  const { operator } = expression;
  if (operator === "round") {
    const scale = 10 ** Math.trunc(b.amount);
    // Through 14 digits, or 1.005 would round down. A half goes away from zero.
    const rounded = Math.round(Number((Math.abs(a.amount) * scale).toPrecision(14))) / scale;
    return a.isDate || b.isDate ? undefined : { amount: Math.sign(a.amount) * rounded, isDate: false };
  }
  if (operator === "+")
    return a.isDate && b.isDate ? undefined : { amount: a.amount + b.amount, isDate: a.isDate || b.isDate };
  if (operator === "-")
    return !a.isDate && b.isDate ? undefined : { amount: a.amount - b.amount, isDate: a.isDate && !b.isDate };
  if (a.isDate || b.isDate) return undefined;
  return { amount: operator === "*" ? a.amount * b.amount : a.amount / b.amount, isDate: false };
}

function display(result: Quantity | undefined): string | null {
  if (!result || !Number.isFinite(result.amount)) return null;
  // Fewer digits than a float has, so that 0.1 + 0.2 reads 0.3.
  if (!result.isDate) return String(Number(result.amount.toPrecision(14)));
  return (
    new Date(Math.round(result.amount * DAY_MS)).toJSON()?.replace(/T00:00:00\.000Z$|\.000Z$|Z$/, "") ?? null
  );
}
