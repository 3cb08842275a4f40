import type { Recorded } from "@shoal/contracts";
import { HEADER_EVENT_TYPES, type MemoryEvent } from "@shoal/contracts/memory/events";
import { retiredAt } from "@shoal/contracts/memory/notes";
import { eachEvent, type LogConsumer } from "@shoal/event-store";
import { and, eq, gt, sql } from "drizzle-orm";
import type { Labels } from "../catalogue/queries.ts";
import { threadOf } from "../catalogue/rows.ts";
import { memories } from "../catalogue/tables.ts";
import type { MemoryStore } from "../types.ts";

/** Other callers get the embedded database between two pages. */
const PAGE_ROWS = 5000;

/** What is counted of a conversation or a note. */
export interface Counted extends Labels {
  repo?: string | null;
  time: number;
  messageCount: number;
  retiredAt?: number | null;
  isForgotten: boolean;
}

/** By id. */
export type Census = Map<string, Counted>;
export type Censuses = LogConsumer<Census, MemoryEvent>;

/**
 * Keeps each space's census in memory, where adding it up is far quicker than in the database.
 * A live page asks for the sums again after every write.
 */
export function keepCensuses(store: MemoryStore): Censuses {
  return store.consume(
    {
      types: HEADER_EVENT_TYPES,
      async open(space) {
        // The rows may be newer than this position. An event that is applied to them again does no harm.
        const position = await store.head(space);
        return { position, state: await readCensus(store, space) };
      },
      apply: eachEvent(apply),
    },
    { eager: true },
  );
}

async function readCensus({ db }: MemoryStore, space: string): Promise<Census> {
  const { id, kind, author, visibility, project, source, repo, tags, time, messageCount } = memories;
  const columns = { id, kind, author, visibility, project, source, repo, tags, time, messageCount };
  const isForgotten = sql<boolean>`${memories.forgottenAt} is not null`;
  const census: Census = new Map();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: (Counted & { id: string })[] = await db
      .select({ ...columns, thread: memories.threadId, retiredAt: memories.retiredAt, isForgotten })
      .from(memories)
      .where(and(eq(memories.space, space), gt(id, after)))
      .orderBy(id)
      .limit(PAGE_ROWS);
    for (const row of rows) census.set(row.id, row);
    after = rows[PAGE_ROWS - 1]?.id;
  }
  return census;
}

function apply(census: Census, { type, stream, data }: Recorded<MemoryEvent>): void {
  if (type === "MemorySaved" || type === "MemoryRestored") {
    const { kind, author, visibility, project, source, repo, tags, time, messageCount } = data;
    census.set(stream, {
      kind,
      author,
      visibility,
      project,
      source,
      repo,
      tags,
      time,
      messageCount,
      thread: threadOf(data),
      retiredAt: retiredAt(data),
      isForgotten: false,
    });
  } else if (type === "MemoryErased") census.delete(stream);
  else if (type === "MemoryForgotten") {
    const counted = census.get(stream);
    if (counted) counted.isForgotten = true;
  }
}
