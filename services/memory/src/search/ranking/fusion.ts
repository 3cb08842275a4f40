import type { Span } from "../index/reader.ts";
import type { SearchScope } from "../index/scope.ts";
import { TRAIT } from "../index/traits.ts";
import type { Query } from "../text/query.ts";
import type { Priors } from "./priors.ts";

/** One setting for every model and every kind of text. */
const MEANING = {
  /** What the nearest document gains, where the best match by words has 1. */
  ofSentence: 1,
  ofKeywords: 0.5,
  /** What it gains besides if no passage holds the query's words, so that even the best match by them is chance. */
  withoutWords: 2,
  /** The share of all this that is left far from a period that the query names. A vector knows nothing of time. */
  outsidePeriod: 0.3,
  /** What a message borrows from the one before it and the one after it, as it does of their words. */
  previous: 0.3,
  next: 0.15,
  /** Something is always nearest. Under this cosine, meaning alone does not make it a hit. */
  unrelated: 0.25,
  /** From this cosine on, a text says much the same as the query. */
  close: 0.7,
  /** If even the nearest is under this cosine, all gain less. */
  weak: 0.35,
  /** Above 1, since the many documents that are somewhat near tell little. */
  power: 1.5,
};

/** How near in meaning a scope's documents are to a query. */
export interface Similar {
  /** The nearest first. */
  nearest: readonly number[];
  /** The cosine that a passage of the scope usually has with the query. */
  usual: number;
  /** A document's nearest passage, if it has any vector. */
  of(doc: number): { cosine: number; span: Span } | undefined;
}

/** A quoted phrase, a hash or a path means only itself, and a period alone has no subject. */
export function hasMeaning({ isOnlyPhrases, isOnlyPeriods, isHash, isPath }: Query): boolean {
  return !(isOnlyPhrases || isOnlyPeriods || isHash || isPath);
}

/** Joins meaning to a ranking by words. */
export class Fusion {
  /** The documents that meaning puts forward. */
  readonly candidates: number[];
  readonly #range: number;

  constructor(
    private readonly scope: SearchScope,
    private readonly query: Query,
    private readonly similar: Similar,
    private readonly priors: Priors,
  ) {
    const cosineOf = (doc?: number): number => (doc === undefined ? 0 : (similar.of(doc)?.cosine ?? 0));
    this.candidates = similar.nearest.filter((doc) => scope.sees(doc) && cosineOf(doc) >= MEANING.unrelated);
    this.#range = Math.max(cosineOf(similar.nearest[0]), MEANING.weak) - similar.usual;
  }

  /** What meaning adds to a document's fit by words, given its own strength by words and that of the best match. */
  gainOf(doc: number, strength: number, bestStrength: number): number {
    const { index } = this.scope;
    const { isSentence, periods } = this.query;
    // An output has no vector, nor has a message that was saved a moment ago. Neither should lose by that.
    let nearness = this.similar.of(doc) ? this.nearnessOf(doc) : strength;
    if (isSentence && !index.has(doc, TRAIT.step | TRAIT.label)) {
      const [{ docs }, place] = [index.entryOf(doc), index.placeOf(doc)];
      nearness +=
        MEANING.previous * this.nearnessOf(docs[place - 1]) + MEANING.next * this.nearnessOf(docs[place + 1]);
    }
    const weight =
      (isSentence ? MEANING.ofSentence : MEANING.ofKeywords) + MEANING.withoutWords * (1 - bestStrength) ** 2;
    const timeliness = periods.length > 0 ? Math.max(MEANING.outsidePeriod, this.priors.timeliness(doc)) : 1;
    return weight * nearness * timeliness;
  }

  /** From the usual cosine, which is 0, to the best, which is 1. A cosine by itself means something else with every model. */
  private nearnessOf(doc: number | undefined): number {
    const found = doc !== undefined && this.scope.sees(doc) ? this.similar.of(doc) : undefined;
    const above = found ? found.cosine - this.similar.usual : 0;
    return above > 0 && this.#range > 0 ? Math.min(1, above / this.#range) ** MEANING.power : 0;
  }
}

/** A cosine on the scale of `Hit.strength`. */
export function likenessOf(cosine = 0): number {
  return Math.min(1, Math.max(0, (cosine - MEANING.unrelated) / (MEANING.close - MEANING.unrelated)));
}
