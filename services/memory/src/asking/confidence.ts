import type { Answer } from "@shoal/contracts/memory/replies";
import { countIn } from "../search/index/postings.ts";
import type { SearchScope } from "../search/index/scope.ts";
import { coverageOf } from "../search/ranking/context.ts";
import type { Hit, Ranking } from "../search/ranking/rank.ts";
import { IMAGINED_MESSAGES, rarity, type Term } from "../search/ranking/terms.ts";

export type Assessment = Pick<Answer, "confidence" | "confidence_reason">;

export const NOTHING: Assessment = { confidence: "none", confidence_reason: "Memory holds nothing on this." };

/** Shares of the question's words, by rarity. */
const COVERAGE = { high: 0.8, medium: 0.5, low: 0.25, withUnknownName: 0.7 };
/** The best hit stands out if the tenth has less than this share of its merit. */
const STANDS_OUT = 0.5;
const RUNNER_UP = 9;
const EVIDENCE_HITS = 5;
/** With the built-in model, about the cosine of a question and an answer in other words. */
const CLOSE_IN_MEANING = 0.4;

/** How well the best hits bear on a question. Scores cannot tell: some hit is always the best. */
export function assess({ hits, query, terms }: Ranking, scope: SearchScope): Assessment {
  const [best] = hits;
  if (!best) return NOTHING;
  if (query.isOnlyPeriods)
    return {
      confidence: "medium",
      confidence_reason: "These are the sessions of the time that was asked for.",
    };
  const values = terms.map(({ weight, postings, isDate }) =>
    isDate ? 0 : weight * rarity(postings.length, scope.docCount + IMAGINED_MESSAGES),
  );
  const evidence = hits.slice(0, EVIDENCE_HITS);
  const coverage = Math.max(...evidence.map(({ counts }) => coverageOf(values, counts)));
  const names = terms.filter(({ isName, isDate }) => isName && !isDate);

  if (names.some(isUnknown)) {
    const isAboutStrangers = names.every(isUnknown) && coverage < COVERAGE.withUnknownName;
    if (isAboutStrangers || coverage < COVERAGE.low) return NOTHING;
    return { confidence: "low", confidence_reason: "The question has a name that memory does not hold." };
  }
  const time = scope.index.timeOf(best.doc);
  const recent = query.periods.filter(({ isRelative }) => isRelative);
  if (
    recent.length > 0 &&
    !recent.some(({ start, end }) => start <= time && time < end) &&
    coverage >= COVERAGE.low
  )
    return {
      confidence: "low",
      confidence_reason: "The best match is not from the time that was asked for.",
    };
  if (best.competes && coverage >= COVERAGE.low) {
    return {
      confidence: coverage >= COVERAGE.medium ? "medium" : "low",
      confidence_reason: "Two memories compete. The newer comes first, and may have replaced the older.",
    };
  }
  const own = terms.map(({ postings, isGuess }) => (isGuess ? 0 : countIn(postings, best.matched)));
  if (coverageOf(values, own) >= COVERAGE.high && standsOut(best, hits[RUNNER_UP])) {
    return {
      confidence: "high",
      confidence_reason: "One message holds nearly all of the question's key words, and stands out.",
    };
  }
  if (coverage >= COVERAGE.medium)
    return {
      confidence: "medium",
      confidence_reason: "The evidence holds most of the question's key words.",
    };
  const hasOtherGrounds =
    terms.some(({ isDate }) => isDate) ||
    evidence.some(({ similarity = 0 }) => similarity >= CLOSE_IN_MEANING);
  if (coverage < COVERAGE.low && !hasOtherGrounds) return NOTHING;
  return { confidence: "low", confidence_reason: "The evidence holds few of the question's key words." };
}

function isUnknown({ postings, speakers, isGuess }: Term): boolean {
  return isGuess || (postings.length === 0 && speakers.length === 0);
}

function standsOut(best: Hit, runnerUp?: Hit): boolean {
  return (runnerUp?.merit ?? 0) < STANDS_OUT * best.merit;
}
