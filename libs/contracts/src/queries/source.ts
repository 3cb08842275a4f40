// What a reader of files produces. `sendSource` takes it to the queries service.
import type { RecordContent, Value } from "./records.ts";

export type SourceValue = Value | number | boolean;

/** Names and descriptions are display text, times are epoch milliseconds, and ids are those of this source. */
export interface SourceRecord extends Omit<RecordContent, "tags" | "fields"> {
  /** Must be the same in the next import, and unique in the workspace. */
  id: string;
  tags?: readonly string[];
  /** By what it is known again when its file is renamed, and so its id changes. */
  fingerprint?: string;
  /** Blank values are dropped. */
  fields?: Readonly<Record<string, readonly SourceValue[]>>;
}

/** Only needed for a tag that extends others, or declares fields. */
export interface SourceTag {
  name: string;
  extends?: readonly string[];
  /** Field -> its type, in the source's own words. */
  fields?: Readonly<Record<string, string>>;
}

/** Something that could not be read. Give its id, and what an earlier import stored under it is kept. */
export interface Skipped {
  skipped: string;
  id?: string;
}

export interface Source {
  workspace: string;
  /**
   * Such as `tana`, `markdown` or `table:person`. An import deletes only what the same kind of source put in
   * the workspace, so several can share one.
   */
  kind: string;
  /** Read once, while earlier ones are on their way. If it throws, nothing is deleted. */
  records: Iterable<SourceRecord | Skipped> | AsyncIterable<SourceRecord | Skipped>;
  tags?: readonly SourceTag[];
  /** If given, `records` are only those that may have changed, and nothing but these is deleted. */
  removed?: readonly Pick<SourceRecord, "id" | "fingerprint">[];
  /** The times are those of files, which a copy changes: on their own they make no difference. */
  fileTimes?: boolean;
  /** Some of it could not be read, and under which ids is not known. Nothing is deleted. */
  partial?: boolean;
  /** Set if the user named no workspace, so that another source may have the same. */
  namedAfter?: { path: string; holds(id: string): boolean };
}
