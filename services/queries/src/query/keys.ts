import { type SQL, sql } from "drizzle-orm";

import { fold, foldTag, headOf } from "../model/values.ts";
import { hasShape, idsOf, isCurrent, isVisible, type Shape } from "../model/view.ts";
import { contains } from "./substrings.ts";
import type { TimedView } from "./views.ts";

/** The records that a query's `find` has chosen. */
export interface RecordSet {
  view: TimedView;
  shapes: readonly Shape[];
  /** Those of `SHADOWABLE_KEYS` that these records have as a field. */
  shadowed: ReadonlySet<string>;
  /** The keys that lead to another record, such as `author.born`. */
  paths?: ReadonlyMap<string, Path>;
  /** In a vault: the field that a key stands for, such as `Due Date` for `due-date`. */
  spellings?: ReadonlyMap<string, string>;
  /** The columns of `select` that are arithmetic, by their names. */
  formulas?: ReadonlyMap<string, KeyValues>;
  /** Fields in which none of the records has a second value. */
  singleValued?: ReadonlySet<string>;
  /** The statement is to have one plan for every tag and field. */
  isPlannedOnce?: boolean;
}

export interface Path {
  /** The field that holds the reference. Without one, the path leads to the parent. */
  field?: string;
  /** All that it may lead to, and the key to read there. */
  targets: RecordSet;
  key: string;
}

/**
 * Every key, be it a field or a column, is seen as the same relation, so that conditions, sorting and grouping
 * are each written once. Postgres flattens it, and finds the indexes beneath.
 */
export interface KeyValues {
  /** One row a value: record, created, id, ordinal, type, number, utc_offset, label, folded. */
  rows: SQL;
  /** What its values can be. Only a field's can be of any type, and only a field's or tags' several. */
  holds: "anything" | "text" | "ids" | "date" | "number";
  several?: boolean;
  /** The test of a row for being this text. */
  equals(text: string): SQL;
  /** The test of a row for holding this text, where a substring of `folded` is not all that it means. */
  contains?(text: string): SQL;
  /** Rows in which a search for a substring finds the same records as in `rows`, and sooner. A value may have two. */
  searchedRows?: SQL;
  /** The (record, created, id) that have a value which passes `test`, where filtering `rows` is not the way. */
  having?(test: SQL): SQL;
}

export const MAX_OPERAND_CHARS = 2000;
export const FIELD_PREFIX = "fields.";
/** Thousands of records may refer to one, and a grouping repeats its values for each of them. */
const MAX_VALUES_OF_TARGET = 200;

const CORE_KEYS = new Map<string, (recordSet: RecordSet) => KeyValues>([
  ["id", (recordSet) => textColumn(recordSet, sql`id`, sql`folded_id`)],
  ["name", (recordSet) => ({ ...textColumn(recordSet, sql`name`, sql`folded_name`), equals: isName })],
  ["created", (recordSet) => numberColumn(recordSet, sql`created`, "date")],
  ["updated", (recordSet) => numberColumn(recordSet, sql`updated`, "date")],
  ["doneAt", (recordSet) => numberColumn(recordSet, sql`done_at`, "date")],
  ["parentId", (recordSet) => ({ ...textColumn(recordSet, sql`parent_id`), holds: "ids" })],
  ["nodeType", (recordSet) => textColumn(recordSet, sql`'node'::text`)],
  ["parent.name", parentName],
  ["parent.tags", (recordSet) => tagsOf(recordSet, withParents(recordSet))],
  ["tags", ownTags],
  ["workspace", (recordSet) => ({ ...textColumn(recordSet, sql`workspace`), holds: "ids" })],
  ["version", (recordSet) => numberColumn(recordSet, sql`version`, "number")],
  ["body", body],
  ["links", links],
  ["backlinks", backlinks],
]);

export const CORE_KEY_NAMES = [...CORE_KEYS.keys()];
/** Where a field has taken one of these names, `file.` before it still gives the record's own, as in Dataview. */
export const FILE_KEYS = ["tags", "body", "links", "backlinks"];
CORE_KEYS.set("file.tags", fileTags)
  .set("file.body", body)
  .set("file.links", links)
  .set("file.backlinks", backlinks);
CORE_KEYS.set("file.path", filePath).set("file.folder", fileFolder).set("file.inFolder", inFolder);

/** What Dataview and Bases call the other keys of a note. */
const FILE_SYNONYMS = new Map(
  Object.entries({
    name: ["name", "basename", "link"],
    created: ["ctime", "cday"],
    updated: ["mtime", "mday"],
    day: ["day"],
    "file.links": ["outlinks"],
    "file.backlinks": ["inlinks"],
  }).flatMap(([key, names]) => names.map((name) => [asFileKey(name), key])),
);

export function asFileKey(key: string): string {
  return `file.${key}`;
}

const OWN_FILE_KEYS = [...FILE_KEYS, "path", "folder", "inFolder"].map(asFileKey);
/** Asked of a checkbox, these are its note's. Its path and folder are in its own id. */
export const NOTE_KEYS = [...FILE_KEYS.map(asFileKey), ...FILE_SYNONYMS.keys()];
/** Likely names for a field, so a field of that name wins. */
export const SHADOWABLE_KEYS = [
  "id",
  "workspace",
  "version",
  ...FILE_KEYS,
  ...OWN_FILE_KEYS,
  ...FILE_SYNONYMS.keys(),
];
/** Keys whose values are not among those that a page holds of a record. */
const REMOTE_KEYS = ["parent.name", "parent.tags", "body", "links", "backlinks", ...OWN_FILE_KEYS];

/** The key that another word stands for, or else the key itself. */
export function standardKey({ shadowed, spellings, paths }: RecordSet, key: string): string {
  return shadowed.has(key) || paths?.has(key) ? key : (spellings?.get(key) ?? FILE_SYNONYMS.get(key) ?? key);
}

export function isRemote(recordSet: RecordSet, given: string): boolean {
  const key = standardKey(recordSet, given);
  return (REMOTE_KEYS.includes(key) && !recordSet.shadowed.has(key)) || recordSet.paths?.has(key) === true;
}

/** The field that a key names, unless it is a core key. */
export function fieldNamedBy(key: string, shadowed: ReadonlySet<string>): string | undefined {
  if (CORE_KEYS.has(key) && !shadowed.has(key)) return undefined;
  return (key.startsWith(FIELD_PREFIX) ? key.slice(FIELD_PREFIX.length) : key).normalize("NFC");
}

export function valuesOf(recordSet: RecordSet, given: string): KeyValues {
  const formula = recordSet.formulas?.get(given);
  if (formula) return formula;
  const key = standardKey(recordSet, given);
  const path = recordSet.paths?.get(key);
  if (path) return valuesAlong(recordSet, path);
  const field = fieldNamedBy(key, recordSet.shadowed);
  const core = field === undefined && CORE_KEYS.get(key);
  return core ? core(recordSet) : fieldValues(recordSet, field ?? key);
}

/** As `valuesOf`, but a record with a column `id` is also found by the id that replies give it. */
export function testedValuesOf(recordSet: RecordSet, key: string): KeyValues {
  const values = valuesOf(recordSet, key);
  if (key !== "id" || !recordSet.shadowed.has(key)) return values;
  const columns = sql`record, created, id, ordinal, type, number, utc_offset, label, folded`;
  const own = textColumn(recordSet, sql`id`, sql`folded_id`).rows;
  return {
    ...values,
    searchedRows: undefined,
    several: true,
    rows: sql`select ${columns} from (${values.rows}) given union all select ${columns} from (${own}) own`,
    equals: isFolded,
  };
}

/**
 * Planning takes Postgres longer than reading a few thousand entries of an index, and it keeps a plan only if knowing
 * the values would not give a better one. So a subquery hides them. The range adds no condition: it is taken to be
 * narrow, which makes that plan a scan of the index, however few shapes and fields there are.
 */
function inShapes({ shapes, isPlannedOnce }: Pick<RecordSet, "shapes" | "isPlannedOnce">): SQL {
  if (!isPlannedOnce) return hasShape(shapes);
  return sql`shape = any((select ${idsOf(shapes)})::uuid[]) and shape between
    (select '00000000000000000000000000000000'::uuid) and (select 'ffffffffffffffffffffffffffffffff'::uuid)`;
}

export function fromRecords(recordSet: RecordSet): SQL {
  const { view } = recordSet;
  return sql`from ${view.model.records} where ${inShapes(recordSet)} and ${isCurrent(view)}`;
}

export function fromValues({ view, shapes }: Pick<RecordSet, "view" | "shapes">): SQL {
  return sql`from ${view.model.values} where ${hasShape(shapes)} and ${isCurrent(view, sql`record`)}`;
}

function fromField(recordSet: RecordSet, field: string): SQL {
  const { view, isPlannedOnce } = recordSet;
  const name = isPlannedOnce ? sql`(select ${field}::text)` : field;
  return sql`from ${view.model.values} where ${inShapes(recordSet)} and field = ${name} and ${isCurrent(view, sql`record`)}`;
}

function fieldValues(recordSet: RecordSet, field: string): KeyValues {
  const from = fromField(recordSet, field);
  return {
    rows: sql`select *, head || tail as folded ${from}`,
    // The index holds each value's head, so only the few that are longer are read from the table.
    searchedRows: sql`
      select record, created, id, head as folded ${from} union all
      select record, created, id, head || tail ${from} and tail <> ''`,
    holds: "anything",
    several: !recordSet.singleValued?.has(field),
    equals(text) {
      const { head, isWhole } = headOf(fold(text));
      return isWhole ? sql`head = ${head}` : sql`(head = ${head} and folded = ${fold(text)})`;
    },
  };
}

function textRows(label: SQL, folded: SQL, from: SQL, ordinal: SQL = sql`0`): SQL {
  return sql`select position as record, created, id, ${ordinal} as ordinal, 'text' as type,
    null::float8 as number, 0 as utc_offset, ${label} as label, ${folded} as folded ${from}`;
}

function textColumn(recordSet: RecordSet, column: SQL, folded: SQL = column): KeyValues {
  return {
    rows: textRows(column, folded, sql`${fromRecords(recordSet)} and ${column} <> ''`),
    holds: "text",
    equals: (text) => sql`label = ${text}`,
  };
}

function numberColumn(recordSet: RecordSet, column: SQL, type: "date" | "number"): KeyValues {
  return {
    rows: sql`select position as record, created, id, 0 as ordinal, ${type}::text as type,
      ${column}::float8 as number, 0 as utc_offset, ${column}::text as label, ${column}::text as folded
      ${fromRecords(recordSet)} and ${column} is not null`,
    holds: type,
    equals: () => sql`false`,
  };
}

/** The folded name is the one that has an index. */
function isName(text: string): SQL {
  return sql`(folded = ${fold(text)} and label = ${text.normalize("NFC")})`;
}

function parentName(recordSet: RecordSet): KeyValues {
  const from = sql`from ${withParents(recordSet)} where parent_name <> ''`;
  // Grouping copies the label for each child. One more character than any operand has keeps equality exact.
  const label = sql`left(parent_name, ${MAX_OPERAND_CHARS + 1})`;
  return { rows: textRows(label, sql`parent_folded`, from), holds: "text", equals: isName };
}

function withParents({ view, shapes }: RecordSet): SQL {
  const { records } = view.model;
  // `coalesce` hides the shapes from their index. Were they thought few, it would be scanned for each parent.
  return sql`
    (select position, created, id, workspace, parent_id from ${records}
      where coalesce(${hasShape(shapes)}, false) and ${isCurrent(view)}) children
    join (select id as parent_id, workspace, name as parent_name, folded_name as parent_folded, shape as subject_shape
      from ${records} where ${isVisible(view)}) parents using (parent_id, workspace)`;
}

/** The tags of each `subject_shape`. */
function tagsOf({ view }: RecordSet, subjects: SQL): KeyValues {
  const from = sql`from ${subjects}
    join (select id as subject_shape, tags, folded_tags from ${view.model.shapes}) tagged using (subject_shape),
    unnest(tags, folded_tags) with ordinality as each_tag(tag, folded_tag, nth)`;
  return {
    rows: textRows(
      sql`coalesce(tag, folded_tag) collate "C"`,
      sql`folded_tag collate "C"`,
      from,
      sql`nth - 1`,
    ),
    holds: "text",
    several: true,
    equals: (text) => sql`folded in (${fold(text)}, ${foldTag(text)})`,
    // The # is no part of a tag, so it stands for the tag's start.
    contains: (text) =>
      text.startsWith("#")
        ? sql`(starts_with(folded, ${foldTag(text)}) or ${contains(sql`folded`, text)})`
        : contains(sql`folded`, text),
  };
}

function ownTags(recordSet: RecordSet): KeyValues {
  return tagsOf(recordSet, sql`(select *, shape as subject_shape ${fromRecords(recordSet)}) subjects`);
}

/** As in Obsidian, `#boat/sail` is also `#boat`. */
function fileTags(recordSet: RecordSet): KeyValues {
  const tags = ownTags(recordSet);
  return {
    ...tags,
    equals: (text) => sql`(${tags.equals(text)} or starts_with(folded, ${`${foldTag(text)}/`}))`,
  };
}

function filePath(recordSet: RecordSet): KeyValues {
  return partOfId(recordSet, String.raw`^(.*?\.(?:md|markdown))(?:#.*)?$`);
}

function fileFolder(recordSet: RecordSet): KeyValues {
  return partOfId(recordSet, String.raw`^(.*)/[^/]*\.(?:md|markdown)(?:#.*)?$`);
}

/** Equals the note's folder and each folder above that. */
function inFolder(recordSet: RecordSet): KeyValues {
  return {
    ...fileFolder(recordSet),
    equals: (text) => sql`starts_with(folded || '/', ${fold(text).replace(/^\/|\/$/g, "")} || '/')`,
  };
}

/** A note's id is its path, and a checkbox's starts with its note's. */
function partOfId(recordSet: RecordSet, pattern: string): KeyValues {
  const [label, folded] = [sql`id`, sql`folded_id`].map(
    (id) => sql`substring(${id} from ${`(?i)${pattern}`})`,
  );
  return { ...textColumn(recordSet, label as SQL, folded), equals: isFolded };
}

function body(recordSet: RecordSet): KeyValues {
  const label = sql`left(description, ${MAX_OPERAND_CHARS}) || case when length(description) > ${MAX_OPERAND_CHARS} then '…' else '' end`;
  const from = sql`${fromRecords(recordSet)} and description is not null`;
  return { rows: textRows(label, sql`folded_description`, from), holds: "text", equals: isFolded };
}

/** A link to a note that is not written yet goes by its file's name. */
function links(recordSet: RecordSet): KeyValues {
  const from = sql`from ${linksFrom(fromRecords(recordSet))}
    left join ${targetAt(recordSet.view, sql`address`)} on true,
    lateral (select regexp_replace(address, '^.*/|\\.md$', '', 'g') collate "C" as file_name) unwritten`;
  const [label, folded] = [
    sql`coalesce(target_name, file_name)`,
    sql`coalesce(target_folded, lower(file_name))`,
  ];
  return { rows: textRows(label, folded, from, sql`nth`), holds: "text", several: true, equals: isFolded };
}

/** Every link is followed forwards. Looking each record up in the index of links would read its pending list each time. */
function backlinks({ view, shapes }: RecordSet): KeyValues {
  const from = sql`from (
    select target as position, target_created as created, target_id as id, name, folded_name,
      row_number() over (partition by target order by folded_name) - 1 as nth
    from ${linksFrom(sql`from ${view.model.records} where ${isVisible(view)}`)}, ${targetAt(view, sql`address`)}
    where ${hasShape(shapes)}) incoming`;
  return {
    rows: textRows(sql`name`, sql`folded_name`, from, sql`nth`),
    holds: "text",
    several: true,
    equals: isFolded,
  };
}

function isFolded(text: string): SQL {
  return sql`folded = ${fold(text)}`;
}

/** Each of these records once for each `address` that it points at. */
function linksFrom(records: SQL): SQL {
  return sql`
    (select position, created, id, left(name, ${MAX_OPERAND_CHARS + 1}) as name,
      left(folded_name, ${MAX_OPERAND_CHARS + 1}) as folded_name, links ${records} and links is not null) linking
    cross join lateral (
      select substr(entry, 3) as address, row_number() over (order by min(place)) - 1 as nth
      from unnest(links) with ordinality as entries(entry, place) group by 1) link`;
}

/** The record at an address. `limit` keeps it one lookup by id, whatever the planner believes. */
function targetAt(view: TimedView, address: SQL): SQL {
  return sql`lateral (
    select position as target, shape, created as target_created, id as target_id,
      left(name, ${MAX_OPERAND_CHARS + 1}) as target_name, left(folded_name, ${MAX_OPERAND_CHARS + 1}) as target_folded
    from ${view.model.records}
    where id = substr(${address}, strpos(${address}, '/') + 1) and workspace = split_part(${address}, '/', 1)
      and ${isVisible(view)} limit 1) found`;
}

/** The joins are full ones for the reason given at `matchesWith`. */
function valuesAlong(recordSet: RecordSet, { field, targets, key }: Path): KeyValues {
  const there = valuesOf(targets, key);
  const pointers =
    field === undefined
      ? sql`select position as record, created, id, 0 as ordinal, workspace || '/' || parent_id as address
          ${fromRecords(recordSet)} and parent_id is not null`
      : sql`select record, created, id, ordinal, target as address
          ${fromValues(recordSet)} and field = ${field} and target is not null`;
  const joined = (rows: SQL): SQL => sql`
    from (select pointers.*, target from (${pointers}) pointers, ${targetAt(recordSet.view, sql`address`)}) here
    full join (${rows}) there on there.record = here.target
    where coalesce(here.record, 0) > 0 and coalesce(there.record, 0) > 0`;
  const firstValues = sql`select record, ordinal, type, number, utc_offset, left(label, ${MAX_OPERAND_CHARS}) as label,
    left(folded, ${MAX_OPERAND_CHARS}) as folded from (${there.rows}) v where ordinal < ${MAX_VALUES_OF_TARGET}`;
  return {
    ...there,
    searchedRows: undefined,
    several: true,
    rows: sql`select here.record, created, id, here.ordinal * ${MAX_VALUES_OF_TARGET} + there.ordinal as ordinal,
      type, number, utc_offset, label, folded ${joined(firstValues)}`,
    having: (test) =>
      sql`select distinct here.record, created, id ${joined(sql`select distinct record from (${there.rows}) v where ${test}`)}`,
  };
}
