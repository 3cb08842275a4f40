import { piecesOf, termOf } from "@shoal/contracts/memory/terms";
import { STOP_WORDS } from "./english.ts";

const MAX_CACHED_WORDS = 20_000;

export interface Word {
  spelling: string;
  /** What it is indexed as: without case, accents or ending. */
  term: string;
  /** Also indexed: the pieces of an identifier, or the pair that a character forms with the next. */
  parts: readonly string[];
  isStop: boolean;
  /** One character of a script that is written without spaces. */
  isCharacter: boolean;
}

const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmr}\p{sc=Mymr}]&&[\p{L}\p{M}\p{Nl}]]`;
const FIRST = String.raw`[[\p{L}\p{N}]--${UNSPACED}]`;
const FURTHER = String.raw`[[\p{L}\p{N}\p{M}_]--${UNSPACED}--[\uFE0F\u20E3]]`;
const WORD = String.raw`[CcFf](?:\+\+|#)(?!\w)|${FIRST}${FURTHER}{0,1000}(?:['’](?:[stdm]|re|ve|ll)\b)?`;
const EMOJI = String.raw`\p{Extended_Pictographic}|\p{Regional_Indicator}{2}`;
/** Pasted terminal output has these, and each would spoil the word after it. */
const COLOUR_CODE = String.raw`\x1b\[[\d;]*m`;
const TOKEN = new RegExp(`${COLOUR_CODE}|${WORD}|${EMOJI}|(${UNSPACED}{1,1000})`, "gv");

/** Git shortens a hash to 7 characters or more, so that start is a piece of every longer one. */
const HASH_START = /^(?=[a-f]*\d)([\da-f]{7})[\da-f]{1,57}$/;

const cache = new Map<string, Word>();

/** Visits each word of a text, with where it starts. */
export function scan(text: string, visit: (word: Word, offset: number) => void): void {
  for (let position = 0; ; ) {
    TOKEN.lastIndex = position;
    const match = TOKEN.exec(text);
    if (!match) return;
    position = TOKEN.lastIndex;
    const token = match[0];
    if (match[1]) scanUnspaced(token, match.index, visit);
    else if (token[0] !== "\x1b") visit(cache.get(token) ?? learn(token), match.index);
  }
}

/** The pieces of a text that `scan` would read, each of which it reads alike alone. */
export function tokensIn(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

export function termsIn(text: string): string[] {
  const terms: string[] = [];
  scan(text, ({ term }) => terms.push(term));
  return terms;
}

/** The cache holds words of texts that may since have been erased. */
export function clearWordCache(): void {
  cache.clear();
}

function scanUnspaced(run: string, start: number, visit: (word: Word, offset: number) => void): void {
  const characters = [...run.normalize("NFKC")];
  for (const [index, term] of characters.entries()) {
    const next = characters[index + 1];
    visit(
      { spelling: term, term, parts: next ? [term + next] : [], isStop: false, isCharacter: true },
      start + index,
    );
  }
}

function learn(match: string): Word {
  // A match is a view of its whole text, which the cache and the index would keep alive.
  const spelling = Buffer.from(match).toString();
  const bare = /n['’]t$/i.test(spelling) ? "not" : spelling.replace(/['’].*/, "");
  const pieces = piecesOf(bare);
  const hashStart = HASH_START.exec(bare)?.[1];
  const isAcronym = /^[A-Z]{2,}$/.test(bare);
  const word = {
    spelling: bare,
    term: termOf(bare),
    parts: (hashStart ? [hashStart] : pieces.length > 1 ? pieces : []).map(termOf),
    isStop: !isAcronym && STOP_WORDS.has(bare.toLowerCase()),
    isCharacter: false,
  };
  if (cache.size >= MAX_CACHED_WORDS) cache.clear();
  cache.set(spelling, word);
  return word;
}
