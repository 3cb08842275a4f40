import { type Caller, personOf, ShoalError } from "@shoal/contracts";
import type { ChainPage, SessionPage, ThinkingSession, Thought } from "@shoal/contracts/models/thinking";
import type { Db } from "@shoal/event-store";
import { and, arrayOverlaps, desc, type SQL, sql } from "drizzle-orm";
import { unknownSession } from "./decide.ts";
import { branches, sessions, thoughts } from "./tables.ts";

/** A page may exceed this by one thought, and an export escapes it once more. It must then still fit a bus message. */
const PAGE_BYTES = 1024 * 1024;

export interface Paging {
  offset: number;
  limit: number;
}

/** For a row of `sessions`. Every read goes through it: only its author sees a session. */
export function readableBy(reader: Caller): SQL {
  return sql`space = ${reader.space} and author = ${personOf(reader)}`;
}

export function pageOf(candidates: ThinkingSession[], limit: number): SessionPage {
  const page = candidates.slice(0, limit);
  return { sessions: page, count: page.length, hasMore: candidates.length > limit };
}

export async function listSessions(
  db: Db,
  reader: Caller,
  { tags = [], offset, limit }: Paging & { tags?: string[] },
): Promise<SessionPage> {
  const rows = await db
    .select({ session: sessions.session })
    .from(sessions)
    .where(and(readableBy(reader), tags.length > 0 ? arrayOverlaps(sessions.tags, tags) : undefined))
    .orderBy(desc(sessions.position))
    .limit(limit + 1)
    .offset(offset);
  return pageOf(
    rows.map(({ session }) => session),
    limit,
  );
}

/** One statement, so the session, its branches and its thoughts are of the same moment. */
export async function readChain(
  db: Db,
  reader: Caller,
  { sessionId, after, limit }: { sessionId: string; after: number | "all but the last"; limit: number },
): Promise<ChainPage> {
  const start = typeof after === "number" ? sql`${after}::int` : sql`(s.session ->> 'thoughtCount')::int - 1`;
  type Row = Pick<ChainPage, "session" | "branches"> & {
    page: { thought: Thought; next: string[]; revisedBy: string[] }[];
  };
  const [row] = await db.execute<Row>(sql`
    select session,
      array_to_json(array(
        select branch from ${branches} b where b.session_id = s.session_id and b.space = s.space
        order by (branch ->> 'firstStep')::int)) as branches,
      array_to_json(array(
        select json_build_object('thought', thought, 'next', array(
          select id from ${thoughts} where prev_key = s.session_id || ':' || sized.id and space = s.space order by step),
          'revisedBy', array(
          select id from ${thoughts} where revises_key = s.session_id || ':' || sized.id and space = s.space order by step))
        from (
          select id, step, thought, sum(bytes) over (order by step) - bytes as bytes_before
          from ${thoughts} t
          where t.session_id = s.session_id and t.space = s.space and step > ${start} and step <= ${start} + ${limit}::int) sized
        where bytes_before < ${PAGE_BYTES} order by step)) as page
    from ${sessions} s where session_id = ${sessionId} and ${readableBy(reader)}`);
  if (!row) throw new ShoalError(unknownSession(sessionId).refused);
  const lastStep = row.page.at(-1)?.thought.step ?? row.session.thoughtCount;
  return {
    session: row.session,
    thoughts: row.page.map(({ thought, next, revisedBy }) => ({
      ...thought,
      next,
      ...(revisedBy.length > 0 && { revisedBy }),
    })),
    branches: row.branches,
    nextAfter: lastStep < row.session.thoughtCount ? lastStep : undefined,
  };
}
