import FlatQueue from "flatqueue";
import type { IndexReader } from "../search/index/reader.ts";
import { TRAIT } from "../search/index/traits.ts";

/** Words serve these better than meaning: titles, paths, diffs and the output of commands. */
const NEVER = TRAIT.label | TRAIT.output | TRAIT.edit;
/** From first to last. Whatever has none of these traits is an assistant's answer. */
const URGENCY = [
  TRAIT.byPerson | TRAIT.prose | TRAIT.git,
  0,
  TRAIT.command,
  TRAIT.narrates | TRAIT.byMachine,
];
/** More than any time in epoch milliseconds, and small enough that sums with one stay exact. */
const TIME_SPAN = 2 ** 49;

/** Which documents of one index still lack their vectors in memory, and which of them come first. */
export class Backlog {
  /** The documents below this one have been taken in. */
  #seen = 0;
  #seenChanges = 0;
  /** Not yet looked for in the database. The newest is last. */
  readonly #unchecked: number[] = [];
  readonly #missing = new FlatQueue<number>();
  /** Forgotten when their turn came, and so never shown to an embedder. They may be restored. */
  #hidden: number[] = [];
  readonly #skipped: number;

  constructor(
    private readonly index: IndexReader,
    withSteps: boolean,
  ) {
    this.#skipped = NEVER | TRAIT.replaced | (withSteps ? 0 : TRAIT.step);
  }

  get size(): number {
    return this.#unchecked.length + this.#missing.length;
  }

  /** In no order. */
  docs(): number[] {
    return [...this.#unchecked, ...Array.from(this.#missing.ids).slice(0, this.#missing.length)];
  }

  /** Takes in what the index has gained since the last call. */
  refresh(): void {
    const { index } = this;
    for (; this.#seen < index.size; this.#seen++)
      if (!index.has(this.#seen, this.#skipped)) this.#unchecked.push(this.#seen);
    if (this.#seenChanges === index.changeCount) return;
    this.#seenChanges = index.changeCount;
    this.#hidden = this.#hidden.filter((doc) => index.entryOf(doc).isHidden || !this.#unchecked.push(doc));
  }

  /** The newest of those whose vectors may be in the database. */
  takeUnchecked(count: number): number[] {
    return this.#unchecked.splice(-count);
  }

  addMissing(docs: readonly number[]): void {
    for (const doc of docs) {
      const matched = URGENCY.findIndex((traits) => this.index.has(doc, traits));
      const urgency = matched < 0 ? URGENCY.indexOf(0) : matched;
      this.#missing.push(doc, urgency * TIME_SPAN - this.index.timeOf(doc));
    }
  }

  /** The most telling and then the newest of those without vectors, until either limit is reached. */
  takeMissing(maxDocs: number, maxWords: number): number[] {
    const { index } = this;
    const docs: number[] = [];
    for (let words = 0; this.#missing.length > 0 && docs.length < maxDocs && words < maxWords; ) {
      const doc = this.#missing.pop() as number;
      if (index.has(doc, TRAIT.replaced)) continue;
      if (index.entryOf(doc).isHidden) this.#hidden.push(doc);
      else {
        docs.push(doc);
        words += index.lengthOf(doc);
      }
    }
    return docs;
  }
}
