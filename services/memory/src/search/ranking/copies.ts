import type { IndexReader } from "../index/reader.ts";
import { TRAIT } from "../index/traits.ts";

/**
 * Tells when a document only repeats one that it was shown before: a step that its session took again, or a message
 * or step that a resumed or forked session took over. Equal words alone make no copy, and nor does another repository or author.
 */
export class Copies {
  /** By the hash of their words. */
  readonly #seen = new Map<number, number[]>();

  constructor(private readonly index: IndexReader) {}

  isCopy(doc: number): boolean {
    const words = this.index.wordsOf(doc);
    let hash = 0;
    for (let at = 0; at < words.length; at++) hash = Math.imul(hash ^ (words[at] as number), 0x01000193) >> 1;
    const alike = this.#seen.get(hash);
    if (alike?.some((other) => this.isSameEvent(doc, other))) return true;
    if (alike) alike.push(doc);
    else this.#seen.set(hash, [doc]);
    return false;
  }

  private isSameEvent(a: number, b: number): boolean {
    const { index } = this;
    const [first, second] = [index.entryOf(a), index.entryOf(b)];
    if (index.has(a, TRAIT.step) !== index.has(b, TRAIT.step)) return false;
    if (first === second) return index.has(a, TRAIT.step);
    if (
      first.author !== second.author ||
      first.repo !== second.repo ||
      first.kind === "note" ||
      index.has(a, TRAIT.label)
    )
      return false;
    const isSameMoment =
      index.has(a, TRAIT.dated) && index.has(b, TRAIT.dated) && index.timeOf(a) === index.timeOf(b);
    return isSameMoment || index.originOf(a) === index.originOf(b);
  }
}
