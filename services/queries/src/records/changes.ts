import type { RecordKind, Value } from "@shoal/contracts/queries/records";
import type {
  RecordDeleted,
  RecordSaved,
  RecordVersion,
  ReferencesRenamed,
  StoredRecord,
} from "../events.ts";
import { addressIn, addressOf, renamed, targetOf } from "../model/links.ts";
import { textOf } from "../model/values.ts";

/** The parts of a record's last version that most decisions need. */
export type RecordSummary = {
  workspace: string;
  id: string;
  kind: RecordKind;
  name: string;
  version: number;
  created: number;
  deleted: boolean;
  source: string | null;
  digest: string | null;
  parentId: string | null;
  formerIds: string[] | null;
  deletedByHand?: boolean | null;
};

/** A reply, and whether a record got another name, so that its referrers must follow. */
export type Renaming<Reply> = Reply & { renames?: boolean };

export function saved(data: RecordVersion): RecordSaved {
  return { type: "RecordSaved", stream: addressIn(data), data };
}

export function deleted({ workspace, id, version }: RecordSummary, byHand = false): RecordDeleted {
  return {
    type: "RecordDeleted",
    stream: addressOf(workspace, id),
    data: { workspace, id, version, ...(byHand && { byHand }) },
  };
}

/** The one form in which a record is stored: names in NFC, nothing blank, no tag or field twice. */
export function normalised(record: StoredRecord): StoredRecord {
  const { id, kind, name, description, parentId, links, childOrder, created, updated, doneAt } = record;
  const fields = new Map<string, Value[]>();
  for (const [given, values] of record.fields) {
    const field = given.normalize("NFC");
    const kept = values.filter((value) => textOf(value).trim() !== "" || targetOf("", value));
    if (kept.length > 0) fields.set(field, fields.get(field)?.concat(kept) ?? kept);
  }
  return {
    id,
    ...(kind && kind !== "content" && { kind }),
    name: name.normalize("NFC"),
    ...(description && { description }),
    tags: [...new Set(record.tags.map((tag) => tag.normalize("NFC")))],
    ...(record.mentionedTags?.length && { mentionedTags: record.mentionedTags }),
    fields: [...fields],
    ...(parentId && { parentId }),
    ...(links?.length && { links }),
    ...(childOrder?.length && { childOrder }),
    created,
    updated,
    ...(doneAt !== undefined && { doneAt }),
    ...(record.formerIds?.length && { formerIds: record.formerIds }),
    ...(record.edited?.length && { edited: record.edited }),
  };
}

export function renamings(
  referrers: readonly RecordVersion[],
  names: ReadonlyMap<string, string>,
): ReferencesRenamed[] {
  const changed = referrers.flatMap((referrer) => renamed(referrer, names) ?? []);
  return changed.map((data) => ({ type: "ReferencesRenamed", stream: addressIn(data), data }));
}
