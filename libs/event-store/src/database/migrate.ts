import { fileURLToPath } from "node:url";
import { failure, type ShoalError } from "@shoal/contracts";
import { sql } from "drizzle-orm";
import { type MigrationMeta, readMigrationFiles } from "drizzle-orm/migrator";
import type { Database, Db } from "./database.ts";

export interface MigrationState {
  applied: number;
  pending: MigrationMeta[];
}

/** Compares a schema with drizzle-kit's migrations, and changes nothing. */
export async function migrationState(db: Db, schemaName: string, folder: URL): Promise<MigrationState> {
  const known = readMigrationFiles({ migrationsFolder: fileURLToPath(folder) });
  const made = await db.execute(
    sql`select from pg_tables where schemaname = ${schemaName} and tablename = 'migrations'`,
  );
  const applied =
    made.length === 0
      ? []
      : await db.execute(sql`select number from ${sql.identifier(schemaName)}.migrations`);
  if (applied.length > known.length) throw writtenByNewerShoal(`The ${schemaName} schema`);
  return { applied: applied.length, pending: known.slice(applied.length) };
}

/** Applies what is pending, or only until `upTo` are applied, in one transaction. Replicas that start together take turns. */
export async function migrate(
  database: Database,
  schemaName: string,
  folder: URL,
  upTo = Infinity,
): Promise<void> {
  if ((await migrationState(database.db, schemaName, folder)).pending.length === 0) return;
  const schema = sql.identifier(schemaName);
  await database.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('shoal migrations'))`);
    const { applied, pending } = await migrationState(tx, schemaName, folder);
    // Migrations name pg_trgm's operator class without a schema, and an operator may have installed it in any.
    await tx.execute(sql`
      select set_config('search_path', current_setting('search_path') || ', ' || extnamespace::regnamespace, true)
      from pg_extension where extname = 'pg_trgm'`);
    if (applied === 0) {
      await tx.execute(sql`create schema if not exists ${schema}`);
      await tx.execute(sql`create table ${schema}.migrations (number int primary key, hash text not null)`);
    }
    for (const [index, migration] of pending.slice(0, upTo - applied).entries()) {
      for (const statement of migration.sql) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into ${schema}.migrations values (${applied + index}, ${migration.hash})`);
    }
  });
}

export function writtenByNewerShoal(what: string): ShoalError {
  return failure(
    "conflict",
    "newer_data",
    `${what} was written by a newer Shoal, and is left as it is. Upgrade Shoal.`,
  );
}
