import { docOf } from "../index/postings.ts";
import { ID_MASK, type IndexReader, PART_FLAG } from "../index/reader.ts";
import type { SearchScope } from "../index/scope.ts";

/** Finds words in a row, in one pass over a document, however long the phrase (Knuth, Morris and Pratt). */
export class Phrase {
  readonly #ids: number[];
  /** By how many words have matched: how many of them still do after the next one fails. */
  readonly #fallback = [0, 0];

  constructor(
    private readonly index: IndexReader,
    terms: readonly string[],
  ) {
    this.#ids = terms.map((term) => index.termId(term));
    for (let at = 1; at < terms.length; at++)
      this.#fallback.push(this.advance(this.#fallback[at] as number, this.#ids[at] as number));
  }

  /** The position in the document's words where it first ends, or -1. */
  endIn(doc: number): number {
    const words = this.index.wordsOf(doc);
    for (let at = 0, matched = 0; at < words.length; at++) {
      const id = words[at] as number;
      if (id >= PART_FLAG) continue;
      matched = this.advance(matched, id & ID_MASK);
      if (matched === this.#ids.length) return at;
    }
    return -1;
  }

  private advance(matched: number, id: number): number {
    let kept = matched;
    while (kept > 0 && this.#ids[kept] !== id) kept = this.#fallback[kept] as number;
    return this.#ids[kept] === id ? kept + 1 : 0;
  }
}

/** For each document that holds any of the phrases, how many it holds. */
export function phraseHolders(scope: SearchScope, phrases: readonly string[][]): Map<number, number> {
  const { index } = scope;
  const holders = new Map<number, number>();
  for (const terms of phrases) {
    const phrase = new Phrase(index, terms);
    const rarest = terms
      .map((term) => index.termId(term))
      .reduce((a, b) => (index.holdersOf(a) <= index.holdersOf(b) ? a : b));
    for (const posting of scope.postingsOf(rarest)) {
      const doc = docOf(posting);
      if (phrase.endIn(doc) >= 0) holders.set(doc, (holders.get(doc) ?? 0) + 1);
    }
  }
  return holders;
}
