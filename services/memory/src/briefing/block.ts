// Stored text reaches a model only through this file, inside a `block`.

import { stripVTControlCharacters } from "node:util";
import { MEMORY_NOTICE, MEMORY_TAG } from "@shoal/contracts/memory/briefing";
import { clip } from "@shoal/contracts/text";
import { isoTime } from "@shoal/contracts/time";
import { type Authored, authorOf, isShared } from "../catalogue/visibility.ts";

const SHORT_ID_CHARS = 8;
const MAX_INDENT = 16;
const END_SHARE = 0.4;
/** Control characters, and invisible ones, which could hide a tag or an order. Joiners are part of some scripts. */
const UNSEEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu;
/**
 * The `<` of any closing tag, of a model's special token, and of a tag named like `shoal-memory` or `system-reminder`.
 * Clients wrap a hook's text in elements of their own, so guarding ours alone would not do.
 */
const TAG_START = /[<＜﹤](?=[\s\u200c\u200d]{0,20}[/／|]|[a-z\u200c\u200d]{1,30}[-_]|\s{1,20}shoal)/gi;

export function block(about: string, lines: readonly string[]): string {
  const notice = `${about} ${MEMORY_NOTICE}`;
  return [`<${MEMORY_TAG}>`, notice, ...lines, `</${MEMORY_TAG}>`].join("\n");
}

/** Stored text as part of one line, of at most `maxChars`. */
export function inline(text: string, maxChars: number): string {
  return safe(text, maxChars, (plain) => plain.replace(/\s+/g, " "));
}

/** Stored text of at most `maxChars`. Its later lines are indented, so that none passes for a line of ours. */
export function indented(text: string, maxChars: number): string {
  return safe(text, maxChars, (plain) => plain.replace(/\s+/g, narrowed));
}

/** Like `indented`, but a long text loses its middle. An answer ends on what comes next. */
export function bothEnds(text: string, maxChars: number): string {
  const whole = indented(text, 2 * text.length + 1);
  if (whole.length <= maxChars) return whole;
  const end = whole
    .slice(whole.length - Math.floor(maxChars * END_SHARE))
    .replace(/^\S{0,20}\s+/, "")
    .toWellFormed();
  const start = indented(text, maxChars - end.length - 1);
  return start && `${start} ${end}`;
}

/** Drops blank lines, and keeps the indentation of code. */
function narrowed(gap: string): string {
  const lineStart = gap.lastIndexOf("\n") + 1;
  return lineStart === 0 ? " " : `\n${" ".repeat(2 + Math.min(gap.length - lineStart, MAX_INDENT))}`;
}

function safe(text: string, maxChars: number, layOut: (plain: string) => string): string {
  // Cleaning only shortens, so a few times the room is enough to read of a long text.
  const start = clip(text, 8 * Math.max(0, maxChars) + 100);
  const plain = stripVTControlCharacters(start).replace(UNSEEN, "").trim();
  const clean = layOut(plain).replace(TAG_START, "‹");
  if (clean.length <= maxChars && start === text) return clean;
  return maxChars > 0 ? `${clip(clean, maxChars - 1).trimEnd()}…` : "";
}

export function shortId(id: string): string {
  return id.slice(0, SHORT_ID_CHARS);
}

/** How a reply's `ids` name a message or a step, so that a later hint can leave it out. */
export function partId(id: string, part: "message" | "step", index: number | undefined): string {
  return `${id} ${part} ${index}`;
}

/** Names the author of a shared thing, with a space before it. A private one is the reader's own. */
export function byline(thing: Authored): string {
  return isShared(thing) ? ` by ${inline(authorOf(thing), 64)}` : "";
}

export function dayOf(time: number): string {
  return isoTime(time).slice(0, 10);
}

/** The room that lines take in a block. */
export function charsOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

/** Divides `room` by weight. What one claim does not need goes to the others. */
export function shareOut(room: number, claims: readonly { wants: number; weight: number }[]): number[] {
  const shares = claims.map(() => 0);
  const modestFirst = [...claims.entries()].sort(([, a], [, b]) => a.wants / a.weight - b.wants / b.weight);
  let [left, weights] = [Math.max(0, room), claims.reduce((sum, { weight }) => sum + weight, 0)];
  for (const [index, { wants, weight }] of modestFirst) {
    const share = Math.min(wants, Math.floor((left * weight) / weights));
    shares[index] = share;
    left -= share;
    weights -= weight;
  }
  return shares;
}
