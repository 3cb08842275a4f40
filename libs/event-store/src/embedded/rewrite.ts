// Rewrites a table while it serves, as pg_repack does on a server: rows are copied in small batches, a trigger repeats
// each write in the copy, and the copy then takes the table's place. It relies on PGlite's running one transaction at a time.
import { sql } from "drizzle-orm";
import type { Database, Db } from "../database/database.ts";
import { cloneTable, type StoredTable } from "../database/introspection.ts";

/** Dropping it also drops the trigger. */
export const DROP_UNFINISHED_REWRITE = "drop schema if exists shoal_rewrite cascade";

/** A batch ends at whichever comes first. Long values lie outside their row's page. */
const BATCH = { pages: 16, bytes: 512 * 1024 };
/** A checkpoint holds up every caller for as long as it has pages to write, so they come often. */
const CHECKPOINT_BYTES = 16 * 2 ** 20;

export async function rewriteOnline(
  database: Database,
  schema: string,
  { name, qualified: live }: StoredTable,
  signal: AbortSignal,
): Promise<void> {
  const copy = `shoal_rewrite."${name}"`;
  const inTransaction = <Result>(work: (tx: Db) => Promise<Result>): Promise<Result> =>
    database.transaction(work, { background: true });
  const run = (statement: string): Promise<unknown> =>
    database.scheduler.background(async () => database.adHoc.execute(sql.raw(statement)));
  try {
    const { columns, pages } = await inTransaction((tx) => startCopy(tx, live, copy));
    let unsyncedBytes = 0;
    for (let after: Address = { page: 0, row: 0 }; after.page < pages; ) {
      signal.throwIfAborted();
      const { reached, bytes } = await inTransaction((tx) => copyBatch(tx, { live, copy, columns }, after));
      after = reached;
      unsyncedBytes += bytes;
      if (unsyncedBytes < CHECKPOINT_BYTES) continue;
      await run("checkpoint");
      unsyncedBytes = 0;
    }
    await run(`analyze ${copy}`);
    await inTransaction(async (tx) => {
      await tx.execute(sql.raw(`drop table ${live}`));
      await tx.execute(sql.raw(`alter table ${copy} drop column copied_from`));
      await tx.execute(sql.raw(`alter table ${copy} set schema ${schema}`));
    });
  } finally {
    await run(DROP_UNFINISHED_REWRITE);
  }
}

/** A row's `ctid`. Not every table has a key, so each row of the copy names the row that it was copied from. */
type Address = { page: number; row: number };

/** Returns the columns to copy, and how many pages the table has. What is written from now on is the trigger's. */
async function startCopy(tx: Db, live: string, copy: string): Promise<{ columns: string[]; pages: number }> {
  await tx.execute(sql.raw(DROP_UNFINISHED_REWRITE));
  await tx.execute(sql`create schema shoal_rewrite`);
  await cloneTable(tx, live, copy);
  const found = await tx.execute<{ name: string }>(sql`
    select quote_ident(attname) as name from pg_attribute
    where attrelid = ${live}::text::regclass and attnum > 0 and not attisdropped and attgenerated = '' order by attnum`);
  const columns = found.map(({ name }) => name);
  for (const statement of [
    `alter table ${copy} add column copied_from tid unique`,
    `create function shoal_rewrite.repeat_write() returns trigger language plpgsql set enable_seqscan = off as $$ begin
      if tg_op <> 'INSERT' then delete from ${copy} where copied_from = old.ctid; end if;
      if tg_op <> 'DELETE' then
        insert into ${copy} (${columns}, copied_from) values (${columns.map((name) => `new.${name}`)}, new.ctid);
      end if;
      return null;
    end $$`,
    `create trigger repeat_write after insert or update or delete on ${live}
      for each row execute function shoal_rewrite.repeat_write()`,
  ])
    await tx.execute(sql.raw(statement));
  const [size] = await tx.execute<{ pages: number }>(
    sql`select pg_relation_size(${live}::text::regclass) / current_setting('block_size')::int as pages`,
  );
  return { columns, pages: size?.pages ?? 0 };
}

async function copyBatch(
  tx: Db,
  { live, copy, columns }: { live: string; copy: string; columns: string[] },
  after: Address,
): Promise<{ reached: Address; bytes: number }> {
  const upTo = (end: Address) => sql`ctid > ${tidOf(after)}::text::tid and ctid <= ${tidOf(end)}::text::tid`;
  const farthest = { page: after.page + BATCH.pages, row: 0 };
  const rowBytes = columns.map((name) => `coalesce(pg_column_size(${name}), 0)`).join(" + ");
  const [last] = await tx.execute<{ address: string; bytes: number }>(sql`
    select ctid::text as address, bytes from (
      select ctid, size, sum(size) over (order by ctid) as bytes
      from (select ctid, ${sql.raw(rowBytes)} as size from ${sql.raw(live)} where ${upTo(farthest)}) sized) summed
    where bytes - size < ${BATCH.bytes} order by summed.ctid desc limit 1`);
  const bytes = last?.bytes ?? 0;
  const reached = last && bytes >= BATCH.bytes ? addressOf(last.address) : farthest;
  await tx.execute(sql`
    insert into ${sql.raw(`${copy} (${columns}, copied_from) select ${columns}, ctid from ${live}`)}
    where ${upTo(reached)} on conflict (copied_from) do nothing`);
  return { reached, bytes };
}

function tidOf({ page, row }: Address): string {
  return `(${page},${row})`;
}

function addressOf(tid: string): Address {
  const [page = 0, row = 0] = tid.slice(1, -1).split(",").map(Number);
  return { page, row };
}
