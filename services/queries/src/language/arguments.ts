import { clip } from "@shoal/contracts";
import type { Request } from "@shoal/contracts/queries/operations";
import { numberOf } from "../model/values.ts";
import { type Condition, invalidQuery, ORDERINGS, type Query, sortedBy, sortKeyOf } from "./ast.ts";
import { DATE_FORMS, instantOf, isPlainlyDate, isRelative } from "./dates.ts";
import { parseText } from "./text.ts";

interface Operand {
  fits(value: unknown): boolean;
  advice: string;
}

const SCALAR: Operand = { fits: isScalar, advice: "Give text or a number." };
const BOOLEAN: Operand = { fits: (value) => typeof value === "boolean", advice: "Give true or false." };
const DATE: Operand = {
  fits: (value) => typeof value === "string" && (isRelative(value) || instantOf(value) !== undefined),
  advice: DATE_FORMS,
};
const QUANTITY: Operand = {
  fits: (value) =>
    typeof value === "number" ||
    (typeof value === "string" && (numberOf(value) !== undefined || DATE.fits(value))),
  advice: "Give a number or a date.",
};

const OPERATORS = new Map<string, [Condition["operator"], Operand]>([
  ["eq", ["=", SCALAR]],
  ["neq", ["!=", SCALAR]],
  ["contains", ["~", SCALAR]],
  ["after", [">", DATE]],
  ["before", ["<", DATE]],
  ["gt", [">", QUANTITY]],
  ["gte", [">=", QUANTITY]],
  ["lt", ["<", QUANTITY]],
  ["lte", ["<=", QUANTITY]],
  ["exists", ["exists", BOOLEAN]],
]);
const OPERATOR_NAMES = [...OPERATORS.keys()].join(", ");

/** The clauses of `text` overrule the other arguments, except that conditions add up. */
export function parseArguments(request: Request<"query">): Query {
  const { select, orderBy, limit, offset } = request;
  const written = parseSelection(request);
  return {
    ...(orderBy && sortedBy([orderBy].flat().map(sortKeyOf))),
    ...(select && { select }),
    limit,
    offset,
    ...written,
  };
}

/** The tag and conditions that a request gives, with any other clauses of its `text`. */
export function parseSelection({
  find,
  text,
  ...rest
}: Pick<Request<"query">, "find" | "text" | "where">): Pick<Query, "find"> & Partial<Query> {
  if (text !== undefined && find !== undefined) throw invalidQuery("Give find or text, not both.");
  const written = text === undefined ? undefined : parseText(text);
  const tag = written?.find ?? find;
  if (tag === undefined) throw invalidQuery('find is required: give a tag, or "*" for every record.');
  const where = [...(written?.where ?? []), ...parseWhere(rest.where)];
  return { ...written, find: tag, ...(where.length > 0 && { where }) };
}

function parseWhere(where: Record<string, unknown> = {}): Condition[] {
  return Object.entries(where).flatMap(([field, given]) => {
    if (typeof given === "string") return [shorthand(field, given)];
    if (isScalar(given)) return [{ field, operator: "=", value: operandOf(given) }];
    const parts = typeof given === "object" && !Array.isArray(given) ? Object.entries(given ?? {}) : [];
    if (parts.length === 0)
      throw invalidQuery(
        `where.${clip(field, 80)}: give text, a number, or an object with ${OPERATOR_NAMES}.`,
      );
    return parts.map(([name, value]) => spelledOut(field, name, value));
  });
}

function shorthand(field: string, text: string): Condition {
  if (text.startsWith("~")) return { field, operator: "~", value: text.slice(1) };
  if (text.startsWith("\\~")) return { field, operator: "=", value: text.slice(1) };
  const operator = ORDERINGS.find((ordering) => text.startsWith(ordering));
  const date = text.slice(operator?.length).trim();
  return operator && isPlainlyDate(date)
    ? { field, operator, value: date }
    : { field, operator: "=", value: text };
}

function spelledOut(field: string, name: string, value: unknown): Condition {
  const path = `where.${clip(field, 80)}.${clip(name, 80)}`;
  const known = OPERATORS.get(name);
  if (!known) throw invalidQuery(`${path} is not an operator. These are: ${OPERATOR_NAMES}.`);
  const [operator, { fits, advice }] = known;
  if (isOtherKey(value) && operator !== "~" && operator !== "exists") return { field, operator, value };
  if (!fits(value)) throw invalidQuery(`${path}: ${advice}`);
  return operator === "exists"
    ? { field, operator, value: value === true }
    : { field, operator, value: operandOf(value) };
}

function isOtherKey(value: unknown): value is { field: string } {
  const { field, ...rest } = Object(value);
  return typeof field === "string" && field !== "" && Object.keys(rest).length === 0;
}

function isScalar(value: unknown): boolean {
  return ["string", "number", "boolean"].includes(typeof value);
}

function operandOf(scalar: unknown): string | number {
  return typeof scalar === "number" ? scalar : String(scalar);
}
