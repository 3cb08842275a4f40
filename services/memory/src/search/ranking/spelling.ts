import { termOf } from "@shoal/contracts/memory/terms";
import type { SearchScope } from "../index/scope.ts";
import { scan, type Word } from "../text/words.ts";

/** Each costs a look-up for every slip that it could be. */
const MAX_RESPELT_WORDS = 4;
const MAX_WORD_CHARS = 48;
/** The shorter a word, the more other words lie one slip away. These many letters allow each kind of slip. */
const MIN_LETTERS = { swapped: 4, leftOut: 5, added: 6, mistyped: 7 };
const ALPHABETS = ["abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщъыьэюя"];
const SHORT_HASH = /^(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{4,6}$/;

const MIN_TYPED_CHARS = 2;
/** The scope may see none of the commonest, and each look costs a pass over a term's postings. */
const MAX_LOOKS = 20;

/**
 * For a word that the scope does not hold, finds the one that was meant: the word that starts with it, if it is
 * `unfinished` or the start of a hash, else the commonest that is one slip of the finger away.
 */
export function respeller(scope: SearchScope, unfinished?: string): (word: Word) => Word | undefined {
  const { index } = scope;
  const isHeld = (term: string): boolean => scope.holds(term);
  const commonest = (terms: string[]): string | undefined =>
    terms
      .map((term) => ({ term, holders: scope.holdersOf(term) }))
      .filter(({ holders }) => holders > 0)
      .sort((a, b) => b.holders - a.holders)
      .slice(0, MAX_LOOKS)
      .find(({ term }) => isHeld(term))?.term;

  const finish = (word: Word): Word | undefined => {
    // Terms are stems, so `readin` has already gone past `read`.
    const stems = [1, 2, 3].map((ending) => word.term.slice(0, -ending)).filter((stem) => stem.length > 3);
    // Sorted, since the index lists terms in the order in which anybody first used them.
    const term = commonest(index.termsStartingWith(word.term).sort()) ?? stems.find(isHeld);
    return term ? { ...word, term } : undefined;
  };
  const correct = ({ spelling }: Word): Word | undefined => {
    for (const slips of slipsOf(spelling)) {
      const meant = new Map(slips.map((slip) => [termOf(slip), slip]));
      const term = commonest([...meant.keys()]);
      if (term) return wordOf(meant.get(term) as string);
    }
    return undefined;
  };

  const decided = new Map<string, Word | undefined>();
  let looks = 0;
  const respell = (word: Word): Word | undefined => {
    const { term, spelling } = word;
    if (word.isCharacter || isHeld(term) || scope.speakersCalled(term).length > 0) return undefined;
    if (term === unfinished && term.length >= MIN_TYPED_CHARS) return finish(word) ?? correct(word);
    if (word.isStop || ++looks > MAX_RESPELT_WORDS) return undefined;
    return SHORT_HASH.test(spelling) ? finish(word) : correct(word);
  };
  return (word) => {
    if (!decided.has(word.spelling)) decided.set(word.spelling, respell(word));
    return decided.get(word.spelling);
  };
}

/** What a spelling may be a slip for, in groups, the likeliest kind of slip first. */
function* slipsOf(spelling: string): Generator<string[]> {
  const { length } = spelling;
  if (length > MAX_WORD_CHARS || !/^[\p{L}_]+$/u.test(spelling)) return;
  const letters = [
    ...(ALPHABETS.find((alphabet) => alphabet.includes(spelling.charAt(0).toLowerCase())) ?? ""),
  ];
  const cuts = Array.from({ length }, (_, at) => [spelling.slice(0, at), spelling.slice(at)] as const);
  if (length >= MIN_LETTERS.swapped)
    yield cuts.map(([head, tail]) => head + tail.charAt(1) + tail.charAt(0) + tail.slice(2));
  if (length >= MIN_LETTERS.leftOut)
    yield [...cuts.slice(1), [spelling, ""]].flatMap(([head, tail]) =>
      letters.map((letter) => head + letter + tail),
    );
  if (length >= MIN_LETTERS.added) yield cuts.slice(1).map(([head, tail]) => head + tail.slice(1));
  if (length >= MIN_LETTERS.mistyped)
    yield cuts.slice(1).flatMap(([head, tail]) => letters.map((letter) => head + letter + tail.slice(1)));
}

function wordOf(spelling: string): Word | undefined {
  let found: Word | undefined;
  scan(spelling, (word) => {
    found = word;
  });
  return found?.isStop ? undefined : found;
}
