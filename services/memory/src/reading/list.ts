import { clip } from "@shoal/contracts";
import type { Message } from "@shoal/contracts/memory/events";
import { PAGE_CHARS } from "@shoal/contracts/memory/limits";
import { titleOf } from "@shoal/contracts/memory/opening";
import type { ListRow } from "@shoal/contracts/memory/replies";
import type { StepKind } from "@shoal/contracts/memory/steps";
import { DAY_MS, isoTime } from "@shoal/contracts/time";
import { type Db, isOneOf } from "@shoal/event-store";
import { and, desc, isNotNull, type SQL, sql } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import { briefMetadata, isCurrent, isRemembered, matching } from "../catalogue/queries.ts";
import { memories, messages, steps } from "../catalogue/tables.ts";
import { attributionOf, type Viewer } from "../catalogue/visibility.ts";
import { RESTORE_MS } from "../forgetting/decide.ts";
import type { Reply, Request } from "../types.ts";
import { fitting, pageOf } from "./budget.ts";
import { cursorAt, parseCursor } from "./cursor.ts";
import { isListed, type ListFilters, passesFilters } from "./list-filters.ts";
import { changesFile } from "./steps.ts";

const PREVIEW_CHARS = { conversation: 200, note: 2000 };
const MAX_TAGS_CHARS = 2000;
const MAX_CHANGES = 3;
const SESSIONS_PER_ROW = 3;
/** A title is looked for in so many messages, and so many characters of each. */
const OPENING = { messages: 8, chars: PREVIEW_CHARS.note + 1 };

interface Listed {
  row: ListRow;
  /** Its value in the column that the list is ordered by. */
  rank: number;
  role: string;
  givenTitle?: string;
  metadata: Record<string, unknown>;
}

export async function list(
  db: Db,
  viewer: Viewer,
  request: Request<"list"> & ListFilters,
  now: number,
): Promise<Reply<"list">> {
  // A list of what was last saved shows every save, also that of a copy.
  const found = await (request.order === "updated"
    ? newestFirst(db, passesFilters(viewer, request, now), memories.updatedAt, request)
    : lastActive(db, viewer, request, now));
  const rows = found.slice(0, request.limit).map(({ row }) => row);
  const results = pageOf(
    request.file === undefined ? rows : await withChanges(db, viewer.space, rows, request.file),
    request.max_chars,
  );
  return { results, cursor: cursorAfter(found, results.length) };
}

/**
 * To leave out forks, a list compares each session with others. The sessions of a file or a repository may come from an
 * index in no order, and all would be compared. So those lists start with just enough sessions for a page, and take all
 * of them only if too many of those were forks.
 */
async function lastActive(
  db: Db,
  viewer: Viewer,
  request: Request<"list"> & ListFilters,
  now: number,
): Promise<Listed[]> {
  const { lastTime } = memories;
  const page = (since?: number): Promise<Listed[]> =>
    newestFirst(db, isListed(viewer, request, now, since), lastTime, request);
  if (request.file === undefined && request.repos === undefined) return page();
  const [oldest] = await db
    .select({ lastTime })
    .from(memories)
    .where(and(passesFilters(viewer, request, now), isPast(request.cursor, lastTime)))
    .orderBy(desc(lastTime))
    .offset(SESSIONS_PER_ROW * request.limit)
    .limit(1);
  const found = await page(oldest?.lastTime);
  return oldest && found.length <= request.limit ? page() : found;
}

function isPast(cursor: string | undefined, order: PgColumn): SQL | undefined {
  if (cursor === undefined) return undefined;
  const { rank, id } = parseCursor(cursor);
  return sql`(${order}, ${memories.id}) < (${rank}, ${id})`;
}

/** Gives each row its latest steps that changed the file, and the commit that followed. */
async function withChanges(
  db: Db,
  space: string,
  rows: readonly ListRow[],
  file: string,
): Promise<ListRow[]> {
  const changes = await db.execute<{
    id: string;
    index: number;
    kind: StepKind;
    text: string;
    timestamp: string | null;
    ref: string | null;
    next_commit: string | null;
  }>(sql`
    select id, index, kind, left(text, ${PREVIEW_CHARS.conversation}) as text, timestamp, left(ref, 64) as ref,
      (select left(later.ref, 64) from ${steps} later
        where recency = 1 and later.id = ranked.id and later.space = ranked.space and later.kind = 'commit'
          and (later.after, later.index) >= (ranked.after, ranked.index)
        order by later.after, later.index limit 1) as next_commit
    from (
      select *, row_number() over (partition by id order by after desc, index desc) as recency
      from ${steps} where ${isOneOf(
        steps.id,
        rows.map(({ id }) => id),
      )} and space = ${space} and ${changesFile(file)}) ranked
    where recency <= ${MAX_CHANGES} order by recency`);
  return rows.map((row) => {
    const own = changes.filter(({ id }) => id === row.id);
    return {
      ...row,
      changes: own.map(({ index, kind, text, timestamp, ref }) => ({
        index,
        kind,
        text,
        timestamp: timestamp ?? undefined,
        ref: ref ?? undefined,
      })),
      next_commit: own[0]?.next_commit ?? undefined,
    };
  });
}

export async function listForgotten(
  db: Db,
  viewer: Viewer,
  request: Request<"forgotten">,
): Promise<Reply<"forgotten">> {
  const { forgottenAt } = memories;
  const found = await newestFirst(
    db,
    and(matching(viewer, { mine: !viewer.isAdmin }), isNotNull(forgottenAt)),
    forgottenAt,
    request,
  );
  const rows = found
    .slice(0, request.limit)
    .map(({ row, rank }) => ({ ...row, forgotten_at: isoTime(rank), erase_at: isoTime(rank + RESTORE_MS) }));
  const results = pageOf(rows, PAGE_CHARS);
  return { results, cursor: cursorAfter(found, results.length) };
}

export async function timeline(
  db: Db,
  viewer: Viewer,
  { day, limit, max_chars }: Request<"timeline">,
  now: number,
): Promise<Reply<"timeline">> {
  // The day is the one that the timestamp spells, which a zone can put a day from UTC's.
  const start = Date.parse(day);
  const near = sql`${memories.time} between ${start - DAY_MS} and ${start + 2 * DAY_MS}`;
  const where = and(
    matching(viewer, { project_id: "default" }),
    isRemembered,
    isCurrent(now),
    near,
    sql`starts_with(${memories.timestamp}, ${day})`,
  );
  const found = await newestFirst(db, where, memories.time, { limit });
  const rows = found
    .slice(0, limit)
    .map(
      ({
        row: { id, author, visibility, source, timestamp, text, truncated },
        givenTitle: title,
        role,
        metadata,
      }) => ({
        id,
        score: 0,
        author,
        visibility,
        chunk_index: 0,
        role,
        text,
        truncated,
        conversation: { id, source, timestamp, title, metadata },
        conversation_score: 0,
        conversation_match_count: 1,
      }),
    );
  return { results: pageOf(rows, max_chars) };
}

function cursorAfter(found: readonly Listed[], count: number): string | null {
  const last = found[count - 1];
  return last && count < found.length ? cursorAt(last.rank, last.row.id) : null;
}

/** One more than `limit`, if there is one. */
async function newestFirst(
  db: Db,
  where: SQL | undefined,
  order: PgColumn,
  page: { limit: number; cursor?: string },
): Promise<Listed[]> {
  const { id, kind, source, timestamp, updatedAt, title, tags, repo, key, messageCount } = memories;
  // The first message, and for want of a title the person's next few.
  const opening = sql<Pick<Message, "role" | "text">[]>`(
    select json_agg(json_build_object('role', role, 'text', left(text, ${OPENING.chars})) order by place) from (
      select distinct on (place) place, role, text from ${messages}
      where messages.id = memories.id and messages.space = memories.space
        and place < case when memories.title is null then least(${OPENING.messages}, memories.message_count) else 1 end
      order by place, messages.revision desc) opening
    where place = 0 or role = 'user')`;
  const rows = await db
    .select({
      id,
      kind,
      source,
      timestamp,
      updatedAt,
      title,
      tags,
      repo,
      key,
      messageCount,
      author: memories.author,
      visibility: memories.visibility,
      time: memories.time,
      lastTime: memories.lastTime,
      stepCount: memories.stepCount,
      automated: memories.automated,
      branches: memories.branches,
      rank: order,
      opening,
      metadata: briefMetadata,
    })
    .from(memories)
    .where(and(where, isPast(page.cursor, order)))
    .orderBy(desc(order), desc(id))
    .limit(page.limit + 1);
  return rows.map((found) => {
    const [first] = found.opening as [Message];
    const text = clip(first.text, PREVIEW_CHARS[found.kind]);
    const row: ListRow = {
      id: found.id,
      kind: found.kind,
      ...attributionOf(found),
      source: found.source,
      timestamp: found.timestamp,
      last_timestamp: found.lastTime > found.time ? isoTime(found.lastTime) : undefined,
      updated_at: isoTime(found.updatedAt),
      title: found.title ?? titleOf(found.opening),
      tags: fitting(found.tags, MAX_TAGS_CHARS),
      repo: found.repo ?? undefined,
      key: found.key ?? undefined,
      branch: found.branches?.[0],
      automated: found.automated || undefined,
      message_count: found.messageCount,
      step_count: found.stepCount || undefined,
      text,
      truncated: text !== first.text || undefined,
    };
    return {
      row,
      rank: Number(found.rank),
      role: first.role,
      givenTitle: found.title ?? undefined,
      metadata: found.metadata,
    };
  });
}
