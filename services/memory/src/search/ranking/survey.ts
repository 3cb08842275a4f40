import { countOf, docOf } from "../index/postings.ts";
import type { SearchScope } from "../index/scope.ts";
import { TRAIT } from "../index/traits.ts";
import { rarity, saturate, type Term } from "./terms.ts";

/**
 * By document, its place among the matches. One serves every search, as a ranking never waits. It is never cleared:
 * a place counts only if the match there is that document (a sparse set).
 */
let sharedPlaces = new Uint32Array();

/** Plain BM25 of every match, and of every conversation as if it were one text. The best of each scores 1. */
export class Survey {
  /** How many documents hold a telling term. Those with the most telling come first, and the newest of them first. */
  size = 0;
  readonly #docs: Uint32Array;
  readonly #scores: Float32Array;
  /** By match, `bitOf` each term that it holds. */
  readonly #held: Int32Array;
  #allHeld = 0;
  #bestScore = Number.MIN_VALUE;

  readonly #entryScores: Float32Array;
  readonly #matchCounts: Uint32Array;
  #bestEntryScore = Number.MIN_VALUE;

  /** Terms that are not `telling` make no document a match, and only add to those that are. */
  constructor(
    private readonly scope: SearchScope,
    terms: readonly Term[],
    telling: readonly Term[],
  ) {
    const { size, entries } = scope.index;
    const room = Math.min(
      size,
      telling.reduce((sum, { postings }) => sum + postings.length, 0),
    );
    this.#docs = new Uint32Array(room);
    this.#scores = new Float32Array(room);
    this.#held = new Int32Array(room);
    this.#entryScores = new Float32Array(entries.length);
    this.#matchCounts = new Uint32Array(entries.length);
    if (sharedPlaces.length < size) sharedPlaces = new Uint32Array(Math.ceil(size * 1.5));
    const entryCounts = new Uint32Array(entries.length);
    for (const term of telling) this.scoreEntries(term, this.admit(term, entryCounts), entryCounts);
    for (const [place, term] of terms.entries()) this.scoreMatches(term, bitOf(place));
  }

  docAt(match: number): number {
    return this.#docs[match] as number;
  }

  scoreAt(match: number): number {
    return (this.#scores[match] as number) / this.#bestScore;
  }

  holdsAllAt(match: number): boolean {
    return this.#held[match] === this.#allHeld;
  }

  /** `bitOf` each term that a document holds; 0 if it is no match. */
  termsHeldBy(doc: number): number {
    const match = this.placeOf(doc);
    return match < 0 ? 0 : (this.#held[match] as number);
  }

  scoreOfEntry(entry: number): number {
    return (this.#entryScores[entry] as number) / this.#bestEntryScore;
  }

  /** How many of its messages and steps hold a term. */
  matchCountOf(entry: number): number {
    return this.#matchCounts[entry] as number;
  }

  /** -1 if it is no match. */
  private placeOf(doc: number): number {
    const place = sharedPlaces[doc] as number;
    return place < this.size && this.#docs[place] === doc ? place : -1;
  }

  /** Makes a term's holders matches. Also counts the term by entry, and returns the entries that have it. */
  private admit({ postings }: Term, entryCounts: Uint32Array): number[] {
    const { index } = this.scope;
    const holders: number[] = [];
    for (let at = postings.length - 1; at >= 0; at--) {
      const posting = postings[at] as number;
      const doc = docOf(posting);
      const entry = index.entryNumberOf(doc);
      if (this.placeOf(doc) < 0) {
        this.#docs[this.size] = doc;
        sharedPlaces[doc] = this.size++;
        if (!index.has(doc, TRAIT.label)) (this.#matchCounts[entry] as number)++;
      }
      if (entryCounts[entry] === 0) holders.push(entry);
      (entryCounts[entry] as number) += countOf(posting);
    }
    return holders;
  }

  private scoreMatches({ postings, value }: Term, bit: number): void {
    const { index, averageLength } = this.scope;
    const [scores, held] = [this.#scores, this.#held];
    let best = this.#bestScore;
    for (let at = 0; at < postings.length; at++) {
      const posting = postings[at] as number;
      const doc = docOf(posting);
      const match = this.placeOf(doc);
      if (match < 0) continue;
      const score =
        (scores[match] as number) + value * saturate(countOf(posting), index.lengthOf(doc) / averageLength);
      scores[match] = score;
      (held[match] as number) |= bit;
      if (score > best) best = score;
    }
    this.#bestScore = best;
    if (postings.length > 0) this.#allHeld |= bit;
  }

  private scoreEntries({ weight }: Term, holders: readonly number[], counts: Uint32Array): void {
    const { scope } = this;
    const scores = this.#entryScores;
    const value = weight * rarity(holders.length, scope.entryCount);
    const averageLength = Math.max(1, scope.totalLength / scope.entryCount);
    let best = this.#bestEntryScore;
    for (let at = 0; at < holders.length; at++) {
      const entry = holders[at] as number;
      const score =
        (scores[entry] as number) +
        value * saturate(counts[entry] as number, scope.lengthOf(entry) / averageLength);
      scores[entry] = score;
      if (score > best) best = score;
      counts[entry] = 0;
    }
    this.#bestEntryScore = best;
  }
}

/** By a term's place in its query. Past 32 terms some share a bit, which then says that a document may hold them. */
export function bitOf(place: number): number {
  return 1 << place;
}
