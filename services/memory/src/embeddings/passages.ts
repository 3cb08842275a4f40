/** About 160 tokens of English. Small models were trained on texts of that size, and blur longer ones. */
export const PASSAGE_CHARS = 600;
/** A cut comes at the first of these that is found near its place. */
const BOUNDARIES = ["\n\n", "\n", ". ", "。", " "];
const LEEWAY = 0.25;

export interface Passage {
  /** Where it starts in its text, in code points, as Postgres counts. */
  start: number;
  text: string;
}

/** Cuts a text into stretches of about equal size, at the ends of paragraphs or sentences. None is blank. */
export function splitIntoPassages(text: string): Passage[] {
  const passages: Passage[] = [];
  for (let [from, start] = [0, 0]; from < text.length; ) {
    const rest = text.length - from;
    const part = text.slice(from, rest <= PASSAGE_CHARS ? undefined : cutAfter(text, from, rest));
    if (part.trim()) passages.push({ start, text: part.trim() });
    from += part.length;
    start += [...part].length;
  }
  return passages;
}

function cutAfter(text: string, from: number, rest: number): number {
  const size = rest / Math.ceil(rest / PASSAGE_CHARS);
  const earliest = from + Math.floor(size * (1 - LEEWAY));
  const window = text.slice(earliest, from + Math.min(PASSAGE_CHARS, size * (1 + LEEWAY)));
  for (const boundary of BOUNDARIES) {
    const at = window.lastIndexOf(boundary);
    if (at >= 0) return earliest + at + boundary.length;
  }
  const end = from + Math.ceil(size);
  return /[\uDC00-\uDFFF]/.test(text.charAt(end)) ? end - 1 : end;
}

export interface PassageVector {
  start: number;
  vector: Int8Array;
}

/** `start:base64` for each passage, between spaces. A first passage has no `start:`, which is all that 0.2.1 stored. */
export function encodeVectors(passages: readonly PassageVector[]): string {
  return passages
    .map(({ start, vector }) => `${start > 0 ? `${start}:` : ""}${Buffer.from(vector).toString("base64")}`)
    .join(" ");
}

export function decodeVectors(stored: string): PassageVector[] {
  return stored.split(" ").map((passage) => {
    const colon = passage.indexOf(":");
    const bytes = Buffer.from(passage.slice(colon + 1), "base64");
    return {
      start: colon < 0 ? 0 : Number(passage.slice(0, colon)),
      vector: new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length),
    };
  });
}
