import { distance } from "fastest-levenshtein";

/** The same but for case, punctuation and a slip or two. A pattern such as `wirte_*` is held against a name's start. */
export function resembles(pattern: string, name: string): boolean {
  const letters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const written = letters(pattern);
  const real = letters(name).slice(0, pattern.endsWith("*") ? written.length : undefined);
  return distance(written, real) <= (written.length > 4 ? 2 : 1);
}
