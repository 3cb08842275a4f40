import { randomUUID } from "node:crypto";
import { type Fact, failure, type Notice, type Recorded } from "@shoal/contracts";
import { sql } from "drizzle-orm";
import { Restore } from "./backup/restore.ts";
import type { Command, Origin } from "./commands/command.ts";
import { commitBatch, type Outcome, type Submission } from "./commands/commit.ts";
import { CommandQueue } from "./commands/queue.ts";
import { type Consumer, eachEvent, LogConsumer } from "./consumers/consumer.ts";
import type { Database, Db } from "./database/database.ts";
import { migrate } from "./database/migrate.ts";
import { tick } from "./log/expiry-clock.ts";
import { damagedStore } from "./log/faults.ts";
import { Heads } from "./log/heads.ts";
import { type EventTypes, Log, type Page, type PageRequest } from "./log/log.ts";
import { Properties } from "./log/properties.ts";
import type { SideTable } from "./log/side-tables.ts";
import { logTablesOf } from "./log/tables.ts";
import type { Projection } from "./projections/projection.ts";
import { Replay } from "./projections/replay.ts";

const RECEIPT_LIFE_MS = 7 * 24 * 60 * 60_000;
const RECEIPTS_AT_A_TIME = 5000;
const CONSUMER_PAGE_EVENTS = 2000;

export interface StoreDefinition<Event extends Fact> {
  /** Also the name of the Postgres schema. */
  name: string;
  migrations: URL;
  events: EventTypes<Event>;
  projections: readonly Projection<Event>[];
  sideTables?: readonly SideTable[];
}

export interface StoreOptions {
  /** The clock, in epoch milliseconds. It stamps events and is handed to `decide`. Tests set their own. */
  now?: () => number;
}

export interface ConsumeOptions {
  /** Applies this process's commits as they happen, without reading them back. Only for a quick `apply`. */
  eager?: boolean;
  /** The most events in one batch that is read from the log. */
  pageEvents?: number;
}

export type CommitListener<Event extends Fact> = (space: string, events: readonly Recorded<Event>[]) => void;

/** A service's log and read models. */
export class EventStore<Event extends Fact> {
  readonly db: Db;
  readonly log: Log<Event>;
  readonly projections: readonly Projection<Event>[];
  readonly restore: Restore<Event>;
  readonly properties: Properties;
  readonly #heads: Heads;
  readonly #readHeads: () => Promise<Notice[]>;
  readonly #queues = new Map<string, CommandQueue<Event>>();
  readonly #caches: Pick<LogConsumer<unknown, Event>, "unload">[] = [];
  #tickedAt = performance.now();
  readonly #listeners: CommitListener<Event>[] = [];

  /** Migrates the schema, and replays any read model whose version has changed. */
  static async open<Event extends Fact>(
    database: Database,
    definition: StoreDefinition<Event>,
    { now = Date.now }: StoreOptions = {},
  ): Promise<EventStore<Event>> {
    await migrate(database, definition.name, definition.migrations);
    const store = new EventStore(database, definition, now);
    await store.properties.ensureIdentity();
    for (const projection of store.projections) await store.replay(projection).upgrade();
    return store;
  }

  private constructor(
    readonly database: Database,
    { name, events, projections, sideTables }: StoreDefinition<Event>,
    readonly now: () => number,
  ) {
    this.db = database.db;
    this.log = new Log(name, logTablesOf(name), events, sideTables);
    this.projections = projections;
    this.restore = new Restore(database, this.log, projections, this.announce.bind(this));
    this.properties = new Properties(this.db, this.log.tables.properties);
    this.#readHeads = database.polled(() => this.log.heads(this.db));
    this.#heads = new Heads(database, (space) => this.log.head(this.db, space));
  }

  /** Resolves once the command's events are on disk and in the read models. A refusal is thrown. */
  execute<Input, State, Result>(
    command: Command<Input, State, Event, Result>,
    input: Input,
    origin: Origin,
  ): Promise<Result> {
    const { space } = origin;
    const queue =
      this.#queues.get(space) ?? new CommandQueue<Event>((batch, topUp) => this.commit(space, batch, topUp));
    this.#queues.set(space, queue);
    const receiptKey = origin.receipt?.key ?? this.newRetryKey();
    return queue.submit({ command, input, origin, receiptKey }) as Promise<Result>;
  }

  /**
   * A connection may be lost along with a commit's outcome, and a receipt under this key makes it safe to try again.
   * An embedded database ends only with its process, so it needs none.
   */
  newRetryKey(): string | undefined {
    return this.database.embedded ? undefined : randomUUID();
  }

  read(space: string, request: PageRequest): Promise<Page<Event>> {
    return this.log.read(this.db, space, request);
  }

  async head(space: string): Promise<number> {
    return this.#heads.current(space);
  }

  heads(): Promise<Notice[]> {
    return this.#readHeads();
  }

  /** Feeds this service's log to a consumer. Nothing is read until `current` or `catchUp` asks for it. */
  consume<State>(
    consumer: Consumer<State, Event>,
    { eager, pageEvents: limit = CONSUMER_PAGE_EVENTS }: ConsumeOptions = {},
  ): LogConsumer<State, Event> {
    const { types } = consumer;
    const running = new LogConsumer(consumer, {
      head: (space) => this.#heads.current(space),
      read: (space, after, head) => this.log.readUpTo(this.db, space, head, { after, limit, types }),
    });
    if (eager) this.onCommit((space, events) => running.offer(space, events));
    return running;
  }

  /** A consumer whose state lives in memory alone, and is folded from the start of the log. */
  cache<State>({
    types,
    create,
    apply,
  }: {
    types?: readonly Event["type"][];
    create(space: string): State;
    apply(state: State, event: Recorded<Event>): void;
  }): LogConsumer<State, Event> {
    const open = (space: string) => ({ state: create(space), position: 0 });
    const cache = this.consume({ types, open, apply: eachEvent(apply) }, { eager: true });
    this.#caches.push(cache);
    return cache;
  }

  /** For when stored events have been overwritten: each `cache` is folded afresh at its next use. */
  async discardCaches(space: string): Promise<void> {
    await Promise.all(this.#caches.map((cache) => cache.unload(space)));
  }

  /** Hears this process's own commits, before their callers do. A listener never throws. */
  onCommit(listener: CommitListener<Event>): void {
    this.#listeners.push(listener);
  }

  async rebuild(name?: string): Promise<string[]> {
    const chosen = this.choose(name);
    // The read models may hold the last copy of what the log has lost.
    if ((await this.log.spacesWithGaps(this.db)).length > 0) throw damagedStore(this.log.service);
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

  get queueDepth(): number {
    return [...this.#queues.values()].reduce((sum, queue) => sum + queue.depth, 0);
  }

  /** The time by which things expire if that deletes them. It lags `now`, and does not follow a wrong clock. */
  async expiryTime(): Promise<number> {
    const elapsedMs = performance.now() - this.#tickedAt;
    this.#tickedAt += elapsedMs;
    const clock = tick((await this.properties.all()).clock, this.now(), elapsedMs);
    await this.properties.set("clock", clock);
    return clock.trusted;
  }

  async dropOldReceipts(expiryTime: number): Promise<void> {
    const { receipts } = this.log.tables;
    const drop = async (tx: Db): Promise<unknown[]> =>
      tx.execute(sql`
        delete from ${receipts} where ctid = any(array(
          select ctid from ${receipts} where at < ${expiryTime - RECEIPT_LIFE_MS} limit ${RECEIPTS_AT_A_TIME}))
        returning 1`);
    let dropped: unknown[];
    do dropped = await this.database.transaction(drop, { background: true });
    while (dropped.length === RECEIPTS_AT_A_TIME);
  }

  private async commit(
    space: string,
    batch: readonly Submission<Event>[],
    topUp?: () => void,
  ): Promise<Outcome[]> {
    const background = batch.some(({ command }) => command.background);
    const { scheduler } = this.database;
    await scheduler.sitOutPause(space);
    const { outcomes, events, chars } = await this.database.transaction(
      (tx) => {
        topUp?.();
        return commitBatch(tx, this, space, batch);
      },
      background ? { background } : { planning: "once" },
    );
    scheduler.chargeCommit(space, chars);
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
