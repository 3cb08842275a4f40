export type Value = string | number | boolean;

/** Names are looked up after parsing, so that a value can never change an expression's shape. */
export interface Bindings {
  lookUp(name: string): string | undefined;
  interpolate(text: string): string;
}

export class ExpressionError extends Error {}

type Operator = (left: Value, right: Value) => Value;

const MAX_TOKENS = 500;
const TOKEN =
  /"(?:[^"\\]|\\.)*"|'[^']*'|\$?\{[^{}]+\}|\d+(?:\.\d+)?|[\p{L}_][\p{L}\d_.]*|&&|\|\||[=!<>]=|\S/gu;

/** From the loosest binding to the tightest. */
const OPERATORS: Record<string, Operator>[] = [
  { "||": (a, b) => isTrue(a) || isTrue(b) },
  { "&&": (a, b) => isTrue(a) && isTrue(b) },
  { "==": (a, b) => compare(a, b) === 0, "!=": (a, b) => compare(a, b) !== 0 },
  {
    "<": (a, b) => compare(a, b) < 0,
    "<=": (a, b) => compare(a, b) <= 0,
    ">": (a, b) => compare(a, b) > 0,
    ">=": (a, b) => compare(a, b) >= 0,
  },
  {
    "+": (a, b) => (isNumeric(a) && isNumeric(b) ? Number(a) + Number(b) : `${a}${b}`),
    "-": (a, b) => toNumber(a) - toNumber(b),
  },
  {
    "*": (a, b) => toNumber(a) * toNumber(b),
    "/": (a, b) => toNumber(a) / toNumber(b),
    "%": (a, b) => toNumber(a) % toNumber(b),
  },
];

const FUNCTIONS: Record<string, (...texts: string[]) => Value> = {
  CONTAINS: (text, part) => text.includes(part),
  STARTSWITH: (text, part) => text.startsWith(part),
  ENDSWITH: (text, part) => text.endsWith(part),
  EQUALS: (left, right) => left === right,
  ISEMPTY: (text) => text === "",
  TOLOWER: (text) => text.toLowerCase(),
  TOUPPER: (text) => text.toUpperCase(),
};

export function isTrue(value: Value): boolean {
  return !["", "0", "false"].includes(String(value).toLowerCase());
}

export function evaluate(source: string, scope: Bindings): Value {
  const tokens: string[] = source.match(TOKEN) ?? [];
  if (tokens.length > MAX_TOKENS) throw new ExpressionError("it is too long");
  const accept = (token: string): boolean => tokens[0] === token && Boolean(tokens.shift());
  const close = (): void => {
    if (!accept(")")) throw new ExpressionError("a ) is missing");
  };

  function binary(level = 0): Value {
    const operators = OPERATORS[level];
    if (!operators) return operand();
    let value = binary(level + 1);
    for (;;) {
      const operator = Object.entries(operators).find(([symbol]) => accept(symbol))?.[1];
      if (!operator) return value;
      value = operator(value, binary(level + 1));
    }
  }

  function operand(): Value {
    const token = tokens.shift();
    if (token === undefined) throw new ExpressionError("it ends too early");
    if (token === "!") return !isTrue(operand());
    if (token === "-") return -toNumber(operand());
    if (token === "(") {
      const value = binary();
      close();
      return value;
    }
    if (/^\d/.test(token)) return Number(token);
    if (/^["']./s.test(token)) return scope.interpolate(token.slice(1, -1).replace(/\\(["\\])/g, "$1"));
    if (/^\$?\{./s.test(token)) return scope.interpolate(token);
    if (/^(true|false)$/i.test(token)) return isTrue(token);
    if (/^[\p{L}_]/u.test(token))
      return accept("(") ? call(token.toUpperCase()) : (scope.lookUp(token) ?? "");
    throw new ExpressionError(`${token} is out of place`);
  }

  function call(name: string): Value {
    const apply = FUNCTIONS[name];
    if (!apply) throw new ExpressionError(`there is no function ${name}`);
    const values = [binary()];
    while (accept(",")) values.push(binary());
    close();
    if (values.length !== apply.length) throw new ExpressionError(`${name} takes ${apply.length} value(s)`);
    return apply(...values.map(String));
  }

  const value = binary();
  if (tokens.length > 0) throw new ExpressionError(`${tokens[0]} is out of place`);
  return value;
}

function isNumeric(value: Value): boolean {
  return typeof value === "number" || /^-?\d+(\.\d+)?$/.test(String(value));
}

function toNumber(value: Value): number {
  if (isNumeric(value)) return Number(value);
  throw new ExpressionError(`"${value}" is not a number`);
}

function compare(left: Value, right: Value): number {
  if (isNumeric(left) && isNumeric(right)) return Number(left) - Number(right);
  return String(left) < String(right) ? -1 : Number(String(left) > String(right));
}
