import { endOf, startOf } from "@shoal/contracts/time";
import { type Filters, labelTest } from "../../catalogue/queries.ts";
import { mayRead } from "../../catalogue/visibility.ts";
import { Column } from "./column.ts";
import { DocSet } from "./doc-set.ts";
import type { IndexEntry, IndexReader } from "./reader.ts";
import { TRAIT } from "./traits.ts";

export interface ScopeFilters extends Omit<Filters, "repo" | "repos" | "file" | "branch"> {
  as_of?: string;
  /** Every stored name of one repository. */
  repos?: readonly string[];
  /** Notes that have no repository pass `repos` too. */
  withGlobalNotes?: boolean;
  /** A path or its tail. Only conversations that changed it pass. */
  file?: string;
  branch?: string;
  /** A client's own id of a session to leave out. */
  exceptSession?: string;
  /** Leaves out the steps whose text was fetched from the web. */
  exceptWeb?: boolean;
  only?: keyof typeof TRAITS_OF_ONLY;
}

/** A document passes if, of the traits in the mask, it has just those wanted. */
const TRAITS_OF_ONLY = {
  messages: { mask: TRAIT.step, wanted: 0 },
  steps: { mask: TRAIT.step, wanted: TRAIT.step },
  failures: { mask: TRAIT.failed, wanted: TRAIT.failed },
};

const FILTER_NAMES: Record<keyof ScopeFilters, true> = {
  project_id: true,
  kind: true,
  author: true,
  mine: true,
  visibility: true,
  source: true,
  thread_id: true,
  tags: true,
  date_from: true,
  date_to: true,
  as_of: true,
  repos: true,
  withGlobalNotes: true,
  file: true,
  branch: true,
  exceptSession: true,
  exceptWeb: true,
  only: true,
};

/**
 * The part of an index that one person's search may see. Rarity and average length are measured within it, so
 * the private things of others change no score.
 */
export class SearchScope {
  entryCount = 0;
  /** Of messages and steps. */
  docCount = 0;
  totalLength = 0;
  readonly asOf?: number;
  readonly #visible: DocSet;
  /** By entry, of its visible messages and steps. */
  readonly #docCounts = new Column();
  readonly #lengths = new Column();
  readonly #passesEntry: (entry: IndexEntry) => boolean;
  readonly #passesDoc: (doc: number) => boolean;
  /** Nothing until the entries have been counted once. */
  #seenChanges?: number;
  /** When the next of its notes expires. */
  #validUntil = Number.POSITIVE_INFINITY;
  #hasMetUnreadable = false;

  static keyOf(filters: ScopeFilters): string {
    return JSON.stringify(Object.keys(FILTER_NAMES).map((name) => filters[name as keyof ScopeFilters]));
  }

  constructor(
    readonly index: IndexReader,
    readonly person: string,
    filters: ScopeFilters,
  ) {
    this.asOf = filters.as_of === undefined ? undefined : endOf(filters.as_of);
    this.#visible = new DocSet(index.size);
    this.#passesEntry = entryTest(person, filters);
    this.#passesDoc = docTest(index, filters, this.asOf);
  }

  get averageLength(): number {
    return Math.max(1, this.totalLength / Math.max(1, this.docCount));
  }

  isValidAt(now: number): boolean {
    return now < this.#validUntil;
  }

  catchUp(now: number): void {
    const { index } = this;
    const since = this.#seenChanges;
    if (since === index.changeCount) return;
    this.#seenChanges = index.changeCount;
    this.#visible.reserve(index.size);
    for (const column of [this.#docCounts, this.#lengths])
      column.extend(index.entries.length - column.length);
    const changed =
      since === undefined
        ? index.entries
        : new Set(
            Array.from({ length: index.changeCount - since }, (_, at) => index.entryChangedBy(since + at)),
          );
    for (const entry of changed) this.count(entry, now);
  }

  lengthOf(entry: number): number {
    return this.#lengths.get(entry);
  }

  sees(doc: number): boolean {
    return this.#visible.has(doc);
  }

  seesEntry(entry: number): boolean {
    return this.#docCounts.get(entry) > 0;
  }

  holds(term: string): boolean {
    return this.index.postingsOf(this.index.termId(term), this.#visible, 1).length > 0;
  }

  /** How many of the documents that the person may read have a term, whatever the filters. */
  holdersOf(term: string): number {
    const { index, person } = this;
    const termId = index.termId(term);
    if (!this.#hasMetUnreadable) return index.holdersOf(termId);
    return index.postingsOf(termId, { has: (doc) => mayRead(person, index.entryOf(doc)) }).length;
  }

  postingsOf(termId: number): Uint32Array {
    return this.index.postingsOf(termId, this.#visible);
  }

  /** The messages up to `reach` places before and after one. */
  around(message: number, reach: number): number[] {
    const place = this.index.placeOf(message);
    return this.index
      .entryOf(message)
      .docs.slice(Math.max(0, place - reach), place + reach + 1)
      .filter((each) => this.sees(each));
  }

  speakersCalled(term: string): number[] {
    return this.index.speakersCalled(term, (entry) => this.seesEntry(entry));
  }

  private count(entry: IndexEntry, now: number): void {
    const { index } = this;
    const { number, retiredAt = Number.POSITIVE_INFINITY } = entry;
    this.#hasMetUnreadable ||= !mayRead(this.person, entry);
    const isInside = !entry.isHidden && (this.asOf ?? now) < retiredAt && this.#passesEntry(entry);
    if (!isInside && !this.seesEntry(number)) return;
    if (isInside && this.asOf === undefined) this.#validUntil = Math.min(this.#validUntil, retiredAt);

    const steps = entry.steps?.flatMap((step) => index.docsOfStep(step)) ?? [];
    const others = [...(entry.replaced ?? []), ...(entry.label ? [entry.label.doc] : [])];
    const labels: number[] = [];
    let [docCount, length] = [0, 0];
    for (const docs of [entry.docs, steps, others]) {
      for (const doc of docs) {
        this.#visible.delete(doc);
        if (!isInside || !this.#passesDoc(doc)) continue;
        if (index.has(doc, TRAIT.label)) {
          labels.push(doc);
          continue;
        }
        this.#visible.add(doc);
        docCount++;
        length += index.lengthOf(doc);
      }
    }
    if (docCount > 0) for (const label of labels) this.#visible.add(label);

    this.entryCount += Number(docCount > 0) - Number(this.seesEntry(number));
    this.docCount += docCount - this.#docCounts.get(number);
    this.totalLength += length - this.lengthOf(number);
    this.#docCounts.set(number, docCount);
    this.#lengths.set(number, length);
  }
}

function entryTest(person: string, filters: ScopeFilters): (entry: IndexEntry) => boolean {
  const { repos, file, branch, exceptSession } = filters;
  const passes = labelTest(person, filters);
  const isInRepo = ({ repo, kind }: IndexEntry): boolean =>
    repo === undefined ? filters.withGlobalNotes === true && kind === "note" : repos?.includes(repo) === true;
  return (entry) =>
    passes(entry) &&
    (repos === undefined || isInRepo(entry)) &&
    (exceptSession === undefined || entry.session !== exceptSession) &&
    (branch === undefined || entry.branches?.includes(branch) === true) &&
    (file === undefined || entry.files?.some((path) => isSameFile(path, file)) === true);
}

/** Stored paths are relative to their repository, and the one asked for may be a tail of that, or absolute. */
function isSameFile(stored: string, given: string): boolean {
  const asked = given.replaceAll("\\", "/").replace(/^\.\//, "");
  return (
    stored === asked ||
    stored.endsWith(`/${asked}`) ||
    (/^([/~]|[a-z]:)/i.test(asked) && asked.endsWith(`/${stored}`))
  );
}

function docTest(index: IndexReader, filters: ScopeFilters, asOf?: number): (doc: number) => boolean {
  const { date_from, date_to, only, exceptWeb } = filters;
  const first = date_from === undefined ? Number.NEGATIVE_INFINITY : startOf(date_from);
  const last = date_to === undefined ? Number.POSITIVE_INFINITY : endOf(date_to);
  const { mask, wanted } = only ? TRAITS_OF_ONLY[only] : { mask: 0, wanted: 0 };
  const tested = mask | (exceptWeb ? TRAIT.web : 0);
  return (doc) => {
    if (asOf === undefined ? index.has(doc, TRAIT.replaced) : !index.wasHeldAt(doc, asOf)) return false;
    if ((index.traitsOf(doc) & tested) !== wanted) return false;
    const time = index.timeOf(doc);
    return (first <= time && time <= last) || index.has(doc, TRAIT.label);
  };
}
