// The arithmetic of `select` as a key, so that conditions, sorting and grouping can use a column by its name.
import { DAY_MS } from "@shoal/contracts/time";
import { type SQL, sql } from "drizzle-orm";
import type { Expression, Query } from "../language/ast.ts";
import { resolveDate } from "../language/dates.ts";
import { AS_WRITTEN } from "./comparisons.ts";
import { keysIn, TODAY } from "./computed.ts";
import { type KeyValues, type RecordSet, valuesOf } from "./keys.ts";
import { fieldsInUse } from "./record-set.ts";

/** A date is held as days since 1970. `dates` is 1 for a date and 0 for a number, and with any other it means nothing. */
interface Quantity {
  amount: SQL;
  dates: SQL;
}

/** The formulas that `keys` name, and the keys that those read. A field wins over a column of its name. */
export async function formulasOf(
  recordSet: RecordSet,
  { computed = [] }: Query,
  keys: readonly string[],
): Promise<{ formulas: Map<string, KeyValues>; operands: string[] }> {
  const named = computed.filter(
    ({ name }) => keys.includes(name) && valuesOf(recordSet, name).holds === "anything",
  );
  const fields = await fieldsInUse(
    recordSet,
    named.length > 0 ? [TODAY, ...named.map(({ name }) => name)] : [],
  );
  const used = named.filter(({ name }) => !fields.has(name));
  const operandsOf = (expression: Expression): string[] =>
    [...new Set(keysIn(expression))].filter((key) => key !== TODAY || fields.has(TODAY));
  return {
    formulas: new Map(
      used.map(({ name, expression }) => [name, valuesFor(recordSet, expression, operandsOf(expression))]),
    ),
    operands: keys.flatMap((key) =>
      used.flatMap(({ name, expression }) => (name === key ? operandsOf(expression) : [])),
    ),
  };
}

/** The operands' first values are gathered by grouping, which is linear whatever the planner believes. */
function valuesFor(recordSet: RecordSet, expression: Expression, keys: readonly string[]): KeyValues {
  if ("key" in expression && keys.length > 0) return valuesOf(recordSet, expression.key);
  const today = (resolveDate(TODAY, recordSet.view.clock) ?? 0) / DAY_MS;
  const { amount, dates } = quantityOf(expression, (key) => {
    const only = sql`filter (where operand = ${keys.indexOf(key)})`;
    return keys.includes(key)
      ? { amount: sql`min(amount) ${only}`, dates: sql`min(dates) ${only}` }
      : { amount: sql`${today}::numeric`, dates: sql`1` };
  });
  const operands = (keys.length > 0 ? keys : ["created"]).map(
    (key, at) => sql`
      select record, created, id, ${at}::int as operand, (type = 'date')::int as dates,
        (case when type = 'date' then ${AS_WRITTEN} / ${DAY_MS} else number end)::numeric as amount
      from (${valuesOf(recordSet, key).rows}) v where ordinal = 0`,
  );
  return {
    rows: sql`
      select record, created, id, 0 as ordinal, case dates when 1 then 'date' else 'number' end as type,
        number, 0 as utc_offset, number::text as label, number::text as folded
      from (
        select record, created, id, ${dates} as dates, round(${amount}, 12) as amount
        from (${sql.join(operands, sql` union all `)}) operands group by record, created, id) results,
        lateral (select case when abs(amount) < 1e200 then (case dates when 1 then round(amount * ${DAY_MS}) else amount end)::float8 end as number) typed
      where dates in (0, 1) and number is not null`,
    holds: "anything",
    equals: () => sql`false`,
  };
}

function quantityOf(expression: Expression, read: (key: string) => Quantity): Quantity {
  if ("number" in expression) return { amount: sql`${expression.number}::numeric`, dates: sql`0` };
  if ("key" in expression) return read(expression.key);
  const { operator } = expression;
  const [a, b] = [quantityOf(expression.left, read), quantityOf(expression.right, read)];
  if (operator === "+" || operator === "-") {
    const sign = sql.raw(operator);
    const dates = sql`nullif(nullif(${a.dates} ${sign} ${b.dates}, 2), -1)`;
    return { amount: sql`(${a.amount} ${sign} ${b.amount})`, dates };
  }
  const amount = {
    "*": sql`(${a.amount} * ${b.amount})`,
    "/": sql`(${a.amount} / nullif(${b.amount}, 0))`,
    round: sql`round(${a.amount}, (${b.amount})::int)`,
  }[operator];
  return { amount, dates: sql`case ${a.dates} + ${b.dates} when 0 then 0 end` };
}
