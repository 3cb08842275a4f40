import { splitCommand } from "../text/commands.ts";
import { Column, pushTime, timeAt } from "./column.ts";
import { type Content, unpackMessage } from "./content.ts";
import type { DocSet } from "./doc-set.ts";
import { Lexicon, type LexiconState, USE, type Use } from "./lexicon.ts";
import { Postings } from "./postings.ts";
import {
  type Address,
  ID_MASK,
  type IndexEntry,
  type IndexReader,
  PART_FLAG,
  type Span,
  STOP_FLAG,
} from "./reader.ts";
import { RecentTexts } from "./recent-texts.ts";
import { Speakers, type SpeakersState } from "./speakers.ts";
import { MAX_STATEMENT_WORDS, TERM_TRAITS, TRAIT, traitsOfTerm } from "./traits.ts";

/** A longer message is read in segments, so that showing a match in it costs no more than two of them. */
const SEGMENT_CHARS = 8000;
const SEGMENT = new RegExp(`[^]{1,${SEGMENT_CHARS}}\\S{0,1000}`, "gu");

/** What a word of change is about stands at most this far from it: "moved from npm", "npm was replaced". */
const CHANGE_REACH = 3;
/** No word starts with it. */
const CHANGED = "~";

/** How far back a save looks for the request that it may echo, and how much of that it reads. */
const ECHO_REACH = { messages: 50, words: 500 };

const FLAGS = { [USE.word]: 0, [USE.stopWord]: STOP_FLAG, [USE.part]: PART_FLAG };

/** Takes its arrays off a snapshot's. A column is by document, but `words` is by word, and `header` by entry. */
function columnsOf(arrays: Uint32Array[]) {
  const next = (): Column => new Column(arrays.shift());
  return {
    entry: next(),
    place: next(),
    version: next(),
    length: next(),
    newWords: next(),
    traits: next(),
    speaker: next(),
    origin: next(),
    time: next(),
    savedAt: next(),
    coreStart: next(),
    coreEnd: next(),
    wordsEnd: next(),
    words: next(),
    /** Handles among the recent texts. */
    text: next(),
    header: next(),
  };
}

/** Where a segment starts, among its document's words and in its text's code points. */
type SegmentStart = [word: number, codePoint: number];

export interface DocumentsState {
  entries: IndexEntry[];
  lexicon: LexiconState;
  speakers: SpeakersState;
  replacedAt: [doc: number, time: number][];
  segments: [doc: number, starts: SegmentStart[]][];
}

interface NewDocument {
  /** Of a step, read before its text. */
  purpose?: string;
  text: string;
  traits: number;
  place: number;
  /** A message's revision, or a step's index. */
  version: number;
  /** When it was said or done. */
  time: number;
  /** When it was saved. */
  at: number;
  origin: number;
  speaker?: string;
  /** What to keep among the recent texts. */
  packed?: string;
}

export type DocumentText = Pick<NewDocument, "text" | "traits">;

/** The middle part of a command says what it does. Any other text is all middle. */
function partsOf({ text, traits }: DocumentText): [before: string, core: string, after: string] {
  return traits & TRAIT.command ? splitCommand(text) : ["", text, ""];
}

function isSegmented({ text, traits }: DocumentText): boolean {
  return text.length > 2 * SEGMENT_CHARS && (traits & TRAIT.step) === 0;
}

/** The storage of an index: columns of numbers by document, and postings by term. */
export class Documents implements IndexReader {
  readonly entries: IndexEntry[];
  readonly #columns: ReturnType<typeof columnsOf>;
  readonly #lexicon: Lexicon;
  readonly #postings: Postings;
  readonly #speakers: Speakers;
  readonly #replacedAt: Map<number, number>;
  readonly #segments: Map<number, SegmentStart[]>;
  readonly #recent: RecentTexts;
  /** No part of a snapshot. */
  readonly #changes = new Column();
  /** The save whose documents are being added: where they start, and the words that its person said last before it. */
  #save = { firstDoc: 0, lastRequest: new Set<number>() };

  constructor(state?: DocumentsState, [slots, pool, lists, ...rest]: Uint32Array[] = []) {
    this.entries = state?.entries ?? [];
    this.#columns = columnsOf(rest);
    this.#recent = new RecentTexts(rest);
    this.#lexicon = new Lexicon(state?.lexicon, slots);
    this.#postings = new Postings(pool, lists);
    this.#speakers = new Speakers(state?.speakers);
    this.#replacedAt = new Map(state?.replacedAt);
    this.#segments = new Map(state?.segments);
    for (const term of TERM_TRAITS.keys()) this.#lexicon.admit(term);
  }

  snapshot(): { state: DocumentsState; arrays: Uint32Array[] } {
    const { state: lexicon, slots } = this.#lexicon.snapshot();
    const { pool, lists } = this.#postings.snapshot();
    const columns = Object.values(this.#columns).map((column) => column.view());
    const state = {
      entries: this.entries,
      lexicon,
      speakers: this.#speakers.snapshot(),
      replacedAt: [...this.#replacedAt],
      segments: [...this.#segments],
    };
    return { state, arrays: [slots, pool, lists, ...columns, ...this.#recent.snapshot()] };
  }

  /** The caller fills in its header. */
  addEntry(id: string): IndexEntry {
    const times = { firstTime: Number.MAX_SAFE_INTEGER, lastTime: Number.MIN_SAFE_INTEGER };
    const entry = {
      id,
      number: this.entries.length,
      docs: [],
      openings: [],
      ...times,
    } as unknown as IndexEntry;
    this.entries.push(entry);
    this.#columns.header.push(0);
    return entry;
  }

  keepHeader({ number }: IndexEntry, packed: string): void {
    this.#columns.header.set(number, this.#recent.keep(packed));
  }

  /**
   * Starts the documents of one save. Echoes are sought only in these and in the entry's last request, since the
   * documents between two saves may be another person's, who must have no effect on this one's ranking.
   */
  beginSave(entry: IndexEntry): void {
    const request = entry.docs.slice(-ECHO_REACH.messages).findLast((doc) => this.has(doc, TRAIT.byPerson));
    const words = request === undefined ? [] : this.wordsOf(request).subarray(0, ECHO_REACH.words);
    this.#save = { firstDoc: this.size, lastRequest: new Set(Array.from(words, (id) => id & ID_MASK)) };
  }

  noteChange({ number }: IndexEntry): void {
    this.#changes.push(number);
  }

  /** Analyses a text for a later `add`, and yields after each piece of it. */
  *readAhead(given: DocumentText): Generator<void> {
    for (const piece of isSegmented(given) ? (given.text.match(SEGMENT) ?? []) : partsOf(given))
      yield this.#lexicon.readAhead(piece);
  }

  dropReadAhead(): void {
    this.#lexicon.dropReadAhead();
  }

  add(entry: IndexEntry, given: NewDocument): number {
    const columns = this.#columns;
    const doc = this.size;
    let { traits } = given;
    let length = 0;
    let newWords = 0;
    const opening = entry.openings[0] ?? doc;
    const { firstDoc, lastRequest } = this.#save;
    const isEcho = (id: number, earlier: number): boolean =>
      earlier >= Math.max(firstDoc, opening)
        ? earlier === doc || this.has(earlier, TRAIT.byPerson)
        : lastRequest.has(id);
    const visit = (id: number, use: Use): void => {
      const earlier = this.#postings.add(id, doc);
      columns.words.push(id | FLAGS[use]);
      if (use === USE.part) return;
      traits |= traitsOfTerm(id);
      if (use === USE.stopWord) return;
      length++;
      if (!isEcho(id, earlier)) newWords++;
    };
    if (given.purpose) {
      // It says in plain words what the step is about, so each of its words counts twice.
      this.#lexicon.read(given.purpose, (id, use) => {
        visit(id, use);
        this.#postings.add(id, doc);
      });
    }
    const [before, core, after] = partsOf(given);
    if (before) this.#lexicon.read(before, visit);
    columns.coreStart.push(columns.words.length);
    if (isSegmented(given)) this.readInSegments(doc, core, visit);
    else this.#lexicon.read(core, visit);
    columns.coreEnd.push(columns.words.length);
    if (after) this.#lexicon.read(after, visit);
    columns.wordsEnd.push(columns.words.length);
    columns.entry.push(entry.number);
    columns.place.push(given.place);
    columns.version.push(given.version);
    columns.length.push(length);
    columns.newWords.push(newWords);
    columns.traits.push(traits);
    columns.speaker.push(given.speaker ? this.#speakers.note(given.speaker, entry.number) : 0);
    columns.origin.push(given.origin);
    pushTime(columns.time, given.time);
    pushTime(columns.savedAt, given.at);
    if (traits & TRAIT.tellsChange && !(traits & TRAIT.step) && length <= MAX_STATEMENT_WORDS)
      this.addChanges(doc);
    columns.text.push(given.packed ? this.#recent.keep(given.packed) : 0);
    if ((traits & TRAIT.label) === 0) {
      entry.firstTime = Math.min(entry.firstTime, given.time);
      entry.lastTime = Math.max(entry.lastTime, given.time);
    }
    return doc;
  }

  replace(doc: number, at: number): void {
    this.#columns.traits.set(doc, this.traitsOf(doc) | TRAIT.replaced);
    this.#replacedAt.set(doc, at);
    const entry = this.entryOf(doc);
    entry.replaced ??= [];
    entry.replaced.push(doc);
  }

  get size(): number {
    return this.#columns.entry.length;
  }

  get changeCount(): number {
    return this.#changes.length;
  }

  entryChangedBy(change: number): IndexEntry {
    return this.entries[this.#changes.get(change)] as IndexEntry;
  }

  termId(term: string): number {
    return this.#lexicon.idOf(term);
  }

  changeTermOf(termId: number): number {
    return this.#lexicon.idOf(CHANGED + termId);
  }

  holdersOf(termId: number): number {
    return this.#postings.holders(termId);
  }

  termsStartingWith(prefix: string): string[] {
    return this.#lexicon.startingWith(prefix);
  }

  postingsOf(termId: number, among: Pick<DocSet, "has">, limit?: number): Uint32Array {
    return this.#postings.read(termId, among, limit);
  }

  speakersCalled(term: string, counts: (entry: number) => boolean): number[] {
    return this.#speakers.called(term, counts);
  }

  entryOf(doc: number): IndexEntry {
    return this.entries[this.entryNumberOf(doc)] as IndexEntry;
  }

  entryNumberOf(doc: number): number {
    return this.#columns.entry.get(doc);
  }

  placeOf(doc: number): number {
    return this.#columns.place.get(doc);
  }

  addressOf(doc: number): Address {
    const [{ id }, place, version] = [this.entryOf(doc), this.placeOf(doc), this.#columns.version.get(doc)];
    return this.has(doc, TRAIT.step)
      ? { doc, id, place, revision: 0, step: version }
      : { doc, id, place, revision: version };
  }

  docsOfStep(step: number): number[] {
    return step + 1 < this.size && this.has(step + 1, TRAIT.output) ? [step, step + 1] : [step];
  }

  traitsOf(doc: number): number {
    return this.#columns.traits.get(doc);
  }

  has(doc: number, traits: number): boolean {
    return (this.traitsOf(doc) & traits) !== 0;
  }

  lengthOf(doc: number): number {
    return this.#columns.length.get(doc);
  }

  newWordsOf(doc: number): number {
    return this.#columns.newWords.get(doc);
  }

  wordsOf(doc: number): Uint32Array {
    const { words, wordsEnd } = this.#columns;
    return words.view(doc === 0 ? 0 : wordsEnd.get(doc - 1), wordsEnd.get(doc));
  }

  coreWordsOf(doc: number): Uint32Array {
    const { words, coreStart, coreEnd } = this.#columns;
    return words.view(coreStart.get(doc), coreEnd.get(doc));
  }

  spanAround(doc: number, position: number): Span | undefined {
    const start = this.#segments.get(doc)?.findLast(([word]) => word <= position)?.[1];
    return start === undefined ? undefined : { start, length: 2 * SEGMENT_CHARS };
  }

  speakerOf(doc: number): number {
    return this.#columns.speaker.get(doc);
  }

  timeOf(doc: number): number {
    return timeAt(this.#columns.time, doc);
  }

  originOf(doc: number): number {
    return this.#columns.origin.get(doc);
  }

  wasHeldAt(doc: number, time: number): boolean {
    const replacedAt = this.#replacedAt.get(doc) ?? Number.POSITIVE_INFINITY;
    return timeAt(this.#columns.savedAt, doc) <= time && time < replacedAt;
  }

  contentOf(doc: number): Content | undefined {
    const text = this.#recent.read(this.#columns.text.get(doc));
    const packedHeader = text && this.#recent.read(this.#columns.header.get(this.entryNumberOf(doc)));
    if (!text || !packedHeader) return undefined;
    const header = JSON.parse(packedHeader);
    return this.has(doc, TRAIT.step)
      ? { header, step: JSON.parse(text) }
      : { header, message: unpackMessage(text) };
  }

  private addChanges(doc: number): void {
    const words = this.wordsOf(doc).filter((id) => id < PART_FLAG);
    for (const [at, id] of words.entries()) {
      if ((traitsOfTerm(id & ID_MASK) & TRAIT.tellsChange) === 0) continue;
      for (const near of words.subarray(Math.max(0, at - CHANGE_REACH), at + CHANGE_REACH + 1))
        if (near !== id && near <= ID_MASK) this.#postings.add(this.#lexicon.admit(CHANGED + near), doc);
    }
  }

  private readInSegments(doc: number, text: string, visit: (id: number, use: Use) => void): void {
    const { words } = this.#columns;
    const firstWord = words.length;
    const starts: SegmentStart[] = [];
    let codePoints = 0;
    for (const [segment] of text.matchAll(SEGMENT)) {
      starts.push([words.length - firstWord, codePoints]);
      this.#lexicon.read(segment, visit);
      codePoints += segment.length - (segment.match(/[\uDC00-\uDFFF]/g)?.length ?? 0);
    }
    this.#segments.set(doc, starts);
  }
}
