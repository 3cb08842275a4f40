import { sql } from "drizzle-orm";
import { RestoreMarks } from "../backup/marks.ts";
import { statement } from "../database/statement.ts";
import type { LogTables } from "./tables.ts";

export type LogStatements = ReturnType<typeof logStatements>;

/** What every commit, or every read from a cache, runs. */
export function logStatements(service: string, tables: LogTables) {
  const { events, heads, receipts } = tables;
  return {
    // The service's lock is shared by all commits, so that a replay can hold them all off by taking it alone.
    lock: statement<[space: string]>(
      (space) =>
        sql`select pg_advisory_xact_lock_shared(hashtext(${service})), pg_advisory_xact_lock(hashtext(${service}), hashtext(${space}))`,
    ),
    // A statement of its own, after the lock's: a statement sees only what was committed when it began.
    state: statement<[space: string]>(
      (space) => sql`
        select coalesce((select position from ${heads} where space = ${space}), 0) as head,
          ${new RestoreMarks(tables).unfinished} as restoring`,
    ),
    head: statement<[space: string]>((space) => sql`select position from ${heads} where space = ${space}`),
    advance: statement<[space: string, position: number]>(
      (space, position) => sql`
        insert into ${heads} values (${space}, ${position})
        on conflict (space) do update set position = excluded.position`,
    ),
    append: statement<[space: string, rows: string]>(
      (space, rows) => sql`
        insert into ${events} (space, position, at, version, bytes, stream, type, actor, trace_id, data)
        select ${space}, * from json_to_recordset(${rows}::json) as given(
          position bigint, at bigint, version int, bytes int, stream text, type text, actor text, "traceId" text, data json)`,
    ),
    receipts: statement<[keys: readonly string[]]>(
      (keys) => sql`select * from ${receipts} where key = any(${keys})`,
    ),
  };
}
