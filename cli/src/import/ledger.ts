// Spares an import the files that it has read before. A file is passed over only if it is unchanged, this build
// read it under these rules, its folders belong to the same repositories, and the server says that it still holds
// what was stored from it. So deleting the ledger costs time, and nothing else.
import { hash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import type { Client } from "@shoal/contracts/client";
import { MAX_VERSION_IDS } from "@shoal/contracts/memory/limits";
import { ShoalError } from "@shoal/contracts/problem";
import { VERSION } from "@shoal/contracts/version";
import type { InputFile } from "@shoal/importers/files/input-file";
import type { Report } from "@shoal/importers/report";
import type { CheckoutClues, KnownRepositories } from "./repositories.ts";
import { readStateFile, stateFile, writeStateFile } from "./state.ts";

/** What came of reading a file of conversations. */
export class FileResult {
  /** Of the conversations that the server took. */
  readonly ids: string[] = [];
  readonly skipped: { origin: string; reason: string }[] = [];
  readonly leftOut: string[] = [];
  readonly places: CheckoutClues[] = [];
  sent = 0;
  /** False if the file may read differently next time, though it does not change. */
  isFinal = true;
}

interface LedgerEntry extends Pick<FileResult, "ids" | "skipped" | "leftOut" | "places"> {
  /** The file on disk: itself, or the zip or database that it lies in. */
  root: string;
  /** Digests of all that it was read with, and of the server's versions of `ids`. */
  read: string;
  stored: string;
}

export class Ledger {
  private readonly entries: Map<string, LedgerEntry>;
  private readonly versions = new Map<string, string>();
  private readonly results: { file: InputFile; root: string; fileResult: FileResult }[] = [];
  private readonly reader: string;

  constructor(
    private readonly call: Client,
    private readonly repositories: KnownRepositories,
    rules: object,
  ) {
    this.entries = savedEntries();
    const build = statSync(process.argv[1] ?? "", { throwIfNoEntry: false })?.mtimeMs;
    this.reader = JSON.stringify([VERSION, build, rules]);
  }

  /** Asks the server what it holds of these files. */
  async check(files: InputFile[]): Promise<void> {
    const paths = new Set(files.map(({ path }) => path));
    await this.fetchVersions(
      [...this.entries.values()].flatMap(({ root, ids }) => (paths.has(root) ? ids : [])),
    );
  }

  /** Whether the file need not be read. */
  covers(file: InputFile): boolean {
    const entry = this.entries.get(file.path);
    return (
      entry?.stored === this.storedDigest(entry?.ids ?? []) &&
      entry.read === this.readDigest(file, entry.places)
    );
  }

  /** Reports what reading a file that it covers would have. */
  replay({ path }: InputFile, report: Report): void {
    const entry = this.entries.get(path) ?? new FileResult();
    report.unchanged += entry.ids.length;
    for (const { origin, reason } of entry.skipped) report.skip(origin, reason);
    for (const reason of entry.leftOut) report.leaveOut(reason);
  }

  add(file: InputFile, root: string, fileResult: FileResult): void {
    this.results.push({ file, root, fileResult });
  }

  /** Call it once the server has answered for all that was sent. */
  async save(): Promise<void> {
    const complete = this.results.filter(
      ({ fileResult }) => fileResult.isFinal && fileResult.ids.length === fileResult.sent,
    );
    if (complete.length === 0) return;
    await this.fetchVersions(complete.flatMap(({ fileResult }) => fileResult.ids));
    // Another import may have saved meanwhile.
    const entries = new Map([...savedEntries()].filter(([, { root }]) => existsSync(root)));
    for (const { file, root, fileResult } of complete) {
      const { ids, skipped, leftOut, places } = fileResult;
      if (!ids.every((id) => this.versions.has(id))) continue;
      entries.set(file.path, {
        root,
        ids,
        skipped,
        leftOut,
        places,
        read: this.readDigest(file, places),
        stored: this.storedDigest(ids),
      });
    }
    await writeStateFile(stateFile("ledger"), Object.fromEntries(entries));
  }

  private readDigest({ version }: InputFile, places: CheckoutClues[]): string {
    return digestOfValues([this.reader, version, places.map((each) => this.repositories.of(each))]);
  }

  private storedDigest(ids: string[]): string {
    return digestOfValues(ids.map((id) => this.versions.get(id)));
  }

  private async fetchVersions(ids: string[]): Promise<void> {
    try {
      for (let at = 0; at < ids.length; at += MAX_VERSION_IDS) {
        const { versions } = await this.call("memory_versions", { ids: ids.slice(at, at + MAX_VERSION_IDS) });
        for (const { id, version } of versions) this.versions.set(id, version);
      }
    } catch (error) {
      // A token that may only write cannot ask, and then every file is read.
      if (!(error instanceof ShoalError) || error.problem.kind === "unavailable") throw error;
    }
  }
}

function savedEntries(): Map<string, LedgerEntry> {
  return new Map(Object.entries(readStateFile(stateFile("ledger"))));
}

function digestOfValues(values: unknown[]): string {
  return hash("sha256", JSON.stringify(values), "base64url").slice(0, 22);
}
