import { docOf } from "../index/postings.ts";
import { ID_MASK, type IndexReader } from "../index/reader.ts";
import type { SearchScope } from "../index/scope.ts";
import { MAX_STATEMENT_WORDS, TRAIT, traitsOfTerm } from "../index/traits.ts";
import { answerTo } from "../sequels.ts";
import type { Hit, Ranking } from "./rank.ts";

/** Of their subjects: what a change must share with the shorter of the two, and a restatement with the longer. */
const MIN_SHARE = 0.5;
/** If two statements have no more subjects between them, the one that changed is all that they need share. */
const TERSE_SUBJECTS = 13;
/** A rival is looked for among so many of the best hits, and so many of the latest changes to each subject. */
const MAX_MATCHES = 5;
const MAX_CHANGES = 20;

/** The term ids of a statement's words, but for stop words and those that only give it a trait. */
type Subjects = Set<number>;

/**
 * If the best hit is a statement, or is answered by one, looks for the latest that competes with it: "We use npm"
 * and "We moved from npm to pnpm", or "The port is 80" and "The port is 8080". Both then lead the hits, the newer
 * first. A newer rival need hold no word of the query. Failing that, two of the next few hits that compete are put
 * side by side in the same way.
 */
export function withRival(scope: SearchScope, ranking: Ranking): Hit[] {
  const { hits, query } = ranking;
  if (query.periods.length > 0 || query.phrases.length > 0) return hits;
  for (let at = 0; at < Math.min(hits.length, MAX_MATCHES); at++) {
    const paired = pairedAt(scope, ranking, at);
    if (paired) return paired;
  }
  return hits;
}

function pairedAt(scope: SearchScope, { hits, query, terms }: Ranking, at: number): Hit[] | undefined {
  const { index } = scope;
  const best = hits[at];
  if (!best || best.strength === 0) return undefined;
  const statement = at === 0 ? (answerTo(scope, best.doc) ?? best.doc) : best.doc;
  const asked = new Set(terms.map(({ term }) => index.termId(term)));
  const later = hits.slice(at + 1, MAX_MATCHES);
  const matches = later.map(({ doc }) => answerTo(scope, doc) ?? doc);
  const rival = new Rivalry(scope, statement, asked, query.isSentence).find(matches);
  if (rival === undefined || (at > 0 && !later.some(({ doc }) => doc === rival))) return undefined;

  const pair = [statement, rival].map((doc): Hit => {
    const unranked = {
      doc,
      matched: doc,
      entry: index.entryOf(doc),
      counts: terms.map(() => 0),
      focus: 0,
      matchCount: 1,
    };
    const { merit, standing, strength } = best;
    return {
      ...(hits.find((hit) => hit.doc === doc) ?? unranked),
      merit,
      standing,
      strength,
      competes: true,
    };
  });
  pair.sort((a, b) => newestFirst(index, a.doc, b.doc));
  return hits.filter(({ doc }) => doc !== statement && doc !== rival).toSpliced(at, 0, ...pair);
}

class Rivalry {
  constructor(
    private readonly scope: SearchScope,
    private readonly doc: number,
    private readonly asked: ReadonlySet<number>,
    private readonly isQuestion: boolean,
  ) {}

  /** `matches` are the query's best hits, which is where an older rival or a restatement would be. */
  find(matches: readonly number[]): number | undefined {
    const { doc, scope } = this;
    if (!this.isStatement(doc)) return undefined;
    const own = this.subjectsOf(doc);
    const isAsked = (subjects: Subjects): boolean => [...this.asked].some((id) => subjects.has(id));
    const candidates = [
      ...new Set([...matches, ...[...own].flatMap((id) => this.changesTo(id).slice(-MAX_CHANGES))]),
    ].filter((other) => this.isStatement(other) && this.isComparable(other));
    return candidates
      .sort((a, b) => newestFirst(scope.index, a, b))
      .find((other) => {
        const theirs = this.subjectsOf(other);
        const isChange =
          newestFirst(scope.index, other, doc) < 0
            ? this.changes(other, theirs, own)
            : isAsked(theirs) && this.changes(doc, own, theirs);
        return isChange || (this.isQuestion && isAsked(own) && this.restates(own, theirs));
      });
  }

  /** What an assistant states counts only as the answer to a question. */
  private isStatement(doc: number): boolean {
    const { index } = this.scope;
    if (index.has(doc, TRAIT.asks | TRAIT.narrates | TRAIT.byMachine | TRAIT.step | TRAIT.label))
      return false;
    return (this.isQuestion || index.has(doc, TRAIT.byPerson)) && index.lengthOf(doc) <= MAX_STATEMENT_WORDS;
  }

  /** It is by the same speaker, in another conversation of the same repository or of none. */
  private isComparable(other: number): boolean {
    const { index } = this.scope;
    const [own, theirs] = [index.entryOf(this.doc), index.entryOf(other)];
    const isSameRepo = own.repo === theirs.repo || own.repo === undefined || theirs.repo === undefined;
    return own !== theirs && isSameRepo && index.speakerOf(other) === index.speakerOf(this.doc);
  }

  /** The documents that say that a subject has changed. */
  private changesTo(subject: number): number[] {
    const { scope } = this;
    const termId = scope.index.changeTermOf(subject);
    return termId === 0 ? [] : Array.from(scope.postingsOf(termId), docOf);
  }

  private subjectsOf(doc: number): Subjects {
    const words = this.scope.index.wordsOf(doc);
    const subjects: Subjects = new Set();
    for (let at = 0; at < words.length; at++) {
      const id = words[at] as number;
      if (id <= ID_MASK && traitsOfTerm(id) === 0) subjects.add(id);
    }
    return subjects;
  }

  /** Whether a statement says that a subject of an older one has changed, and shares enough with it. */
  private changes(doc: number, newer: Subjects, older: Subjects): boolean {
    if (!this.scope.index.has(doc, TRAIT.tellsChange)) return false;
    const shared = [...older].filter((id) => newer.has(id));
    const isRepeat = shared.length === older.size && shared.length === newer.size;
    const isEnough =
      older.size + newer.size <= TERSE_SUBJECTS ||
      shared.length >= MIN_SHARE * Math.min(older.size, newer.size);
    return isEnough && !isRepeat && shared.some((id) => this.changesTo(id).includes(doc));
  }

  /** Whether two statements take up the question in the same words, and each adds one that the other lacks. */
  private restates(one: Subjects, other: Subjects): boolean {
    const dropped = [...one].filter((id) => !other.has(id));
    const shared = one.size - dropped.length;
    if (dropped.length === 0 || shared === other.size || dropped.some((id) => this.asked.has(id)))
      return false;
    return shared >= MIN_SHARE * Math.max(one.size, other.size);
  }
}

/** Of two with one time, the one that was saved later is the newer. */
function newestFirst(index: IndexReader, a: number, b: number): number {
  return index.timeOf(b) - index.timeOf(a) || b - a;
}
