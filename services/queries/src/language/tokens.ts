import { clip, failure, type ShoalError } from "@shoal/contracts";

export interface Token {
  type: "word" | "string" | "symbol" | "end";
  /** A string's text has its quotes and escapes removed. */
  text: string;
  position: number;
  length: number;
}

const SYMBOL = /[!<>]=|[=<>~(),*@/]|\+(?!\d)/;
const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/s;
/** A link, as notes write it, needs no quotes. */
const LINK = /\[\[[^[\]]+\]\]/;
// Numbers, dates and nested tags are words too.
const WORD = /[\p{L}\p{N}_.#+-][\p{L}\p{M}\p{N}_.:+/@-]*/u;
const TOKEN = new RegExp(
  `(?<symbol>${SYMBOL.source})|(?<string>${STRING.source})|(?<word>${WORD.source}|${LINK.source})|\\S`,
  "gsu",
);
const ESCAPES: Record<string, string> = { n: "\n", t: "\t" };

/** A reader of a query's tokens, from left to right. */
export class TokenReader {
  readonly #tokens: readonly Token[];
  #index = 0;

  constructor(private readonly source: string) {
    this.#tokens = tokenise(source);
  }

  get next(): Token {
    return this.#tokens[this.#index] as Token;
  }

  /** The text from `first` up to the next token. */
  textSince(first: Token): string {
    return this.source.slice(first.position, this.next.position).trim();
  }

  /** A quoted word is never a keyword. */
  isAt(keyword: string): boolean {
    return this.next.type !== "string" && this.next.text.toLowerCase() === keyword;
  }

  accept(keyword: string): boolean {
    const found = this.isAt(keyword);
    if (found) this.#index++;
    return found;
  }

  expect(keyword: string): void {
    if (!this.accept(keyword)) throw this.unexpected(keyword);
  }

  name(what: string): Token {
    const token = this.next;
    if (token.type !== "word" && token.type !== "string") throw this.unexpected(what);
    this.#index++;
    return token;
  }

  list<Item>(separator: string, item: () => Item): Item[] {
    const items = [item()];
    while (this.accept(separator)) items.push(item());
    return items;
  }

  unexpected(wanted: string, hint?: string): ShoalError {
    const fault = `Expected ${wanted}, but found ${describe(this.next)}`;
    return syntaxError(hint ? `${fault}. ${hint}` : fault, this.next);
  }
}

/** The last token is always the end. */
function tokenise(source: string): Token[] {
  const tokens = [...source.matchAll(TOKEN)].map(({ 0: text, index: position, groups = {} }): Token => {
    const place = { position, length: text.length };
    if (groups.string) return { type: "string", text: unquote(text), ...place };
    if (groups.symbol || groups.word) return { type: groups.word ? "word" : "symbol", text, ...place };
    const fault = /["']/.test(text) ? "This quote is never closed" : `Text that holds ${text} needs quotes`;
    throw syntaxError(fault, place);
  });
  return [...tokens, { type: "end", text: "", position: source.length, length: 0 }];
}

/** `details.position` counts UTF-16 units from 0, as an editor does. */
export function syntaxError(
  fault: string,
  { position, length }: Pick<Token, "position" | "length">,
): ShoalError {
  return failure("invalid", "invalid_query", `${fault} (at character ${position + 1}).`, {
    position,
    length,
  });
}

function describe({ type, text }: Token): string {
  return type === "end" ? "the end of the query" : JSON.stringify(clip(text, 40));
}

function unquote(quoted: string): string {
  return quoted.slice(1, -1).replace(/\\(.)/gs, (_, character: string) => ESCAPES[character] ?? character);
}
