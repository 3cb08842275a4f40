import type { Reply } from "@shoal/contracts/queries/operations";
import { type SQL, sql } from "drizzle-orm";
import { ANY_TAG, invalidQuery, keysTestedBy, type Query, type SortKey, type Term } from "../language/ast.ts";
import { workspaceName } from "../model/view.ts";
import { matchesWith, matching, ordering } from "./compile.ts";
import { computedColumns, keysSelectedBy } from "./computed.ts";
import { formulasOf } from "./formulas.ts";
import { type Grouping, groupingsOf, groupsOf, keysGroupedBy, MISSING } from "./groups.ts";
import { fieldNamedBy, isRemote, type RecordSet, standardKey } from "./keys.ts";
import { type Drafted, draftOf, type Placed, pageOf } from "./page.ts";
import { recordSetOf, singleValuedFields, spansWorkspaces } from "./record-set.ts";
import { fieldNamesOf, rowsOf, unmatchedSelections } from "./rows.ts";
import type { TimedView } from "./views.ts";
import { conditionWarnings, nullWarnings, tagWarnings, unknownKeys, withWarnings } from "./warnings.ts";

const NEWEST_FIRST = { field: "created", desc: true };
const MAX_SIMPLE_CONDITIONS = 2;
const INDEXED_TIMES = ["created", "updated"];

/** A record has a row in each of its groups, so `allRows` may be more than the records that match. */
type InGroup = { group?: string | null; groupNumber?: number; groupTotal?: number; allRows?: number };
type Found = Placed & InGroup;

export async function findRecords(
  view: TimedView,
  query: Query,
  includeSubtags: boolean,
): Promise<Reply<"query">> {
  const { find, where = [], groupBy, orderBy = NEWEST_FIRST, thenBy = [], select, offset } = query;
  const sortKeys = [orderBy, ...thenBy];
  const groupedBy = groupBy === undefined ? [] : [groupBy];
  const keys = [...sortKeys.map(({ field }) => field), ...keysTestedBy(where), ...keysGroupedBy(groupedBy)];
  const selected = keysSelectedBy(query);
  // A selected `id` is always the record's own, so it costs no search for a column of that name.
  const stored = await recordSetOf(view, {
    find,
    includeSubtags,
    keys: [...keys, ...selected.filter((key) => key !== "id")],
  });
  const { formulas, operands: formulaKeys } = await formulasOf(stored, query, keys);
  const singleValued = await singleValuedFields(stored, keysTestedBy(where));
  const recordSet = { formulas, singleValued, ...stored };
  const [grouping] = await groupingsOf(recordSet, groupedBy);

  const otherKeys = [
    ...thenBy.map(({ field }) => field),
    ...keysGroupedBy(groupedBy),
    ...formulaKeys,
    ...selected.filter((key) => isRemote(recordSet, key)),
  ];
  const rows = grouping ? groupedRows(recordSet, grouping, sortKeys) : plainRows(recordSet, sortKeys);
  const searched = { isPlannedOnce: isSimple(recordSet, query), ...recordSet };
  const { total, page } = await run(searched, matching(searched, where, otherKeys), rows, query);

  const fieldNames = fieldNamesOf(page);
  // An operand of arithmetic must be spelt exactly, and a plain entry of `select` may be in any case.
  const operands = keysSelectedBy({ ...query, select: [] });
  const unknown = await unknownKeys(
    recordSet,
    [...keys, ...operands, ...unmatchedSelections(selected, fieldNames)],
    fieldNames,
  );
  for (const { field } of sortKeys) requireSortable(recordSet, field, unknown);

  const withFields = find !== ANY_TAG;
  const columns = await computedColumns(recordSet, query, page);
  const results = rowsOf(page, { select, columns, withFields, withWorkspace: spansWorkspaces(recordSet) });
  const { computed: _, ...echo } = query;
  return {
    workspace: workspaceName(view),
    query: echo,
    ...(grouping && { groups: groupsOn(page) }),
    results: grouping ? results.map((row, at) => ({ group: page[at]?.group ?? MISSING, ...row })) : results,
    count: page.length,
    total,
    hasMore: page.length > 0 && offset + page.length < (page[0]?.allRows ?? total),
    ...(!view.tags && { position: view.position }),
    ...(withFields && fieldNames.length > 0 && { fieldNames }),
    ...withWarnings([
      ...(await tagWarnings(recordSet, find)),
      ...unknown.values(),
      ...nullWarnings(where),
      ...(total === 0 ? await conditionWarnings(recordSet, where) : []),
    ]),
  };
}

/** Most queries keep the usual order and test no more than a field or a time or two, which one index answers. */
function isSimple(recordSet: RecordSet, { where = [], orderBy, groupBy, computed }: Query): boolean {
  const isIndexed = (key: string): boolean =>
    INDEXED_TIMES.includes(key) || fieldNamedBy(key, recordSet.shadowed) !== undefined;
  const isSimpleTest = (term: Term): boolean =>
    "field" in term &&
    !term.negated &&
    !["object", "boolean"].includes(typeof term.value) &&
    !recordSet.paths?.has(term.field) &&
    isIndexed(standardKey(recordSet, term.field));
  const isPlain = !orderBy && groupBy === undefined && !computed;
  return isPlain && where.length <= MAX_SIMPLE_CONDITIONS && where.every(isSimpleTest);
}

function plainRows(recordSet: RecordSet, sortKeys: readonly SortKey[]): SQL {
  const { relations, order } = ordering(recordSet, sortKeys);
  return sql`select matches.record as position ${matchesWith(relations)} order by ${order}`;
}

/** Groups come in the order of their values, and the sort keys order the rows within each. */
function groupedRows(recordSet: RecordSet, grouping: Grouping, sortKeys: readonly SortKey[]): SQL {
  const { relations, order } = ordering(recordSet, sortKeys);
  const groupOrder = sql`grouped.number, grouped.key collate "C"`;
  return sql`
    select matches.record as position, min(grouped.label) over alike as "group", count(*) over alike as "groupTotal",
      dense_rank() over (order by ${groupOrder}) as "groupNumber", count(*) over () as "allRows"
    ${matchesWith([[sql`grouped`, groupsOf(recordSet, grouping)], ...relations])}
    window alike as (partition by ${groupOrder}) order by ${groupOrder}, ${order}`;
}

function groupsOn(page: readonly Found[]): Reply<"query">["groups"] {
  const oneOfEach = new Map(page.map((row) => [row.groupNumber, row]));
  return [...oneOfEach.values()].map(({ group, groupTotal = 0 }) => ({
    group: group ?? MISSING,
    total: groupTotal,
  }));
}

async function run(
  { view, isPlannedOnce }: RecordSet,
  matches: SQL,
  rows: SQL,
  { limit, offset }: Query,
): Promise<{ total: number; page: Found[] }> {
  const database = isPlannedOnce ? view.recurring : view.database.adHoc;
  const draft = await database.execute<Drafted & InGroup & { total: number }>(sql`
    with matches as materialized (${matches})
    select (select count(*) from matches) as total, * from ${draftOf(view, sql`${rows} limit ${limit} offset ${offset}`)}`);
  const page = await pageOf(view, draft);
  if (draft.length > 0 || offset === 0) return { total: draft[0]?.total ?? 0, page };
  // A page past the end has no row to carry the total.
  const [counted] = await view.database.adHoc.execute<{ total: number }>(
    sql`select count(*) as total from (${matches}) matches`,
  );
  return { total: counted?.total ?? 0, page };
}

/** A misspelt filter shows in its empty answer, but a misspelt order would not. `fields.X` is taken on trust. */
function requireSortable(recordSet: RecordSet, key: string, unknown: ReadonlyMap<string, string>): void {
  if (key.startsWith("fields.")) return;
  // With no records to judge by, a key must at least look like a name.
  const isImplausible = recordSet.shapes.length === 0 && !/^[\p{L}\p{M}\p{N} _.:-]+$/u.test(key);
  if (isImplausible || unknown.has(key))
    throw invalidQuery(
      `Cannot order by that key. ${unknown.get(key) ?? "Write such a field as fields.NAME."}`,
    );
}
