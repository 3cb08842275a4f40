import type { Row } from "@shoal/contracts/queries/replies";
import { displayedFields, fold } from "../model/values.ts";
import type { Loaded } from "../model/view.ts";
import { CORE_KEY_NAMES, fieldNamedBy, SHADOWABLE_KEYS } from "./keys.ts";
import type { Placed } from "./page.ts";

const NOTHING_SHADOWED = new Set<string>();

export type Column = (row: Placed) => string | null;

export interface RowForm {
  select?: readonly string[];
  /** Those entries of `select` that the record does not hold. They are listed with its fields. */
  columns: ReadonlyMap<string, Column>;
  withFields: boolean;
  withWorkspace: boolean;
}

export function coreOf({ record }: Loaded): Row {
  const { id, name, parentId = null, created, updated, doneAt = null } = record;
  return { id, name, parentId, nodeType: "node", created, updated, doneAt };
}

/** All that `select` can read from a record, other than its fields. */
export function ownKeysOf(loaded: Loaded): Row & Record<string, unknown> {
  const { workspace, version, record } = loaded;
  return { ...coreOf(loaded), workspace, version, tags: [...record.tags, ...(record.mentionedTags ?? [])] };
}

export function rowsOf(
  page: readonly Placed[],
  { select, columns, withFields, withWorkspace }: RowForm,
): Row[] {
  function whole(loaded: Loaded): Row {
    const row = coreOf(loaded);
    if (withWorkspace) row.workspace = loaded.workspace;
    if (withFields || select) row.fields = displayedFields(loaded.record);
    return row;
  }
  if (!select) return page.map(whole);

  const names = fieldNamesOf(page);
  const shadowed = new Set(SHADOWABLE_KEYS.filter((key) => key !== "id" && names.includes(key)));
  const wanted = select.filter((key) => key !== "*" && key !== "fields");
  const fields = wanted.flatMap((key) => (columns.has(key) ? key : (fieldNamedBy(key, shadowed) ?? [])));
  const coreKeys = wanted.filter((key) => !columns.has(key) && fieldNamedBy(key, shadowed) === undefined);
  const allFields = wanted.length < select.length;
  return page.map((loaded) => {
    const row = { ...(select.includes("*") && whole(loaded)), ...pick(ownKeysOf(loaded), coreKeys) };
    if (!allFields && fields.length === 0) return row;
    const computed = [...columns]
      .filter(([name]) => wanted.includes(name))
      .map(([name, column]) => [name, column(loaded)]);
    const stored = allFields ? displayedFields(loaded.record) : chosenFields(loaded, fields);
    return { ...row, fields: { ...stored, ...Object.fromEntries(computed) } };
  });
}

export function fieldNamesOf(page: readonly Loaded[]): string[] {
  const names = new Set<string>();
  for (const { record } of page) for (const [name] of record.fields) names.add(name);
  return [...names];
}

/** The entries of `select` that name a field which the page has in no spelling. */
export function unmatchedSelections(select: readonly string[], names: readonly string[]): string[] {
  if (select.length === 0) return [];
  const known = new Set([...names, ...CORE_KEY_NAMES, "*", "fields"].map(fold));
  return select.filter((key) => !known.has(fold(fieldNamedBy(key, NOTHING_SHADOWED) ?? key)));
}

/** Keeps the listed keys, or all if there is no list. */
export function pick<Shape extends object>(
  whole: Shape,
  keys: readonly string[] | undefined,
): Partial<Shape> {
  if (!keys || keys.includes("*")) return whole;
  const present = keys.map((key) => key.replace(/\..*/s, "")).filter((key) => Object.hasOwn(whole, key));
  return Object.fromEntries(present.map((key) => [key, whole[key as keyof Shape]])) as Partial<Shape>;
}

/** Under the names as they were asked for. The exact spelling wins over one in another case. */
function chosenFields({ record }: Loaded, fields: readonly string[]): Record<string, string | null> {
  const exact = new Map(Object.entries(displayedFields(record)));
  const anyCase = new Map([...exact].map(([name, text]) => [fold(name), text]));
  return Object.fromEntries(fields.map((name) => [name, exact.get(name) ?? anyCase.get(fold(name)) ?? null]));
}
