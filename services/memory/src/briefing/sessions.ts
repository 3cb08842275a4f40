import type { MessageKind } from "@shoal/contracts/memory/events";
import { type Db, isOneOf } from "@shoal/event-store";
import { and, desc, eq, isNull, type SQL, sql } from "drizzle-orm";
import { memories, messages, steps } from "../catalogue/tables.ts";
import { type Authored, readableBy, type Viewer, writtenBy } from "../catalogue/visibility.ts";
import { isListed } from "../reading/list-filters.ts";

const OPENING_REQUESTS = 4;
const CLOSING_MESSAGES = 200;
const MAX_STEPS = 1000;
const MAX_FILES = 500;
const MAX_TEXT_CHARS = 16_000;
const MAX_OUTPUT_CHARS = 3000;

export interface SessionHeader extends Authored {
  id: string;
  source: string;
  title: string | null;
  lastTime: number;
  branch: string | null;
  /** The start of its first request. */
  opening: string | null;
}

export interface Turn {
  place: number;
  role: string;
  kind: MessageKind | null;
  text: string;
}

export type Action = Pick<
  typeof steps.$inferSelect,
  "kind" | "after" | "text" | "outcome" | "output" | "ref"
>;

/** As much of a session as a handoff reads: its two ends, and what it did. */
export interface SessionRecord {
  header: SessionHeader;
  /** In order, with a gap after the opening if it is long. */
  turns: Turn[];
  /** In order. Only a failure has its output. */
  actions: Action[];
  /** The most recently changed first. */
  files: string[];
}

export interface SessionChoice {
  /** Absent for every project. */
  project_id?: string;
  repos?: readonly string[];
  /** The client's id of a session to leave out. */
  except?: string;
  now: number;
}

const THREAD = sql`metadata->>'upstream_thread_id'`;

/**
 * The latest first, of those that a person ran. The viewer's own latest leads, however much others have shared
 * since: that is where they stopped.
 */
export async function latestSessions(
  db: Db,
  viewer: Viewer,
  { project_id, repos, except, now }: SessionChoice,
  limit: number,
): Promise<SessionHeader[]> {
  const chosen = and(
    // Of a session and its resumed copies, only the fullest.
    isListed(viewer, { project_id }, now),
    eq(memories.automated, false),
    repos && isOneOf(memories.repo, repos),
    except === undefined ? undefined : sql`${THREAD} is distinct from ${except}`,
  );
  return ownFirst(db, viewer, chosen, limit);
}

export async function sessionWithId(db: Db, viewer: Viewer, id: string): Promise<SessionHeader | undefined> {
  return (await sessionsWhere(db, viewer, eq(memories.id, id), 1))[0];
}

/** By the id that its client gave it. */
export async function sessionOfThread(
  db: Db,
  viewer: Viewer,
  thread: string,
): Promise<SessionHeader | undefined> {
  return (await ownFirst(db, viewer, sql`${THREAD} = ${thread}`, 1))[0];
}

async function ownFirst(
  db: Db,
  viewer: Viewer,
  chosen: SQL | undefined,
  limit: number,
): Promise<SessionHeader[]> {
  const latest = await sessionsWhere(db, viewer, chosen, limit);
  if (!latest[0] || latest[0].author === viewer.person) return latest;
  const own = await sessionsWhere(db, viewer, and(chosen, writtenBy(viewer)), 1);
  return [...own, ...latest.filter(({ id }) => id !== own[0]?.id)].slice(0, limit);
}

async function sessionsWhere(
  db: Db,
  viewer: Viewer,
  chosen: SQL | undefined,
  limit: number,
): Promise<SessionHeader[]> {
  const { id, author, visibility, source, title, lastTime } = memories;
  const opening = sql<string | null>`(
    select left(text, 500) from ${messages} m where m.id = memories.id and m.space = memories.space and role = 'user'
    order by place, revision desc limit 1)`;
  return db
    .select({
      id,
      author,
      visibility,
      source,
      title,
      lastTime,
      opening,
      branch: sql<string | null>`metadata->>'branch'`,
    })
    .from(memories)
    .where(and(readableBy(viewer), isNull(memories.forgottenAt), eq(memories.kind, "conversation"), chosen))
    .orderBy(desc(lastTime), desc(id))
    .limit(limit);
}

export async function readSession(db: Db, space: string, header: SessionHeader): Promise<SessionRecord> {
  const own = sql`id = ${header.id} and space = ${space}`;
  const current = (direction: SQL, roles: SQL, limit: number): SQL => sql`
    select place, role, kind, left(text, ${MAX_TEXT_CHARS}) as text from (
      select distinct on (place) * from ${messages}
      where ${own} and place < (select message_count from ${memories} where ${own})
      order by place ${direction}, revision desc) newest
    where role in (${roles}) limit ${limit}`;
  const [turns, actions, files] = await Promise.all([
    db.execute<Turn & Record<string, unknown>>(sql`
      (${current(sql`asc`, sql`'user'`, OPENING_REQUESTS)})
      union (${current(sql`desc`, sql`'user', 'assistant'`, CLOSING_MESSAGES)}) order by place`),
    db.execute<Action>(sql`
      select kind, after, outcome, ref,
        left(text, case when kind = 'command' then ${MAX_OUTPUT_CHARS}::int else ${MAX_TEXT_CHARS}::int end) as text,
        case when outcome = 'failed' and web is not true then left(output, ${MAX_OUTPUT_CHARS}) end as output
      from ${steps} where ${own} and kind <> 'report' order by after desc, index desc limit ${MAX_STEPS}`),
    db.execute<{ file: string }>(sql`
      select file from ${steps}, unnest(files) file where ${own} and coalesce(outcome, 'ok') = 'ok'
      group by file order by max(index) desc, file limit ${MAX_FILES}`),
  ]);
  return { header, turns, actions: actions.toReversed(), files: files.map(({ file }) => file) };
}

/** The ids of a live session's stored copies: itself, and all that were forked or resumed from the same start. */
export async function familyOf(
  db: Db,
  viewer: Viewer,
  repos: readonly string[],
  thread: string,
): Promise<Set<string>> {
  const { space } = viewer;
  const rows = await db.execute<{ id: string }>(sql`
    with recursive sessions as (
      select id, time, ${THREAD} as thread, metadata->>'forked_from' as parent from ${memories}
      where ${writtenBy(viewer)} and kind = 'conversation' and ${isOneOf(memories.repo, repos)}),
    forks as (select thread, parent from sessions where parent is not null),
    kin(thread) as (
      select ${thread}::text
      union
      select case when forks.thread = kin.thread then parent else forks.thread end
      from kin join forks on kin.thread in (forks.thread, parent)),
    named as (select id, time from sessions where thread in (select thread from kin))
    select id from named
    union
    select copy.id from named
      join ${messages} own on own.id = named.id and own.space = ${space} and own.place = 1
      join ${messages} copy on copy.digest = own.digest and copy.space = ${space} and copy.place = 1
      join sessions on sessions.id = copy.id and sessions.time = named.time`);
  return new Set(rows.map(({ id }) => id));
}

export type StepWithRemark = Pick<typeof steps.$inferSelect, "kind" | "text" | "output"> & {
  /** What the agent said next, if it spoke before the person did. */
  remark: string | null;
};

/** In the order asked for. */
export async function readStepsWithRemarks(
  db: Db,
  space: string,
  wanted: readonly { id: string; step?: number }[],
): Promise<StepWithRemark[]> {
  const [ids, indexes] = [wanted.map(({ id }) => id), wanted.map(({ step }) => step ?? -1)];
  return db.execute<StepWithRemark>(sql`
    select kind, coalesce(text, '') as text, output, (
      select case when role = 'assistant' then left(text, ${MAX_OUTPUT_CHARS}) end from ${messages} m
      where m.id = s.id and m.space = s.space and m.place = s.after order by revision desc limit 1) as remark
    from unnest(${sql.param(ids)}::text[], ${sql.param(indexes)}::int[]) with ordinality as wanted(id, index, place)
      left join ${steps} s on s.id = wanted.id and s.space = ${space} and s.index = wanted.index
    order by wanted.place`);
}
