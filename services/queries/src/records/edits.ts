// People import a Tana export or a memory.jsonl to move to Shoal, and go on working on its records here. So such a
// record remembers which of its parts were changed by hand, and a later import updates only the others.
import { isDeepStrictEqual } from "node:util";
import type { StoredRecord } from "../events.ts";

export const EXPORTS = ["tana", "memory-jsonl"];
const OWN_PARTS = ["kind", "name", "description", "tags", "parentId", "doneAt"] as const;
const FIELD = "fields.";

export function isExport(source: string | null | undefined): boolean {
  return EXPORTS.includes(source ?? "");
}

export function withEditsNoted(before: StoredRecord | undefined, after: StoredRecord): StoredRecord {
  const [was, is] = [before ? partsOf(before) : new Map(), partsOf(after)];
  const changed = [...is.keys(), ...was.keys()].filter(
    (part) => !isDeepStrictEqual(was.get(part), is.get(part)),
  );
  return { ...after, edited: [...new Set([...(before?.edited ?? []), ...changed])] };
}

/** `imported`, with the parts of `current` that were changed by hand. */
export function withEditsKept(imported: StoredRecord, current: StoredRecord): StoredRecord {
  const { edited = [] } = current;
  const own = OWN_PARTS.filter((part) => edited.includes(part)).map((part) => [part, current[part]]);
  const [fields, byHand] = [new Map(imported.fields), new Map(current.fields)];
  for (const name of edited.flatMap((part) => (part.startsWith(FIELD) ? part.slice(FIELD.length) : [])))
    fields.set(name, byHand.get(name) ?? []);
  const updated = Math.max(imported.updated, current.updated);
  return { ...imported, ...Object.fromEntries(own), fields: [...fields], updated, edited };
}

/** Whatever the order of their fields, and whenever they were saved. */
export function haveSameContent(a: StoredRecord, b: StoredRecord): boolean {
  const contentOf = (record: StoredRecord): unknown => ({
    ...record,
    fields: new Map(record.fields),
    updated: 0,
  });
  return isDeepStrictEqual(contentOf(a), contentOf(b));
}

function partsOf(record: StoredRecord): Map<string, unknown> {
  return new Map<string, unknown>([
    ...OWN_PARTS.map((part) => [part, record[part]] as const),
    ...record.fields.map(([name, values]) => [FIELD + name, values] as const),
  ]);
}
