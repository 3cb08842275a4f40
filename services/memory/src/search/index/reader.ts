import type { Header } from "@shoal/contracts/memory/events";
import type { Content } from "./content.ts";
import type { DocSet } from "./doc-set.ts";

/** Marks a term id, among a document's words, as a piece of the word before it. */
export const PART_FLAG = 2 ** 29;
/** Marks one as a stop word. */
export const STOP_FLAG = 2 ** 28;
/** Takes both marks off. */
export const ID_MASK = STOP_FLAG - 1;

/** A conversation or a note. */
export interface IndexEntry
  extends Pick<Header, "kind" | "author" | "visibility" | "project" | "source" | "tags" | "repo" | "time"> {
  id: string;
  number: number;
  thread?: string;
  /** The id that its client gave it. */
  session?: string;
  branches?: string[];
  /** What its steps changed. */
  files?: string[];
  /** From this time on a note is not found: it has expired, or another has superseded it. */
  retiredAt?: number;
  /** It is forgotten or erased. */
  isHidden: boolean;
  /** The documents of its newest revision's messages, by place. */
  docs: number[];
  /** The documents of its steps, by index. */
  steps?: number[];
  /** Its documents that others have replaced. */
  replaced?: number[];
  /** Its first message in each revision that changed it. */
  openings: number[];
  label?: { doc: number; text: string };
  /** Its earliest and latest message or step. */
  firstTime: number;
  lastTime: number;
}

/** Where a document's text is in the catalogue: a message has a place and a revision, a step an index. */
export interface Address {
  doc: number;
  id: string;
  place: number;
  revision: number;
  step?: number;
}

/** A stretch of a text, in code points. */
export interface Span {
  start: number;
  length: number;
}

/**
 * What ranking may ask of one space's index. A document is a message, a step, a step's output (which is the
 * document after its step's), or an entry's label: its title, tags and summary. Documents are numbered from 0.
 * The numbers hold for this object only, and a rebuild after an erasure makes another.
 */
export interface IndexReader {
  readonly size: number;
  readonly entries: readonly IndexEntry[];
  /** How many changes it has taken since it was loaded. */
  readonly changeCount: number;
  entryChangedBy(change: number): IndexEntry;

  /** 0 if no document has the term. */
  termId(term: string): number;
  termsStartingWith(prefix: string): string[];
  /** The id of a term that stands for "this term has changed", as npm has in "we moved from npm". 0 if none says so. */
  changeTermOf(termId: number): number;
  /** How many documents have the term, whoever may read them. Nothing that a reply shows may depend on it. */
  holdersOf(termId: number): number;
  /** A term's postings among some documents, or the first `limit` of them. */
  postingsOf(termId: number, among: Pick<DocSet, "has">, limit?: number): Uint32Array;
  /** Those who have the term in their name, and speak in an entry that counts. */
  speakersCalled(term: string, counts: (entry: number) => boolean): number[];

  entryOf(doc: number): IndexEntry;
  entryNumberOf(doc: number): number;
  /** Of a message, its place. Of a step, how many messages precede it. */
  placeOf(doc: number): number;
  addressOf(doc: number): Address;
  /** A step, and its output if it has any. */
  docsOfStep(step: number): number[];
  traitsOf(doc: number): number;
  /** Whether it has any of these traits. */
  has(doc: number, traits: number): boolean;
  /** In words, without stop words. */
  lengthOf(doc: number): number;
  /** How many of those words are neither repeated nor an echo of a person in its conversation. */
  newWordsOf(doc: number): number;
  /** Its term ids in order, each word followed by its pieces. */
  wordsOf(doc: number): Uint32Array;
  /** Of a command, those that say what it does: without its purpose, its `cd` and the trimming of its output. */
  coreWordsOf(doc: number): Uint32Array;
  /** Of a very long message, the stretch that holds the word at a position of `wordsOf`. */
  spanAround(doc: number, position: number): Span | undefined;
  /** 0 if it has no name. */
  speakerOf(doc: number): number;
  /** When it was said or done. */
  timeOf(doc: number): number;
  /** A hash of a message's history or of a step's key, which its copy in a resumed or forked session shares. */
  originOf(doc: number): number;
  /** Whether it had been saved at a time, and not yet replaced. */
  wasHeldAt(doc: number, time: number): boolean;
  /** Nothing unless it was saved lately: the rest is read from the catalogue. */
  contentOf(doc: number): Content | undefined;
}
