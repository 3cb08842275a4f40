import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { versionOf } from "@shoal/importers/files/input-file";
import { matching, type UnreadablePath, walk } from "@shoal/importers/files/walk";
import type { LocalFolder } from "@shoal/importers/registry";
import type { Sent } from "../conversations/sent.ts";
import type { ImportOptions } from "../options.ts";
import { type Changes, FolderChanges, type Versions } from "./folder-changes.ts";
import type { Assignment, JobResult, RunJob } from "./jobs.ts";

const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 10_000;
/** The pause after a scan, in lengths of that scan, so that a large history cannot keep a core busy. */
const REST_FACTOR = 10;
/** A table that is half written would lose the rest of its rows. */
const TABLE_QUIET_MS = 500;
const NOTE = /\.(md|markdown)$/i;
const DATA_FILE = /\.(jsonl?|ndjson|csv|tsv|xls[xm]|zip|zst|db)$/i;

export interface Outlet {
  run: RunJob;
  warn(message: string): void;
  announce(summary: string): void;
}

/** The files under a root, and how they differ from those that were imported. */
interface Survey {
  root: string;
  versions: Versions;
  paths: string[];
  gone: string[];
  faults: UnreadablePath[];
  isBeingWritten: boolean;
}

/**
 * Follows what one `shoal import` would read, and holds only the files' versions. Transcripts and tables are polled,
 * since file events get lost on network drives, across sleep, and for folders that do not exist yet. A vault is too
 * large for that.
 */
export class FileTracker {
  followsRecords: boolean;
  /** By root: each polled file as it was when all that it held had been stored. */
  readonly #versions = new Map<string, Versions>();
  readonly #vaults = new Map<string, FolderChanges>();
  readonly #indexes = mkdtempSync(join(tmpdir(), "shoal-watch-"));
  #sent: Sent = new Map();
  #pollAt = 0;

  constructor(
    /** The paths that the user named, or else the coding clients' folders. */
    private readonly roots: readonly (LocalFolder | [path: string])[],
    private readonly options: ImportOptions,
    private readonly outlet: Outlet,
  ) {
    this.followsRecords = options.type !== undefined;
  }

  get isDue(): boolean {
    return performance.now() >= this.#pollAt || [...this.#vaults.values()].some(({ isDue }) => isDue);
  }

  /** Imports what has changed. If it throws, a later look takes up the same files. */
  async look(): Promise<void> {
    const [start, before] = [performance.now(), process.cpuUsage()];
    const polls = start >= this.#pollAt;
    let wastedMs = 0;
    try {
      for (const [root, vault] of this.#vaults) if (vault.isDue) await this.importChanges(root, vault.take());
      if (polls) await this.poll();
    } catch (error) {
      // The next look repeats this one's import, whose work lies in another process.
      wastedMs = performance.now() - start;
      throw error;
    } finally {
      const { user, system } = process.cpuUsage(before);
      const workMs = Math.max(wastedMs, (user + system) / 1000);
      const rest = Math.min(MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS, workMs * REST_FACTOR));
      if (polls) this.#pollAt = performance.now() + rest;
    }
  }

  /** Makes the next look offer every file again. */
  reset(): void {
    this.#versions.clear();
    this.#sent.clear();
    this.#pollAt = 0;
    for (const root of this.#vaults.keys()) this.release(root);
  }

  close(): void {
    this.reset();
    rmSync(this.#indexes, { recursive: true, force: true });
  }

  private async poll(): Promise<void> {
    const surveys = this.roots.flatMap(([root, wanted]) =>
      this.#vaults.has(root) ? [] : this.survey(root, wanted),
    );
    if (surveys.every(({ paths, gone }) => paths.length + gone.length === 0)) return;
    if (this.options.type && surveys.some(({ isBeingWritten }) => isBeingWritten)) return;

    const assignment = this.assignment(surveys.flatMap(({ gone }) => gone));
    if (this.options.local) {
      const changed = surveys.map(({ root, paths, faults }) => ({ root, paths, faults }));
      await this.settle(this.outlet.run("transcripts", { ...assignment, changed }));
    } else await this.importWhole(assignment, surveys);
    for (const { root, versions } of surveys) if (!this.#vaults.has(root)) this.#versions.set(root, versions);
  }

  private survey(root: string, wanted?: RegExp): Survey {
    const known: Versions = this.#versions.get(root) ?? new Map();
    const versions: Versions = new Map();
    const paths: string[] = [];
    let isBeingWritten = false;
    const faults = walk(root, {
      enters: wanted && matching(root, wanted),
      file(path, stats) {
        versions.set(path, versionOf(path, stats));
        if (versions.get(path) !== known.get(path)) paths.push(path);
        isBeingWritten ||= Math.abs(Date.now() - stats.mtimeMs) < TABLE_QUIET_MS;
      },
    });
    const gone = [...known.keys()].filter((path) => !versions.has(path));
    return { root, versions, paths, gone, faults, isBeingWritten };
  }

  private async importWhole(assignment: Assignment, surveys: readonly Survey[]): Promise<void> {
    const [roots, others] = [surveys.map(({ root }) => root), [...this.#vaults.keys()]];
    const outcome = await this.settle(this.outlet.run("whole", { ...assignment, roots, others }), others);
    this.followsRecords ||= outcome.holdsNotes;
    for (const [root, versions] of outcome.vaults) {
      this.release(root);
      this.#versions.delete(root);
      this.#vaults.set(root, new FolderChanges(root, versions, this.outlet.warn));
    }
  }

  private async importChanges(root: string, { changed, gone, hasNewMount }: Changes): Promise<void> {
    const touched = [...changed, ...gone];
    if (hasNewMount || touched.some((path) => DATA_FILE.test(path))) return this.release(root);
    if (!touched.some((path) => NOTE.test(path))) return;
    const paths = changed.filter((path) => NOTE.test(path));
    const outcome = await this.settle(this.outlet.run("notes", { ...this.assignment(gone), root, paths }), [
      root,
    ]);
    if (outcome.isOutdated) this.release(root);
  }

  /** The next poll reads this vault afresh. */
  private release(root: string): void {
    this.#vaults.get(root)?.close();
    this.#vaults.delete(root);
  }

  private assignment(gone: string[]): Assignment {
    return { options: this.options, sent: this.#sent, gone, indexes: this.#indexes };
  }

  /** If the job fails, the indexes of the `vaults` that it worked on may be ahead of the server. */
  private async settle<Result extends JobResult>(
    job: Promise<Result>,
    vaults: string[] = [],
  ): Promise<Result> {
    try {
      const outcome = await job;
      this.#sent = outcome.sent;
      for (const warning of outcome.warnings) this.outlet.warn(warning);
      if (outcome.summary) this.outlet.announce(outcome.summary);
      if (outcome.trouble !== undefined) throw new Error(outcome.trouble);
      return outcome;
    } catch (error) {
      for (const root of vaults) this.release(root);
      throw error;
    }
  }
}
