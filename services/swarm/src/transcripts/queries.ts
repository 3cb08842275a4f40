import { COMMANDER } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import { type Db, isOneOf } from "@shoal/event-store";
import { and, count, eq, gt, lte, max, type SQL, sql } from "drizzle-orm";
import { type Clearance, columnCovers, WITHHELD } from "../members/clearance.ts";
import { commanderOf } from "../members/commanders.ts";
import { members } from "../members/tables.ts";
import type { TranscriptEntry } from "./entry.ts";
import { broadcasts, entries, SENDER } from "./tables.ts";

export interface EntryRange {
  member?: string;
  /** Adds the messages that `member` sent, which are stored with their recipients. */
  withSent?: boolean;
  inbox?: string;
  /** A member whose entries are left out. */
  except?: string;
  /** Leaves out the transcripts that it may not read, and withholds what their members sent to others. */
  clearance?: Clearance;
  kinds?: readonly TranscriptEntry["kind"][];
  /** With it, the oldest entries are read; without, the newest. */
  after?: number;
  before?: number;
  limit: number;
  /** The most of each text that is read. */
  maxChars: number;
}

export type NamedEntry = TranscriptEntry & { name: string; cut: boolean };

/** In the order of reading: away from `after`, or else newest first. */
export async function readEntries(db: Db, space: string, range: EntryRange): Promise<NamedEntry[]> {
  const { member, withSent, inbox, except, clearance, kinds, after, before, limit, maxChars } = range;
  const orSent = withSent ? sql`or kind = 'message' and ${SENDER} = ${member}` : undefined;
  const wanted = and(
    sql`space = ${space}`,
    member === undefined ? undefined : sql`(member = ${member} ${orSent})`,
    inbox === undefined ? undefined : sql`inbox = ${inbox}`,
    except === undefined ? undefined : sql`member <> ${except}`,
    clearance?.readableIn(entries.member),
    clearance && sql`(${isOwnMember(space, clearance.person)} ${orSent})`,
    kinds && isOneOf(entries.kind, kinds),
    after === undefined ? undefined : sql`position > ${after}`,
    before === undefined ? undefined : sql`position < ${before}`,
  );
  // Each turn reads inboxes several times, and Drizzle's query builder would cost more than the query.
  const rows = await db.execute<TranscriptEntry & { name: string | null; bytes: number }>(sql`
    select position, at, member, kind, inbox, details, octet_length(content) as bytes,
      substr(content, 1, ${maxChars}) as content, substr(reasoning, 1, ${maxChars}) as reasoning,
      (select name from ${members} m where m.space = ${space} and m.id = member) as name
    from ${entries} where ${wanted}
    order by position ${sql.raw(after === undefined ? "desc" : "asc")} limit ${limit}`);
  return rows.map(({ bytes, name, ...row }) => ({
    ...row,
    name: name ?? COMMANDER,
    cut: bytes > Buffer.byteLength(row.content),
    ...(clearance &&
      row.details.from &&
      !clearance.mayRead(row.details.from.id) && { content: WITHHELD, cut: false }),
  }));
}

/** A transcript is read only by the person for whom its member acts. */
function isOwnMember(space: string, person: string): SQL {
  return sql`(member = ${commanderOf(person).id}
    or (select person from ${members} m where m.space = ${space} and m.id = member) = ${person})`;
}

/** How many messages of an inbox lie in a stretch of the log, and where the last of them is. */
export async function messagesBetween(
  db: Db,
  space: string,
  { inbox, after, through }: { inbox: string; after: number; through: number },
): Promise<{ count: number; last: number | null }> {
  const [found] = await db
    .select({ count: count(), last: max(entries.position) })
    .from(entries)
    .where(
      and(
        eq(entries.space, space),
        eq(entries.inbox, inbox),
        gt(entries.position, after),
        lte(entries.position, through),
      ),
    );
  return found ?? { count: 0, last: null };
}

/** The newest broadcast of the commander whose person `needed` names, of those whose token held its scopes. */
export async function mission(db: Db, space: string, needed: readonly string[]): Promise<string | undefined> {
  const [newest] = await db.execute<{ content: string }>(sql`
    select content from ${broadcasts}
    where space = ${space} and sender = ${commanderOf(writerOf(needed)).id} and ${columnCovers(broadcasts.scopes, needed)}
    order by position desc limit 1`);
  return newest?.content;
}
