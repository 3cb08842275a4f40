import { type SQL, sql } from "drizzle-orm";
import type { StoredRecord } from "../events.ts";
import type { Loaded, View } from "../model/view.ts";

/** A page ends early rather than outgrow a message on the bus. It holds at least one record. */
const PAGE_CHARS = 1_000_000;
/** A larger record is read only once it is known to fit the page. */
const SMALL_RECORD_CHARS = 4000;

export type Placed = Loaded & { position: number };

/** A row of `draftOf`, which lacks its record if that is large. */
export type Drafted = Omit<Placed, "record"> & { size: number; record: StoredRecord | null };

/** Each row of `chosen` as a `Drafted`. `limit` keeps the join a nested loop, and so keeps their order. */
export function draftOf({ model, space }: View, chosen: SQL): SQL {
  return sql`(${chosen}) chosen, lateral (
    select workspace, version, size, case when size <= ${SMALL_RECORD_CHARS} then content end as record
    from ${model.records} where position = chosen.position and space = ${space} limit 1) one`;
}

/** The first rows that fit a page, each with its record. One that was erased meanwhile is left out. */
export async function pageOf<Row extends Drafted>(
  { database, model, space }: View,
  draft: readonly Row[],
): Promise<(Row & Placed)[]> {
  const page: Row[] = [];
  let chars = 0;
  for (const row of draft) {
    if (chars >= PAGE_CHARS) break;
    page.push(row);
    chars += row.size;
  }
  const large = page.filter(({ record }) => !record);
  if (large.length > 0) {
    const rows = await database.adHoc.execute<{ position: number; content: StoredRecord }>(sql`
      select position, content from ${model.records}
      where position = any(${`{${large.map(({ position }) => position)}}`}::bigint[]) and space = ${space}`);
    const contents = new Map(rows.map(({ position, content }) => [position, content]));
    for (const row of large) row.record = contents.get(row.position) ?? null;
  }
  return page.filter((row): row is Row & Placed => row.record !== null);
}
