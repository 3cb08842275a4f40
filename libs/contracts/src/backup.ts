import type { Notice, Recorded } from "./log.ts";
import type { ServiceName } from "./operation.ts";

/** An event as it is stored: not upcast, and with null for data once erased. */
export type ArchivedEvent = Recorded & { version: number };

export interface ArchivePage {
  /** One `ArchivedEvent` as JSON on each line. */
  lines: string;
  position: number;
  head: number;
}

/** A row of a table that is no part of any log, such as the audit trail. */
export interface SideRow {
  id: string;
}

/** What a backup reads a service's log through. */
export interface LogSource {
  /** Like `page`, it refuses a log that is damaged or half restored. */
  positions(): Promise<Notice[]>;
  page(space: string, after: number): Promise<ArchivePage>;
  /** For each side table that backups hold, by its name: reads the next rows after an id. */
  sideTables: Record<string, (after: string) => Promise<SideRow[]>>;
}

/** A change to a log that its earlier backups must follow. */
export interface Amendment {
  service: ServiceName;
  space: string;
  /**
   * `append` adds the event to a backup that lacks it. `erase` does too, and blanks what its stream held before.
   * `overwrite` gives a backup's own copy of the event this data.
   */
  effect: "append" | "erase" | "overwrite";
  event: ArchivedEvent;
}

export interface RestoreState {
  used: boolean;
  /** The id of the backup that was restored here, in whole or in part. */
  backup?: number;
  unfinished: boolean;
  eventVersions: Record<string, number>;
}

/** The body of the gateway's `/readyz`. Only a request with a valid token is told of the storage. */
export interface Readiness extends Partial<StorageState> {
  status: "ok" | "degraded" | "down";
  services: Record<string, "up" | "down">;
}

interface StorageState {
  /** A damaged store, a backup that failed or is overdue, an unfinished restore. Each names its next step. */
  problems: string[];
  /** It is 0 once no erased text is left in the database or the automatic backups. */
  pending_scrubs: number;
  /** What the data folder holds that erasure does not reach. */
  old_copies: string[];
  /** The automatic backups. A cluster makes none. */
  backups?: { kept: number; newest_at?: string };
  /** Changes when memory's database is replaced, as by a restore. Absent while that service is down. */
  database_id?: string;
}
