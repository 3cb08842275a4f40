import { MAX_ROWS } from "@shoal/contracts/queries/operations";
import {
  type Condition,
  ORDERINGS,
  type Query,
  type SortKey,
  sortedBy,
  sortKeyOf,
  type Term,
} from "./ast.ts";
import { parseSelect } from "./select.ts";
import { syntaxError, TokenReader } from "./tokens.ts";

const COMPARISONS = ["=", "!=", "~", ...ORDERINGS] as const;
const MAX_DEPTH = 12;
const NO_FUNCTIONS = "A condition takes no functions: write ~ for contains(), and today or 7d for a date";

type Written = Pick<Query, "find"> & Partial<Query>;

/**
 * query = "find" (name | "*") { "where" any | "group" "by" name | "order" "by" sort {"," sort}
 *         | "limit" number | "offset" number | "select" column {"," column} }
 * any   = all {"or" all}
 * all   = term {"and" term}
 * term  = ["not"] ( cond | "(" any ")" )
 * cond  = name ( comparison (value | "@" name) | "exists" | "is" ["not"] ("empty" | "null") )
 * sort  = ["-"] name ["asc" | "desc"]
 */
export function parseText(source: string): Written {
  const tokens = new TokenReader(source);
  if (!tokens.accept("find"))
    throw tokens.unexpected("find", "A query looks like: find TAG where FIELD = VALUE");
  const query: Written = { find: tokens.accept("*") ? "*" : tokens.name("a tag or *").text };
  while (tokens.next.type !== "end") Object.assign(query, clause(tokens, query));
  return query;
}

function clause(tokens: TokenReader, { where = [], groupBy }: Written): Partial<Query> {
  if (tokens.accept("where")) {
    const [first = [], ...others] = alternatives(tokens, 0);
    return { where: [...where, ...(others.length > 0 ? [anyOf([first, ...others])] : first)] };
  }
  if (tokens.accept("group")) {
    tokens.expect("by");
    const key = tokens.name("a key");
    if (groupBy !== undefined || tokens.isAt(","))
      throw syntaxError("A query groups by one key. query_aggregate groups by two", key);
    return { groupBy: key.text };
  }
  if (tokens.accept("order")) {
    tokens.expect("by");
    return sortedBy(tokens.list(",", () => sortKey(tokens)));
  }
  if (tokens.accept("limit")) return { limit: wholeNumber(tokens, 1, MAX_ROWS) };
  if (tokens.accept("offset")) return { offset: wholeNumber(tokens, 0, Number.MAX_SAFE_INTEGER) };
  if (tokens.accept("select")) return parseSelect(tokens);
  if (tokens.isAt("(")) throw syntaxError("The only function is round(), in select", tokens.next);
  const clauses = `${where.length > 0 ? "and, or" : "where"}, group by, order by, limit, offset or select`;
  throw tokens.unexpected(clauses, "Text with spaces needs quotes");
}

/** In each alternative, all terms must hold. */
function alternatives(tokens: TokenReader, depth: number): Term[][] {
  return tokens.list("or", () => tokens.list("and", () => term(tokens, depth)));
}

function anyOf(lists: Term[][]): { or: Term[] } {
  return { or: lists.flatMap((terms) => (terms.length > 1 ? { and: terms } : terms)) };
}

function term(tokens: TokenReader, depth: number): Term {
  const negation = tokens.accept("not") && { negated: true as const };
  const opening = tokens.next;
  if (!tokens.accept("(")) return { ...condition(tokens), ...negation };
  if (depth === MAX_DEPTH) throw syntaxError(`Brackets nest at most ${MAX_DEPTH} deep`, opening);
  const group = anyOf(alternatives(tokens, depth + 1));
  if (!tokens.accept(")")) throw tokens.unexpected("and, or, or a closing bracket");
  return { ...group, ...negation };
}

function condition(tokens: TokenReader): Condition {
  const subject = { field: tokens.name("a key").text };
  if (tokens.isAt("(")) throw syntaxError(NO_FUNCTIONS, tokens.next);
  if (tokens.accept("exists")) return { ...subject, operator: "exists", value: true };
  if (tokens.accept("is")) {
    const present = tokens.accept("not");
    if (!tokens.accept("empty") && !tokens.accept("null")) throw tokens.unexpected("empty or null");
    return { ...subject, operator: "exists", value: present };
  }
  const operator = COMPARISONS.find((symbol) => tokens.accept(symbol));
  if (!operator) throw tokens.unexpected(`${COMPARISONS.join(" ")}, exists or is empty`);
  if (operator !== "~" && tokens.accept("@"))
    return { ...subject, operator, value: { field: tokens.name("a key").text } };
  const { type, text } = tokens.name("a value");
  if (tokens.isAt("(")) throw syntaxError(NO_FUNCTIONS, tokens.next);
  // 007 and 1.10 stay as they are written, and so still equal text that is.
  const isNumber = type === "word" && Number.isFinite(Number(text)) && String(Number(text)) === text;
  return { ...subject, operator, value: isNumber ? Number(text) : text };
}

function sortKey(tokens: TokenReader): SortKey {
  const minus = tokens.accept("-");
  const { text } = tokens.name("a key");
  const descending = tokens.accept("desc") || minus;
  if (!descending) tokens.accept("asc");
  return descending ? { field: text, desc: true } : sortKeyOf(text);
}

function wholeNumber(tokens: TokenReader, min: number, max: number): number {
  const { text } = tokens.next;
  const what = max === Number.MAX_SAFE_INTEGER ? "a whole number" : `a whole number from ${min} to ${max}`;
  if (!/^\d+$/.test(text) || Number(text) < min || Number(text) > max) throw tokens.unexpected(what);
  return Number(tokens.name(what).text);
}
