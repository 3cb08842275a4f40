import type { SQLWrapper } from "drizzle-orm";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import type postgres from "postgres";
import type { Scheduler } from "./scheduler.ts";

/**
 * Drizzle over postgres.js. Statements that are started together, as in `Promise.all`,
 * share one round trip. Each distinct text stays prepared, so keep the set of texts finite:
 * `isOneOf` and `insertInto` do, `inArray` and `values(rows)` do not.
 */
export type Db = Omit<PgRemoteDatabase, "transaction">;

/** A transaction's handle. */
export interface Tx extends Db {
  /**
   * Sends a statement without waiting for its answer, which saves a round trip. It runs before every later
   * statement. If it fails, so does the next statement that is awaited, or the commit.
   */
  send(statement: SQLWrapper | undefined): void;
  /** A handle on the same transaction that changes each statement's text, as a replay does to reach its shadow. */
  rewriting(rewrite: (text: string) => string): Tx;
}

/** The call that a statement is run for. */
export interface Requester {
  space: string;
  /** Fires at the call's deadline, or when its caller leaves. */
  readonly signal: AbortSignal;
}

export interface TransactionOptions {
  /** Lets callers go first. Keep each such transaction near 20 ms. */
  background?: boolean;
  /** Every statement sees the same moment. */
  snapshot?: boolean;
  /**
   * Left alone, Postgres plans `= any($1)` on every call, which takes longer than a small commit's work.
   * `once` keeps one plan for each statement. Background work plans `afresh`, as its tables outgrow any plan.
   */
  planning?: "once" | "afresh";
}

export interface Database {
  db: Db;
  /** Prepares nothing: for statements whose text or best plan depends on the request. */
  adHoc: Db;
  /**
   * `adHoc` for a call's reads. Spaces take turns, and no statement starts once the call has ended.
   * Postgres also cancels the one that is running; PGlite cannot, so bound a statement's work beforehand.
   * With `recurring`, texts stay prepared, up to a number, and Postgres keeps a plan that serves all values alike.
   */
  adHocFor(call: Requester, options?: { recurring?: boolean }): Db;
  scheduler: Scheduler;
  /** No other process can write here, so what this one remembers of it stays true. */
  embedded: boolean;
  /**
   * For a read that is polled all day, of rows that only transactions change. An embedded database runs it again
   * only after a transaction, so a server at rest stays at rest. A server's database runs it every time.
   */
  polled<Result>(read: () => Promise<Result>): () => Promise<Result>;
  /** Use only `tx` inside: embedded mode has one connection, and `db` would wait for ever. */
  transaction<Result>(work: (tx: Tx) => Promise<Result>, options?: TransactionOptions): Promise<Result>;
  /** Runs long work that only one process may do at a time. */
  exclusively<Result>(name: string, work: () => Promise<Result>): Promise<Result>;
  /**
   * Removes the bytes of deleted and overwritten rows from the files of a schema's tables, by default all of them.
   * The embedded database leaves no trace; a Postgres server leaves some to its operator.
   */
  scrub(schema: string, tables: readonly string[] | undefined, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

const [BIGINT, JSON_TYPE, UNKNOWN, JSONB] = [20, 114, 705, 3802];

export const DRIVER_OPTIONS = {
  onnotice: () => {},
  // We use built-in types alone. To look another up, the driver would open a connection, and PGlite has only one.
  fetch_types: false,
  types: {
    // Positions and counts stay far below 2^53.
    bigint: { to: BIGINT, from: [BIGINT], serialize: String, parse: Number },
    // Drizzle has already serialised it.
    json: { to: JSON_TYPE, from: [JSON_TYPE, JSONB], serialize: String, parse: JSON.parse },
  },
} satisfies postgres.Options<Record<string, postgres.PostgresType>>;

/** With `all`, each row is an array of its values. */
export type Method = "all" | "execute";
export type Send = (text: string, parameters: unknown[], method?: Method) => Promise<unknown[]>;

export function sender(connection: Pick<postgres.Sql, "unsafe" | "typed">, prepare: boolean): Send {
  return (text, parameters, method) => {
    // The driver would first ask Postgres for the types, and for an unprepared statement it would every time.
    const leaveToPostgres = (value: unknown): unknown =>
      typeof value === "string" || typeof value === "number"
        ? connection.typed(String(value), UNKNOWN)
        : value;
    const values = prepare ? parameters : parameters.map(leaveToPostgres);
    const query = connection.unsafe(text, values as never[], { prepare, simple: false });
    return method === "all" ? query.values() : query;
  };
}

/** The driver never drops a prepared statement, and each takes about 150 KB in every connection. */
const MAX_RECURRING_TEXTS = 48;

/** Tells whether a recurring text is among those that stay prepared: the first that were asked for. */
export function preparedTexts(): (text: string) => boolean {
  const texts = new Set<string>();
  return (text) => (texts.size < MAX_RECURRING_TEXTS ? texts.add(text) : texts).has(text);
}

export function drizzleOver(send: Send): Db {
  return drizzle(async (text, parameters, method) => ({ rows: await send(text, parameters, method) }));
}

const OUTAGE_CODES =
  /^(CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|ECONN|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_|08|57P|25P03|53300|55P03)/;

/** The database was out of reach, as opposed to refusing a statement. */
export function isOutage(error: unknown): boolean {
  return hasCode(error, OUTAGE_CODES);
}

export function isDiskFull(error: unknown): boolean {
  return hasCode(error, /^53100$/);
}

export function isCorruption(error: unknown): boolean {
  return hasCode(error, /^(XX001|XX002|58P01)$/);
}

export function isLockTimeout(error: unknown): boolean {
  return hasCode(error, /^55P03$/);
}

export function isMissingTable(error: unknown): boolean {
  return hasCode(error, /^(42P01|3F000)$/);
}

function hasCode(error: unknown, codes: RegExp): boolean {
  if (!(error instanceof Error)) return false;
  return ("code" in error && codes.test(String(error.code))) || hasCode(error.cause, codes);
}
