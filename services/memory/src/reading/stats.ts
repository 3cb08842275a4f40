import type { Stats } from "@shoal/contracts/memory/replies";
import { DAY_MS } from "@shoal/contracts/time";
import type { Db } from "@shoal/event-store";
import { and, desc, isNotNull, sql } from "drizzle-orm";
import { type Filters, isCurrent, isRemembered, matching } from "../catalogue/queries.ts";
import { memories } from "../catalogue/tables.ts";
import type { Viewer } from "../catalogue/visibility.ts";

const MAX_GROUPS = 100;
/** In every time zone, a day begins on a quarter of an hour. */
const QUARTER_HOUR_MS = 15 * 60_000;

const tally = {
  conversations: sql<number>`count(*) filter (where ${memories.kind} = 'conversation')`,
  notes: sql<number>`count(*) filter (where ${memories.kind} = 'note')`,
  messages: sql<number>`coalesce(sum(${memories.messageCount}) filter (where ${memories.kind} = 'conversation'), 0)`,
};

export async function stats(
  db: Db,
  viewer: Viewer,
  filters: Filters & { time_zone?: string },
): Promise<Stats> {
  const chosen = matching(viewer, filters);
  const live = and(chosen, isRemembered, isCurrent(Date.now()));
  const spanMs = filters.time_zone ? QUARTER_HOUR_MS : DAY_MS;
  const span = sql<number>`floor(${memories.time}::float8 / ${sql.raw(String(spanMs))})::int`;
  const largestFirst = desc(sql`count(*)`);
  const { source, repo } = memories;
  const spans = await db
    .select({ span, ...tally })
    .from(memories)
    .where(live)
    .groupBy(span)
    .orderBy(span);
  const sources = await db
    .select({ source, ...tally })
    .from(memories)
    .where(live)
    .groupBy(source)
    .orderBy(largestFirst, source)
    .limit(MAX_GROUPS);
  const repos = await db
    .select({ repo: sql<string>`${repo}`, ...tally })
    .from(memories)
    .where(and(live, isNotNull(repo)))
    .groupBy(repo)
    .orderBy(largestFirst, repo)
    .limit(MAX_GROUPS);
  const total = (field: keyof typeof tally): number => spans.reduce((sum, row) => sum + row[field], 0);
  return {
    conversations: total("conversations"),
    notes: total("notes"),
    messages: total("messages"),
    forgotten: await db.$count(memories, and(chosen, isNotNull(memories.forgottenAt))),
    days: byDay(spans, spanMs, filters.time_zone),
    sources,
    repos,
  };
}

function byDay(
  spans: readonly ({ span: number } & Record<keyof typeof tally, number>)[],
  spanMs: number,
  timeZone = "UTC",
): Stats["days"] {
  // Swedish dates are those of ISO 8601, but for the zeros before a short year.
  const dates = new Intl.DateTimeFormat("sv", { timeZone });
  const days = new Map<string, Stats["days"][number]>();
  for (const { span, conversations, notes, messages } of spans) {
    const day = dates.format(span * spanMs).padStart("YYYY-MM-DD".length, "0");
    const sum = days.get(day) ?? { day, conversations: 0, notes: 0, messages: 0 };
    sum.conversations += conversations;
    sum.notes += notes;
    sum.messages += messages;
    days.set(day, sum);
  }
  return [...days.values()];
}
