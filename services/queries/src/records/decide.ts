import { isDeepStrictEqual } from "node:util";
import { type Refusal, refuse } from "@shoal/contracts";
import type { Reply, Request } from "@shoal/contracts/queries/operations";
import { DEFAULT_WORKSPACE, excessOf, isVault, type Value } from "@shoal/contracts/queries/records";
import type { Decision } from "@shoal/event-store";
import type { QueriesEvent, RecordVersion, StoredRecord } from "../events.ts";
import { addressOf, referenceText, renamed } from "../model/links.ts";
import { ERASED_VERSION } from "../model/tombstone.ts";
import { deleted, normalised, type RecordSummary, type Renaming, saved } from "./changes.ts";
import { isExport, withEditsNoted } from "./edits.ts";
import { ambiguous, notFound } from "./refusals.ts";

type GivenValue = string | { ref: string };

/** A request to save, with its text masked. */
export interface SaveRecord extends Omit<Request<"record_save">, "fields"> {
  id: string;
  /** A field without values is removed. */
  fields: Record<string, GivenValue[]>;
  /** An id cannot be masked, since it must find its record again. */
  idHoldsCredential?: boolean;
}

export type DeleteRecord = Request<"record_delete">;

export interface SaveState {
  /** The last versions, in every workspace, of the record and of those that the command names. */
  summaries: readonly RecordSummary[];
  /** The record itself, in each workspace that has it. */
  current: readonly RecordVersion[];
}

export function decideSave(
  state: SaveState,
  command: SaveRecord,
  now: number,
): Decision<QueriesEvent, Renaming<Reply<"record_save">>> {
  const { id } = command;
  const workspace = workspaceFor(state.summaries, command);
  if (typeof workspace !== "string") return workspace;
  const last = state.summaries.find((summary) => summary.id === id && summary.workspace === workspace);
  const current = state.current.find((version) => version.workspace === workspace);
  const stale = versionConflict(current?.version ?? 0, command);
  if (stale) return stale;

  if (!current && command.idHoldsCredential)
    return refuse(
      "invalid",
      "credential_in_id",
      "This id holds a credential. Choose another, or leave it out.",
    );
  const record = merged(current?.record, command, { summaries: state.summaries, workspace, now });
  if ("refused" in record) return record;
  const receipt = { id, workspace };
  if (current && isDeepStrictEqual(record, normalised(current.record)))
    return { events: [], result: { ...receipt, version: current.version, outcome: "unchanged" } };

  const owned = current && ownedByFile({ id, workspace, source: current.source });
  if (owned) return owned;

  const version = (last?.version ?? 0) + 1;
  const names = new Map([[addressOf(workspace, id), record.name]]);
  const source = current?.source ?? (isExport(last?.source) ? (last?.source as string) : undefined);
  const noted = isExport(source) ? withEditsNoted(current?.record, record) : record;
  const own = { workspace, version, source, record: { ...noted, updated: now } };
  const renames = last !== undefined && last.name !== record.name;
  return {
    events: [saved(renamed(own, names) ?? own)],
    result: {
      ...receipt,
      version,
      outcome: current ? "updated" : "added",
      renames,
    },
  };
}

export function decideDelete(
  summaries: readonly RecordSummary[],
  command: DeleteRecord,
): Decision<QueriesEvent, Reply<"record_delete">> {
  const [found, ...others] = living(summaries, command.id, command.workspace);
  if (!found) return notFound(command.id, command.workspace);
  if (others.length > 0) return ambiguous(command.id, [found, ...others]);
  const { id, workspace, version } = found;
  return (
    versionConflict(version, command) ??
    ownedByFile(found) ?? {
      events: [deleted(found, isExport(found.source))],
      result: { id, workspace, version, outcome: "deleted" },
    }
  );
}

export function decideErase(
  summaries: readonly RecordSummary[],
  { id, workspace: named }: Request<"record_erase">,
): Decision<QueriesEvent, Renaming<Reply<"record_erase">>> {
  const erasable = summaries.filter(({ version }) => version !== ERASED_VERSION);
  const places = erasable.filter((each) => each.id === id && each.workspace === (named ?? each.workspace));
  if (!places[0]) return notFound(id, named);
  if (places.length > 1) return ambiguous(id, places);
  const { workspace } = places[0];
  const parts = partsOf(
    places[0],
    erasable.filter((each) => each.workspace === workspace),
  );
  return {
    events: [...new Set([id, ...parts])].map((id) => erasureOf(workspace, id)),
    result: { id, workspace, erased: true, renames: true },
  };
}

export function erasureOf(workspace: string, id: string): QueriesEvent {
  return { type: "RecordErased", stream: addressOf(workspace, id), data: { workspace, id } };
}

/** Where else a note's text is: in its checkboxes, and under its former names, unless another note has one now. */
function partsOf(note: RecordSummary, kin: readonly RecordSummary[]): string[] {
  if (note.kind !== "content" || !isVault(note.source)) return [];
  const former = kin.filter(({ id, deleted }) => deleted && note.formerIds?.includes(id)).map(({ id }) => id);
  const names = new Set([note.id, ...former]);
  const checkboxes = kin.filter(
    ({ parentId, source }) => source === note.source && names.has(parentId ?? ""),
  );
  return [...former, ...checkboxes.map(({ id }) => id)];
}

/** People go on editing their notes and tables, so the next import would undo a change that is made here. */
function ownedByFile({
  id,
  workspace,
  source,
}: {
  id: string;
  workspace: string;
  source?: string | null;
}): Refusal | undefined {
  if (!isVault(source) && !source?.startsWith("table:")) return undefined;
  const origin = isVault(source)
    ? `the file ${id.replace(/(?<=\.md)#.*$/i, "")} of the vault`
    : "a row of the table";
  return refuse(
    "conflict",
    "record_imported",
    `This record is ${origin} "${workspace}", and the next import would undo a change. Edit the file, or save a record of your own that refers to this one.`,
  );
}

/** The one that is named, else the record's own, else its parent's. */
function workspaceFor(
  summaries: readonly RecordSummary[],
  { id, workspace, parentId }: SaveRecord,
): string | Refusal {
  if (workspace !== undefined) return workspace;
  for (const known of [id, parentId ?? ""]) {
    const [found, ...others] = living(summaries, known);
    if (found) return others.length > 0 ? ambiguous(known, [found, ...others]) : found.workspace;
  }
  return DEFAULT_WORKSPACE;
}

interface Surroundings {
  summaries: readonly RecordSummary[];
  workspace: string;
  now: number;
}

function merged(
  before: StoredRecord | undefined,
  command: SaveRecord,
  around: Surroundings,
): StoredRecord | Refusal {
  const { id, name = before?.name, parentId, done } = command;
  const { summaries, workspace, now } = around;
  if (name === undefined)
    return refuse("invalid", "name_required", "There is no such record yet, and a new one needs a name.");
  if (parentId === id) return refuse("invalid", "own_parent", "A record cannot be its own parent.");
  if (parentId && living(summaries, parentId, workspace).length === 0) return notFound(parentId, workspace);

  const fields = new Map(before?.fields);
  for (const [field, given] of Object.entries(command.fields)) {
    const values = given.map((value) => valueFrom(value, around));
    const refusal = values.find((value) => typeof value === "object" && "refused" in value);
    if (refusal) return refusal;
    fields.set(field, values as Value[]);
  }
  const given: StoredRecord = {
    created: now,
    updated: now,
    ...before,
    id,
    name,
    kind: command.kind ?? before?.kind,
    description: command.description ?? before?.description,
    tags: command.tags ?? before?.tags ?? [],
    fields: [...fields],
    parentId: parentId ?? before?.parentId,
    doneAt: done === false ? undefined : (before?.doneAt ?? (done ? now : undefined)),
  };
  const record = normalised(given);
  const excess = excessOf(record);
  return excess ? refuse("too_large", "record_too_large", `${excess} Split it in two.`) : record;
}

/** A reference looks in the record's own workspace first. */
function valueFrom(given: GivenValue, { summaries, workspace }: Surroundings): Value | Refusal {
  if (typeof given === "string") return given;
  const { ref } = given;
  const [near] = living(summaries, ref, workspace);
  if (near) return { text: referenceText(near.name), ref };
  const [far, ...others] = living(summaries, ref);
  if (!far) return notFound(ref);
  return others.length > 0
    ? ambiguous(ref, [far, ...others])
    : { text: referenceText(far.name), ref, workspace: far.workspace };
}

function living(summaries: readonly RecordSummary[], id: string, workspace?: string): RecordSummary[] {
  return summaries.filter(
    (each) => each.id === id && !each.deleted && each.workspace === (workspace ?? each.workspace),
  );
}

function versionConflict(version: number, { expectedVersion }: DeleteRecord): Refusal | undefined {
  if (expectedVersion === undefined || expectedVersion === version) return undefined;
  const state = version === 0 ? "does not exist" : `is at version ${version}`;
  const message = `Expected version ${expectedVersion}, but the record ${state}. Read it again with query_node.`;
  return refuse("conflict", "version_conflict", message, { version });
}
