import type { ArchivePage, LogSource, Notice, SideRow } from "@shoal/contracts";
import { getTableColumns, getTableName, sql } from "drizzle-orm";
import { getTableConfig, type PgColumn, type PgTable } from "drizzle-orm/pg-core";
import type { Database, Db } from "../database/database.ts";
import { damagedStore, unfinishedRestore } from "../log/faults.ts";
import { PAGE_BYTES } from "../log/log.ts";
import type { SideTable } from "../log/side-tables.ts";
import type { LogTables } from "../log/tables.ts";
import { RestoreMarks } from "./marks.ts";

const PAGE_EVENTS = 2000;
const PAGE_SIDE_ROWS = 1000;

/** A log as it is stored, for a backup. It needs only the log's own tables, so it also reads a schema that is yet to be migrated. */
export class Archive implements LogSource {
  readonly sideTables: LogSource["sideTables"] = {};

  constructor(
    private readonly database: Database,
    private readonly service: string,
    private readonly tables: LogTables,
    sideTables: readonly SideTable[] = [],
  ) {
    for (const side of sideTables)
      if (side.backedUp)
        this.sideTables[getTableName(side.table)] = (after) => sideRowsAfter(database, side.table, after);
  }

  /** Postgres reads a zeroed page as an empty one. So the heads are compared with the log, lest a space go missing. */
  async positions(): Promise<Notice[]> {
    const { db } = this.database;
    const { events, heads } = this.tables;
    if (await new RestoreMarks(this.tables).isUnfinished(db)) throw unfinishedRestore();
    // The recursion skips from space to space in the index, where `group by` would read all of it.
    const found = await db.execute<{ space: string; position: number; last: number | null }>(sql`
      with recursive logged(space) as (
        select min(space) from ${events}
        union all
        select (select min(space) from ${events} where space > logged.space) from logged where space is not null)
      select spaces.space, spaces.position, (select max(position) from ${events} where space = spaces.space) as last
      from (select space, position from logged full join ${heads} using (space) where space is not null) spaces
      order by 1`);
    if (found.some(({ position, last }) => position === null || position !== last))
      throw damagedStore(this.service);
    return found.map(({ space, position }) => ({ space, position }));
  }

  /** One statement reads the page and the head, so an erasure that blanked the page lies at or before that head. */
  async page(space: string, after: number): Promise<ArchivePage> {
    const { events, heads } = this.tables;
    const statement = sql`
      select coalesce(string_agg(row_to_json(line)::text || chr(10), '' order by line.position), '') as lines,
        coalesce(max(line.position), ${after}) as position, count(*) as events,
        coalesce((select position from ${heads} where space = ${space}), 0) as head
      from (
        select *, sum(bytes) over (order by position) - bytes as bytes_before from ${events}
        where space = ${space} and position > ${after} and position <= ${after + PAGE_EVENTS}) sized,
        lateral (select position, at, version, stream, type, actor, trace_id as "traceId", data) line
      where bytes_before < ${PAGE_BYTES}`;
    const [found] = await this.database.transaction((tx) => tx.execute(statement), { background: true });
    const { events: count, ...page } = found as unknown as ArchivePage & { events: number };
    if (count !== page.position - after || (count === 0 && after < page.head))
      throw damagedStore(this.service);
    return page;
  }
}

/** A page of a side table's rows, of every space, in the order of their ids. */
export function sideRowsAfter<Table extends PgTable>(
  database: Database,
  table: Table,
  after: string,
): Promise<(Table["$inferSelect"] & SideRow)[]> {
  const read = async (tx: Db): Promise<unknown[]> =>
    tx
      .select(await existingColumns(tx, table))
      .from(table as PgTable)
      .where(sql`id > ${after}`)
      .orderBy(sql`id`)
      .limit(PAGE_SIDE_ROWS);
  return database.transaction(read, { background: true }) as Promise<never[]>;
}

/** The backup before an upgrade reads a table that may still lack its newest columns. */
async function existingColumns(db: Db, table: PgTable): Promise<Record<string, PgColumn>> {
  const { schema, name } = getTableConfig(table);
  const rows = await db.execute<{ name: string }>(
    sql`select column_name as name from information_schema.columns where table_schema = ${schema} and table_name = ${name}`,
  );
  const columns = Object.entries(getTableColumns(table));
  return Object.fromEntries(columns.filter(([, column]) => rows.some((row) => row.name === column.name)));
}
