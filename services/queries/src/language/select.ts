import type { Expression, Query } from "./ast.ts";
import { syntaxError, type TokenReader } from "./tokens.ts";

const MAX_OPERANDS = 50;
const NUMBER = /^-?\d+(\.\d+)?$/;
/** From the operators that bind least to those that bind most. */
const PRECEDENCE = [
  ["+", "-"],
  ["*", "/"],
] as const;

type Column = { name: string; expression?: Expression };

/**
 * column  = "*" | sum ["as" name]
 * sum     = product {("+" | "-") product}
 * product = operand {("*" | "/") operand}
 * operand = number | name | "(" sum ")" | "round" "(" sum ["," number] ")"
 */
export function parseSelect(tokens: TokenReader): Pick<Query, "select" | "computed"> {
  let operands = 0;

  function columns(): Column[] {
    if (tokens.accept("*")) return [{ name: "*" }];
    const first = tokens.next;
    operands = 0;
    const expression = operation(0);
    const written = tokens.textSince(first);
    if (tokens.accept("as")) return [{ name: tokens.name("a name").text, expression }];
    if (written.length > first.length) return [{ name: written, expression }];
    // On its own, a number names a column such as 2025, and a quoted list names several.
    return first.text.split(",").map((name) => ({ name: name.trim() }));
  }

  function operation(level: number): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return operand();
    let left = operation(level + 1);
    for (;;) {
      const operator = operators.find((symbol) => tokens.accept(symbol));
      if (!operator) return left;
      left = { operator, left, right: operation(level + 1) };
    }
  }

  function operand(): Expression {
    if (++operands > MAX_OPERANDS)
      throw syntaxError(`A column holds at most ${MAX_OPERANDS} keys, numbers and brackets`, tokens.next);
    if (tokens.accept("(")) {
      const inner = operation(0);
      tokens.expect(")");
      return inner;
    }
    const { type, text } = tokens.name("a key");
    if (type === "word" && text.toLowerCase() === "round" && tokens.accept("(")) return rounding();
    return type === "word" && NUMBER.test(text) ? { number: Number(text) } : { key: text };
  }

  function rounding(): Expression {
    const left = operation(0);
    const hasDecimals = tokens.accept(",");
    if (hasDecimals && !/^\d$/.test(tokens.next.text))
      throw tokens.unexpected("a number of decimals, from 0 to 9");
    const number = hasDecimals ? Number(tokens.name("a number").text) : 0;
    tokens.expect(")");
    return { operator: "round", left, right: { number } };
  }

  const all = tokens.list(",", columns).flat();
  const computed = all.flatMap(({ name, expression }) => (expression ? [{ name, expression }] : []));
  return { select: all.map(({ name }) => name), computed: computed.length > 0 ? computed : undefined };
}
