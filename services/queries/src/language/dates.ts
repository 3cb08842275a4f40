import { DAY_MS, startOf } from "@shoal/contracts/time";
import { DateTime } from "luxon";

const TIME = String.raw`[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?`;
const DATE = String.raw`\d{4}(-W\d\d|-\d\d(-\d\d(${TIME})?)?)?`;
const DATE_OR_RANGE = new RegExp(`^(${DATE})(/${DATE})?$`);
const OFFSET = /:\d\d(?:\.\d+)?([+-])(\d\d):?(\d\d)?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
const RELATIVE = /^([+-]?)(\d{1,4})([dwmy])$/;
const UNITS = { d: "days", w: "weeks", m: "months", y: "years" } as const;
const NAMED_DAYS = new Map([
  ["today", "0d"],
  ["yesterday", "1d"],
  ["tomorrow", "+1d"],
]);
const LENGTHS = { time: 1, day: DAY_MS, week: 7 * DAY_MS };
const UTC = { zone: "utc" };

export const DATE_FORMS =
  "Write a date as 2025-03-09, 2025-03, 2025-03-09T14:30Z, today, yesterday, tomorrow, 7d, 2w, 6m or 1y (ago), or +7d (ahead).";

type Unit = "time" | "day" | "week" | "month" | "year";

/** The stretch of time that a date names. `end` is the first millisecond after it. */
export interface Span {
  start: number;
  end: number;
  unit: Unit | "range";
  /** It counts from today, as `yesterday` and `+7d` do. */
  isRelative?: boolean;
  /** It counts back, as `7d` does. */
  isAgo?: boolean;
}

/** The first instant of an ISO year, month, week, day, time or range. Without an offset it is UTC. */
export function instantOf(text: string): number | undefined {
  const start = DATE_OR_RANGE.exec(text)?.[1];
  if (start === undefined) return undefined;
  // Luxon takes many times as long, so it is left with weeks and the rarer times.
  const usual = startOf(start + "YYYY-01-01".slice(start.length));
  if (!Number.isNaN(usual)) return usual;
  const date = DateTime.fromISO(start.replace(" ", "T"), UTC);
  return date.isValid ? date.toMillis() : undefined;
}

/** The moment of a request, and how far its caller's clock is ahead of UTC, in milliseconds. */
export interface Clock {
  now: number;
  utcOffset: number;
}

/** As `instantOf`, and also a relative date: a day of the caller's calendar, given as that day's midnight in UTC. */
export function resolveDate(text: string, { now, utcOffset }: Clock): number | undefined {
  const [, sign, amount, unit] = relativeParts(text) ?? [];
  if (!unit) return instantOf(text);
  const shift = { [UNITS[unit as keyof typeof UNITS]]: Number(amount) * (sign === "+" ? 1 : -1) };
  return DateTime.fromMillis(now + utcOffset, UTC)
    .plus(shift)
    .startOf("day")
    .toMillis();
}

export function spanOf(text: string, clock: Clock): Span | undefined {
  const start = resolveDate(text, clock);
  if (start === undefined) return undefined;
  const [, last] = text.split("/");
  const end = last && spanOf(last, clock)?.end;
  if (last) return end ? { start, end, unit: "range" } : undefined;
  const unit = unitOf(text);
  const isAgo = RELATIVE.test(text) && !text.startsWith("+");
  return { start, end: endOf(start, unit), unit, isRelative: isRelative(text), isAgo };
}

/** How far the clock that an ISO date was written by is ahead of UTC, in milliseconds. */
export function utcOffsetOf(text: string): number {
  const [, sign, hours = 0, minutes = 0] = OFFSET.exec(text.split("/", 1)[0] ?? "") ?? [];
  return (sign === "-" ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
}

/** Reads as a date and as nothing else. A bare year does not. */
export function isPlainlyDate(text: string): boolean {
  return isRelative(text) || (!/^\d+$/.test(text) && instantOf(text) !== undefined);
}

export function isRelative(text: string): boolean {
  return relativeParts(text) !== null;
}

function endOf(start: number, unit: Unit): number {
  if (unit !== "month" && unit !== "year") return start + LENGTHS[unit];
  const first = new Date(start);
  return first.setUTCMonth(first.getUTCMonth() + (unit === "year" ? 12 : 1));
}

function unitOf(text: string): Unit {
  if (DAY.test(text) || relativeParts(text)) return "day";
  if (text.includes(":")) return "time";
  if (text.includes("W")) return "week";
  return text.includes("-") ? "month" : "year";
}

function relativeParts(text: string): RegExpExecArray | null {
  return RELATIVE.exec(NAMED_DAYS.get(text.toLowerCase()) ?? text);
}
