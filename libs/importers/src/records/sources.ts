import { basename, join } from "node:path";
import type { Skipped, Source, SourceRecord, SourceTag } from "@shoal/contracts/queries/source";
import { type InputFile, textOf, unreadable } from "../files/input-file.ts";
import type { JsonEntry } from "../files/json-values.ts";
import { list } from "../files/walk.ts";
import type { Report } from "../report.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { readGraph } from "./graph.ts";
import { parseNote } from "./markdown/note.ts";
import { type NoteFile, Vault } from "./markdown/vault.ts";
import { numberer, workspaceOf } from "./names.ts";
import type { Conventions } from "./table/column.ts";
import type { Layout } from "./table/grid.ts";
import { readTable } from "./table/read.ts";
import { readTana } from "./tana.ts";

/** Each level becomes a record and a way to link to the note, and a zip can name a path of any depth. */
const MAX_FOLDER_LEVELS = 50;

export interface RecordOptions extends Conventions, Layout {
  type?: string;
  workspace?: string;
  table?: string;
  encoding?: string;
}

export interface SourceOptions extends RecordOptions {
  /** Set by the watcher. */
  following?: {
    /** The vault that was read before, if only its changes are listed. */
    known?: Vault;
    /** Hears of each vault that is read whole. */
    onVault?(root: string, index: Map<string, unknown>): void;
  };
}

interface Gathered {
  origin: string;
  source: Source & { records: (SourceRecord | Skipped)[]; tags: SourceTag[] };
  numbered(key: string): string;
}

/**
 * Gathers the records of one import. A source deletes what it no longer holds, so files that are bound for the
 * same workspace have to go as one.
 */
export class RecordSources {
  private readonly gathered = new Map<string, Gathered>();
  private readonly notes: NoteFile[] = [];
  private readonly workspacesWithGaps = new Set<string>();
  private readonly workspacesWithAbsences = new Set<string>();
  private hasLoss = false;

  constructor(
    private readonly options: SourceOptions,
    private readonly report: Report,
  ) {}

  /** A workbook comes with its `parts`, the files in its zip. */
  async addTable(file: InputFile, type: string, parts?: InputFile[]): Promise<void> {
    const { source, numbered } = this.gatheredFor(file.path, `table:${type}`);
    const { records, notices } = await readTable(file, parts, { ...this.options, type, numbered });
    if (records.length === 0) throw unreadable("It has no rows.");
    for (const notice of notices) this.report.warn(`${file.path}: ${notice}`);
    source.records = source.records.concat(records);
  }

  async addGraph(file: InputFile, entries: AsyncIterable<JsonEntry>): Promise<void> {
    const { source } = this.gatheredFor(file.path, "memory-jsonl");
    source.records = source.records.concat(await readGraph(entries));
  }

  tana(file: InputFile, onRead: (share: number) => void): Promise<Source> {
    return readTana({ path: file.path, open: () => file.open(onRead) }, this.options.workspace);
  }

  /** Links can be followed only once all the notes of a folder are known. */
  async addNote(file: InputFile, path: string): Promise<void> {
    if (path.split("/").length > MAX_FOLDER_LEVELS)
      throw unreadable(`A note lies at most ${MAX_FOLDER_LEVELS} folders deep.`);
    const text = await textOf(file, this.options.encoding, (notice) =>
      this.report.warn(`${file.path}: ${notice}`),
    );
    const normal = path.normalize("NFC");
    this.notes.push({
      path: normal,
      onDisk: normal === path ? undefined : path,
      modifiedAt: file.modifiedAt,
      fingerprint: fingerprintOf(text, file.identity),
      note: parseNote(text),
    });
  }

  async endFolder(root: string, isVault: boolean): Promise<void> {
    const notes = this.notes.splice(0);
    const { known, onVault } = this.options.following ?? {};
    if (notes.length === 0 && !known) return;
    if (!isVault && !known) {
      this.report.warn(
        `${root}: Its Markdown files were left out. Name a --workspace to import them as notes.`,
      );
      return;
    }
    // One note on its own must not replace the vault that it is added to.
    const isAlone = !known && /\.(md|markdown)$/i.test(root) && notes.length === 1;
    const { source } = this.gatheredFor(
      root,
      isAlone ? `markdown:${basename(root).slice(0, 80)}` : "markdown",
    );
    const index = new Map<string, unknown>();
    const vault = known ?? new Vault(this.options, index);
    for (const note of notes) vault.put(note);
    if (known) await this.rereadReferrers(root, known);
    const { records, tags, removed } = vault.takeChanges((message) => this.report.warn(message));
    if (known) source.removed = removed;
    else onVault?.(root, index);
    source.records = source.records.concat(records);
    source.tags = source.tags.concat(tags);
    source.fileTimes = true;
  }

  /** Something could not be read, and what an earlier import took from it has to stay. */
  noteLoss(): void {
    this.hasLoss = true;
  }

  /** A data file gave no records. The other files of its workspace must not delete those that it once had. */
  noteGap({ path }: InputFile): void {
    this.workspacesWithGaps.add(this.workspaceFor(path));
  }

  /** A named path is gone or empty, as on a drive that is away. The other paths of its workspace must not delete its records. */
  noteAbsence(root: string): void {
    this.workspacesWithAbsences.add(this.workspaceFor(root));
  }

  all(): { source: Source; origin: string }[] {
    return [...this.gathered.values()]
      .filter(({ source }) => source.records.length > 0 || source.removed?.length)
      .map(({ source, origin }) => {
        const hasGap =
          this.workspacesWithAbsences.has(source.workspace) ||
          (this.workspacesWithGaps.has(source.workspace) && !source.kind.startsWith("markdown")) ||
          source.records.some((record) => "skipped" in record && record.id === undefined);
        const ids = new Set(source.records.map(({ id }) => id));
        const namedAfter = this.options.workspace
          ? undefined
          : { path: origin, holds: (id: string) => ids.has(id) };
        return { origin, source: { ...source, partial: hasGap || this.hasLoss, namedAfter } };
      });
  }

  /** A referrer may have changed its aliases meanwhile, and then has referrers to read in turn. */
  private async rereadReferrers(root: string, vault: Vault): Promise<void> {
    for (let paths = vault.takeReferrers(); paths.length > 0; paths = vault.takeReferrers()) {
      for (const path of paths)
        for (const file of list(join(root, path)).files) await this.addNote(file, path);
      for (const note of this.notes.splice(0)) vault.put(note);
    }
  }

  private gatheredFor(origin: string, kind: string): Gathered {
    const workspace = this.workspaceFor(origin);
    const key = `${workspace}/${kind}`;
    const source = { workspace, kind, records: [], tags: [] };
    const gathered = this.gathered.get(key) ?? { origin, source, numbered: numberer() };
    this.gathered.set(key, gathered);
    return gathered;
  }

  private workspaceFor(path: string): string {
    return this.options.workspace ?? workspaceOf(path);
  }
}
