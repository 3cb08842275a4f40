import { clip } from "@shoal/contracts";
import { DAY_MS } from "@shoal/contracts/time";
import { or, type SQL, sql } from "drizzle-orm";
import { invalidQuery, type Ordering } from "../language/ast.ts";
import { type Clock, DATE_FORMS, type Span, spanOf } from "../language/dates.ts";
import { numberOf } from "../model/values.ts";
import { type KeyValues, MAX_OPERAND_CHARS } from "./keys.ts";
import { contains } from "./substrings.ts";

const COMPARATORS: Record<Ordering, SQL> = { ">": sql`>`, ">=": sql`>=`, "<": sql`<`, "<=": sql`<=` };
const WIKI_LINK = /^\[\[([^[\]|#]+)[^[\]]*\]\]$/;
/** A date's day and time as they were written, whatever its offset. */
export const AS_WRITTEN = sql`(number + utc_offset)`;

interface Comparison {
  field: string;
  operator: "=" | "!=" | "~" | Ordering;
  value: string | number;
}

/** What one value must be. For `!=` it is the test of equality. */
export function testOf(values: KeyValues, comparison: Comparison, clock: Clock): SQL {
  const target = WIKI_LINK.exec(String(comparison.value))?.[1]?.trim();
  // A reference shows its target's name, without the brackets and the folders that a note wrote around it.
  const names = target ? [target, target.replace(/^.*\/|\.md$/gs, "")] : [];
  const tests = [...new Set([comparison.value, ...names])].map((value) =>
    literalTest(values, { ...comparison, value }, clock),
  );
  return sql`(${sql.join(tests, sql` or `)})`;
}

function literalTest(values: KeyValues, { field, operator, value }: Comparison, clock: Clock): SQL {
  const { holds } = values;
  const text = String(value);
  const refuse = (advice: string): never => {
    throw invalidQuery(
      `Cannot test ${clip(field, 80)} ${operator} ${JSON.stringify(clip(text, 80))}. ${advice}`,
    );
  };
  if (text.length > MAX_OPERAND_CHARS) refuse(`A value holds at most ${MAX_OPERAND_CHARS} characters.`);

  if (operator === "~") {
    if (holds !== "anything" && holds !== "text") refuse("This key is only compared as a whole.");
    return values.contains?.(text) ?? contains(sql`folded`, text);
  }
  const isEquality = operator === "=" || operator === "!=";
  if (holds === "text" || holds === "ids")
    return isEquality ? values.equals(text) : refuse("This key holds text, which takes =, != and ~.");

  const number = typeof value === "number" ? value : numberOf(text);
  const span = spanOf(text, clock);
  if (holds === "anything" && isEquality) return fieldEquals(values, value, number, span);

  if (holds === "date") {
    const time =
      span ??
      (number === undefined ? refuse(DATE_FORMS) : { start: number, end: number + 1, unit: "time" as const });
    return ownTimeTest(isEquality ? "=" : operator, time, clock);
  }
  if (isEquality) return sql`number = ${number ?? refuse("Give a number.")}`;
  const asNumber =
    number === undefined ? undefined : sql`(${compare(sql`number`, operator, number)} and type <> 'date')`;
  return (
    or(asNumber, span && fieldDateTest(operator, span)) ?? refuse(`Give a number or a date. ${DATE_FORMS}`)
  );
}

function fieldEquals(
  values: KeyValues,
  value: string | number,
  number: number | undefined,
  span: Span | undefined,
): SQL {
  // "1.10" equals the number 1.1, but not a version that its source declared as the text "1.1".
  const isComparable = typeof value === "number" ? sql`type <> 'date'` : sql`type = 'number'`;
  const sameNumber = number === undefined ? undefined : sql`(number = ${number} and ${isComparable})`;
  return or(values.equals(String(value)), sameNumber, span && fieldDateTest("=", span)) as SQL;
}

/** A time is an instant. A day, or anything longer, is that of the calendar where the value was written. */
function fieldDateTest(operator: "=" | Ordering, span: Span): SQL {
  return sql`(type = 'date' and ${dateTest(operator, span, span.unit === "time" ? sql`number` : AS_WRITTEN)})`;
}

/** For `created` and the like. `> DAY` means since that day began, which is how callers ask for what is new. */
function ownTimeTest(operator: "=" | Ordering, span: Span, { utcOffset }: Clock): SQL {
  // A time at midnight in UTC is a day that a note or a row gave, and is in no zone.
  const local = sql`(number + case when number::bigint % ${DAY_MS} = 0 then 0 else ${utcOffset} end)`;
  const time = span.isRelative && utcOffset !== 0 ? local : sql`number`;
  return operator === ">" && span.unit === "day"
    ? compare(time, ">", span.start)
    : dateTest(operator, span, time);
}

function dateTest(operator: "=" | Ordering, { start, end, isAgo }: Span, date: SQL): SQL {
  if (operator === "=") return sql`(${compare(date, ">=", start)} and ${compare(date, "<", end)})`;
  // `> 7d` is the last week and `<= 7d` all the rest, so they part at that day's first instant. Any other span is
  // passed only at its end.
  if (isAgo || operator === ">=" || operator === "<") return compare(date, operator, start);
  return compare(date, operator === ">" ? ">=" : "<", end);
}

/** `is true` keeps the test out of the index condition, for the reason given at `isCurrent`. */
function compare(quantity: SQL, operator: Ordering, bound: number): SQL {
  return sql`(${quantity} ${COMPARATORS[operator]} ${bound}) is true`;
}

/**
 * The (record, created, id) in which some value of `left` compares so with some value of `right`. Both are grouped
 * by record, since pairing their values would be quadratic. Dates are compared as they were written.
 */
export function comparingKeys(left: KeyValues, operator: "=" | Ordering, right: KeyValues): SQL {
  const quantity = sql`case when type = 'date' then ${AS_WRITTEN} else number end`;
  const side = ({ rows }: KeyValues, isLeft: SQL): SQL =>
    sql`select record, created, id, ${isLeft} as is_left, type = 'date' as is_date, ${quantity} as quantity,
      case when type in ('number', 'date') then (${quantity})::text else folded end collate "C" as sameness from (${rows}) v`;
  const sides = sql`select distinct record, created, id from (${side(left, sql`true`)} union all ${side(right, sql`false`)}) sides`;
  if (operator === "=")
    return sql`${sides} group by record, created, id, is_date, sameness having bool_or(is_left) and bool_or(not is_left)`;
  const [ofLeft, ofRight] = operator.startsWith(">") ? [sql`max`, sql`min`] : [sql`min`, sql`max`];
  return sql`${sides} group by record, created, id, is_date
    having ${ofLeft}(quantity) filter (where is_left) ${COMPARATORS[operator]} ${ofRight}(quantity) filter (where not is_left)`;
}
