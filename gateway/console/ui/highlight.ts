import { piecesOf, termOf } from "@shoal/contracts/memory/terms";

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+/gu;
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*/gu;
/** Marking these would bury the words that matter. */
const FILLER =
  /^(an?|and|are|at|did|do|does|for|how|i|in|is|it|my|of|on|or|our|the|to|was|we|what|when|why)$/i;

export type Span = [start: number, end: number];

function folded(word: string): string {
  return word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

/** The word that a query ends in, if nothing follows it yet. */
export function unfinishedWord(query: string): string | undefined {
  const word = query.match(WORD)?.at(-1) ?? "";
  return word.length > 1 && query.endsWith(word) && !FILLER.test(word) ? folded(word) : undefined;
}

/** Spaces take the place of scripts that have none, so that every other word keeps its offset. */
function spacedWords(text: string): RegExpExecArray[] {
  return [...text.replace(UNSPACED, (run) => " ".repeat(run.length)).matchAll(WORD)];
}

/** Finds where a text holds the words of a query, in any inflection or inside an identifier. The spans are in order, and apart. */
export function matcher(query: string): (text: string) => Span[] {
  const words = spacedWords(query).map(([word]) => word);
  const telling = words.filter((word) => !FILLER.test(word));
  const sought = telling.length > 0 ? telling : words;
  const pieces = sought.flatMap(piecesOf).filter((piece) => !FILLER.test(piece));
  const terms = new Set([...sought, ...pieces].map(termOf));
  const start = unfinishedWord(query);
  const isSought = (word: string): boolean =>
    terms.has(termOf(word)) || (!!start && folded(word).startsWith(start));
  const runs = (query.match(UNSPACED) ?? []).flatMap((run) =>
    [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(run)].map(({ segment }) => segment),
  );
  const inRuns = runs.length > 0 ? new RegExp(`(?:${runs.join("|")})+`, "gu") : undefined;

  /** All of a word, or else those of an identifier's pieces that are sought. */
  function spansIn({ 0: word, index }: RegExpExecArray): Span[] {
    if (terms.has(termOf(word))) return [[index, index + word.length]];
    let end = 0;
    const spans = piecesOf(word).flatMap((piece): Span[] => {
      end = word.indexOf(piece, end) + piece.length;
      return isSought(piece) ? [[index + end - piece.length, index + end]] : [];
    });
    return spans.length === 0 && isSought(word) ? [[index, index + word.length]] : spans;
  }

  return (text) => {
    const spaced = terms.size > 0 ? spacedWords(text).flatMap(spansIn) : [];
    const unspaced = [...(inRuns ? text.matchAll(inRuns) : [])].map(
      ({ 0: run, index }): Span => [index, index + run.length],
    );
    return [...spaced, ...unspaced].sort(([a], [b]) => a - b);
  };
}
