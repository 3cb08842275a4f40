// Moves a data directory to a new major version of Postgres. The old PGlite reads it, the new one gets the same schemas
// from the same migrations, and the rows are copied across. The old directory stays whole until the new one is in its
// place, so a kill at any moment costs only the time.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import { syncFolder, syncTree } from "@shoal/config/sync";
import { failure } from "@shoal/contracts/problem";
import { sql } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { migrate, migrationState } from "../database/migrate.ts";
import { makeEmptyDatabase, settleUpgrade, stagingOf, supersededOf } from "./engine.ts";
import { openEmbedded } from "./open.ts";

/** Where rows pass from one Postgres to the other, within each data directory. Every start empties it. */
const TRANSIT = "base/pgsql_tmp";
/** Beside the copy, its WAL needs room, and so does one table in transit. */
const ROOM_FACTOR = 3;

/** The folder of migrations for each schema. */
export type Schemas = Record<string, URL>;

export async function upgradeMajor(
  folder: string,
  schemas: Schemas,
  onCrash: (error: Error) => void,
): Promise<void> {
  const staging = stagingOf(folder);
  const source = await openEmbedded(folder, onCrash);
  try {
    await checkRoom(source.db, folder);
    await makeEmptyDatabase(staging);
    const target = await openEmbedded(staging, onCrash);
    const ends = { source: { database: source, folder }, target: { database: target, folder: staging } };
    await copySchemas(ends, schemas).finally(target.close);
  } finally {
    await source.close();
  }
  syncTree(staging);

  for (const [from, to] of [
    [folder, supersededOf(folder)],
    [staging, folder],
  ] as const) {
    renameSync(from, to);
    syncFolder(dirname(folder));
  }
  settleUpgrade(folder);
}

async function checkRoom(db: Db, folder: string): Promise<void> {
  const [{ size } = {}] = await db.execute(sql`select pg_database_size(current_database()) as size`);
  const needed = Number(size) * ROOM_FACTOR;
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize >= needed) return;
  const message = `Moving ${folder} to a newer Postgres needs ${Math.ceil(needed / 2 ** 20)} MB of free disk. Nothing was changed.`;
  throw failure("unavailable", "disk_full", message);
}

type Ends = Record<"source" | "target", { database: Database; folder: string }>;

async function copySchemas(ends: Ends, schemas: Schemas): Promise<void> {
  const [source, target] = [ends.source.database, ends.target.database];
  // The rows have passed every constraint once, and tables arrive in any order.
  await target.adHoc.execute(sql`set session_replication_role = replica`);
  for (const [schema, migrations] of Object.entries(schemas)) {
    // Only as far as the old database had got. The services apply the rest, after their backup.
    const { applied } = await migrationState(source.adHoc, schema, migrations);
    if (applied === 0) continue;
    await migrate(target, schema, migrations, applied);
    const tables = await source.adHoc.execute<{ name: string; columns: string }>(sql`
      select attrelid::regclass::text as name, string_agg(quote_ident(attname), ', ') as columns
      from pg_attribute join pg_class on pg_class.oid = attrelid
      where relnamespace = ${schema}::text::regnamespace and relkind = 'r'
        and attnum > 0 and not attisdropped and attgenerated = ''
      group by attrelid`);
    // A migration may have put rows in.
    await target.adHoc.execute(sql.raw(`truncate ${tables.map(({ name }) => name)}`));
    for (const { name, columns } of tables) await copyTable(ends, name, columns);
    const sequences = await source.adHoc.execute(sql`
      select format('%I.%I', schemaname, sequencename) as name, last_value::text as last from pg_sequences
      where schemaname = ${schema} and last_value is not null`);
    for (const { name, last } of sequences)
      await target.adHoc.execute(sql`select setval(${name}::text::regclass, ${last}::text::bigint)`);
  }
  await target.adHoc.execute(sql`vacuum analyze`);
}

/** Through a file, so that no table has to fit in memory. */
async function copyTable({ source, target }: Ends, table: string, columns: string): Promise<void> {
  // Never the same name twice: PGlite remembers a file that is moved behind its back.
  const file = randomUUID();
  const copy = async (database: Database, direction: "to" | "from"): Promise<void> => {
    const [{ root } = {}] = await database.adHoc.execute(
      sql`select current_setting('data_directory') as root`,
    );
    await database.adHoc.execute(
      sql.raw(`copy ${table} (${columns}) ${direction} '${root}/${TRANSIT}/${file}'`),
    );
  };
  const [written, read] = [source, target].map(({ folder }) => {
    mkdirSync(join(folder, TRANSIT), { recursive: true });
    return join(folder, TRANSIT, file);
  }) as [string, string];
  await copy(source.database, "to");
  renameSync(written, read);
  await copy(target.database, "from");
  rmSync(read);

  const count = sql.raw(`select count(*) from ${table}`);
  const [[before], [after]] = await Promise.all([
    source.database.adHoc.execute(count),
    target.database.adHoc.execute(count),
  ]);
  if (before?.count !== after?.count)
    throw new Error(`${table} has ${before?.count} rows, and its copy ${after?.count}. Nothing was changed.`);
  // PGlite makes no checkpoints by itself, and without one the WAL would keep growing.
  await target.database.adHoc.execute(sql`checkpoint`);
}
