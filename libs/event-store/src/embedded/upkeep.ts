import type postgres from "postgres";

/** A checkpoint holds up every caller. Without one, a start after a crash has this much WAL to replay. */
const CHECKPOINT_WAL_BYTES = { idle: 64 * 2 ** 20, busy: 512 * 2 ** 20 };
/** A checkpoint waits for a pause in the writing, but no longer than this, since a steady trickle has none. */
const MAX_WAIT_FOR_PAUSE = "5 minutes";
/** Where autovacuum would freeze every table, catalogues included, lest transaction ids wrap around. */
const FREEZE_AGE = 200_000_000;
/** PGlite cannot connect to the template databases to vacuum them. They never change, but their age would stop all writes. */
const MARK_TEMPLATES_FROZEN =
  "update pg_database set datfrozenxid = pg_current_xact_id()::xid where datistemplate";

/** PGlite has no background processes, so their work is ours. Yields each statement that is due, to be run in turn. */
export async function* dueUpkeep(sql: postgres.Sql, isIdle: () => boolean): AsyncGenerator<string> {
  yield* await dueVacuums(sql, isIdle());
  // Only now, since a vacuum writes WAL too, and callers may have come back during it.
  const overdue = await sql`
    select from pg_control_checkpoint(), pg_wal_lsn_diff(pg_current_wal_insert_lsn(), redo_lsn) as written
    where written > ${CHECKPOINT_WAL_BYTES.busy}
      or written > ${CHECKPOINT_WAL_BYTES.idle} and (${isIdle()} or checkpoint_time < now() - ${MAX_WAIT_FOR_PAUSE}::interval)`;
  if (overdue.length > 0) yield "checkpoint";
}

/**
 * While callers are busy a vacuum waits, unless a table has more dead rows than live ones. A restart loses the counts
 * of changed rows, so a table that still needs a vacuum is recognised by having few all-visible pages.
 */
async function dueVacuums(sql: postgres.Sql, idle: boolean): Promise<string[]> {
  const due = await sql<{ statement: string }[]>`
    select format('%s %s', task, relid::regclass) as statement
    from pg_stat_user_tables join pg_class on oid = relid,
      lateral (select greatest(reltuples, 0) as known) size,
      lateral (select case
        when n_dead_tup > 5000 + known then 'vacuum analyze'
        when ${idle} and n_dead_tup + n_ins_since_vacuum > 500 + known / 10 then 'vacuum analyze'
        when ${idle} and relpages > 100 and relallvisible < relpages / 2 then 'vacuum'
        when n_mod_since_analyze > 200 + known then 'analyze'
      end as task) chosen
    where task is not null
    union all
    select unnest(array[${MARK_TEMPLATES_FROZEN}::text, 'vacuum']) from pg_database
    having max(age(datfrozenxid)) > ${FREEZE_AGE}`;
  return due.map(({ statement }) => statement);
}
