import type { SQLWrapper } from "drizzle-orm";
import type { PgRemoteDatabase } from "drizzle-orm/pg-proxy";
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
