import { posix } from "node:path";
import { CHECKBOX_TAG, MAX_VALUES } from "@shoal/contracts/queries/records";
import type { SourceRecord, SourceTag, SourceValue } from "@shoal/contracts/queries/source";
import { startOf } from "@shoal/contracts/time";
import { shortHash } from "../fingerprint.ts";
import { idOf, numberer } from "../names.ts";
import type { Conventions } from "../table/column.ts";
import { timesIn } from "../table/dates.ts";
import type { Property } from "./front-matter.ts";
import { Links, type Names, nameOf, namesIn } from "./links.ts";
import { LocalDates } from "./local-dates.ts";
import { type Annotated, type Note, TAG_LIMITS } from "./note.ts";
import { Spellings } from "./spellings.ts";
import { linkIn } from "./syntax.ts";
import { Section, type VaultIndex, type Vote } from "./vault-index.ts";

const DAY_IN_NAME = /(?<!\d)(?:(\d{4})-(\d\d)-(\d\d)(?!\d)|((?:19|20)\d\d)(\d\d)(\d\d))/;

export interface NoteFile {
  /** From the vault's root, with forward slashes, in NFC. */
  path: string;
  /** Its path as the disk spells it, if that differs. */
  onDisk?: string;
  modifiedAt: number;
  fingerprint?: string;
  note: Note;
}

type Identity = Pick<SourceRecord, "id" | "fingerprint">;

/** What the index holds of a note: enough to take it out again, and none of its text. */
interface Outline extends Names, Pick<NoteFile, "onDisk"> {
  spellings: Vote[];
  dates: Vote[];
  /** The records that `takeChanges` last gave for it. */
  given: Identity[];
}

/**
 * A note is a record, named as its file is. A folder is the parent of what it holds, and a note that of its
 * checkboxes. Notes may come, change and go at any time, at a cost that depends only on what they touch.
 */
export class Vault {
  /** Set once a change has altered how notes read that it did not touch. Only reading all of them mends that. */
  isOutdated = false;
  readonly #outlines: Section<Outline>;
  /** How many notes lie under each folder. */
  readonly #folders: Section<number>;
  readonly #links: Links;
  readonly #dates: LocalDates;
  readonly #spellings: Spellings;
  /** The notes that were put since `takeChanges`, and with no file, those that were removed. */
  readonly #changed = new Map<string, NoteFile | undefined>();
  readonly #removed: Identity[] = [];
  /** The paths and aliases that have come or gone. */
  readonly #movedNames = new Set<string>();

  constructor(
    private readonly options: Conventions & { type?: string },
    index: VaultIndex,
  ) {
    this.#outlines = new Section(index, "note");
    this.#folders = new Section(index, "folder");
    this.#links = new Links(index);
    this.#dates = new LocalDates(index, options);
    this.#spellings = new Spellings(index);
  }

  put(file: NoteFile): void {
    const { path, onDisk, note } = file;
    const properties = [note, ...note.checkboxes].flatMap((each) => each.properties);
    const [spellings, dates] = [this.#spellings.votesOf(properties), this.#dates.votesOf(path, properties)];
    this.replace(path, { onDisk, spellings, dates, given: [], ...namesIn(note) });
    this.#changed.set(path, file);
  }

  remove(path: string): void {
    if (!this.#outlines.get(path)) return;
    this.replace(path, undefined);
    this.#changed.set(path, undefined);
  }

  /** The files of other notes whose links may now lead elsewhere. `put` them again, before `takeChanges`. */
  takeReferrers(): string[] {
    const referrers = new Set([...this.#movedNames].flatMap((name) => this.#links.referrersTo(name)));
    this.#movedNames.clear();
    return [...referrers].flatMap((path) =>
      this.#changed.has(path) ? [] : (this.#outlines.get(path)?.onDisk ?? path),
    );
  }

  /** The records that may have changed since the last call, and those that are gone. */
  takeChanges(warn: (message: string) => void): {
    records: SourceRecord[];
    tags: SourceTag[];
    removed: Identity[];
  } {
    this.#dates.warn(warn);
    this.isOutdated ||= [this.#dates.settle(), this.#spellings.settle()].includes(true);
    const files = [...this.#changed.values()].flatMap((file) => file ?? []);
    const folders = ancestorsOf([...this.#changed.keys()]);
    this.#changed.clear();
    this.#movedNames.clear();
    const notes = files.flatMap((file) => {
      const { path, note } = file;
      if (note.fault) warn(`${path}: Its front matter ${note.fault}, so it was kept as text.`);
      if (note.oversizedTags > 0)
        warn(`${path}: ${note.oversizedTags} of its tags stayed text. ${TAG_LIMITS}`);
      const records = this.recordsOf(file);
      const given = records.map(({ id, fingerprint }) => ({ id, fingerprint }));
      this.#outlines.set(path, { ...(this.#outlines.get(path) as Outline), given });
      return records;
    });
    const records = [...folders.filter((path) => this.#folders.get(path)).map(folderRecord), ...notes];
    const ids = new Set(records.map(({ id }) => id));
    const removed = [...this.#removed.splice(0), ...folders.map(folderRecord)].filter(
      ({ id }) => !ids.has(id),
    );
    return { records, removed, tags: nestedTags(files.flatMap(({ note }) => note.tags)) };
  }

  private replace(path: string, after: Outline | undefined): void {
    const before = this.#outlines.get(path);
    this.#outlines.set(path, after);
    for (const record of before?.given ?? []) this.#removed.push(record);
    this.#links.replace(path, before, after);
    this.#dates.replace(before?.dates ?? [], after?.dates ?? []);
    this.#spellings.replace(before?.spellings ?? [], after?.spellings ?? []);
    const growth = Number(after !== undefined) - Number(before !== undefined);
    for (const folder of growth ? ancestorsOf([path]) : [])
      this.#folders.set(folder, (this.#folders.get(folder) ?? 0) + growth || undefined);
    const namesOf = (each?: Outline): string[] => (each ? [path, ...each.aliases] : []);
    const [was, is] = [new Set(namesOf(before)), new Set(namesOf(after))];
    for (const name of [...was, ...is]) if (was.has(name) !== is.has(name)) this.#movedNames.add(name);
  }

  private recordsOf(file: NoteFile): SourceRecord[] {
    const { path, note } = file;
    const { type } = this.options;
    const checkboxes = this.checkboxesOf(file);
    const record: SourceRecord = {
      id: idOf(path),
      name: nameOf(path),
      description: note.body || undefined,
      tags: type ? [...new Set([type, ...note.tags])] : note.tags,
      parentId: folderId(path),
      ...(checkboxes.length > 1 && { childOrder: checkboxes.slice(0, MAX_VALUES).map(({ id }) => id) }),
      fingerprint: file.fingerprint,
      ...this.contentOf(note, file, dayOf(path)),
    };
    return [record, ...checkboxes];
  }

  /** A checkbox is known again by its block's id, else by its text. */
  private checkboxesOf(file: NoteFile): SourceRecord[] {
    const { path, note, modifiedAt } = file;
    const numbered = numberer();
    return note.checkboxes.map((checkbox) => {
      const { text, status, section, blockId, tags } = checkbox;
      const key = numbered(blockId ? `^${blockId}` : shortHash(text));
      const isDone = status.toLowerCase() === "x";
      const content = this.contentOf(checkbox, file, {
        done: [isDone],
        status: [{ text: status, type: "text" }],
        ...(section && { section: [section] }),
      });
      const completion = startOf(String(content.fields?.completion?.[0] ?? ""));
      return {
        id: idOf(`${path}#${key}`),
        name: text,
        tags: [CHECKBOX_TAG],
        ...(tags.length > 0 && { mentionedTags: tags }),
        parentId: idOf(path),
        ...(isDone && { doneAt: Number.isNaN(completion) ? modifiedAt : completion }),
        ...content,
      };
    });
  }

  /** The user's own fields win over the `implied` ones. */
  private contentOf(
    { properties, targets }: Annotated,
    { path, modifiedAt }: NoteFile,
    implied: SourceRecord["fields"],
  ): Pick<SourceRecord, "fields" | "links" | "created" | "updated"> {
    const dated = this.#spellings.unified(
      properties.map(
        ([name, texts]): Property => [name, texts.map((text) => this.#dates.respell(name, text))],
      ),
    );
    const fieldValue = (text: string): SourceValue => {
      const link = linkIn(text);
      const target = link && this.#links.resolve(link, path);
      return target ? { text: nameOf(target), ref: idOf(target) } : link?.replace(/^\.\//, "") || text;
    };
    const linked = [...new Set(targets)].map(
      (target) => this.#links.resolve(target, path) ?? unwrittenPath(target),
    );
    return {
      fields: {
        ...implied,
        ...Object.fromEntries(dated.map(([name, texts]) => [name, texts.map(fieldValue)])),
      },
      links: [...new Set(linked)].filter((target) => target !== path).map(idOf),
      updated: modifiedAt,
      ...timesIn(dated),
    };
  }
}

/** A link to an attachment, or to a note that is not written yet, is a link all the same. */
function unwrittenPath(target: string): string {
  const path = target.replace(/^(\.*\/)+/, "");
  return /\.[a-z][a-z\d]{1,5}$/i.test(path) ? path : `${path}.md`;
}

/** The date of a daily note, which Dataview calls `file.day`. */
function dayOf(path: string): SourceRecord["fields"] {
  const day = DAY_IN_NAME.exec(nameOf(path))?.slice(1).filter(Boolean).join("-");
  return day && !Number.isNaN(startOf(day)) ? { day: [day] } : {};
}

function folderRecord(path: string): SourceRecord {
  return { id: idOf(`${path}/`), kind: "container", name: posix.basename(path), parentId: folderId(path) };
}

function folderId(path: string): string | undefined {
  return path.includes("/") ? idOf(`${posix.dirname(path)}/`) : undefined;
}

/** `a/b/c` has `a` and `a/b`. */
function ancestorsOf(paths: string[]): string[] {
  return [
    ...new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)))),
  ];
}

/** `#project/active` extends `#project`. */
function nestedTags(tags: string[]): SourceTag[] {
  const distinct = new Map([...ancestorsOf(tags), ...tags].map((tag) => [tag.toLowerCase(), tag]));
  const nested = [...distinct.values()].filter((tag) => tag.includes("/"));
  return nested.map((name) => ({ name, extends: [posix.dirname(name)] }));
}
