import type { MEASURES } from "@shoal/contracts/queries/operations";
import { type SQL, sql } from "drizzle-orm";
import { invalidQuery, type Term } from "../language/ast.ts";
import { matchesWith, matching } from "./compile.ts";
import { type Grouping, groupsOf } from "./groups.ts";
import { type RecordSet, valuesOf } from "./keys.ts";

const MAX_CELLS = 10_000;
/** Two keys with several values each multiply. This many pairs are allowed beyond one for each record. */
const MAX_EXTRA_PAIRS = 200_000;

export interface Measure {
  fn: (typeof MEASURES)[number];
  field?: string;
}

export interface Plan {
  where: readonly Term[];
  groupings: readonly Grouping[];
  measures: readonly Measure[];
  /** How many groups of the first grouping are kept, and by which order. */
  keep: number;
  order: "largest" | "chronological";
}

/** One group, or one pair of groups. A missing value's label is null. */
export interface Cell {
  /** Its first group's place among those that are kept, from 1. */
  rank: number;
  labels: (string | null)[];
  records: number;
  figures: (number | null)[];
}

export type Cells = { total: number; groupCount: number; isCut: boolean; cells: Cell[] };

export async function cellsOf(recordSet: RecordSet, plan: Plan): Promise<Cells> {
  const { where, groupings, measures, keep, order } = plan;
  const keys = [...groupings.map(({ key }) => key), ...measures.flatMap(({ field }) => field ?? [])];
  const maxPairs =
    groupings.length === 2 ? sql`(select count(*) from matches) + ${MAX_EXTRA_PAIRS}` : sql`null::bigint`;
  const weight = groupings.length === 2 ? sql`sum(records) over (partition by key0)` : sql`figures[1]`;
  // A timeline that is cut keeps its newest periods, and is still told from its oldest.
  const ranking = order === "largest" ? sql`weight desc nulls last, key0` : sql`key0 desc`;
  const shownOrder = order === "largest" ? sql`rank` : sql`rank desc`;

  const [answer] = await recordSet.view.database.adHoc.execute<Cells & { overflows: boolean }>(sql`
    with matches as materialized (${matching(recordSet, where, keys)}),
    pairs as (${pairsOf(recordSet, plan)} limit ${maxPairs}),
    cells as (
      select key0, key1, min(label0) as label0, min(label1) as label1, count(*) as records,
        array[${sql.join(measures.map(figureOf), sql`, `)}]::numeric[] as figures
      from pairs group by key0, key1),
    ranked as materialized (
      select *, dense_rank() over (order by ${ranking}) as rank from (select *, ${weight} as weight from cells) weighed),
    kept as (select * from ranked where rank <= ${keep} order by rank, key1 limit ${MAX_CELLS})
    select (select count(*) from matches) as total,
      (select coalesce(max(rank), 0) from ranked) as "groupCount",
      (select count(*) from kept) < (select count(*) from ranked) as "isCut",
      (select sum(records) from ranked) >= ${maxPairs} as overflows,
      (select coalesce(json_agg(cell), '[]') from (
        select rank, records, figures,
          array[min(label0) over (partition by key0), min(label1) over (partition by key1)] as labels
        from kept order by ${shownOrder}, key1) cell) as cells`);
  if (!answer || answer.overflows)
    throw invalidQuery("These two keys have too many pairs of values. Group by one, or narrow the query.");
  return answer;
}

function alias(stem: string, index: number): SQL {
  return sql.raw(`${stem}${index}`);
}

/** A row for each record and pair of its groups: key0, label0, key1, label1, and each measure's amount and parts. */
function pairsOf(recordSet: RecordSet, { groupings, measures }: Plan): SQL {
  const relations: [SQL, SQL][] = [];
  const columns: SQL[] = [];
  const attach = (stem: string, index: number, names: string[], rows: SQL | undefined): void => {
    if (rows) relations.push([alias(stem, index), rows]);
    for (const name of names) {
      const value = rows ? sql`${alias(stem, index)}.${sql.raw(name)}` : sql`null::text`;
      columns.push(sql`${value} as ${alias(name, index)}`);
    }
  };
  for (const [index, grouping] of [groupings[0], groupings[1]].entries())
    attach("grouping", index, ["key", "label"], grouping && groupsOf(recordSet, grouping));
  for (const [index, { fn, field }] of measures.entries())
    if (field !== undefined) attach("measure", index, ["amount", "parts"], measured(recordSet, fn, field));
  return sql`select ${sql.join(columns, sql`, `)} ${matchesWith(relations)}`;
}

/** For each record, its own sum, least or greatest value, and how many values went into that. */
function measured(recordSet: RecordSet, fn: Measure["fn"], key: string): SQL {
  // Decimal sums, so that 0.1 and 0.2 make 0.3.
  const summed = [sql`sum(number::text::numeric)`, sql`number is not null and type <> 'date'`];
  const [amount, counts] = {
    count: [sql`1`, sql`true`],
    sum: summed,
    avg: summed,
    min: [sql`min(number)`, sql`number is not null`],
    max: [sql`max(number)`, sql`number is not null`],
  }[fn];
  return sql`select record, ${amount} as amount, count(*) as parts
    from (${valuesOf(recordSet, key).rows}) v where ${counts} group by record`;
}

function figureOf({ fn, field }: Measure, index: number): SQL {
  const [amount, parts] = [alias("amount", index), alias("parts", index)];
  if (field === undefined) return sql`count(*)`;
  return {
    count: sql`count(${amount})`,
    sum: sql`coalesce(sum(${amount}), 0)`,
    avg: sql`sum(${amount}) / sum(${parts})`,
    min: sql`min(${amount})::text::numeric`,
    max: sql`max(${amount})::text::numeric`,
  }[fn];
}
