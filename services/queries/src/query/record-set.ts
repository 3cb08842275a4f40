import { CHECKBOX_TAG } from "@shoal/contracts/queries/records";
import { type SQL, sql } from "drizzle-orm";
import { ANY_TAG } from "../language/ast.ts";
import { TagDefinitions } from "../model/tags.ts";
import { fold } from "../model/values.ts";
import { type Shape, shapesIn } from "../model/view.ts";
import {
  FIELD_PREFIX,
  fieldNamedBy,
  fromValues,
  NOTE_KEYS,
  type Path,
  type RecordSet,
  SHADOWABLE_KEYS,
  standardKey,
} from "./keys.ts";
import type { TimedView } from "./views.ts";

const PARENT = "parent";
const MAX_FIELD_NAMES = 5000;

export interface Wanted {
  find: string;
  includeSubtags?: boolean;
  /** Every key that the query tests, sorts or groups by. */
  keys: readonly string[];
}

export async function recordSetOf(
  view: TimedView,
  { find, includeSubtags, keys }: Wanted,
): Promise<RecordSet> {
  const shapes = await shapesOf(view, find, includeSubtags);
  const shadowable = SHADOWABLE_KEYS.filter((key) => keys.includes(key));
  const dotted = keys.filter(
    (key) => key.includes(".") && !key.startsWith(FIELD_PREFIX) && fieldNamedBy(key, new Set()) !== undefined,
  );
  const inUse = await fieldsInUse({ view, shapes }, [...shadowable, ...dotted, ...dotted.map(firstStepOf)]);
  const leadsOn = (key: string): boolean =>
    !inUse.has(key) &&
    !SHADOWABLE_KEYS.includes(key) &&
    (inUse.has(firstStepOf(key)) || firstStepOf(key) === PARENT);
  const areCheckboxes = find === CHECKBOX_TAG && shapes.every(({ anyCase }) => anyCase);
  const ofNote = areCheckboxes ? shadowable.filter((key) => NOTE_KEYS.includes(key) && !inUse.has(key)) : [];
  const paths = await pathsOf(view, [...dotted.filter(leadsOn), ...ofNote], inUse);
  const recordSet = { view, shapes, shadowed: new Set(shadowable.filter((key) => inUse.has(key))), paths };
  const isVault = shapes.some(({ anyCase }) => anyCase);
  return isVault ? { ...recordSet, spellings: await spellingsOf(recordSet, keys) } : recordSet;
}

/** Dataview finds a field in any case and with dashes for its spaces, and calls a checkbox's `done` `completed`. Bases puts `note.` before a field. */
async function spellingsOf(recordSet: RecordSet, keys: readonly string[]): Promise<Map<string, string>> {
  const plain = keys.filter(
    (key) =>
      fieldNamedBy(key, recordSet.shadowed) === key &&
      !SHADOWABLE_KEYS.includes(key) &&
      !recordSet.paths?.has(key),
  );
  const inUse = await fieldsInUse(recordSet, plain);
  const unknown = plain.filter((key) => !inUse.has(key));
  const fields = unknown.length > 0 ? await fieldNames(recordSet) : [];
  const simplified = (name: string): string => fold(name).replace(/\s+/g, "-");
  return new Map(
    unknown.flatMap((key) => {
      const [field, ...others] = fields.filter(
        (name) => simplified(name) === simplified(key.replace(/^note\./, "")),
      );
      const meant = field ?? fields.find((name) => key === "completed" && name === "done");
      return meant && others.length === 0 ? [[key, FIELD_PREFIX + meant]] : [];
    }),
  );
}

export async function fieldNames(recordSet: RecordSet): Promise<string[]> {
  const rows = await recordSet.view.database.adHoc.execute<{ field: string }>(
    sql`select distinct field ${fromValues(recordSet)} limit ${MAX_FIELD_NAMES}`,
  );
  return rows.map(({ field }) => field);
}

export function shapesOf(view: TimedView, tag: string, includeSubtags = false): Promise<Shape[]> {
  return view.remember(["shapes", tag, includeSubtags], () =>
    shapesFound(view, tag.normalize("NFC"), includeSubtags),
  );
}

function firstStepOf(key: string): string {
  return key.slice(0, key.indexOf(".")).normalize("NFC");
}

/** A reference may lead into any workspace. */
async function pathsOf(
  view: TimedView,
  keys: readonly string[],
  fields: ReadonlySet<string>,
): Promise<Map<string, Path>> {
  if (keys.length === 0) return new Map();
  const targets = {
    view,
    shapes: await shapesIn({ ...view, workspace: undefined }, "content"),
    shadowed: new Set<string>(),
  };
  return new Map(
    keys.map((key) => {
      if (NOTE_KEYS.includes(key)) return [key, { targets, key }];
      const step = firstStepOf(key);
      return [
        key,
        { field: fields.has(step) ? step : undefined, targets, key: key.slice(key.indexOf(".") + 1) },
      ];
    }),
  );
}

/** Those of `fields` in which some record of the set has a value that passes `test`. */
export async function fieldsInUse(
  recordSet: Pick<RecordSet, "view" | "shapes">,
  fields: readonly string[],
  test: SQL = sql`true`,
): Promise<Set<string>> {
  if (fields.length === 0) return new Set();
  const found = await recordSet.view.recurring.execute<{ name: string }>(sql`
    select name from unnest(${sql.param(fields)}::text[]) name,
      lateral (select ${fromValues(recordSet)} and field = name and ${test} order by shape, field limit 1) one`);
  return new Set(found.map(({ name }) => name));
}

/**
 * Of the fields that `keys` name. Most fields hold one value, and a condition on such a field is a plain scan: it
 * finds no record twice, and the bounds of a range are met by the same value.
 */
export async function singleValuedFields(
  recordSet: RecordSet,
  keys: readonly string[],
): Promise<Set<string>> {
  const { view, shapes, shadowed } = recordSet;
  const fields = [
    ...new Set(keys.flatMap((key) => fieldNamedBy(standardKey(recordSet, key), shadowed) ?? [])),
  ];
  // The activity has no positions, so a record could gain a value before the next statement.
  if (fields.length === 0 || view.tags) return new Set();
  const single = await view.remember(["single-valued", shapes.map(({ id }) => id), fields], async () => {
    const withSeveral = await fieldsInUse(recordSet, fields, sql`ordinal = 1`);
    return fields.filter((field) => !withSeveral.has(field));
  });
  return new Set(single);
}

export function spansWorkspaces({ shapes }: Pick<RecordSet, "shapes">): boolean {
  return shapes.some(({ workspace }) => workspace !== shapes[0]?.workspace);
}

async function shapesFound(view: TimedView, tag: string, includeSubtags: boolean): Promise<Shape[]> {
  if (tag === ANY_TAG) return shapesIn(view, "content");
  if (!includeSubtags) return shapesIn(view, "content", tag);
  const [definitions, shapes] = await Promise.all([TagDefinitions.load(view), shapesIn(view, "content")]);
  return definitions.shapesUnder(tag, shapes);
}
