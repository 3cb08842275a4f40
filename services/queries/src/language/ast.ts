import { failure, type ShoalError } from "@shoal/contracts";

export const ORDERINGS = [">=", "<=", ">", "<"] as const;
export type Ordering = (typeof ORDERINGS)[number];

/** `field` is any key. A date stays as it was written: only the compiler knows whether it is one. */
export type Condition = { field: string; negated?: true } & (
  | { operator: "=" | "!=" | "~" | Ordering; value: string | number }
  | { operator: "=" | "!=" | Ordering; value: { field: string } }
  | { operator: "exists"; value: boolean }
);

export type Term = Condition | { or: Term[]; negated?: true } | { and: Term[] };

export interface SortKey {
  field: string;
  desc: boolean;
}

export type Expression =
  | { number: number }
  | { key: string }
  /** `round` rounds `left` to `right` decimals. */
  | { operator: "+" | "-" | "*" | "/" | "round"; left: Expression; right: Expression };

/** What both the arguments of a call and the text language are parsed into. */
export interface Query {
  find: string;
  /** All of them must hold. */
  where?: Term[];
  groupBy?: string;
  orderBy?: SortKey;
  /** The keys that break the ties of `orderBy`, in turn. */
  thenBy?: SortKey[];
  select?: string[];
  /** What those entries of `select` stand for that are no keys. */
  computed?: { name: string; expression: Expression }[];
  limit: number;
  offset: number;
}

export const ANY_TAG = "*";

export function conditionsIn(term: Term): Condition[] {
  return "field" in term ? [term] : ("or" in term ? term.or : term.and).flatMap(conditionsIn);
}

/** The key that a condition compares its own with, if it compares with no fixed value. */
export function otherKeyOf({ value }: Condition): string | undefined {
  return typeof value === "object" ? value.field : undefined;
}

export function keysTestedBy(where: readonly Term[]): string[] {
  return where.flatMap(conditionsIn).flatMap((each) => [each.field, otherKeyOf(each) ?? []].flat());
}

export function sortedBy([orderBy, ...thenBy]: readonly SortKey[]): Pick<Query, "orderBy" | "thenBy"> {
  return { orderBy, thenBy: thenBy.length > 0 ? thenBy : undefined };
}

export function sortKeyOf(key: string): SortKey {
  return { field: key.replace(/^-/, ""), desc: key.startsWith("-") };
}

export function invalidQuery(message: string): ShoalError {
  return failure("invalid", "invalid_query", message);
}
