import { clip } from "@shoal/contracts";
import { ACTIVITY_WORKSPACE, MAX_LABEL_CHARS } from "@shoal/contracts/queries/records";
import { type SQL, sql } from "drizzle-orm";
import { distance } from "fastest-levenshtein";
import { ACTIVITY_SCOPES } from "../activity/followers.ts";
import { ANY_TAG, type Condition, conditionsIn, ORDERINGS, type Term } from "../language/ast.ts";
import { isPlainlyDate } from "../language/dates.ts";
import { TagDefinitions } from "../model/tags.ts";
import { fold } from "../model/values.ts";
import { shapesIn, type View } from "../model/view.ts";
import {
  asFileKey,
  CORE_KEY_NAMES,
  FILE_KEYS,
  fieldNamedBy,
  fromValues,
  type RecordSet,
  standardKey,
} from "./keys.ts";
import { fieldNames, fieldsInUse, shapesOf } from "./record-set.ts";

const NEAREST_SHOWN = 3;
const MAX_UNKNOWN_FIELDS = 10;

/** Says why a tag finds nothing, or less than it does in Obsidian. */
export async function tagWarnings(
  { view, shapes }: Pick<RecordSet, "view" | "shapes">,
  tag: string,
): Promise<string[]> {
  if (tag === ANY_TAG) return [];
  if (shapes.length > 0) {
    const hasNested =
      shapes.some(({ anyCase }) => anyCase) && (await shapesOf(view, tag, true)).length > shapes.length;
    return hasNested ? [`Tags under ${quoted(tag)} match only with includeSubtags.`] : [];
  }
  return [`No record has the tag ${quoted(tag)}. ${await tagAdvice(view, tag)}`];
}

async function tagAdvice(view: View, tag: string): Promise<string> {
  const scope = ACTIVITY_SCOPES.get(tag);
  if (scope && view.workspace !== ACTIVITY_WORKSPACE)
    return `For Shoal's own activity, ask the workspace "${ACTIVITY_WORKSPACE}".`;
  if (scope && !view.tags?.includes(tag)) return `To see those, a token needs the scope ${scope}.`;
  const [definitions, shapes] = await Promise.all([TagDefinitions.load(view), shapesIn(view, "content")]);
  if (definitions.shapesUnder(tag, shapes).length > 0)
    return "Tags that extend it match with includeSubtags.";
  return suggestion(tag, [...shapes.flatMap(({ tags }) => tags), ...definitions.names]);
}

/** A warning for each of `keys` that names a field which no record of the set has. `seen` are known to exist. */
export async function unknownKeys(
  recordSet: RecordSet,
  keys: readonly string[],
  seen: readonly string[] = [],
): Promise<Map<string, string>> {
  const warnings = await unknownFields(
    recordSet,
    keys.filter((key) => !recordSet.paths?.has(key)),
    seen,
  );
  for (const [key, { field, targets, key: there }] of recordSet.paths ?? []) {
    const isUnknown = (await unknownFields(targets, [there])).size > 0;
    if (isUnknown)
      warnings.set(key, `No record has the field ${quoted(there)}, which ${quoted(key)} asks for.`);
    else if (field !== undefined && !(await hasValue(recordSet, field, sql`target is not null`)))
      warnings.set(key, `${quoted(field)} refers to no record, so ${quoted(key)} leads nowhere.`);
  }
  return warnings;
}

async function unknownFields(
  recordSet: RecordSet,
  keys: readonly string[],
  seen: readonly string[] = [],
): Promise<Map<string, string>> {
  const fieldOf = (key: string): string =>
    fieldNamedBy(standardKey(recordSet, key), recordSet.shadowed) ?? "";
  const doubtful = [...new Set(keys)].filter(
    (key) => fieldOf(key) !== "" && !seen.includes(fieldOf(key)) && !recordSet.formulas?.has(key),
  );
  if (recordSet.shapes.length === 0 || doubtful.length === 0) return new Map();
  const inUse = await fieldsInUse(recordSet, doubtful.map(fieldOf));
  const unknown = doubtful.filter((key) => !inUse.has(fieldOf(key))).slice(0, MAX_UNKNOWN_FIELDS);
  const names = unknown.length > 0 ? [...(await fieldNames(recordSet)), ...CORE_KEY_NAMES] : [];
  const warn = (field: string): string =>
    `None of these records has the field ${quoted(field)}. ${suggestion(field, names)}`;
  return new Map(unknown.map((key) => [key, warn(fieldOf(key))]));
}

/** Beside `or` or after `not`, such a condition spoils an answer without emptying it. */
export function nullWarnings(where: readonly Term[]): string[] {
  const isNull = ({ operator, value }: Condition): boolean =>
    operator === "=" && (value === "null" || value === "");
  return where.flatMap(conditionsIn).some(isNull)
    ? ['= null and = "" compare text. For a missing value write is empty, or {"exists": false}.']
    : [];
}

/** For an empty answer: the conditions that cannot have meant what they seem to. */
export async function conditionWarnings(recordSet: RecordSet, where: readonly Term[]): Promise<string[]> {
  const conditions = where.flatMap(conditionsIn);
  // To look a name up and find nothing is usual, and is not worth a further statement.
  const operands = conditions.flatMap(({ field, operator, value }) =>
    operator === "=" && field !== "name" && typeof value === "string" ? [value] : [],
  );
  const fields = await fieldsInUse(recordSet, operands);
  const warnings = operands.flatMap((text) => {
    // Models often write a comparison of numbers the way that one of dates is written.
    if (/^[<>]=?\s*-?[\d.]+$/.test(text))
      return `${quoted(text)} was compared as text. For numbers use gt, gte, lt or lte.`;
    if (/^this(\.|$)/.test(text))
      return `${quoted(text)} was compared as text. A query lies in no note, so write the note's name or value.`;
    if (!fields.has(text)) return [];
    return `${quoted(text)} was compared as text. For the field of that name write @${quoted(text)}, or {"eq": {"field": ${quoted(text)}}}.`;
  });
  for (const key of FILE_KEYS)
    if (recordSet.shadowed.has(key) && conditions.some(({ field }) => field === key))
      warnings.push(
        `${quoted(key)} is a field of some of these records. For the record's own, write ${asFileKey(key)}.`,
      );
  // A table's column `name` is its rows' name, but a note is named after its file.
  const asksNotesByName =
    recordSet.shapes.some(({ anyCase }) => anyCase) && conditions.some(({ field }) => field === "name");
  if (asksNotesByName && (await fieldsInUse(recordSet, ["name"])).size > 0)
    warnings.push("A note's name is its file's. For the property of that name, write fields.name.");
  // The two bounds of a range are asked about once.
  const bounds = conditions.filter(({ operator }) => ORDERINGS.some((each) => each === operator));
  const kinds = new Map(bounds.map((each) => [`${isPlainlyDate(String(each.value))} ${each.field}`, each]));
  for (const bound of kinds.values()) warnings.push(...(await typeWarnings(recordSet, bound)));
  return warnings;
}

async function typeWarnings(
  recordSet: RecordSet,
  { field: key, operator, value }: Condition,
): Promise<string[]> {
  const field = fieldNamedBy(standardKey(recordSet, key), recordSet.shadowed);
  if (field === undefined || typeof value === "object") return [];
  const [wanted, test] = isPlainlyDate(String(value))
    ? ["date", sql`type = 'date'`]
    : ["number", sql`number is not null`];
  if ((await hasValue(recordSet, field, test)) || !(await hasValue(recordSet, field, sql`true`))) return [];
  return [
    `No value of ${quoted(field)} is a ${wanted}, so none is ${operator} ${value}. query_schema shows what it holds.`,
  ];
}

async function hasValue(recordSet: RecordSet, field: string, test: SQL): Promise<boolean> {
  const found = await recordSet.view.database.adHoc.execute(
    sql`select ${fromValues(recordSet)} and field = ${field} and ${test} limit 1`,
  );
  return found.length > 0;
}

export function withWarnings(warnings: readonly string[]): { warnings?: string[] } {
  return warnings.length > 0 ? { warnings: [...warnings] } : {};
}

function suggestion(name: string, candidates: readonly string[]): string {
  const wanted = fold(clip(name, MAX_LABEL_CHARS));
  const nearest = [...new Set(candidates)]
    .filter((candidate) => candidate !== name)
    .map((candidate) => ({ candidate, edits: distance(wanted, fold(candidate)) }))
    .sort((a, b) => a.edits - b.edits || (a.candidate < b.candidate ? -1 : 1))
    .slice(0, NEAREST_SHOWN)
    .map(({ candidate }) => quoted(candidate));
  return nearest.length > 0 ? `Nearest: ${nearest.join(", ")}.` : "query_schema lists what there is.";
}

function quoted(name: string): string {
  return JSON.stringify(clip(name, 200));
}
