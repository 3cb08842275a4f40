import type { Fact } from "@shoal/contracts";
import type { RecordContent } from "@shoal/contracts/queries/records";
import type { EventTypes } from "@shoal/event-store";
import { redacted } from "./model/links.ts";

export interface StoredRecord extends RecordContent {
  created: number;
  updated: number;
  /** The ids that it had before its file was renamed, the latest first. */
  formerIds?: string[];
  /** Of a record from an export: the parts that were changed by hand, such as `name` or `fields.Status`. */
  edited?: string[];
}

export interface RecordVersion {
  workspace: string;
  /** Counts from 1, and goes on counting if a deleted record comes back. */
  version: number;
  record: StoredRecord;
  /** The kind of source that imported it. */
  source?: string;
  /** The importer's digest, for as long as the record is as it was imported. */
  digest?: string;
}

export type RecordSaved = Fact<"RecordSaved", RecordVersion>;
/** `byHand` marks a record from an export that must not come back with the next import. */
export type RecordDeleted = Fact<
  "RecordDeleted",
  { workspace: string; id: string; version: number; byHand?: true }
>;
/** A record that it refers to has another name. That is no edit, so its version stays. */
export type ReferencesRenamed = Fact<"ReferencesRenamed", RecordVersion>;
export type RecordErased = Fact<"RecordErased", { workspace: string; id: string }>;
/** The past versions at these positions of the log referred to an erased record, and lose its name. */
export type ReferencesRedacted = Fact<"ReferencesRedacted", { target: string; positions: number[] }>;
export type RecordChange = RecordSaved | ReferencesRenamed | RecordDeleted;
/** The owner's events name no author. */
export type QueriesEvent = (RecordChange | RecordErased | ReferencesRedacted) & { data: { author?: string } };

export const eventTypes: EventTypes<QueriesEvent> = {
  RecordSaved: {},
  ReferencesRenamed: {},
  RecordDeleted: {},
  RecordErased: { erases: true },
  ReferencesRedacted: {
    redacts: ({ target, positions }: ReferencesRedacted["data"]) => ({
      positions,
      rewrite: (version: RecordVersion) => redacted(version, target) ?? version,
    }),
  },
};

export function isChange<Event extends QueriesEvent>(event: Event): event is Event & RecordChange {
  return event.type !== "RecordErased" && event.type !== "ReferencesRedacted";
}
