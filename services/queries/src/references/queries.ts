import type { Db } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import { addressOf, linkEntry } from "../model/links.ts";
import { records, STILL_CURRENT } from "../model/tables.ts";
import { ERASED_VERSION } from "../model/tombstone.ts";
import { events } from "../schema.ts";

export type Rename = {
  workspace: string;
  id: string;
  position: number;
  author: string | null;
  erased: boolean;
  /** Set while the record is as this kind of source imported it. */
  importedBy: string | null;
  actor: string;
  traceId: string;
};

export type Referrer = { workspace: string; id: string; position: number; size: number };

/** Those in every person's partition of the space. */
export async function loadRenames(db: Db, space: string, after: number, until: number): Promise<Rename[]> {
  const sameRecord = sql`from ${records} where id = saved.id and space = saved.space and workspace = saved.workspace`;
  return db.execute<Rename>(sql`
    select workspace, id, position, version = ${ERASED_VERSION} as erased, nullif(split_part(space, '/', 2), '') as author, actor, trace_id as "traceId",
      (select case when digest is not null then source end ${sameRecord} order by until desc limit 1) as "importedBy"
    from ${records} saved, lateral (
      select actor, trace_id from ${events} where space = ${space} and position = saved.position limit 1) cause
    where position > ${after} and position <= ${until} and split_part(space, '/', 1) = ${space}
      and (version = ${ERASED_VERSION}
        or version > 1 and name <> (select name ${sameRecord} and until <= saved.position order by until desc limit 1))`);
}

/** The records whose fields refer to these, except those that the same import brings up to date itself. */
export async function loadReferrers(db: Db, space: string, alike: readonly Rename[]): Promise<Referrer[]> {
  const entries = alike.map(({ workspace, id }) => linkEntry("field", addressOf(workspace, id)));
  const [first] = alike;
  const others = first?.importedBy
    ? sql`and (digest is null or workspace <> ${first.workspace} or source <> ${first.importedBy})`
    : undefined;
  return db.execute<Referrer>(sql`
    select workspace, id, position, size + coalesce(octet_length(description), 0) as size from ${records}
    where links && ${sql.param(entries)} and space = ${space} and until = ${STILL_CURRENT} ${others}`);
}

/** The past versions whose fields refer to an erased record. If its id was used again, those since then do not. */
export async function loadPastReferrers(db: Db, space: string, erasure: Rename): Promise<Referrer[]> {
  const { workspace, id, position } = erasure;
  return db.execute<Referrer>(sql`
    select workspace, id, position, size + coalesce(octet_length(description), 0) as size from ${records}
    where links && ${sql.param([linkEntry("field", addressOf(workspace, id))])} and space = ${space}
      and until < ${STILL_CURRENT} and position < (
        select coalesce(min(position), ${STILL_CURRENT}) from ${records}
        where id = ${id} and space = ${space} and workspace = ${workspace} and position > ${position})`);
}
