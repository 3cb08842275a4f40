import type { Amendment, ArchivedEvent, Fact, Notice, Recorded } from "@shoal/contracts";
import { and, arrayOverlaps, eq, lt, or, sql } from "drizzle-orm";
import type { Db, Tx } from "../database/database.ts";
import { writtenByNewerShoal } from "../database/migrate.ts";
import { isOneOf } from "../database/rows.ts";
import { ScrubQueue } from "./scrubs.ts";
import type { SideTable } from "./side-tables.ts";
import { type LogStatements, logStatements } from "./statements.ts";
import type { LogTables, Receipt } from "./tables.ts";

/** A page stays small enough for one bus message and one short transaction. */
export const PAGE_BYTES = 512 * 1024;

/** A search for rare types takes a statement for each stretch of this length, so that it holds nobody up. */
const MAX_SCANNED_EVENTS = 20_000;

export interface EventType {
  /** `upcasts[0]` turns version 1 into version 2, and so on. New events get the version after the last. */
  upcasts?: readonly ((data: never) => unknown)[];
  /** Appending this event blanks every earlier event and receipt of its stream. */
  erases?: true;
  /**
   * A restore of an automatic backup from before this event must not undo it. Erasures need not say so. A function
   * picks the events of the type for which that holds.
   */
  outlastsRestore?: true | ((data: never) => boolean);
  /** Appending this event rewrites earlier events of other streams, which quote something that was erased. */
  redacts?: (data: never) => Redaction;
}

export interface Redaction {
  positions: readonly number[];
  /** The data of the event at one of those positions, without the quote. It may be applied twice. */
  rewrite(data: never): unknown;
}
export type EventTypes<Event extends Fact> = Record<Event["type"], EventType>;

export interface PageRequest {
  after: number;
  limit: number;
  stream?: string;
  types?: readonly string[];
}

export interface Page<Event extends Fact = Fact> {
  /** Without the erased ones. */
  events: Recorded<Event>[];
  /** Where the next page starts. */
  position: number;
  head: number;
}

/** An event on its way in, with its data serialised. */
export interface SerialisedEvent<Event extends Fact = Fact> {
  event: Recorded<Event>;
  version: number;
  json: string;
}

type StoredEvent = ArchivedEvent & { fetched: number };

/** One service's append-only log: per space, numbered without gaps in commit order. */
export class Log<Event extends Fact> {
  readonly scrubs: ScrubQueue;
  readonly #statements: LogStatements;

  constructor(
    readonly service: string,
    readonly tables: LogTables,
    private readonly types: Record<string, EventType | undefined>,
    readonly sideTables: readonly SideTable[] = [],
  ) {
    this.scrubs = new ScrubQueue(tables);
    this.#statements = logStatements(service, tables);
  }

  /** Locks the space against other writers until `tx` ends. Every statement that is started after this call runs under the lock. */
  async lock(tx: Tx, space: string): Promise<{ head: number; restoring: boolean }> {
    // Two statements, so that the second's snapshot is taken once the lock is ours.
    tx.send(this.#statements.lock(space));
    const [found] = await tx.execute(this.#statements.state(space)).execute();
    return found as { head: number; restoring: boolean };
  }

  /** Holds back the writers of every space until `tx` ends. */
  async lockAllSpaces(tx: Db): Promise<void> {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext(${this.service}))`);
  }

  async head(db: Db, space: string): Promise<number> {
    const [head] = await db.execute<{ position: number }>(this.#statements.head(space)).execute();
    return head?.position ?? 0;
  }

  heads(db: Db): Promise<Notice[]> {
    return headsOf(db, this.tables);
  }

  /** The caller holds the space's lock, and numbered the events from its head. */
  append(tx: Tx, space: string, events: readonly SerialisedEvent[]): void {
    const last = events.at(-1);
    if (!last) return;
    const rows = events.map(({ event: { position, at, stream, type, actor, traceId }, version, json }) => {
      const header = { position, at, version, stream, type, actor, traceId, bytes: Buffer.byteLength(json) };
      // The data is JSON already, so it is spliced in before the header's closing brace.
      return `${JSON.stringify(header).slice(0, -1)},"data":${json}}`;
    });
    tx.send(this.#statements.append(space, `[${rows.join(",")}]`));
    tx.send(this.#statements.advance(space, last.event.position));
  }

  async receipts(tx: Db, keys: readonly string[]): Promise<Map<string, Receipt>> {
    const found = keys.length > 0 ? await tx.execute<Receipt>(this.#statements.receipts(keys)) : [];
    return new Map(found.map((receipt) => [receipt.key, receipt]));
  }

  /** Carries out the erasures and redactions among `appended`, and queues what the disk and backups must follow. */
  async carryOutErasures(tx: Tx, space: string, appended: readonly Recorded<Event>[]): Promise<void> {
    for (const { type, data } of appended) {
      const redaction = this.types[type]?.redacts?.(data as never);
      if (redaction) await this.redact(tx, space, redaction);
    }
    const lasting = appended.filter(({ type, data }) => {
      const outlasts = this.types[type]?.outlastsRestore;
      return outlasts === true || outlasts?.(data as never);
    });
    if (lasting.length > 0) tx.send(this.scrubs.addEvents(space, positionsOf(lasting), []));
    const erasures = appended.filter(({ type }) => this.types[type]?.erases);
    if (erasures.length === 0) return;
    tx.send(this.scrubs.addEvents(space, positionsOf(erasures)));
    const { events } = this.tables;
    for (const { stream, position } of erasures) {
      const earlier = and(eq(events.stream, stream), eq(events.space, space), lt(events.position, position));
      tx.send(tx.update(events).set({ data: null, bytes: 0 }).where(earlier));
    }
    this.clearDerived(
      tx,
      space,
      erasures.map(({ stream }) => stream),
    );
  }

  private async redact(tx: Tx, space: string, { positions, rewrite }: Redaction): Promise<void> {
    const { events } = this.tables;
    const stored = await tx.execute<ArchivedEvent & Record<string, unknown>>(sql`
      select position, version, type, data from ${events}
      where space = ${space} and position = any(${`{${positions}}`}::bigint[]) and data is not null`);
    const redacted = stored
      .map((row) => this.upcast(row))
      .map((event) => ({ ...event, data: rewrite(event.data as never) }));
    this.overwrite(tx, space, redacted);
  }

  /** Gives stored events other data, of today's version. Beside erasure, it is the only change ever made to a log. */
  overwrite(tx: Tx, space: string, changed: readonly Pick<Recorded, "position" | "type" | "data">[]): void {
    if (changed.length === 0) return;
    const { events } = this.tables;
    for (const { position, type, data } of changed) {
      const columns = { data, bytes: Buffer.byteLength(JSON.stringify(data)), version: this.versionOf(type) };
      tx.send(
        tx
          .update(events)
          .set(columns)
          .where(and(eq(events.space, space), eq(events.position, position))),
      );
    }
    tx.send(this.scrubs.addEvents(space, positionsOf(changed)));
  }

  /** Removes these streams' rows from side tables, and blanks their receipts: a repeat still has no second effect. */
  clearDerived(tx: Tx, space: string, streams: string[]): void {
    const { receipts } = this.tables;
    // A command that changed nothing lists no stream, and yet its result may show one.
    const showsStream = sql`streams = '{}' and exists (
      select from unnest(${sql.param(streams)}::text[]) stream where strpos(outcome::text, to_json(stream)::text) > 0)`;
    const ofStreams = and(
      eq(receipts.space, space),
      or(arrayOverlaps(receipts.streams, streams), showsStream),
    );
    tx.send(tx.update(receipts).set({ fingerprint: null, outcome: null }).where(ofStreams));
    for (const { table, erasedWith } of this.sideTables) {
      if (erasedWith)
        tx.send(
          tx.delete(table).where(and(isOneOf(erasedWith.stream, streams), eq(erasedWith.space, space))),
        );
    }
  }

  /** What a queued event of this type does to a backup. */
  effectOf(type: string): Amendment["effect"] {
    const { erases, outlastsRestore } = this.types[type] ?? {};
    return erases ? "erase" : outlastsRestore ? "append" : "overwrite";
  }

  /** Whether appending an event of this type queues a scrub. */
  queuesScrub(type: string): boolean {
    return this.effectOf(type) !== "overwrite" || this.types[type]?.redacts !== undefined;
  }

  async read(db: Db, space: string, request: PageRequest): Promise<Page<Event>> {
    const head = await this.head(db, space);
    let page = await this.readUpTo(db, space, head, request);
    while (page.events.length === 0 && page.position < head)
      page = await this.readUpTo(db, space, head, { ...request, after: page.position });
    return page;
  }

  /** The page may be empty short of the head. */
  async readUpTo(
    db: Db,
    space: string,
    head: number,
    { after, limit, stream, types }: PageRequest,
  ): Promise<Page<Event>> {
    const { events } = this.tables;
    const end = stream === undefined ? Math.min(head, after + MAX_SCANNED_EVENTS) : head;
    const wanted = and(
      sql`space = ${space} and position > ${after} and position <= ${end} and data is not null`,
      stream === undefined ? undefined : eq(events.stream, stream),
      types && isOneOf(events.type, types),
    );
    const rows = await db.execute<StoredEvent & Record<string, unknown>>(sql`
      select position, at, version, stream, type, actor, trace_id as "traceId", data, fetched
      from (
        select *, sum(bytes) over (order by position) - bytes as bytes_before, count(*) over () as fetched
        from (select * from ${events} where ${wanted} order by position limit ${limit}) candidates) sized
      where bytes_before < ${PAGE_BYTES} order by position`);
    const last = rows.at(-1);
    const moreMayFollow = last && (last.fetched === limit || last.fetched > rows.length);
    return {
      events: rows.map((row) => this.upcast(row)),
      position: moreMayFollow ? last.position : end,
      head,
    };
  }

  /** Names the spaces whose positions do not run from 1 to the head. */
  async spacesWithGaps(db: Db): Promise<string[]> {
    // `count(*)` could be answered from an index, which still lists the rows of a damaged page.
    const broken = await db.execute<{ space: string }>(sql`
      select space from ${this.tables.heads} head
      full join (select space, count(type), max(position) from ${this.tables.events} group by space) seen using (space)
      where head.position is distinct from count or head.position is distinct from max`);
    return broken.map(({ space }) => space);
  }

  /** The version that new events of a type get; 0 for a type that this release does not know. */
  versionOf(type: string): number {
    const known = this.types[type];
    return known ? 1 + (known.upcasts?.length ?? 0) : 0;
  }

  eventVersions(): Record<string, number> {
    return Object.fromEntries(Object.keys(this.types).map((type) => [type, this.versionOf(type)]));
  }

  upcast({ position, at, version, stream, type, actor, traceId, data }: ArchivedEvent): Recorded<Event> {
    if (version > this.versionOf(type)) throw writtenByNewerShoal(`Version ${version} of the event ${type}`);
    const steps = this.types[type]?.upcasts?.slice(version - 1) ?? [];
    const current = steps.reduce((older, step) => step(older as never), data);
    return { position, at, stream, type, actor, traceId, data: current } as Recorded<Event>;
  }
}

export async function headsOf(db: Db, { heads }: LogTables): Promise<Notice[]> {
  return db.select().from(heads).orderBy(heads.space);
}

function positionsOf(events: readonly Pick<Recorded, "position">[]): number[] {
  return events.map(({ position }) => position);
}
