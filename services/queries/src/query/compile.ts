// Each condition is a set of records, and and, or and not are set operations. Those take linear time whatever
// the planner believes, which bounds a query where no statement can be timed out. All that a caller wrote
// travels as parameters.
import { type SQL, sql } from "drizzle-orm";
import {
  type Condition,
  conditionsIn,
  invalidQuery,
  ORDERINGS,
  type Ordering,
  otherKeyOf,
  type SortKey,
  type Term,
} from "../language/ast.ts";
import { grouped } from "../model/grouped.ts";
import { comparingKeys, testOf } from "./comparisons.ts";
import {
  fromRecords,
  isRemote,
  type KeyValues,
  MAX_OPERAND_CHARS,
  type RecordSet,
  testedValuesOf,
  valuesOf,
} from "./keys.ts";
import { REPEATS_PER_SCAN, scansFor } from "./substrings.ts";

const MAX_CONDITIONS = 24;
const REMOTE_COST = 4;

type Bound = Condition & { operator: Ordering; value: string | number };
type KeyComparator = "=" | "!=" | Ordering;

/** The records of a set, or all but those. Its rows are (record, created, id), each once. */
interface Selection {
  set: SQL;
  complement: boolean;
}

/** `otherKeys` are those that the statement groups or aggregates by. Each is as much work as a condition. */
export function matching(
  recordSet: RecordSet,
  where: readonly Term[] = [],
  otherKeys: readonly string[] = [],
): SQL {
  const conditions = where.flatMap(conditionsIn);
  const compared = conditions.flatMap((each) => otherKeyOf(each) ?? []);
  requireBounded(recordSet, [...conditions, ...[...compared, ...otherKeys].map((field) => ({ field }))]);
  const everything = (): SQL => sql`select position as record, created, id ${fromRecords(recordSet)}`;
  if (where.length === 0) return everything();
  const { set, complement } = meetingAll(recordSet, where, conditions.length === 1);
  return complement ? combine([everything(), set], sql`except`) : set;
}

/** How to order `matches`: the relations to join it with, and the `order by` list. Records without a key come last. */
export function ordering(
  recordSet: RecordSet,
  keys: readonly SortKey[],
): { relations: [SQL, SQL][]; order: SQL } {
  const relations: [SQL, SQL][] = [];
  const terms = keys.map(({ field, desc }, index) => {
    const direction = desc ? sql`desc` : sql`asc`;
    if (field === "created") return sql`matches.created ${direction}`;
    const alias = sql.raw(`sorting${index}`);
    const firstValues = sql`select record, number, case when number is null then left(folded, 500) collate "C" end as text
      from (${valuesOf(recordSet, field).rows}) v where ordinal = 0`;
    relations.push([alias, firstValues]);
    return sql`${alias}.number ${direction} nulls last, ${alias}.text ${direction} nulls last`;
  });
  return { relations, order: sql.join([...terms, sql`matches.id, matches.record`], sql`, `) };
}

/**
 * `matches`, left joined on `record` with each relation. It is written as full joins because those are never
 * run as nested loops, which a wrong estimate would make quadratic.
 */
export function matchesWith(relations: readonly [alias: SQL, rows: SQL][]): SQL {
  if (relations.length === 0) return sql`from matches`;
  const joins = relations.map(
    ([alias, rows]) => sql`full join (${rows}) ${alias} on ${alias}.record = matches.record`,
  );
  return sql`from matches ${sql.join(joins, sql` `)} where coalesce(matches.record, 0) > 0`;
}

function requireBounded(
  recordSet: RecordSet,
  conditions: readonly { field: string; operator?: string; value?: unknown }[],
): void {
  let cost = 0;
  for (const { field, operator, value } of conditions) {
    const scans = operator === "~" ? scansFor(String(value).slice(0, MAX_OPERAND_CHARS)) : 1;
    cost += (isRemote(recordSet, field) ? REMOTE_COST : 1) * (operator === "!=" ? 2 : scans);
    if (cost <= MAX_CONDITIONS) continue;
    const advice =
      scans > 1
        ? `a ~ whose text starts or ends with a repeat counts once for every ${REPEATS_PER_SCAN} repeats. Shorten the repeat.`
        : `one on the body, links or another record counts as ${REMOTE_COST}, and != double. Split it.`;
    throw invalidQuery(
      `A query holds at most ${MAX_CONDITIONS} conditions, groupings and aggregates of a key; ${advice}`,
    );
  }
}

function meetingAll(recordSet: RecordSet, terms: readonly Term[], standsAlone: boolean): Selection {
  const ranges = [...grouped(terms.filter(isBound), ({ field }) => field).values()].filter(
    ({ length }) => length > 1,
  );
  const inRanges = new Set<Term>(ranges.flat());
  return allOf([
    ...ranges.map((bounds) => ({
      set: withinAll(recordSet, bounds as [Bound, ...Bound[]]),
      complement: false,
    })),
    ...terms.filter((term) => !inRanges.has(term)).map((term) => meeting(recordSet, term, standsAlone)),
  ]);
}

function meeting(recordSet: RecordSet, term: Term, standsAlone: boolean): Selection {
  if ("field" in term) return selectionOf(recordSet, term, standsAlone);
  if ("and" in term) return meetingAll(recordSet, term.and, standsAlone);
  const some = anyOf(term.or.map((each) => meeting(recordSet, each, standsAlone)));
  return term.negated ? negate(some) : some;
}

/** A dotted key may lead to another record, and is tested there. */
function isBound(term: Term): term is Bound {
  if (!("field" in term) || term.negated || typeof term.value === "object" || term.field.includes("."))
    return false;
  return ORDERINGS.some((ordering) => ordering === term.operator);
}

/**
 * The bounds of one key take one scan. In a record with several values each bound may be met by another, so
 * those records, which an index lists, are looked at one by one.
 */
function withinAll(recordSet: RecordSet, bounds: readonly [Bound, ...Bound[]]): SQL {
  const [{ field }] = bounds;
  const values = valuesOf(recordSet, field);
  const tests = bounds.map((bound) => testOf(values, bound, recordSet.view.clock));
  const byOneValue = having(values, sql.join(tests, sql` and `));
  if (!values.several) return byOneValue;
  const seconds = sql`select record, created, id, shape, field from (${values.rows}) v where ordinal = 1`;
  const met = tests.map((test) => sql`bool_or(${test})`);
  // An array is taken to be short, so `not in` is always a hash table, and never a search for each row.
  return sql`with second as (${seconds})
    ${byOneValue} and record not in (select unnest(array(select record from second))) union all
    select record, created, id from second, lateral (
      select from ${recordSet.view.model.values} where record = second.record and shape = second.shape
        and field = second.field having ${sql.join(met, sql` and `)}) within`;
}

function allOf(selections: readonly Selection[]): Selection {
  const setsOf = (complement: boolean): SQL[] =>
    selections.filter((each) => each.complement === complement).map(({ set }) => set);
  const [wanted, unwanted] = [setsOf(false), setsOf(true)];
  if (wanted.length === 0) return { set: combine(unwanted, sql`union`), complement: true };
  return { set: combine([combine(wanted, sql`intersect`), ...unwanted], sql`except`), complement: false };
}

function anyOf(selections: readonly Selection[]): Selection {
  return negate(allOf(selections.map(negate)));
}

function negate({ set, complement }: Selection): Selection {
  return { set, complement: !complement };
}

function combine(sets: readonly SQL[], operation: SQL): SQL {
  return sql.join(
    sets.map((set) => sql`(${set})`),
    sql` ${operation} `,
  );
}

/** Set operations remove duplicate rows, so `distinct` is needed only where a condition is the whole query. */
function selectionOf(recordSet: RecordSet, condition: Condition, standsAlone: boolean): Selection {
  const { field, operator, value } = condition;
  const values = testedValuesOf(recordSet, field);
  const complement = condition.negated === true;
  if (operator === "exists")
    return { set: having(values, sql`true`, standsAlone), complement: complement === value };
  if (typeof value === "object")
    return { set: againstKey(recordSet, field, operator as KeyComparator, value.field), complement };

  const test = testOf(values, { field, operator, value }, recordSet.view.clock);
  if (operator === "~" && values.searchedRows)
    return {
      set: having({ ...values, rows: values.searchedRows, several: true }, test, standsAlone),
      complement,
    };
  if (operator !== "!=") return { set: having(values, test, standsAlone), complement };
  if (!values.several) return { set: having(values, sql`${test} is not true`), complement };
  return { set: combine([having(values, sql`true`), having(values, test)], sql`except`), complement };
}

function having(values: KeyValues, test: SQL, distinct = false): SQL {
  return (
    values.having?.(test) ??
    sql`select ${distinct && values.several ? sql`distinct` : sql``} record, created, id from (${values.rows}) v where ${test}`
  );
}

function againstKey(recordSet: RecordSet, key: string, operator: KeyComparator, otherKey: string): SQL {
  const [left, right] = [valuesOf(recordSet, key), valuesOf(recordSet, otherKey)];
  if (operator === "!=") {
    const haveBoth = combine([having(left, sql`true`), having(right, sql`true`)], sql`intersect`);
    return combine([haveBoth, comparingKeys(left, "=", right)], sql`except`);
  }
  if (operator !== "=" && [left, right].some(({ holds }) => holds === "text" || holds === "ids"))
    throw invalidQuery(`One of the keys that ${operator} compares holds text, which takes only = and !=.`);
  return comparingKeys(left, operator, right);
}
