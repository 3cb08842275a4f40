import { type Refusal, refuse } from "@shoal/contracts";
import type { MemoryEvent } from "@shoal/contracts/memory/events";
import { RESTORE_DAYS } from "@shoal/contracts/memory/limits";
import { DAY_MS, isoTime } from "@shoal/contracts/time";
import type { Decision } from "@shoal/event-store";
import type { Stored } from "../catalogue/rows.ts";
import { NOT_FOUND, refuseChange, type Viewer } from "../catalogue/visibility.ts";
import { type Erasable, erasedEventOf } from "./tombstones.ts";

export const RESTORE_MS = RESTORE_DAYS * DAY_MS;

export interface EraseOrder {
  ids: readonly string[];
  /** Who asks. Absent for what is overdue, or a removed person's. */
  viewer?: Viewer;
  /** Spares what is not forgotten since this time or earlier: it may have been restored since it was chosen. */
  forgottenBy?: number;
}

/** A call that names one thing. */
export interface ById {
  viewer: Viewer;
  id: string;
}

export function decideForget(
  stored: Stored | undefined,
  { viewer }: ById,
  now: number,
): Decision<MemoryEvent, { id: string; erase_at: string }> {
  if (!stored) return NOT_FOUND;
  const refusal = refuseRemoval(viewer, stored);
  if (refusal) return refusal;
  const { id, forgottenAt } = stored;
  return {
    events: forgottenAt === undefined ? [{ type: "MemoryForgotten", stream: id, data: {} }] : [],
    result: { id, erase_at: isoTime((forgottenAt ?? now) + RESTORE_MS) },
  };
}

/** `successor` is whatever has taken over its key or thread meanwhile. */
export function decideRestore(
  { stored, successor }: { stored?: Stored; successor?: string },
  { viewer }: ById,
): Decision<MemoryEvent, { id: string }> {
  if (!stored || refuseChange(viewer, stored.header))
    return refuse(
      "not_found",
      "not_found",
      "Nothing with this id can be restored: it is unknown, erased, or another person's.",
    );
  const { id, header, forgottenAt } = stored;
  if (forgottenAt === undefined) return { events: [], result: { id } };
  // A key or a thread names one thing, and stays with the newer.
  const { upstream_thread_id: _, ...metadata } = header.metadata;
  const data = successor ? { ...header, key: undefined, metadata } : header;
  return { events: [{ type: "MemoryRestored", stream: id, data }], result: { id } };
}

export function decideErase(
  found: readonly Erasable[],
  { viewer, forgottenBy }: EraseOrder,
): Decision<MemoryEvent, number> {
  const refusal = viewer && found.map((each) => refuseRemoval(viewer, each)).find(Boolean);
  if (refusal) return refusal;
  const due = found.filter(
    ({ forgottenAt = Number.POSITIVE_INFINITY }) => forgottenBy === undefined || forgottenAt <= forgottenBy,
  );
  return { events: due.map(erasedEventOf), result: due.length };
}

/** What another person has forgotten is gone for everybody else, even if it was shared. */
function refuseRemoval(viewer: Viewer, { header, forgottenAt }: Stored): Refusal | undefined {
  const refusal = refuseChange(viewer, header);
  return refusal && forgottenAt !== undefined ? NOT_FOUND : refusal;
}
