import type { Recorded } from "@shoal/contracts";
import type { Projection, Tx } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import {
  isChange,
  type QueriesEvent,
  type RecordChange,
  type RecordErased,
  type ReferencesRedacted,
} from "../events.ts";
import { byAuthor, partitionOf } from "./authors.ts";
import { addressOf, redacted } from "./links.ts";
import { insertVersions, loadVersions, type PlacedVersion } from "./store.ts";
import { knowledge, records, STILL_CURRENT, shapes, values } from "./tables.ts";
import { tombstoneOf } from "./tombstone.ts";

export const recordsProjection: Projection<QueriesEvent> = {
  name: "records",
  version: 2,
  tables: Object.values(knowledge),
  async apply(tx, space, events) {
    for (const [author, own] of byAuthor(events)) await project(tx, partitionOf(space, author), own);
  },
};

async function project(tx: Tx, space: string, events: readonly Recorded<QueriesEvent>[]): Promise<void> {
  let changes: Recorded<RecordChange>[] = [];
  for (const event of events) {
    if (isChange(event)) {
      changes.push(event);
      continue;
    }
    applyChanges(tx, space, changes);
    changes = [];
    if (event.type === "ReferencesRedacted") await redactVersions(tx, space, event.data);
    else {
      removeVersions(tx, space, event.data);
      insertVersions(tx, knowledge, space, [tombstoneOf(event.data, event.position)]);
    }
  }
  applyChanges(tx, space, changes);
}

function applyChanges(tx: Tx, space: string, events: readonly Recorded<RecordChange>[]): void {
  const versions: PlacedVersion[] = [];
  const latest = new Map<string, PlacedVersion | undefined>();
  const endings: Ending[] = [];
  for (const event of events) {
    const { stream, position } = event;
    const saved =
      event.type === "RecordDeleted" ? undefined : { position, until: STILL_CURRENT, ...event.data };
    const isNew = event.type === "RecordSaved" && event.data.version === 1;
    const previous = latest.get(stream);
    if (previous) previous.until = position;
    else if (!latest.has(stream) && !isNew) endings.push(endingBy(event, position));
    latest.set(stream, saved);
    if (saved) versions.push(saved);
  }
  // In this order, or the new versions would be ended too.
  endVersions(tx, space, endings);
  insertVersions(tx, knowledge, space, versions);
}

/** A shape that no other record has goes too: it holds their tags, and a replay would not make it. */
function removeVersions(tx: Tx, space: string, { workspace, id }: RecordErased["data"]): void {
  tx.send(sql`
    with removed as (
      delete from ${records} where id = ${id} and space = ${space} and workspace = ${workspace} returning position, shape),
    removed_values as (
      delete from ${values}
      where record = any(array(select position from removed)) and shape = any(array(select shape from removed)))
    delete from ${shapes} used where id = any(array(select shape from removed))
      and (select position from ${records} where shape = used.id and id <> ${id} order by shape, position limit 1) is null`);
}

/** A replay finds these versions redacted in the log already, and writes them again as they are. */
async function redactVersions(
  tx: Tx,
  space: string,
  { target, positions }: ReferencesRedacted["data"],
): Promise<void> {
  const versions = await loadVersions(tx, space, positions);
  tx.send(sql`
    with removed as (
      delete from ${records} where position = any(${`{${positions}}`}::bigint[]) and space = ${space}
      returning position, shape)
    delete from ${values}
    where record = any(array(select position from removed)) and shape = any(array(select shape from removed))`);
  insertVersions(
    tx,
    knowledge,
    space,
    versions.map((version) => redacted(version, target) ?? version),
  );
}

interface Ending {
  workspace: string;
  id: string;
  position: number;
}

function endingBy({ type, data }: RecordChange, position: number): Ending {
  return { workspace: data.workspace, id: type === "RecordDeleted" ? data.id : data.record.id, position };
}

/** Written without joins, so that it is a few index lookups whatever the statistics say. */
function endVersions(tx: Tx, space: string, endings: readonly Ending[]): void {
  if (endings.length === 0) return;
  const ends = Object.fromEntries(
    endings.map(({ workspace, id, position }) => [addressOf(workspace, id), position]),
  );
  const end = sql`(${JSON.stringify(ends)}::jsonb ->> (workspace || '/' || id))::bigint`;
  tx.send(sql`
      with ended as (
        update ${records} set until = ${end}
        where id = any(${sql.param(endings.map(({ id }) => id))}) and space = ${space}
          and until = ${STILL_CURRENT} and ${end} is not null
        returning position, shape, until)
      update ${values} set until = ((select jsonb_object_agg(position, until) from ended) ->> record::text)::bigint
      where record = any(array(select position from ended)) and shape = any(array(select shape from ended))`);
}
