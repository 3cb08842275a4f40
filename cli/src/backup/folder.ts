import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@shoal/config/replace-file";
import type { Amendment } from "@shoal/contracts";
import { readState } from "../local/files.ts";

const OURS = /^shoal-\d{8}T\d{9}Z\.jsonl\.gz$/;
/** What a crash left half written. */
const TEMPORARY = /^(shoal-\w+\.jsonl\.gz|pending\.json)\.(\d+|\d+\.draft|draft)$/;
const PENDING = "pending.json";

export interface BackupFile {
  path: string;
  /** In epoch milliseconds. */
  madeAt: number;
}

/** The automatic backups, and beside them the amendments that they have yet to get. */
export class BackupFolder {
  constructor(readonly path: string) {}

  /** Oldest first. */
  backups(): BackupFile[] {
    const paths = this.names()
      .filter((name) => OURS.test(name))
      .map((name) => join(this.path, name));
    return paths
      .map((path) => ({ path, madeAt: statSync(path).mtimeMs }))
      .sort((a, b) => a.madeAt - b.madeAt);
  }

  /** The last that was made, unless a wrong clock dated it in the future. */
  newest(now = Date.now()): BackupFile | undefined {
    const backups = this.backups();
    return backups.findLast((backup) => !isFromTheFuture(backup, now)) ?? backups.at(-1);
  }

  pathFor(time: number): string {
    return join(this.path, `shoal-${new Date(time).toISOString().replace(/[-:.]/g, "")}.jsonl.gz`);
  }

  /** The names of files that Shoal does not keep up to date: other backups, and its own that are damaged. */
  strangers(): string[] {
    return this.names().filter(
      (name) => !OURS.test(name) && !TEMPORARY.test(name) && name !== PENDING && !name.startsWith("."),
    );
  }

  /** It is kept, but no longer counts as one of the backups. */
  markDamaged({ path }: BackupFile): void {
    renameSync(path, `${path}.damaged`);
  }

  removeTemporaryFiles(): void {
    for (const name of this.names()) if (TEMPORARY.test(name)) rmSync(join(this.path, name));
  }

  /** They are kept here, and not in the database, since a restore is for when that is gone. */
  pending(): Amendment[] {
    return readState(join(this.path, PENDING)) ?? [];
  }

  setPending(amendments: readonly Amendment[]): void {
    if (amendments.length > 0) replaceFile(join(this.path, PENDING), JSON.stringify(amendments));
    else rmSync(join(this.path, PENDING), { force: true });
  }

  /** Whether this is the name of an automatic backup. */
  static holds(name: string): boolean {
    return OURS.test(name);
  }

  private names(): string[] {
    return existsSync(this.path) ? readdirSync(this.path).sort() : [];
  }
}

/** Clocks drift, and are set back, by less than this. */
const SKEW_MS = 60 * 60_000;

export function isFromTheFuture({ madeAt }: BackupFile, now: number): boolean {
  return madeAt > now + SKEW_MS;
}
