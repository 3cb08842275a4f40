// How a note is known again under another name: by its text, by its file, or by most of its text.
import { hash } from "node:crypto";

const SLOTS = 64;
/** Of each slot's least hash, six bits are kept as one character. */
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const EMPTY_SLOT = " ";
const NO_HASH = 2 ** 32 - 1;

export interface Fingerprint {
  text?: string;
  file?: string;
  sketch?: string;
}

export function fingerprintOf(text: string, fileIdentity?: string): string {
  return [shortHash(text), fileIdentity && shortHash(fileIdentity), sketchOf(text)].join(".");
}

export function partsOf(fingerprint = ""): Fingerprint {
  const [text, file, sketch] = fingerprint.split(".");
  return { text, file, sketch };
}

export function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 12);
}

/** About the share of their pairs of words that two texts have in common, from 0 to 1. */
export function resemblance(a: string, b: string): number {
  let [same, filled] = [0, 0];
  for (let slot = 0; slot < SLOTS; slot++) {
    if (a[slot] === EMPTY_SLOT && b[slot] === EMPTY_SLOT) continue;
    filled++;
    if (a[slot] === b[slot]) same++;
  }
  return filled === 0 ? 0 : same / filled;
}

/** A one-permutation MinHash of the pairs of words. In scripts without spaces, each character is a word. */
function sketchOf(text: string): string {
  const least = new Uint32Array(SLOTS).fill(NO_HASH);
  let previous = 0;
  for (const word of text.match(/[\p{Ideographic}\p{sc=Thai}]|[^\s\p{Ideographic}\p{sc=Thai}]+/gu) ?? []) {
    const own = fnv1a(word);
    const pair = mixed(Math.imul(previous, 31) + own);
    least[pair % SLOTS] = Math.min(least[pair % SLOTS] as number, pair);
    previous = own;
  }
  return Array.from(least, (pair) => (pair === NO_HASH ? EMPTY_SLOT : DIGITS[(pair >>> 6) % 64])).join("");
}

function fnv1a(word: string): number {
  let sum = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) sum = Math.imul(sum ^ word.charCodeAt(at), 0x01000193);
  return sum;
}

/** MurmurHash3's last step, after which each bit depends on all the others. */
function mixed(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
