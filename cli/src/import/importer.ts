import { existsSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { ShoalError } from "@shoal/contracts/problem";
import { type Finding, readConversations } from "@shoal/importers/conversations/read";
import { adviceFor, detect } from "@shoal/importers/detect";
import { extensionOf, headOf, type InputFile, textOf, unreadable } from "@shoal/importers/files/input-file";
import { jsonValues, layoutOf } from "@shoal/importers/files/json-values";
import type { Listing } from "@shoal/importers/files/walk";
import { RecordSources, type SourceOptions } from "@shoal/importers/records/sources";
import { CONTAINERS, type Container, TEXT_FORMATS } from "@shoal/importers/registry";
import type { Report } from "@shoal/importers/report";
import { agentFileIn, takeAgentFile } from "./agent-files.ts";
import { type IntakeSettings, takeConversations } from "./conversations/intake.ts";
import type { Ledger } from "./ledger.ts";
import { EXCLUDED } from "./rules.ts";

const NOTES = ["md", "markdown"];
const TABLES = ["csv", "tsv", "xlsx", "xlsm"];
const JSON_FILES = ["json", "jsonl", "ndjson"];

export interface ImportSettings extends SourceOptions, IntakeSettings {
  ledger?: Ledger;
  /** Of the files in a zip or database, only the one with this name is read. */
  only?: string;
}

/** Hears what share of a job is done, from 0 to 1. */
type OnProgress = (share: number) => void;

/** Finds out what each file is, and hands what it holds to the destination. */
export class Importer {
  private readonly sources: RecordSources;
  private readonly report: Report;
  /** The path that the user named. */
  private root = "";
  /** The file that is being read, or the zip or database that it lies in. */
  private onDisk = "";
  private rootIsZip = false;
  /** Whether the root holds more than Markdown. */
  private holdsData = false;

  constructor(private readonly settings: ImportSettings) {
    this.report = settings.report;
    this.sources = new RecordSources(settings, settings.report);
  }

  async run(listings: Listing[], onProgress: OnProgress = () => {}): Promise<void> {
    const stretchOf = divide(
      listings.flatMap(({ files }) => files),
      onProgress,
    );
    for (const { root, files, faults } of listings) {
      [this.root, this.rootIsZip, this.holdsData] = [root, false, false];
      for (const { path, fault } of faults) this.report.skip(path, fault);
      if (faults.length > 0) this.sources.noteLoss();
      if (files.length === 0) this.sources.noteAbsence(root);
      for (const file of files) {
        this.onDisk = file.path;
        await this.tryFile(file, stretchOf(file));
      }
      // Exports and clients' folders hold Markdown too, which is no one's notes.
      const isVault =
        !this.holdsData || Boolean(this.settings.workspace) || existsSync(join(root, ".obsidian"));
      await this.sources.endFolder(root, isVault);
    }
    await this.settings.destination.flush();
    for (const { source, origin } of this.sources.all())
      await this.settings.destination.records(source, origin);
  }

  /** A bad file is named, and the rest go on. Trouble with the server ends the import. */
  private async tryFile(file: InputFile, onProgress: OnProgress): Promise<void> {
    try {
      await this.importFile(file, onProgress);
    } catch (error) {
      if (error instanceof ShoalError && error.problem.code !== "unreadable_file") throw error;
      this.report.skip(file.path, (error as Error).message);
      this.report.failed ||= file.path === this.root || this.settings.type !== undefined;
      this.sources.noteLoss();
    }
    onProgress(1);
  }

  private async importFile(file: InputFile, onProgress: OnProgress): Promise<void> {
    const { rules, type } = this.settings;
    const extension = extensionOf(file.path);
    const isNamed = file.path === this.root;
    const isContainer = CONTAINERS.some(({ paths }) => paths.test(file.path));
    if (this.settings.ledger?.covers(file)) {
      this.settings.ledger.replay(file, this.report);
      this.holdsData ||= !NOTES.includes(extension);
      return;
    }
    const agentFile = type || this.settings.workspace ? undefined : agentFileIn(this.root, file);
    if (agentFile) return takeAgentFile(agentFile, file, this.settings);
    if (await this.importText(file, isNamed)) return;
    if (NOTES.includes(extension)) return this.importNote(file);
    if (!isNamed && !isContainer && ![...JSON_FILES, ...(type ? TABLES : [])].includes(extension)) return;
    if (rules.excludes([file.path])) return this.report.leaveOut(EXCLUDED);

    const head = await headOf(file);
    const container = CONTAINERS.find(({ recognises }) => recognises(head));
    if (container) return this.importContainer(container, file, onProgress);
    if (!isNamed && isContainer) return;
    if (!head.trim()) {
      this.sources.noteGap(file);
      return this.report.leaveOut("an empty file");
    }
    if (!type) return this.importJson(file, head, onProgress);
    if (this.admitsRecords(file)) await this.sources.addTable(file, type);
    this.holdsData = true;
  }

  private async importContainer(container: Container, zip: InputFile, onProgress: OnProgress): Promise<void> {
    this.rootIsZip ||= zip.path === this.root;
    await container.open(zip, async (files) => {
      if (files.some(({ path }) => path === join(zip.path, "xl", "workbook.xml"))) {
        const { type } = this.settings;
        if (!type && zip.path === this.root)
          throw unreadable("It is a workbook. Say what its rows are with --type.");
        if (type && this.admitsRecords(zip)) await this.sources.addTable(zip, type, files);
        this.holdsData ||= type !== undefined;
        return;
      }
      const { only } = this.settings;
      const stretchOf = divide(files, onProgress);
      for (const file of files)
        if (!only || basename(file.path) === only) await this.tryFile(file, stretchOf(file));
    });
  }

  /** Returns false if the file is no client's Markdown. */
  private async importText(file: InputFile, isNamed: boolean): Promise<boolean> {
    const candidates = TEXT_FORMATS.filter(({ paths }) => isNamed || paths.test(file.path));
    const head = candidates.length > 0 ? await headOf(file) : "";
    const format = candidates.find(({ opening }) => opening.test(head));
    if (format)
      await this.take(
        format.read(await textOf(file), file).map((reading) => ({ where: "", ...reading })),
        file,
      );
    return format !== undefined;
  }

  /** Obsidian shows neither hidden folders nor what lies in attached zips. */
  private async importNote(file: InputFile): Promise<void> {
    const path = (relative(this.root, file.path) || basename(file.path)).replaceAll(sep, "/");
    const isHidden = file.depth > Number(this.rootIsZip) || /(^|\/)\./.test(path);
    if (!isHidden && this.admitsRecords(file)) await this.sources.addNote(file, path);
  }

  private async importJson(file: InputFile, head: string, onProgress: OnProgress): Promise<void> {
    const found = await detect(head, jsonValues(file.open(onProgress), layoutOf(head)));
    this.holdsData ||= found.kind !== "unknown";
    switch (found.kind) {
      case "conversations":
        return this.take(readConversations(found.format, found.entries, file), file);
      case "graph":
        if (this.admitsRecords(file)) await this.sources.addGraph(file, found.entries);
        return;
      case "tana":
        if (this.admitsRecords(file))
          await this.settings.destination.records(await this.sources.tana(file, onProgress), file.path);
        return;
      case "unknown":
        if (found.damage) this.sources.noteGap(file);
        if (found.damage && "fault" in found.damage && /^\s*[[{]/.test(head))
          return void (await takeConversations([found.damage], file, this.settings));
        if (file.path === this.root) throw unreadable(adviceFor(head, extensionOf(file.path)));
    }
  }

  private async take(findings: AsyncIterable<Finding> | Iterable<Finding>, file: InputFile): Promise<void> {
    const fileResult = await takeConversations(findings, file, this.settings);
    this.settings.ledger?.add(file, this.onDisk, fileResult);
  }

  private admitsRecords({ path }: InputFile): boolean {
    if (this.settings.watch && !this.settings.following)
      this.report.leaveOut("not a conversation; to follow notes or tables, name their path");
    else if (!this.settings.rules.admits([path])) this.report.leaveOut(EXCLUDED);
    else return true;
    return false;
  }
}

/** Reports a job's progress file by file. Each file's share of the whole is in proportion to its size. */
function divide(files: InputFile[], onProgress: OnProgress): (file: InputFile) => OnProgress {
  const total = files.reduce((sum, { size }) => sum + size, 0) || 1;
  let before = 0;
  return ({ size }) => {
    const start = before;
    before += size;
    return (share) => onProgress((start + share * size) / total);
  };
}
