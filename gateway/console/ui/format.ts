const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const WEEK_MS = 7 * 86_400_000;

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium" });

export function figure(value: number): string {
  const digits = Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return value.toLocaleString("en", digits);
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${figure(count)} ${count === 1 ? one : many}`;
}

/** How long ago, or within how long; beyond a week, the date. */
export function when(time: Date): string {
  const ahead = time.getTime() - Date.now();
  if (Math.abs(ahead) >= WEEK_MS) return dates.format(time);
  const unit = UNITS.find(([, ms]) => Math.abs(ahead) >= ms);
  if (!unit) return "just now";
  // What lasts an hour and began a second ago ends "in 60m", not "in 59m".
  return relative.format((ahead > 0 ? Math.round : Math.trunc)(ahead / unit[1]), unit[0]);
}

/** Joins the parts of a caption that are there. */
export function caption(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
