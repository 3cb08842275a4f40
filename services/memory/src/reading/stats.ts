import type { Stats } from "@shoal/contracts/memory/replies";
import { DAY_MS, endOf, isoTime, startOf } from "@shoal/contracts/time";
import { type Filters, labelTest } from "../catalogue/queries.ts";
import type { Census, Counted } from "./census.ts";

const MAX_GROUPS = 100;
/** No time zone changes its offset and changes it back within this time. */
const STEADY_MS = 6 * DAY_MS;
const MINUTE_MS = 60_000;

type Counts = Pick<Stats, "conversations" | "notes" | "messages">;

export function stats(
  census: Census,
  person: string,
  filters: Filters & { time_zone?: string },
  now: number,
): Stats {
  const { repos, date_from, date_to } = filters;
  const passes = labelTest(person, filters);
  const first = date_from ? startOf(date_from) : Number.NEGATIVE_INFINITY;
  const last = date_to ? endOf(date_to) : Number.POSITIVE_INFINITY;
  const offsetAt = offsetsIn(filters.time_zone ?? "UTC");
  const total = { conversations: 0, notes: 0, messages: 0, forgotten: 0 };
  const [byDay, bySource, byRepo] = [
    new Map<number, Counts>(),
    new Map<string, Counts>(),
    new Map<string, Counts>(),
  ];

  for (const item of census.values()) {
    const { time, repo } = item;
    if (!passes(item) || time < first || time > last || (repos && !repos.includes(repo ?? ""))) continue;
    if (item.isForgotten) total.forgotten++;
    else if (now < (item.retiredAt ?? Number.POSITIVE_INFINITY)) {
      add(total, item);
      add(tallyOf(byDay, Math.floor((time + offsetAt(time)) / DAY_MS)), item);
      add(tallyOf(bySource, item.source), item);
      if (repo) add(tallyOf(byRepo, repo), item);
    }
  }
  return {
    ...total,
    days: [...byDay]
      .sort(([a], [b]) => a - b)
      .map(([day, tally]) => ({ day: isoTime(day * DAY_MS).slice(0, 10), ...tally })),
    sources: largest(bySource).map(([source, tally]) => ({ source, ...tally })),
    repos: largest(byRepo).map(([repo, tally]) => ({ repo, ...tally })),
  };
}

function tallyOf<Key>(tallies: Map<Key, Counts>, key: Key): Counts {
  let tally = tallies.get(key);
  if (!tally) {
    tally = { conversations: 0, notes: 0, messages: 0 };
    tallies.set(key, tally);
  }
  return tally;
}

function add(tally: Counts, { kind, messageCount }: Counted): void {
  if (kind === "note") tally.notes++;
  else {
    tally.conversations++;
    tally.messages += messageCount;
  }
}

function largest(tallies: Map<string, Counts>): [string, Counts][] {
  const size = ({ conversations, notes }: Counts): number => conversations + notes;
  return [...tallies].sort(([a, x], [b, y]) => size(y) - size(x) || (a < b ? -1 : 1)).slice(0, MAX_GROUPS);
}

/** How far a zone's clocks are ahead of UTC at a time. `Intl` is slow, so it is asked only at the ends of each stretch. */
function offsetsIn(timeZone: string): (time: number) => number {
  const format = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  function ask(time: number): number {
    const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
    return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  }
  /** Null for a stretch in which the clocks change. */
  const steady = new Map<number, number | null>();
  return (time) => {
    const stretch = Math.floor(time / STEADY_MS);
    if (!steady.has(stretch)) {
      const offset = ask(stretch * STEADY_MS);
      steady.set(stretch, offset === ask((stretch + 1) * STEADY_MS) ? offset : null);
    }
    return steady.get(stretch) ?? ask(time);
  };
}
