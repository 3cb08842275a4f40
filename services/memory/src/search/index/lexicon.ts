import { scan, tokensIn, type Word } from "../text/words.ts";
import { WordTable } from "./word-table.ts";

const MAX_SPELLINGS = 150_000;
const PAGE_TERMS = 4096;
const USE_BITS = 2;

/** How a term stands in a text. */
export const USE = { word: 0, stopWord: 1, part: 2 } as const;
export type Use = (typeof USE)[keyof typeof USE];

export interface LexiconState {
  seed: number;
  size: number;
  pages: string[];
  unpaged: string[];
}

/** Numbers one index's terms, from 1. */
export class Lexicon {
  readonly #ids: WordTable;
  /** Tokens that came to a single term, so that they are analysed once. A value is twice the id, plus the use. */
  #spellings = new WordTable();
  /** All terms, each between line ends: a few long strings cost the collector less than a million short ones. */
  readonly #pages: string[];
  readonly #unpaged: string[];
  /** The terms of the texts that were read ahead: each an id, followed by the bits of its use. */
  readonly #readAhead = new Map<string, Uint32Array>();

  constructor(state?: LexiconState, slots?: Uint32Array) {
    this.#ids = new WordTable(state?.seed, state?.size, slots);
    this.#pages = state?.pages ?? [];
    this.#unpaged = state?.unpaged ?? [];
  }

  snapshot(): { state: LexiconState; slots: Uint32Array } {
    const { seed, size, slots } = this.#ids;
    return { state: { seed, size, pages: this.#pages, unpaged: this.#unpaged }, slots };
  }

  /** 0 if no text has had it. */
  idOf(term: string): number {
    return this.#ids.get(term);
  }

  startingWith(prefix: string): string[] {
    const terms = this.#unpaged.filter((term) => term.startsWith(prefix));
    const opening = `\n${prefix}`;
    for (const page of this.#pages) {
      for (let at = page.indexOf(opening); at >= 0; at = page.indexOf(opening, at + 1))
        terms.push(page.slice(at + 1, page.indexOf("\n", at + 1)));
    }
    return terms;
  }

  /** Visits the terms of a text in order, and numbers those that are new. */
  read(text: string, visit: (id: number, use: Use) => void): void {
    const analysed = this.#readAhead.size > 0 ? this.#readAhead.get(text) : undefined;
    if (!analysed) this.analyse(text, visit);
    else for (const term of analysed) visit(term >>> USE_BITS, (term % 2 ** USE_BITS) as Use);
  }

  /** Does the slow part of `read` beforehand. No search can tell, since no document has the new terms yet. */
  readAhead(text: string): void {
    const terms: number[] = [];
    this.analyse(text, (id, use) => terms.push((id << USE_BITS) | use));
    this.#readAhead.set(text, Uint32Array.from(terms));
  }

  dropReadAhead(): void {
    this.#readAhead.clear();
  }

  private analyse(text: string, visit: (id: number, use: Use) => void): void {
    for (const token of tokensIn(text)) {
      const known = this.#spellings.get(token);
      if (known === 0) scan(token, (word) => this.learn(token, word, visit));
      else visit(known >>> 1, (known & 1) as Use);
    }
  }

  private learn(token: string, word: Word, visit: (id: number, use: Use) => void): void {
    const id = this.admit(word.term);
    const use = word.isStop ? USE.stopWord : USE.word;
    visit(id, use);
    for (const part of word.parts) visit(this.admit(part), USE.part);
    if (word.isCharacter || word.parts.length > 0) return;
    if (this.#spellings.size === MAX_SPELLINGS) this.#spellings = new WordTable();
    this.#spellings.add(token, 2 * id + use);
  }

  /** Numbers a term, if it is new. */
  admit(term: string): number {
    const known = this.#ids.get(term);
    if (known > 0) return known;
    this.#ids.add(term, this.#ids.size + 1);
    if (this.#unpaged.push(term) === PAGE_TERMS)
      this.#pages.push(["", ...this.#unpaged.splice(0), ""].join("\n"));
    return this.#ids.size;
  }
}
