import type { StoredStep } from "@shoal/contracts/memory/events";
import type { Db } from "@shoal/event-store";
import { and, eq, type SQL, sql } from "drizzle-orm";
import { fileNameOf } from "../catalogue/rows.ts";
import { type StepRow, steps } from "../catalogue/tables.ts";

/** About what a step takes as JSON, and never more. */
const stepBytes = sql<number>`octet_length(text) + coalesce(octet_length(output), 0) + 40`;

const ORDERS = { asTold: sql`after, index`, asStored: sql`index` };

/** A conversation's steps in the order in which they were taken, without their text. */
export function readOutline(
  db: Db,
  space: string,
  id: string,
): Promise<{ index: number; after: number; bytes: number }[]> {
  return db
    .select({ index: steps.index, after: steps.after, bytes: stepBytes })
    .from(steps)
    .where(and(eq(steps.id, id), eq(steps.space, space)))
    .orderBy(ORDERS.asTold);
}

/** The steps from the `from`th up to but not including the `to`th. It stops after the one that passes `maxBytes`. */
export async function readSteps(
  db: Db,
  space: string,
  { id, from, to, order }: { id: string; from: number; to: number; order: keyof typeof ORDERS },
  maxBytes: number,
): Promise<StoredStep[]> {
  if (from >= to) return [];
  const rows = await db.execute<StepRow>(sql`
    select index, kind, key, after, timestamp, text, purpose, outcome, output, files, ref, web from (
      select *, sum(bytes) over (order by ${ORDERS[order]}) - bytes as bytes_before from (
        select *, ${stepBytes} as bytes from ${steps} where id = ${id} and space = ${space}
        order by ${ORDERS[order]} offset ${from} limit ${to - from}) chosen) sized
    where bytes_before < ${maxBytes} order by ${ORDERS[order]}`);
  return rows.map(
    (row) =>
      Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as unknown as StoredStep,
  );
}

/** Of a row of `steps`: it changed this file. `path` may be the end of the file's path, or the file's full path. */
export function changesFile(path: string): SQL {
  const tail = `/${path.replaceAll("\\", "/").replace(/^(?:\.?\/)+/, "")}`;
  const isFullPath = /^(?:[/\\~]|[a-z]:)/i.test(path);
  return sql`(files is not null and file_names @> array[${fileNameOf(tail)}::text] and coalesce(outcome, 'ok') = 'ok' and exists (
    select from unnest(files) file
    where right('/' || file, length(${tail})) = ${tail} or (${isFullPath} and right(${tail}, length(file) + 1) = '/' || file)))`;
}
