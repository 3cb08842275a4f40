// What Postgres's own catalogue says of our tables.
import { sql } from "drizzle-orm";
import type { Db } from "./database.ts";

export type StoredTable = {
  name: string;
  /** With its schema, and quoted where need be. */
  qualified: string;
  /** With its indexes and long values. */
  bytes: number;
  /** It owns a sequence or takes part in a foreign key, which a copy of it would not. */
  isLinked: boolean;
};

/** The event store's own tables that hold no user's text. */
const BOOKKEEPING = ["migrations", "heads", "projections", "checkpoints", "scrubs", "properties"];

/** The tables of a schema that may hold users' text, or those of them that are named. */
export async function tablesWithText(
  db: Db,
  schema: string,
  only?: readonly string[],
): Promise<StoredTable[]> {
  const tables = await db.execute<StoredTable>(sql`
    select relname as name, oid::regclass::text as qualified, pg_total_relation_size(oid) as bytes,
      exists (select from pg_constraint where contype = 'f' and own.oid in (conrelid, confrelid))
        or exists (select from pg_depend join pg_sequence on seqrelid = objid where refobjid = own.oid) as "isLinked"
    from pg_class own where relnamespace = ${schema}::text::regnamespace and relkind = 'r' order by relname`);
  return tables.filter(({ name }) => !BOOKKEEPING.includes(name) && (only?.includes(name) ?? true));
}

/** Makes an empty copy. It keeps the names of keys and indexes, which later migrations refer to; `including all` would not. */
export async function cloneTable(tx: Db, live: string, copy: string): Promise<void> {
  await tx.execute(sql.raw(`create table ${copy} (like ${live} including all excluding indexes)`));
  const indexes = await tx.execute<{ statement: string }>(sql`
    select case when conname is null
      then regexp_replace(pg_get_indexdef(indexrelid), ' ON \\S+ ', ' ON ' || ${copy}::text || ' ')
      else format('alter table %s add constraint %I %s', ${copy}::text, conname, pg_get_constraintdef(pg_constraint.oid))
    end as statement
    from pg_index left join pg_constraint on conindid = indexrelid
    where indrelid = ${live}::text::regclass`);
  for (const { statement } of indexes) await tx.execute(sql.raw(statement));
}
