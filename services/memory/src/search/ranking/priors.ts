import { DAY_MS } from "@shoal/contracts/time";
import type { IndexEntry, IndexReader } from "../index/reader.ts";
import { KIND_COUNT, kindOf, TRAIT } from "../index/traits.ts";
import type { Period } from "../text/dates.ts";
import type { Query } from "../text/query.ts";
import type { Term } from "./terms.ts";
import { WEIGHTS } from "./weights.ts";

/** In units of fading: from here on a period has next to no pull. */
const FAR = 5;
const NEAR = 0.7;

/** What speaks for a document, whatever its words: who said it, when, what kind of text it is, and how new. */
export class Priors {
  readonly #named: number[];
  /** By the number of new words, up to where it is 1. */
  readonly #substance: number[];
  /** By `kindOf`, as they are met. */
  readonly #factors = new Float32Array(KIND_COUNT);

  constructor(
    private readonly index: IndexReader,
    private readonly query: Query,
    terms: readonly Term[],
  ) {
    this.#substance = Array.from({ length: WEIGHTS.enoughNewWords }, (_, count) =>
      query.isSentence ? ((count + 1) / WEIGHTS.enoughNewWords) ** WEIGHTS.newWords : 1,
    );
    this.#named = terms.flatMap(({ speakers }) => speakers);
  }

  factor(doc: number): number {
    const { index } = this;
    const traits = index.traitsOf(doc);
    const factor = (this.#factors[kindOf(traits)] as number) || this.learnFactor(traits);
    const substance = this.#substance[Math.min(index.newWordsOf(doc), this.#substance.length - 1)] as number;
    const isNamed = this.#named.length > 0 && this.#named.includes(index.speakerOf(doc));
    return factor * (isNamed ? WEIGHTS.namedSpeaker : 1) * substance;
  }

  private learnFactor(traits: number): number {
    const has: Has = (trait) => (traits & TRAIT[trait]) !== 0;
    this.#factors[kindOf(traits)] = (has("step") ? factorOfStep : factorOfMessage)(has, this.query);
    return this.#factors[kindOf(traits)] as number;
  }

  /** 1 within a period that the query names, fading to 0. */
  timeliness(doc: number): number {
    if (this.query.periods.length === 0) return 0;
    const time = this.index.timeOf(doc);
    const distance = this.distanceOf(time, time);
    return distance < FAR ? Math.exp(-distance) : 0;
  }

  isNearPeriod(doc: number): boolean {
    const time = this.index.timeOf(doc);
    return this.distanceOf(time, time) < NEAR;
  }

  reachesPeriod({ firstTime, lastTime }: IndexEntry): boolean {
    return this.distanceOf(firstTime, lastTime) < NEAR;
  }

  /** From a stretch of time to the nearest period. "Yesterday" means that day alone, and does not fade. */
  private distanceOf(first: number, last: number): number {
    const { periods, isOnlyPeriods } = this.query;
    let nearest = FAR;
    for (let at = 0; at < periods.length; at++) {
      const { start, end, isRelative } = periods[at] as Period;
      if (last >= start && first < end) return 0;
      const away = last < start ? (start - last) / WEIGHTS.daysBefore : (first - end) / WEIGHTS.daysAfter;
      if (!isRelative && !isOnlyPeriods) nearest = Math.min(nearest, away / DAY_MS);
    }
    return nearest;
  }
}

type Has = (trait: keyof typeof TRAIT) => boolean;

function factorOfMessage(has: Has, query: Query): number {
  let factor = 1;
  if (has("narrates")) factor *= WEIGHTS.narrates;
  if (has("byMachine")) factor *= WEIGHTS.byMachine;
  // People state what they want, but a reason may come from anyone.
  if (query.asksWhy && !query.asksOwnWords) return has("givesReason") ? factor * WEIGHTS.givesReason : factor;

  if (has("byPerson") && !query.asksAssistant) factor *= WEIGHTS.byPerson;
  if (has("corrects") && !query.asksAssistant && !query.asksHow) factor *= WEIGHTS.corrects;
  if (!query.isSentence) return factor;

  if (has("byPerson") && has("firstPerson")) factor *= WEIGHTS.firstPerson;
  if (has("byPerson") && has("takesStand")) factor *= WEIGHTS.takesStand;
  if (has("tellsTime") && query.asksWhen) factor *= WEIGHTS.tellsTime;
  if (has("opens")) factor *= WEIGHTS.opening;
  return factor;
}

function factorOfStep(has: Has, query: Query): number {
  if (has("prose")) return WEIGHTS.prose * (query.asksOwnWords ? WEIGHTS.otherStep : 1);
  if (has("output")) {
    if (query.isError && has("command")) return has("failed") ? WEIGHTS.soughtStep : WEIGHTS.outputWithError;
    return has("failed") && !query.isSentence ? WEIGHTS.failedOutput : WEIGHTS.output;
  }
  const isSought =
    (query.asksHow && has("command")) || (query.isPath && has("edit")) || (query.isHash && has("git"));
  const factor = isSought ? WEIGHTS.soughtStep : query.isSentence ? WEIGHTS.otherStep : 1;
  return has("failed") || has("rejected") ? factor * WEIGHTS.undoneStep : factor;
}
