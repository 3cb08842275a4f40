import type { Recorded } from "@shoal/contracts";
import type { HistoryItem } from "@shoal/contracts/queries/replies";
import type { EventStore } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import { isChange, type QueriesEvent, type RecordChange, type StoredRecord } from "../events.ts";
import { streamOf } from "../model/authors.ts";
import { addressOf } from "../model/links.ts";
import { ERASED_VERSION } from "../model/tombstone.ts";
import { displayOf } from "../model/values.ts";
import type { View } from "../model/view.ts";
import { events } from "../schema.ts";
import { excerpt, onlyOne } from "./lookup.ts";

const MAX_CHANGES = 25;
const CONTEXT_CHARS = 60;
/** An import has ended once this many events of other writers follow its last. */
const IMPORT_GAP_EVENTS = 4000;

export interface History {
  /** Newest first. */
  changes: HistoryItem[];
  /** The position to look from for earlier changes, if there are any. */
  earlier?: number;
}

/** A record's changes up to the view's position, read from the log. */
export async function historyOf(
  store: EventStore<QueriesEvent>,
  view: View,
  workspace: string,
  id: string,
): Promise<History> {
  const read: Recorded<RecordChange>[] = [];
  let next: { id: string; until: number } | undefined = { id, until: view.position };
  while (next && read.length <= MAX_CHANGES) {
    const own = await lastChanges(
      store,
      view.reader.space,
      streamOf(addressOf(workspace, next.id), view.reader.person),
      next.until,
      MAX_CHANGES + 1 - read.length,
    );
    // What came under this id before a rename was another file's, and the history goes on under the former id.
    const arrival = own.findLastIndex(
      (event, at) =>
        formerIdOf(event) !== undefined && (own[at - 1]?.type ?? "RecordDeleted") === "RecordDeleted",
    );
    const renamed = own[arrival];
    read.unshift(...own.slice(Math.max(arrival, 0)));
    next = renamed && { id: formerIdOf(renamed) as string, until: renamed.position - 1 };
  }
  const changes: HistoryItem[] = [];
  for (const [index, event] of read.entries()) {
    const importEnd = await endOfImport(store, view.space, event, read[index + 1]);
    changes.unshift({ ...changeOf(event, read[index - 1]), importEnd });
  }
  return { changes: changes.slice(0, MAX_CHANGES), earlier: changes[MAX_CHANGES]?.position };
}

/**
 * The last position of the import that made a change, if that is later. Its batches share a trace, which has no
 * index, so this hops along the log from one of its events to the furthest within reach.
 */
async function endOfImport(
  store: EventStore<QueriesEvent>,
  space: string,
  { position, traceId, type, data }: Recorded<RecordChange>,
  next?: Recorded,
): Promise<number | undefined> {
  if (type === "ReferencesRenamed" || (type === "RecordSaved" && !data.source)) return undefined;
  const [found] = await store.db.execute<{ last: number }>(sql`
    with recursive hops(last) as (
      select ${position}::bigint
      union all
      select (
        select position from ${events} where space = ${space} and trace_id = ${traceId}
          and position > last and position < least(last + ${IMPORT_GAP_EVENTS}, ${next?.position ?? null}::bigint)
        order by position desc limit 1)
      from hops where last is not null)
    select max(last) as last from hops`);
  return found && found.last > position ? found.last : undefined;
}

function formerIdOf(event: RecordChange): string | undefined {
  return event.type === "RecordDeleted" ? undefined : event.data.record.formerIds?.[0];
}

/** Oldest first. */
async function lastChanges(
  store: EventStore<QueriesEvent>,
  space: string,
  stream: string,
  until: number,
  limit: number,
): Promise<Recorded<RecordChange>[]> {
  const newest = await store.db.execute<{ position: number }>(sql`
    select position from ${events} where stream = ${stream} and space = ${space} and position <= ${until}
      and data is not null and type not in ('RecordErased', 'ReferencesRedacted')
    order by position desc limit ${limit}`);
  const read: Recorded<RecordChange>[] = [];
  const last = newest[0]?.position ?? 0;
  for (let after = (newest.at(-1)?.position ?? 1) - 1; after < last; ) {
    const page = await store.read(space, { stream, after, limit: newest.length });
    for (const event of page.events) if (isChange(event) && event.position <= last) read.push(event);
    after = page.position;
  }
  return read;
}

/** The workspace in which a record of this id once was. */
export async function formerWorkspace(view: View, id: string): Promise<string | undefined> {
  const found = await view.database.db.execute<{ workspace: string }>(sql`
    select distinct workspace from ${view.model.records}
    where id = ${id} and space = ${view.space} and position <= ${view.position} and version <> ${ERASED_VERSION}`);
  return onlyOne(
    id,
    found.filter(({ workspace }) => workspace === (view.workspace ?? workspace)),
  )?.workspace;
}

function changeOf(event: Recorded<RecordChange>, previous: RecordChange | undefined): HistoryItem {
  const { position, at, actor } = event;
  const header = { position, at, actor, version: event.data.version };
  if (event.type === "RecordDeleted") return { ...header, change: "deleted" };
  const earlier = previous?.type === "RecordDeleted" ? undefined : previous?.data.record;
  const [before, after] = [
    earlier ? partsOf(earlier) : new Map<string, string>(),
    partsOf(event.data.record),
  ];
  const changes = [...new Set([...after.keys(), ...before.keys()])]
    .filter((part) => before.get(part) !== after.get(part))
    .map((part) => [part, excerptsOf(before.get(part), after.get(part))]);
  return { ...header, change: earlier ? "updated" : "added", changes: Object.fromEntries(changes) };
}

/** Two texts that start alike are shown from shortly before their first difference. */
function excerptsOf(from?: string, to?: string): { from: string | null; to: string | null } {
  if (!from || !to) return { from: from ? excerpt(from) : null, to: to ? excerpt(to) : null };
  if (excerpt(from) !== excerpt(to)) return { from: excerpt(from), to: excerpt(to) };
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  // The cut may fall inside a surrogate pair.
  const rest = (text: string): string =>
    excerpt(`…${text.slice(same - CONTEXT_CHARS).replace(/^\p{Cs}/u, "")}`);
  return { from: rest(from), to: rest(to) };
}

function partsOf({ name, description, tags, parentId, doneAt, fields }: StoredRecord): Map<string, string> {
  const core = { name, description, tags: tags.join(", "), parentId, doneAt: doneAt?.toString() };
  const parts = [
    ...Object.entries(core),
    ...fields.map(([field, values]) => [`fields.${field}`, displayOf(values)]),
  ];
  return new Map(parts.filter((part): part is [string, string] => Boolean(part[1])));
}
