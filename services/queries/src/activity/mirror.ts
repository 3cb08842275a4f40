import { type Fact, OWNER_PERSON, type Recorded, type ServiceName } from "@shoal/contracts";
import { ACTIVITY_WORKSPACE, type Value } from "@shoal/contracts/queries/records";
import { type Follower, isOneOf, type Tx } from "@shoal/event-store";
import { and, eq, type SQL, sql } from "drizzle-orm";
import type { StoredRecord } from "../events.ts";
import { insertVersions } from "../model/store.ts";
import { activity, STILL_CURRENT } from "../model/tables.ts";
import { normalised } from "../records/changes.ts";

/** How another service's streams look as records. A stream is a record, and gives it its id. */
export interface Mirror<Event extends Fact> {
  name: string;
  /** Raise it when `evolve` changes. */
  version: number;
  source: ServiceName;
  types: readonly Event["type"][];
  /** Each record has one of them. To see it, a token needs the source's read scope. */
  tags: readonly string[];
  /** Null drops the record. */
  evolve(event: Recorded<Event>): Patch | null;
}

/** A record, and who sees it: one person, or `EVERYONE`. */
export interface Mirrored {
  record: StoredRecord;
  audience: string;
}

/** The first patch of a record gives its name, tag and audience. A field that is given as undefined is removed. */
export interface Patch extends Partial<Omit<StoredRecord, "id" | "fields">> {
  audience?: string;
  fields?: Record<string, Value | number | readonly Value[] | undefined>;
}

export function followerOf<Event extends Fact>(mirror: Mirror<Event>): Follower {
  const { name, version, source, types } = mirror;
  return {
    name,
    version,
    source,
    types,
    tables: [activity.records, activity.values, activity.shapes],
    erasedBy: types.filter((type) => type.endsWith("Erased")),
    clear: async (tx, space) => remove(tx, ownedBy(name, space)),
    apply: (tx, space, events) =>
      revise(tx, { space, mirror: name, ids: events.map(({ stream }) => stream) }, (records) => {
        for (const event of events) {
          const patch = mirror.evolve(event as Recorded<Event>);
          const before = records.get(event.stream);
          if (patch === null) records.delete(event.stream);
          else if (before || patch.tags) records.set(event.stream, patched(before, patch, event));
        }
      }),
  };
}

/** Replaces some of a mirror's records with what `change` makes of them. */
export async function revise(
  tx: Tx,
  { space, mirror, ids }: { space: string; mirror: string; ids: readonly string[] },
  change: (records: Map<string, Mirrored>) => void,
): Promise<void> {
  tx.send(sql`select pg_advisory_xact_lock(hashtext(${`mirror ${mirror}`}), hashtext(${space}))`);

  const chosen = and(ownedBy(mirror, space), isOneOf(activity.records.id, ids));
  const stored = await tx
    .select({ record: activity.records.content, audience: activity.shapes.audience })
    .from(activity.records)
    .innerJoin(activity.shapes, eq(activity.shapes.id, activity.records.shape))
    .where(chosen);
  const records = new Map(stored.map((each) => [each.record.id, each]));
  change(records);
  remove(tx, chosen);
  await insert(tx, space, mirror, [...records.values()]);
}

export function patched(
  before: Mirrored | undefined,
  { audience = before?.audience ?? OWNER_PERSON, ...patch }: Patch,
  { stream, at }: Pick<Recorded, "stream" | "at">,
): Mirrored {
  const fields = new Map(before?.record.fields);
  for (const [field, given = []] of Object.entries(patch.fields ?? {}))
    fields.set(field, typeof given === "number" ? [String(given)] : [given].flat());
  const record = normalised({
    id: stream,
    name: "",
    tags: [],
    created: at,
    ...before?.record,
    updated: at,
    ...patch,
    fields: [...fields],
  });
  return { record, audience };
}

function ownedBy(mirror: string, space: string): SQL | undefined {
  return and(eq(activity.records.space, space), eq(activity.records.source, mirror));
}

function remove(tx: Tx, which: SQL | undefined): void {
  tx.send(sql`
    with removed as (delete from ${activity.records} where ${which} returning position)
    delete from ${activity.values} where record = any(array(select position from removed))`);
}

async function insert(tx: Tx, space: string, source: string, records: readonly Mirrored[]): Promise<void> {
  const positions = await tx.execute<{ position: number }>(
    sql`select nextval('queries.activity_positions') as position from generate_series(1, ${records.length}::int)`,
  );
  const common = { workspace: ACTIVITY_WORKSPACE, version: 1, until: STILL_CURRENT, source };
  const versions = records.map(({ record, audience }, index) => ({
    ...common,
    record,
    audience,
    position: positions[index]?.position ?? 0,
  }));
  insertVersions(tx, activity, space, versions);
}
