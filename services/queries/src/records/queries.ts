import type { Reply, Request } from "@shoal/contracts/queries/operations";
import { type Db, statement } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import type { RecordVersion, StoredRecord } from "../events.ts";
import { records, STILL_CURRENT, shapes } from "../model/tables.ts";
import { recordIn, type StoredRow } from "../model/view.ts";
import { events } from "../schema.ts";
import type { RecordSummary } from "./changes.ts";

const DIGESTS_PER_PAGE = 4000;

const lastVersions = statement<[space: string, ids: readonly string[]]>(
  (space, ids) => sql`
    select *, (select data -> 'byHand' from ${events}
      where deleted and space = split_part(${space}, '/', 1) and position = until and type = 'RecordDeleted') as "deletedByHand"
    from (select distinct on (id, workspace) workspace, id, name, version, created, source, digest, until, parent_id as "parentId",
      case when source like 'markdown%' then content -> 'formerIds' end as "formerIds",
      until < ${STILL_CURRENT} as deleted, (select kind from ${shapes} where id = shape) as kind
    from ${records} where id = any(${ids}) and space = ${space} order by id, workspace, until desc) last`,
);

/** The last version of each of these ids in every workspace, deleted or not. */
export async function loadSummaries(db: Db, space: string, ids: readonly string[]): Promise<RecordSummary[]> {
  return db.execute<RecordSummary>(lastVersions(space, ids)).execute();
}

/** The ids of all the records that ever had one of these as their parent. */
export async function loadChildIds(db: Db, space: string, parents: readonly string[]): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(
    sql`select distinct id from ${records} where parent_id = any(${sql.param(parents)}) and space = ${space}`,
  );
  return rows.map(({ id }) => id);
}

/**
 * The ids that were erased from a workspace, and not saved since. Only a tombstone ends where it starts.
 * `offset 0` keeps it one index range for each shape, where a join might scan all records for each batch.
 */
export async function loadErased(db: Db, space: string, workspace: string): Promise<string[]> {
  const rows = await db
    .execute<{ id: string }>(sql`
      select tombstone.id from ${shapes} containers,
        lateral (select id, until from ${records} where shape = containers.id and until = position offset 0) tombstone
      where space = ${space} and workspace = ${workspace} and kind = 'container'
        and until = (select max(until) from ${records} where id = tombstone.id and space = ${space} and workspace = ${workspace})`)
    .execute();
  return rows.map(({ id }) => id);
}

export async function loadCurrent(db: Db, space: string, ids: readonly string[]): Promise<RecordVersion[]> {
  if (ids.length === 0) return [];
  const rows = await db.execute<StoredRow & { source: string | null }>(sql`
    select workspace, version, source, content, description from ${records}
    where space = ${space} and until = ${STILL_CURRENT} and id = any(${sql.param(ids)}) order by position`);
  return rows.map(({ workspace, version, source, ...row }) => ({
    workspace,
    version,
    source: source ?? undefined,
    record: recordIn(row),
  }));
}

/** Those of these records that were changed by hand since an export brought them. */
export async function loadEdited(
  db: Db,
  space: string,
  workspace: string,
  ids: readonly string[],
): Promise<StoredRecord[]> {
  const rows = await db
    .execute<StoredRow>(sql`
      select content, description from ${records}
      where id = any(${sql.param(ids)}) and space = ${space} and until = ${STILL_CURRENT} and workspace = ${workspace}
        and digest is null and content -> 'edited' is not null`)
    .execute();
  return rows.map(recordIn);
}

export async function listDigests(
  db: Db,
  space: string,
  { workspace, source, after }: Request<"record_digests">,
): Promise<Reply<"record_digests">> {
  const rows = await db.execute<{ position: number; id: string; digest: string | null }>(sql`
    select position, id, digest from ${records}
    where position > ${after} and space = ${space} and workspace = ${workspace} and source = ${source}
      and until = ${STILL_CURRENT} and exists (select from ${shapes} where space = ${space} and workspace = ${workspace})
    order by position limit ${DIGESTS_PER_PAGE}`);
  const next = rows.length === DIGESTS_PER_PAGE ? rows.at(-1)?.position : undefined;
  return { digests: rows.map(({ id, digest }) => [id, digest]), next };
}
