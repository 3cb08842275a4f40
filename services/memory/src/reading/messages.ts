import type { Message } from "@shoal/contracts/memory/events";
import { MAX_HISTORY, MAX_MESSAGES } from "@shoal/contracts/memory/limits";
import type { Replaced } from "@shoal/contracts/memory/revisions";
import type { Db } from "@shoal/event-store";
import { and, desc, eq, lt, lte, sql } from "drizzle-orm";
import { messages } from "../catalogue/tables.ts";
import { fitting } from "./budget.ts";

/** Less than any message takes as JSON, besides its text. */
const MESSAGE_OVERHEAD = 24;

/** The messages of one revision, from the place `from` up to but not including `to`. */
export interface MessageRange {
  id: string;
  revision: number;
  from: number;
  to: number;
}

type Row = Pick<typeof messages.$inferSelect, "role" | "text" | "name" | "timestamp" | "kind"> & {
  range_index: number;
};

/** Each range's messages, in order. It stops after the one that passes `maxBytes`, so later ranges may be empty. */
export async function readRanges(
  db: Db,
  space: string,
  ranges: readonly MessageRange[],
  maxBytes: number,
): Promise<Message[][]> {
  const rows = await db.execute<Row>(sql`
    select range_index, role, text, name, timestamp, kind from (
      select range_index, message.*, sum(bytes) over (order by range_index, place) - bytes as bytes_before
      from json_to_recordset(${JSON.stringify(ranges.map((range, index) => ({ ...range, range_index: index })))}::json)
        as wanted(range_index int, id text, revision int, "from" int, "to" int),
      lateral (
        select distinct on (place) place, role, text, name, timestamp, kind, octet_length(text) + ${MESSAGE_OVERHEAD}::int as bytes
        from ${messages} stored
        where stored.id = wanted.id and space = ${space} and stored.revision <= wanted.revision
          and place >= "from" and place < least("to", "from" + ${Math.ceil(maxBytes / MESSAGE_OVERHEAD)}::int)
        order by place, stored.revision desc) message) sized
    where bytes_before < ${maxBytes} order by range_index, place`);
  const found = ranges.map((): Message[] => []);
  for (const { range_index, role, text, name, timestamp, kind } of rows) {
    found[range_index]?.push({
      role,
      text,
      ...(name && { name }),
      ...(timestamp && { timestamp }),
      ...(kind && { kind }),
    });
  }
  return found;
}

/** In bytes, in order. */
export async function readMessageSizes(
  db: Db,
  space: string,
  { id, revision, from, to }: MessageRange,
): Promise<number[]> {
  const rows = await db.execute<{ bytes: number }>(sql`
    select distinct on (place) octet_length(text) + ${MESSAGE_OVERHEAD}::int as bytes from ${messages}
    where id = ${id} and space = ${space} and revision <= ${revision} and place >= ${from} and place < ${to}
    order by place, revision desc`);
  return rows.map(({ bytes }) => bytes);
}

/** A conversation as it last stood in a revision, or at a time. */
export async function rangeOf(
  db: Db,
  space: string,
  id: string,
  when: { revision: number } | { asOf: number },
): Promise<MessageRange | undefined> {
  const saved = "revision" in when ? eq(messages.revision, when.revision) : lte(messages.savedAt, when.asOf);
  const [last] = await db
    .select({ revision: messages.revision, place: messages.place })
    .from(messages)
    .where(and(eq(messages.id, id), eq(messages.space, space), saved))
    .orderBy(desc(messages.revision), desc(messages.place))
    .limit(1);
  return last && { id, revision: last.revision, from: 0, to: last.place + 1 };
}

/** What each revision of a conversation replaced, oldest first: the latest ones that fit. */
export async function readReplaced(
  db: Db,
  space: string,
  { id, revision }: Pick<MessageRange, "id" | "revision">,
  maxBytes: number,
): Promise<Replaced<Message>[]> {
  if (revision === 1) return [];
  const all = await db.execute<MessageRange & Record<string, unknown>>(sql`
    select id, revision, lead(min(place)) over (order by revision) as "from", max(place) + 1 as "to"
    from ${messages} where id = ${id} and space = ${space} and revision <= ${revision}
    group by id, revision order by revision desc offset 1 limit ${MAX_HISTORY}`);
  const ranges = fitting(all, MAX_MESSAGES, ({ from, to }) => to - from);
  const read = await readRanges(db, space, ranges, maxBytes);
  return ranges
    .map(({ from, to }, index) => ({ from, to, messages: read[index] ?? [] }))
    .filter(({ from, to, messages }) => from + messages.length === to)
    .map(({ from, messages }) => ({ from, messages }))
    .reverse();
}

/** A note's texts before a revision, oldest first: the latest ones that fit. `editor` is set if an admin wrote one. */
export async function readHistory(
  db: Db,
  space: string,
  { id, revision }: Pick<MessageRange, "id" | "revision">,
  maxChars: number,
): Promise<{ text: string; timestamp: string; editor: string | null }[]> {
  if (revision === 1) return [];
  const earlier = await db
    .select({ text: messages.text, timestamp: sql<string>`${messages.timestamp}`, editor: messages.name })
    .from(messages)
    .where(and(eq(messages.id, id), eq(messages.space, space), lt(messages.revision, revision)))
    .orderBy(desc(messages.revision))
    .limit(MAX_HISTORY);
  return fitting(earlier, maxChars).reverse();
}
