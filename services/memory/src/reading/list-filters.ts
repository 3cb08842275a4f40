import { endOf, startOf } from "@shoal/contracts/time";
import { and, type SQL, sql } from "drizzle-orm";
import { type Filters, isCurrent, isRemembered, matching } from "../catalogue/queries.ts";
import { memories, messages, steps } from "../catalogue/tables.ts";
import type { Viewer } from "../catalogue/visibility.ts";
import { changesFile } from "./steps.ts";

/** Two messages that open with fewer characters than this may be a greeting, which proves no copy. */
const MIN_OPENING_CHARS = 20;

/** So many conversations that open alike are compared with each row. */
const MAX_ALIKE = 200;

export interface ListFilters extends Filters {
  file?: string;
  branch?: string;
}

/** Of a row of `memories`: a list with these filters shows it, and it was last active at `since` or later. */
export function isListed(viewer: Viewer, filters: ListFilters, now: number, since?: number): SQL | undefined {
  const passes = passesFilters(viewer, filters, now);
  const listed = and(
    isWithin(sql`memories.last_time`, { from: since }),
    passes,
    sql`not ${hasFullerCopy(passes)}`,
  );
  if (filters.file === undefined) return listed;
  // Forks share the changes that were made before they parted. The one that was last active stands for each.
  const change = sql`memories.author, steps.key, steps.digest, case when steps.time is null then steps.id end`;
  return sql`(memories.space = ${viewer.space} and memories.id in (
    select distinct on (${change}) memories.id
    from ${memories} join ${steps} on steps.id = memories.id and steps.space = memories.space
    where ${listed} and ${changesFile(filters.file)}
    order by ${change}, memories.last_time desc, memories.id desc))`;
}

export function passesFilters(
  viewer: Viewer,
  { date_from, date_to, file, branch, ...filters }: ListFilters,
  now: number,
): SQL | undefined {
  const period = {
    from: date_from ? startOf(date_from) : undefined,
    to: date_to ? endOf(date_to) : undefined,
  };
  return and(
    matching(viewer, filters),
    isRemembered,
    isCurrent(now),
    branch === undefined ? undefined : sql`${branch} = any(${memories.branches})`,
    file === undefined
      ? wasActiveIn(period)
      : hasStep(and(changesFile(file), isWithin(sql`coalesce(steps.time, memories.time)`, period))),
  );
}

interface Period {
  from?: number;
  to?: number;
}

/** It began in the period, or has a message or a step in it. */
function wasActiveIn({ from, to }: Period): SQL | undefined {
  const overlaps = and(isWithin(sql`memories.last_time`, { from }), isWithin(sql`memories.time`, { to }));
  if (from === undefined || to === undefined) return overlaps;
  const within = (time: SQL): SQL | undefined => isWithin(time, { from, to });
  return sql`(${overlaps} and (${within(sql`memories.time`)} or ${within(sql`memories.last_time`)}
    or exists (select from ${messages} where messages.id = memories.id and messages.space = memories.space and ${within(sql`messages.time`)})
    or ${hasStep(within(sql`steps.time`))}))`;
}

function isWithin(time: SQL, { from, to }: Period): SQL | undefined {
  return and(
    from === undefined ? undefined : sql`${time} >= ${from}`,
    to === undefined ? undefined : sql`${time} <= ${to}`,
  );
}

function hasStep(condition: SQL | undefined): SQL {
  return sql`exists (select from ${steps} where steps.id = memories.id and steps.space = memories.space and ${condition})`;
}

/**
 * A resumed session repeats the one before, which then adds nothing to a list. That is so if another of its author's
 * that passes the filters has all of its messages, and either names it as its parent or has its last message's very time.
 * Of equal copies, the one with the most steps stands for all.
 */
function hasFullerCopy(passes: SQL | undefined): SQL {
  const newest = (place: SQL): SQL => sql`(
    select digest, time from ${messages} where id = own.id and space = own.space and place = ${place} order by revision desc limit 1)`;
  return sql`exists (
    select from (select memories.*) own,
      lateral ${newest(sql`1`)} second,
      lateral ${newest(sql`own.message_count - 1`)} last,
      lateral (
        select id from ${messages} opening
        where place = 1 and digest = second.digest and space = own.space and id <> own.id
          and own.author = (select author from ${memories} where id = opening.id and space = own.space)
        limit ${MAX_ALIKE}) alike,
      lateral (
        select digest, time from ${messages} where id = alike.id and space = own.space and place = own.message_count - 1
        order by revision desc limit 1) theirs
    where theirs.digest = own.digest
      and (own.message_count > 2 or exists (
        select from ${messages} where id = own.id and space = own.space and place = 0 and octet_length(text) >= ${MIN_OPENING_CHARS}))
      and exists (
        select from ${memories}
        where memories.id = alike.id and ${passes}
          and memories.source = own.source and memories.repo is not distinct from own.repo
          and (memories.message_count, memories.step_count, memories.id) > (own.message_count, own.step_count, own.id)
          and (theirs.time = last.time or memories.metadata ->> 'forked_from' = own.metadata ->> 'upstream_thread_id')))`;
}
