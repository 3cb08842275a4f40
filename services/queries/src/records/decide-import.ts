import type { Reply, Request } from "@shoal/contracts/queries/operations";
import { isVault, type Value } from "@shoal/contracts/queries/records";
import type { Decision } from "@shoal/event-store";
import type { QueriesEvent, RecordVersion, StoredRecord } from "../events.ts";
import { addressOf, ERASED_NAME, renamed } from "../model/links.ts";
import { deleted, normalised, type RecordSummary, type Renaming, saved } from "./changes.ts";
import { haveSameContent, withEditsKept } from "./edits.ts";

const MAX_FORMER_IDS = 100;

export type ImportRecords = Request<"record_import">;
type ImportedRecord = ImportRecords["records"][number];

export interface ImportState {
  /** The last versions of the batch's records, by id. */
  summaries: ReadonlyMap<string, RecordSummary>;
  /** The ids that may not come back. */
  erased: ReadonlySet<string>;
  /** Of the batch's records and their targets, those that were changed by hand. */
  edited: ReadonlyMap<string, StoredRecord>;
}

export function importedIds({ records, deletions }: ImportRecords): string[] {
  return [...records.map(({ id }) => id), ...deletions];
}

export function idsReadBy(command: ImportRecords): string[] {
  return [...importedIds(command), ...command.records.flatMap(({ renamedFrom }) => renamedFrom ?? [])];
}

export function decideImport(
  { summaries, erased, edited }: ImportState,
  command: ImportRecords,
  now: number,
): Decision<QueriesEvent, Renaming<Reply<"record_import">>> {
  const { workspace, source, records, deletions, includeErased } = command;
  const events: QueriesEvent[] = [];
  const result = { added: 0, updated: 0, unchanged: 0, deleted: 0, renames: false };
  const namesByHand = new Map(
    [...edited.values()].flatMap(({ id, name, edited }) =>
      edited?.includes("name") ? [[addressOf(workspace, id), name]] : [],
    ),
  );
  let kept = 0;
  // A checkbox is a line of its note, so it stays out with it. A folder's id ends in a slash.
  const isPartOfErased = ({ parentId = "/" }: ImportedRecord): boolean =>
    isVault(source) && !parentId.endsWith("/") && erased.has(parentId);
  const wanted = records.filter((record) => !erased.has(record.id) && !isPartOfErased(record));
  for (const given of wanted.map((record) => withoutErasedNames(record, erased))) {
    const { digest } = given;
    const last = summaries.get(given.id);
    const current = last?.deleted ? undefined : last;
    if (last?.deletedByHand && !includeErased) {
      kept++;
      continue;
    }
    const count = (outcome: "added" | "updated" | "unchanged"): void => {
      if ((given.kind ?? "content") === "content") result[outcome]++;
    };
    if (current?.digest === digest && current.source === source) {
      count("unchanged");
      continue;
    }
    const former = current ? undefined : summaries.get(given.renamedFrom ?? "");
    const before = current ?? former;
    const created = given.created ?? before?.created ?? given.updated ?? now;
    const updated = given.updated ?? (before ? now : created);
    const formerIds = [...(former ? [former.id] : []), ...(before?.formerIds ?? [])].slice(0, MAX_FORMER_IDS);
    const version = Math.max(last?.version ?? 0, former?.version ?? 0) + 1;
    const exported = {
      workspace,
      version,
      source,
      digest,
      record: { ...given, created, updated, formerIds },
    };
    const next: RecordVersion = (namesByHand.size > 0 && renamed(exported, namesByHand)) || exported;
    const byHand = edited.get(given.id);
    const record = normalised(byHand ? withEditsKept(next.record, byHand) : next.record);
    if (byHand) kept++;
    if (byHand && haveSameContent(record, normalised(byHand))) {
      count("unchanged");
      continue;
    }
    count(current ? "updated" : "added");
    if (last && last.name !== record.name) result.renames = true;
    events.push(saved({ workspace, version, source, digest: byHand ? undefined : digest, record }));
  }

  for (const id of deletions) {
    const last = summaries.get(id);
    if (!last || last.deleted || last.source !== source) continue;
    if (edited.has(id)) {
      kept++;
      continue;
    }
    if (last.kind === "content") result.deleted++;
    events.push(deleted(last));
  }
  const skipped = records.length - wanted.length;
  return {
    events,
    result: { ...result, ...(skipped > 0 && { erased: skipped }), ...(kept > 0 && { kept }) },
  };
}

/** The changed digest makes a later import with `includeErased` save this record again, with the real names. */
function withoutErasedNames(record: ImportedRecord, erased: ReadonlySet<string>): ImportedRecord {
  const isErased = (value: Value): value is Exclude<Value, string> =>
    typeof value !== "string" && value.ref !== undefined && !value.workspace && erased.has(value.ref);
  if (erased.size === 0 || !record.fields.some(([, values]) => values.some(isErased))) return record;
  const fields = record.fields.map(([field, values]): [string, Value[]] => [
    field,
    values.map((value) => (isErased(value) ? { ...value, text: ERASED_NAME } : value)),
  ]);
  return { ...record, fields, digest: `-${record.digest}` };
}
