import type { Reply, Request } from "@shoal/contracts/queries/operations";
import { parseSelection } from "../language/arguments.ts";
import { invalidQuery, keysTestedBy } from "../language/ast.ts";
import { grouped } from "../model/grouped.ts";
import { workspaceName } from "../model/view.ts";
import { type Cell, cellsOf } from "./cells.ts";
import { groupingsOf, keysGroupedBy, MISSING } from "./groups.ts";
import { recordSetOf } from "./record-set.ts";
import type { TimedView } from "./views.ts";
import { conditionWarnings, tagWarnings, unknownKeys, withWarnings } from "./warnings.ts";

const UNGROUPED = "(all)";

type Aggregation = Request<"query_aggregate">;

export async function aggregate(view: TimedView, request: Aggregation): Promise<Reply<"query_aggregate">> {
  const { includeSubtags, aggregate: measures, top, limit } = request;
  const { find, where = [], groupBy: written } = parseSelection(request);
  const groupBy = request.groupBy.length === 0 && written ? [written] : request.groupBy;
  const names = namesOf(measures);
  const keys = [
    ...keysGroupedBy(groupBy),
    ...keysTestedBy(where),
    ...measures.flatMap(({ field }) => field ?? []),
  ];
  const recordSet = await recordSetOf(view, { find, includeSubtags, keys });
  const groupings = await groupingsOf(recordSet, groupBy);

  const order = groupings[0]?.period && !top ? "chronological" : "largest";
  const keep = top ?? limit;
  const { total, groupCount, isCut, cells } = await cellsOf(recordSet, {
    where,
    groupings,
    measures,
    keep,
    order,
  });

  const figures = ({ figures }: Cell): unknown =>
    names.length === 1 ? figures[0] : Object.fromEntries(names.map((name, index) => [name, figures[index]]));
  const percent = ({ records }: Cell): number => Math.round((records / total) * 1000) / 10;
  const groups = nest(cells, groupings.length, figures);
  const shown = Object.keys(groups).length;
  return {
    workspace: workspaceName(view),
    query: { find, groupBy, aggregate: measures, ...(where.length > 0 && { where }) },
    result: {
      total,
      groupCount: shown,
      groups,
      ...(request.showPercent && { percentages: nest(cells, groupings.length, percent) }),
      ...(isCut && {
        warning: `Not everything is shown: ${order === "largest" ? "" : "the newest "}${shown} of ${groupCount} groups.`,
      }),
    },
    ...withWarnings([
      ...(await tagWarnings(recordSet, find)),
      ...(await unknownKeys(recordSet, keys)).values(),
      ...(total === 0 ? await conditionWarnings(recordSet, where) : []),
    ]),
  };
}

function namesOf(measures: Aggregation["aggregate"]): string[] {
  const names = measures.map(({ fn, field, alias }) => {
    if (fn !== "count" && field === undefined) throw invalidQuery(`${fn} needs a field.`);
    return alias ?? (field === undefined ? fn : `${fn}_${field}`);
  });
  if (new Set(names).size < names.length)
    throw invalidQuery("Two aggregates have the same name. Give one an alias.");
  return names;
}

function nest(
  cells: readonly Cell[],
  levels: number,
  figure: (cell: Cell) => unknown,
): Record<string, unknown> {
  const labelled =
    (level: number) =>
    (cell: Cell): [string, unknown] => [cell.labels[level] ?? MISSING, figure(cell)];
  if (levels === 0) return Object.fromEntries(cells.map((cell) => [UNGROUPED, figure(cell)]));
  if (levels === 1) return distinctly(cells.map(labelled(0)));
  const rows = [...grouped(cells, ({ rank }) => rank).values()];
  return distinctly(rows.map((row) => [row[0]?.labels[0] ?? MISSING, distinctly(row.map(labelled(1)))]));
}

/** Long values are labelled by their start, so two groups can share a label. */
function distinctly(entries: readonly [string, unknown][]): Record<string, unknown> {
  const uses = new Map<string, number>();
  return Object.fromEntries(
    entries.map(([label, value]) => {
      const nth = (uses.get(label) ?? 0) + 1;
      uses.set(label, nth);
      return [nth === 1 ? label : `${label} [${nth}]`, value];
    }),
  );
}
