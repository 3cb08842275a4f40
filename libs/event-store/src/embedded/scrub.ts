// A deleted row stays in its table's files, and in indexes, planner statistics and the WAL, until something happens to
// overwrite it. A plain vacuum does not, so each of them is written anew.
import { readdirSync, statfsSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { failure } from "@shoal/contracts/problem";
import { sql } from "drizzle-orm";
import type { Database } from "../database/database.ts";
import { type StoredTable, tablesWithText } from "../database/introspection.ts";
import { rewriteOnline } from "./rewrite.ts";

/** `vacuum full` holds up every caller, so a larger table is copied in batches. */
const MAX_BLOCKING_BYTES = 4 * 2 ** 20;
/** Beside a table's copy, the WAL needs room. Without it the database would halt. */
const SPARE_BYTES = 128 * 2 ** 20;
/** Postgres numbers its own relations below this. */
const FIRST_USER_OID = 16384;

export async function scrub(
  database: Database,
  folder: string,
  schema: string,
  only: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  const run = (statement: string): Promise<unknown> =>
    database.scheduler.background(async () => database.adHoc.execute(sql.raw(statement)));

  for (const table of await tablesWithText(database.adHoc, schema, only)) {
    signal.throwIfAborted();
    checkRoom(folder, table);
    if (table.bytes > MAX_BLOCKING_BYTES && !table.isLinked) {
      await rewriteOnline(database, schema, table, signal);
      continue;
    }
    // An analysis of a table that has become empty would leave its old statistics.
    await run(`
      delete from pg_statistic where starelid = '${table.qualified}'::regclass
        or starelid in (select indexrelid from pg_index where indrelid = '${table.qualified}'::regclass)`);
    await run(`vacuum (full, analyze) ${table.qualified}`);
  }
  await run("vacuum full pg_statistic");

  // A checkpoint deletes the segments before the current one. Those after it were once recycled, with their content.
  const [{ last } = {}] = await database.adHoc.execute(
    sql`select max(name) as last from pg_ls_waldir() where length(name) = 24`,
  );
  const isInOldSegment = sql`select where pg_walfile_name(pg_current_wal_insert_lsn()) <= ${last}`;
  while ((await database.adHoc.execute(isInOldSegment)).length > 0)
    await run("select pg_logical_emit_message(false, 'shoal', ''), pg_switch_wal()");
  await run("checkpoint");
  await emptyOrphanedFiles(database, folder);
}

function checkRoom(folder: string, { bytes }: StoredTable): void {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize >= bytes + SPARE_BYTES) return;
  const megabytes = Math.ceil((bytes + SPARE_BYTES) / 2 ** 20);
  throw failure("unavailable", "disk_full", `That needs ${megabytes} MB of free disk.`);
}

/** A crash leaves behind the files that an open transaction had made, and Postgres never looks at them again. */
async function emptyOrphanedFiles({ adHoc }: Database, folder: string): Promise<void> {
  const [{ path } = {}] = await adHoc.execute(sql`select pg_relation_filepath('pg_class') as path`);
  const files = join(folder, dirname(String(path)));
  // Listed first, so that a table which is made meanwhile is not taken for an orphan.
  const names = readdirSync(files);
  const relations = await adHoc.execute(
    sql`select pg_relation_filenode(oid)::bigint as number from pg_class`,
  );
  const inUse = new Set(relations.map(({ number }) => number));
  for (const name of names) {
    const number = Number.parseInt(name, 10);
    if (number >= FIRST_USER_OID && !inUse.has(number)) truncateIfPresent(join(files, name));
  }
}

/** The file stays, since Postgres may be about to delete it itself, or just has. */
function truncateIfPresent(file: string): void {
  try {
    truncateSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}
