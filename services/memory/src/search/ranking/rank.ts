import { MAX_SEARCH_ROWS } from "@shoal/contracts/memory/limits";
import type { IndexEntry, Span } from "../index/reader.ts";
import type { SearchScope } from "../index/scope.ts";
import { TRAIT } from "../index/traits.ts";
import type { Query } from "../text/query.ts";
import { Best } from "./best.ts";
import { ContextReader, coverageOf, REACH, type Reading } from "./context.ts";
import { Copies } from "./copies.ts";
import { Fusion, hasMeaning, type Similar } from "./fusion.ts";
import { phraseHolders } from "./phrases.ts";
import { Priors } from "./priors.ts";
import { NOT_NEAR, type Proximity, ProximityMeter } from "./proximity.ts";
import { Survey } from "./survey.ts";
import { strengthMeter, type Term, tellingTerms, termsOf } from "./terms.ts";
import { WEIGHTS } from "./weights.ts";

/** More than any merit. A preferred repo, then a quoted phrase, then all of the query put a hit above all that lack them. */
const TIER = 100;
/** How many matches are read in context, and around how many of those the turns are read too. */
const DEPTH = {
  first: { matches: 60, withNeighbours: 15 },
  all: { matches: MAX_SEARCH_ROWS, withNeighbours: 30 },
};
type Depth = typeof DEPTH.first;
/** So many hits come from the first depth, however many are wanted, so that pages agree with each other. */
const FIRST_HITS = 20;

export interface Hit extends Pick<Reading, "counts">, Pick<Proximity, "focus"> {
  /** A message or a step. */
  doc: number;
  /** The document that speaks for it: itself, its output, or its entry's label. */
  matched: number;
  entry: IndexEntry;
  /** Higher is better. It compares only within one search. */
  merit: number;
  /** What it is ordered by: its merit, within its tier. */
  standing: number;
  /** From 0 to 1, and comparable between searches: how much of the query one passage holds, and how rare that is. */
  strength: number;
  /** How many documents of its conversation hold a word of the query. */
  matchCount: number;
  /** The cosine of its nearest passage with the query, if it has vectors. */
  similarity?: number;
  /** That passage, if meaning speaks for it more than words do. */
  passage?: Span;
  /** It is one of two statements of which the newer may have replaced the older. */
  competes?: boolean;
}

export interface Ranking {
  /** The best first. */
  hits: Hit[];
  query: Query;
  terms: Term[];
}

export interface RankOptions {
  /** Every stored name of one repository. */
  preferRepos?: readonly string[];
  /** Finds the best conversations too, even if one of them has all the best messages. */
  byConversation?: boolean;
  similar?: Similar;
  /** How many hits the caller will use; by default all. There may be more, but past this many their order is not settled. */
  wanted?: number;
}

/** A cheap pass over every match draws up a shortlist, and each document on it is then read in its context. */
export function rank(scope: SearchScope, query: Query, options: RankOptions = {}): Ranking {
  const terms = termsOf(scope, query);
  return { query, terms, hits: new Ranker(scope, query, terms, options).hits() };
}

class Ranker {
  readonly #priors: Priors;
  readonly #survey: Survey;
  readonly #phrases: Map<number, number>;
  readonly #fusion?: Fusion;

  constructor(
    private readonly scope: SearchScope,
    private readonly query: Query,
    private readonly terms: readonly Term[],
    private readonly options: RankOptions,
  ) {
    this.#priors = new Priors(scope.index, query, terms);
    this.#survey = new Survey(scope, terms, query.phrases.length > 0 ? terms : tellingTerms(terms));
    this.#phrases = phraseHolders(scope, query.phrases);
    if (options.similar && hasMeaning(query))
      this.#fusion = new Fusion(scope, query, options.similar, this.#priors);
  }

  hits(): Hit[] {
    const { wanted = MAX_SEARCH_ROWS, byConversation } = this.options;
    if (byConversation) return this.distinct(this.hitsAt(DEPTH.all));
    const first = this.distinct(this.hitsAt(DEPTH.first));
    const isEnough = wanted <= FIRST_HITS && first.length > wanted;
    if (isEnough || this.#survey.size <= DEPTH.first.matches) return first;
    const head = first.slice(0, FIRST_HITS);
    const ceiling = head.at(-1)?.standing ?? Number.POSITIVE_INFINITY;
    const rest = this.hitsAt(DEPTH.all);
    for (const hit of rest) hit.standing = Math.min(hit.standing, ceiling);
    return this.distinct([...head, ...rest]);
  }

  /** A step may have matched by its output too, and a session may have copies. */
  private distinct(hits: readonly Hit[]): Hit[] {
    const [shown, copies] = [new Set<number>(), new Copies(this.scope.index)];
    return hits.filter(({ doc, matched }) => !shown.has(doc) && shown.add(doc) && !copies.isCopy(matched));
  }

  private hitsAt(depth: Depth): Hit[] {
    const { scope, query, terms } = this;
    const { index } = scope;
    const reader = new ContextReader(scope, terms, this.#survey);
    const candidates: { doc: number; matched: number; reading: Reading }[] = [];
    let best = Number.MIN_VALUE;
    for (const [matched, doc] of this.candidates(depth)) {
      const reading = reader.read(matched);
      candidates.push({ doc, matched, reading });
      best = Math.max(best, reading.relevance);
    }

    const meter = new ProximityMeter(index, query, terms);
    const strengthOf = strengthMeter(scope, terms);
    const values = terms.map(({ value }) => value);
    const proximities = candidates.map(({ matched }) =>
      this.#survey.termsHeldBy(matched) !== 0 ? meter.measure(matched) : NOT_NEAR,
    );
    const bestStrength = strengthOf(proximities.reduce((most, { passage }) => Math.max(most, passage), 0));
    const hits = candidates.map(({ doc, matched, reading: { relevance, counts } }, at): Hit => {
      const proximity = proximities[at] as Proximity;
      const words =
        relevance / best + WEIGHTS.coverage * coverageOf(values, counts) + this.closenessOf(proximity);
      const entry = index.entryOf(doc);
      const strength = strengthOf(proximity.passage);
      const meaning = this.#fusion?.gainOf(matched, strength, bestStrength) ?? 0;
      const nearest = this.#fusion && this.options.similar?.of(matched);
      const merit = this.meritOf(index.has(matched, TRAIT.label) ? doc : matched, words + meaning);
      const isFull = query.isSentence ? proximity.isExact : proximity.hasAll;
      return {
        doc,
        matched,
        entry,
        merit,
        standing: this.tierOf(matched) + (isFull ? TIER : 0) + merit,
        strength,
        counts,
        focus: proximity.focus,
        matchCount: Math.max(1, this.#survey.matchCountOf(entry.number)),
        similarity: nearest?.cosine,
        passage: meaning > words ? nearest?.span : undefined,
      };
    });
    return hits.sort(
      (a, b) => b.standing - a.standing || index.timeOf(b.doc) - index.timeOf(a.doc) || a.doc - b.doc,
    );
  }

  /** An answer rewords its question, so little follows from where a sentence's words stand, unless it asks for an explanation. */
  private closenessOf({ passage, order, isWhole }: Proximity): number {
    const { isSentence, asksWhy } = this.query;
    const closeness = WEIGHTS.passage * passage ** 2 + WEIGHTS.order * order;
    if (!isSentence) return closeness;
    return (asksWhy ? WEIGHTS.closenessOfReason * closeness : 0) + (isWhole ? WEIGHTS.wholeSentence : 0);
  }

  /** Each document that may speak for a row, with that row's message or step. */
  private candidates(depth: Depth): Map<number, number> {
    const { scope, query } = this;
    const { index } = scope;
    const shortlist = this.shortlist(depth.matches);
    const matches = shortlist.filter((doc) => !index.has(doc, TRAIT.label));
    const around = matches
      .slice(0, query.isSentence ? depth.withNeighbours : 0)
      .map((doc) => (index.has(doc, TRAIT.step) ? [] : scope.around(doc, REACH)));
    const candidates = new Map<number, number>();
    for (const doc of matches.concat(...around, this.timely(), this.#fusion?.candidates ?? []))
      candidates.set(doc, index.has(doc, TRAIT.output) ? doc - 1 : doc);
    if (matches.length === shortlist.length) return candidates;

    const shown = new Set(matches.map((doc) => index.entryOf(doc)));
    for (const label of shortlist) {
      const entry = index.entryOf(label);
      if (shown.has(entry)) continue;
      const isSeen = (doc: number): boolean => scope.sees(doc);
      const opening = entry.openings.find(isSeen) ?? entry.docs.find(isSeen);
      if (opening !== undefined) candidates.set(label, opening);
    }
    return candidates;
  }

  private shortlist(size: number): number[] {
    const { scope, query, options } = this;
    const { index } = scope;
    const survey = this.#survey;
    const best = new Best(size);
    const copies = new Copies(index);
    const leaders = new Map<number, { doc: number; standing: number }>();
    const hasTiers = options.preferRepos !== undefined || this.#phrases.size > 0;
    for (let match = 0; match < survey.size; match++) {
      const doc = survey.docAt(match);
      if (query.isOnlyPhrases && this.#phrases.get(doc) !== query.phrases.length) continue;
      // BM25 would let short texts with a few of the words crowd out a long one with all.
      const tier = (hasTiers ? this.tierOf(doc) : 0) + (survey.holdsAllAt(match) ? TIER : 0);
      const standing = tier + this.meritOf(doc, survey.scoreAt(match));
      // A session may run one command a hundred times, which would fill the list.
      if (best.wouldKeep(doc, standing) && !(index.has(doc, TRAIT.step) && copies.isCopy(doc)))
        best.offer(doc, standing);
      if (!options.byConversation) continue;
      const entry = index.entryNumberOf(doc);
      if (standing > (leaders.get(entry)?.standing ?? 0)) leaders.set(entry, { doc, standing });
    }
    const bestLeaders = new Best(2 * MAX_SEARCH_ROWS);
    for (const { doc, standing } of leaders.values()) bestLeaders.offer(doc, standing);
    return [...best.take(), ...bestLeaders.take()];
  }

  /** "What did we do yesterday?" shares no word with its answer. */
  private timely(): number[] {
    const { scope, query } = this;
    const { isOnlyPeriods, isSentence, periods } = query;
    if (!isOnlyPeriods && !(isSentence && periods.some(({ isRelative }) => !isRelative))) return [];
    const best = new Best(MAX_SEARCH_ROWS / 2);
    for (const entry of scope.index.entries) {
      if (!scope.seesEntry(entry.number) || !this.#priors.reachesPeriod(entry)) continue;
      // Someone who asks about yesterday wants each of its sessions, and not all of one.
      const ofEntry = new Best(isOnlyPeriods ? 1 : MAX_SEARCH_ROWS / 2);
      for (const doc of entry.docs)
        if (scope.sees(doc) && this.#priors.isNearPeriod(doc)) ofEntry.offer(doc, this.meritOf(doc, 0));
      for (const doc of ofEntry.take()) best.offer(doc, this.meritOf(doc, 0));
    }
    return best.take();
  }

  private meritOf(doc: number, fit: number): number {
    const conversation = this.#survey.scoreOfEntry(this.scope.index.entryNumberOf(doc));
    const merit = fit + WEIGHTS.conversation * conversation + WEIGHTS.period * this.#priors.timeliness(doc);
    return merit * this.#priors.factor(doc);
  }

  private tierOf(doc: number): number {
    const isPreferred = this.options.preferRepos?.includes(this.scope.index.entryOf(doc).repo as string);
    const hasPhrase = this.#phrases.size > 0 && this.#phrases.has(doc);
    return (isPreferred ? 4 * TIER : 0) + (hasPhrase ? 2 * TIER : 0);
  }
}
