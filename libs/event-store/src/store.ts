import { randomUUID } from "node:crypto";
import { type ArchivedEvent, type Fact, failure, type Notice, type Recorded } from "@shoal/contracts";
import { sql } from "drizzle-orm";
import { entryOf, Restore } from "./backup/restore.ts";
import type { Command, Origin } from "./commands/command.ts";
import { commitBatch, type Outcome, type Submission } from "./commands/commit.ts";
import { CommandQueue } from "./commands/queue.ts";
import type { Database, Db } from "./database/database.ts";
import { migrate } from "./database/migrate.ts";
import { type CacheDefinition, LogCache } from "./followers/cache.ts";
import { Heads } from "./followers/heads.ts";
import { type EventTypes, Log, type Page, type PageRequest } from "./log/log.ts";
import { logTablesOf } from "./log/tables.ts";
import type { Projection } from "./projections/projection.ts";
import { Replay } from "./projections/replay.ts";

const RECEIPT_LIFE_MS = 7 * 24 * 60 * 60_000;
const RECEIPTS_AT_A_TIME = 5000;
const CACHE_PAGE_EVENTS = 2000;

export interface StoreDefinition<Event extends Fact> {
  /** Also the name of the Postgres schema. */
  name: string;
  migrations: URL;
  events: EventTypes<Event>;
  projections: readonly Projection<Event>[];
}

export type CommitListener<Event extends Fact> = (space: string, events: readonly Recorded<Event>[]) => void;

/** A service's log and read models. */
export class EventStore<Event extends Fact> {
  readonly db: Db;
  readonly log: Log<Event>;
  readonly projections: readonly Projection<Event>[];
  readonly restore: Restore<Event>;
  readonly #heads: Heads;
  readonly #queues = new Map<string, CommandQueue<Event>>();
  readonly #listeners: CommitListener<Event>[] = [];

  /** Migrates the schema, and replays any read model whose version has changed. */
  static async open<Event extends Fact>(
    database: Database,
    definition: StoreDefinition<Event>,
  ): Promise<EventStore<Event>> {
    await migrate(database, definition.name, definition.migrations);
    const store = new EventStore(database, definition);
    for (const projection of store.projections) await store.replay(projection).upgrade();
    return store;
  }

  private constructor(
    readonly database: Database,
    { name, events, projections }: StoreDefinition<Event>,
  ) {
    this.db = database.db;
    this.log = new Log(name, logTablesOf(name), events);
    this.projections = projections;
    this.restore = new Restore(this.log, projections);
    this.#heads = new Heads(database, (space) => this.log.head(this.db, space));
  }

  /** Resolves once the command's events are on disk and in the read models. A refusal is thrown. */
  execute<Input, State, Result>(
    command: Command<Input, State, Event, Result>,
    input: Input,
    origin: Origin,
  ): Promise<Result> {
    const { space } = origin;
    const queue = this.#queues.get(space) ?? new CommandQueue<Event>((batch) => this.commit(space, batch));
    this.#queues.set(space, queue);
    // A connection may be lost along with a commit's outcome, and a receipt makes it safe to try again.
    const receiptKey = origin.receipt?.key ?? (this.database.embedded ? undefined : randomUUID());
    return queue.submit({ command, input, origin, receiptKey }) as Promise<Result>;
  }

  read(space: string, request: PageRequest): Promise<Page<Event>> {
    return this.log.read(this.db, space, request);
  }

  async head(space: string): Promise<number> {
    return this.#heads.current(space);
  }

  heads(): Promise<Notice[]> {
    return this.log.heads(this.db);
  }

  cache<State>(definition: CacheDefinition<State, Event>): LogCache<State, Event> {
    const cache = new LogCache(definition, {
      head: (space) => this.#heads.current(space),
      read: (space, after) => this.read(space, { after, limit: CACHE_PAGE_EVENTS, types: definition.types }),
    });
    this.onCommit((space, events) => cache.offer(space, events));
    return cache;
  }

  /** Hears this process's own commits, before their callers do. A listener never throws. */
  onCommit(listener: CommitListener<Event>): void {
    this.#listeners.push(listener);
  }

  async rebuild(name?: string): Promise<string[]> {
    const chosen = this.choose(name);
    for (const projection of chosen) await this.replay(projection).rebuild();
    return chosen.map((projection) => projection.name);
  }

  /** Describes each gap in the log and each table that a replay would fill differently. */
  async verify(name?: string): Promise<string[]> {
    const faults = (await this.log.spacesWithGaps(this.db)).map(
      (space) => `The log of space ${space} has a gap.`,
    );
    for (const projection of this.choose(name)) {
      const tables = await this.replay(projection).differences();
      faults.push(...tables.map((table) => `Table ${table} of ${projection.name} differs from a replay.`));
    }
    return faults;
  }

  /** Returns the log's new head. */
  async restorePage(space: string, backup: number, page: readonly ArchivedEvent[]): Promise<number> {
    // Before its turn, while the database still stores the page before.
    const entries = page.map(entryOf);
    const { events, head } = await this.database.transaction(
      (tx) => this.restore.load(tx, space, backup, entries),
      { bulk: true },
    );
    this.announce(space, head, events);
    return head;
  }

  get queueDepth(): number {
    return [...this.#queues.values()].reduce((sum, queue) => sum + queue.depth, 0);
  }

  async dropOldReceipts(now: number): Promise<void> {
    const { receipts } = this.log.tables;
    const drop = async (tx: Db): Promise<unknown[]> =>
      tx.execute(sql`
        delete from ${receipts} where ctid = any(array(
          select ctid from ${receipts} where at < ${now - RECEIPT_LIFE_MS} limit ${RECEIPTS_AT_A_TIME}))
        returning 1`);
    let dropped: unknown[];
    do dropped = await this.database.transaction(drop, { bulk: true });
    while (dropped.length === RECEIPTS_AT_A_TIME);
  }

  private async commit(space: string, batch: readonly Submission<Event>[]): Promise<Outcome[]> {
    const bulk = batch.some(({ command }) => command.bulk);
    const { outcomes, events } = await this.database.transaction(
      (tx) => commitBatch(tx, this, space, batch),
      bulk ? { bulk } : { planning: "once" },
    );
    const last = events.at(-1);
    if (last) this.announce(space, last.position, events);
    return outcomes;
  }

  private announce(space: string, head: number, events: readonly Recorded<Event>[]): void {
    this.#heads.advance(space, head);
    if (events.length > 0) for (const listener of this.#listeners) listener(space, events);
  }

  private replay(projection: Projection<Event>): Replay<Event> {
    return new Replay(this.database, this.log, projection);
  }

  private choose(name?: string): readonly Projection<Event>[] {
    const chosen = this.projections.filter((projection) => name === undefined || projection.name === name);
    if (name === undefined || chosen.length > 0) return chosen;
    const known = this.projections.map((projection) => projection.name).join(", ");
    throw failure(
      "not_found",
      "unknown_projection",
      `${this.log.service} has no such projection. It has: ${known}.`,
    );
  }
}
