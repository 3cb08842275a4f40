import { docOf } from "../index/postings.ts";
import type { SearchScope } from "../index/scope.ts";
import type { Query, QueryTerm } from "../text/query.ts";
import { WEIGHTS } from "./weights.ts";

const PLENTY_OF_MATCHES = 1000;
const FAINT_SHARE = 0.25;
/** In a small memory every word that occurs looks common. Rarity is judged as if it held this many more messages. */
export const IMAGINED_MESSAGES = 200;
/** A match is at full strength once it is as unlikely as this many words that occur only once. */
const RARE_WORDS_OF_FULL_STRENGTH = 1.5;

/** A query's term, as a scope knows it. */
export interface Term extends QueryTerm {
  postings: Uint32Array;
  /** Its weight in the query, times its rarity and its recurrence. */
  value: number;
  /** Those in the scope who are called by it. */
  speakers: number[];
}

export function termsOf(scope: SearchScope, query: Query): Term[] {
  return query.terms.map(({ term, weight: given, isName, isDate, isGuess }) => {
    const postings = scope.postingsOf(scope.index.termId(term));
    const speakers = scope.speakersCalled(term);
    const weight =
      given *
      (speakers.length > 0 ? WEIGHTS.speakerTerm : isGuess && query.isSentence ? WEIGHTS.guessedTerm : 1);
    return {
      term,
      weight,
      isName,
      isDate,
      isGuess,
      postings,
      speakers,
      value:
        weight *
        rarity(postings.length, scope.docCount) *
        recurrenceOf(postings, scope) ** WEIGHTS.recurrence,
    };
  });
}

/**
 * The terms that draw up the shortlist. The commonest cost the most and say the least, so once there are
 * plenty of matches without them, they only add to those.
 */
export function tellingTerms(terms: readonly Term[]): Term[] {
  const found = terms.filter(({ postings }) => postings.length > 0).sort((a, b) => b.value - a.value);
  const total = found.reduce((sum, { value }) => sum + value, 0);
  let [matches, taken] = [0, 0];
  return found.filter(({ postings, value }) => {
    if (matches >= PLENTY_OF_MATCHES && total - taken < FAINT_SHARE * total) return false;
    matches += postings.length;
    taken += value;
    return true;
  });
}

/** Gives a match's strength from the share that it holds of those terms that the scope has. */
export function strengthMeter({ docCount }: SearchScope, terms: readonly Term[]): (share: number) => number {
  const size = docCount + IMAGINED_MESSAGES;
  let [known, total] = [0, Number.MIN_VALUE];
  for (const { weight, postings } of terms) {
    total += weight * rarity(postings.length, size);
    if (postings.length > 0) known += weight * rarity(postings.length, size);
  }
  const enough = Math.max(total, RARE_WORDS_OF_FULL_STRENGTH * rarity(1, size));
  return (share) => Math.min(1, (share * known) / enough);
}

/** How many messages hold a term, on average, in a conversation that has it. */
function recurrenceOf(postings: Uint32Array, { index }: SearchScope): number {
  let runs = 0;
  let previous = -1;
  for (let at = 0; at < postings.length; at++) {
    const entry = index.entryNumberOf(docOf(postings[at] as number));
    if (entry !== previous) runs++;
    previous = entry;
  }
  return runs === 0 ? 1 : postings.length / runs;
}

/** BM25's inverse document frequency. */
export function rarity(holders: number, total: number): number {
  return Math.log(1 + (Math.max(0, total - holders) + 0.5) / (holders + 0.5));
}

/** BM25's term frequency, for a text `relativeLength` times as long as the average. */
export function saturate(count: number, relativeLength: number): number {
  const { saturation, lengthPenalty } = WEIGHTS;
  return (
    (count * (saturation + 1)) / (count + saturation * (1 - lengthPenalty + lengthPenalty * relativeLength))
  );
}
