// The rule sets that exist as libraries, such as secretlint's, know vendors' prefixes and little of shells and
// config files, and they are asynchronous. Masking runs inside validation and deciders, on every write.
import { findAssignments, isSentence, kindOf } from "./masking/assignments.ts";
import { MAX_NAME_CHARS, sensitivityOf } from "./masking/names.ts";
import { findPositions } from "./masking/positions.ts";
import { MIN_PASSWORD_CHARS, MIN_SECRET_CHARS, type Span } from "./masking/span.ts";
import { findTokens } from "./masking/tokens.ts";
import { isCredential } from "./masking/values.ts";

const MAX_ROUNDS = 4;
const MASK = /\[masked:[a-z-]{1,13}(?:#[\w-]*)?\]/g;

/** A masked text, cut down to no more than the length that it had before. For measuring only. */
export function atShortest(masked: string): string {
  return masked.replace(/\[masked:([a-z-]{1,13})\](@?)/g, (_, kind, at) => {
    const chars = kind !== "password" ? MIN_SECRET_CHARS : at ? 1 : MIN_PASSWORD_CHARS;
    return "*".repeat(chars) + at;
  });
}

/** Every credential has one of these in it or before it, and most names and cells have none. */
const MAY_HOLD_CREDENTIAL = /[\w+/-]{12}|[:=>(|'"]|-p| -|pass|pw|secret|salt/i;

/** Replaces credentials, and counts them. Masking twice changes nothing more. */
export class Masker {
  count = 0;

  /** `mark` words what stands in a credential's place. */
  constructor(private readonly mark = (kind: string, _credential: string): string => `[masked:${kind}]`) {}

  text(text: string): string {
    let masked = text;
    // A mask changes what stands beside the next credential, which may only then be recognised.
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const spans = MAY_HOLD_CREDENTIAL.test(masked) ? credentialsIn(masked) : [];
      if (spans.length === 0) break;
      masked = this.replaceAll(masked, spans);
    }
    return masked;
  }

  /** A copy of a JSON value with every string and key masked. */
  value<Value>(value: Value): Value {
    if (typeof value === "string") return this.text(value) as Value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item)) as Value;
    // Containers list their environment as `{name, value}`.
    const { name } = value as { name?: unknown };
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.text(key),
        this.field(key === "value" && typeof name === "string" ? name : key, item),
      ]),
    ) as Value;
  }

  /** Some secrets are known only by the name that they stand under. */
  field<Item>(key: string, item: Item): Item {
    const name = key.slice(-MAX_NAME_CHARS);
    const sensitivity = sensitivityOf(name);
    const header = /(?:authorization|cookie)$/i.exec(name)?.[0];
    const masked = (each: unknown): unknown => {
      if (Array.isArray(each)) return each.map(masked);
      if (typeof each !== "string") return this.value(each);
      const isSecret = sensitivity && sensitivity !== "parameter" && !isSentence(name, each);
      // The whole value goes, even if only a part of it has a known shape.
      if (isSecret && isCredential(each, sensitivity, true))
        return this.replace([...findTokens(each)][0]?.kind ?? kindOf(each), each);
      return header ? this.text(`${header}: ${each}`).slice(header.length + 2) : this.text(each);
    };
    return masked(item) as Item;
  }

  private replaceAll(text: string, spans: Span[]): string {
    let masked = "";
    let copied = 0;
    for (const { kind, start, end } of spans) {
      masked += text.slice(copied, start) + this.replace(kind, text.slice(start, end));
      copied = end;
    }
    return masked + text.slice(copied);
  }

  private replace(kind: Span["kind"], credential: string): string {
    this.count++;
    return this.mark(kind, credential);
  }
}

/** In order. Those that overlap become one, and whatever touches an earlier mask has been dealt with. */
function credentialsIn(text: string): Span[] {
  const found = [...findTokens(text), ...findPositions(text), ...findAssignments(text)];
  if (found.length === 0) return found;
  const masks = [...text.matchAll(MASK)].map(({ 0: mask, index }) => ({
    start: index,
    end: index + mask.length,
  }));
  const merged: Span[] = [];
  let nextMask = 0;
  for (const span of found.sort((a, b) => a.start - b.start)) {
    while ((masks[nextMask]?.end ?? Infinity) <= span.start) nextMask++;
    if ((masks[nextMask]?.start ?? Infinity) < span.end) continue;
    const last = merged.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push(span);
  }
  return merged;
}
