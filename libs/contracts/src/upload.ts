// Importing a file that is sent to the gateway. The console's page loads this file, so it imports only types.
import type { Problem } from "./problem.ts";

export const UPLOAD_PATH = "/api/import";
export const MAX_UPLOAD_BYTES = 4 * 1024 ** 3;
export const UPLOAD_TOO_LARGE = "An upload is at most 4 GiB. Import a larger file with: shoal import";

/** What an import did, in conversations and records. */
export interface ImportCounts {
  added: number;
  updated: number;
  unchanged: number;
  skipped: number;
  deleted: number;
  masked: number;
}

/** One event of the reply. The last has `warnings`, and a `problem` if the file could not be imported in full. */
export interface ImportProgress extends ImportCounts {
  /** How much of the file has been read, from 0 to 1. */
  share: number;
  warnings?: string[];
  problem?: Problem;
}
