import { type Caller, personOf } from "@shoal/contracts";
import { ALL_WORKSPACES, type RecordKind } from "@shoal/contracts/queries/records";
import type { Database } from "@shoal/event-store";
import { and, type SQL, sql } from "drizzle-orm";
import type { RecordVersion, StoredRecord } from "../events.ts";
import { grouped } from "./grouped.ts";
import { EVERYONE, type ReadModel } from "./tables.ts";
import { foldTag } from "./values.ts";

/** What may be read from the database for one reply, in characters of records. */
const LOAD_CHARS = 16_000_000;

/** The records that one request sees. All its statements see the same moment, and need no transaction. */
export interface View {
  database: Pick<Database, "db" | "adHoc">;
  model: ReadModel;
  /** The reader's partition of the read model. */
  space: string;
  reader: Pick<Caller, "space" | "person">;
  position: number;
  /** All of them if absent. */
  workspace?: string;
  /** Set for the activity: only records with one of these tags, and with the reader in their audience. */
  tags?: readonly string[];
  /** With `tags`: no records with this tag. */
  hiddenTag?: string;
}

export type Shape = { id: string; workspace: string; kind: RecordKind; tags: string[]; anyCase: boolean };

export type Loaded = Pick<RecordVersion, "workspace" | "version" | "record">;

export function workspaceName({ workspace }: View): string {
  return workspace ?? ALL_WORKSPACES;
}

export async function shapesIn(view: View, kind: RecordKind, tag?: string): Promise<Shape[]> {
  const isTagged =
    tag !== undefined
      ? sql`(${tag} = any(tags) or any_case and ${foldTag(tag)} = any(folded_tags[1:cardinality(tags)]))`
      : undefined;
  const chosen = and(visibleShapes(view), sql`kind = ${kind}`, isTagged);
  return view.database.db.execute<Shape>(
    sql`select id, workspace, kind, tags, any_case as "anyCase" from ${view.model.shapes} where ${chosen}`,
  );
}

function visibleShapes({ space, reader, workspace, tags, hiddenTag }: View): SQL | undefined {
  return and(
    sql`space = ${space}`,
    workspace === undefined ? undefined : sql`workspace = ${workspace}`,
    tags && sql`tags && ${sql.param(tags)} and audience in (${EVERYONE}, ${personOf(reader)})`,
    hiddenTag === undefined ? undefined : sql`${hiddenTag} <> all(tags)`,
  );
}

/**
 * For a row of `records`, or of `values` if `since` is its column `record`. `is true` makes it a filter: as a
 * condition on the later columns of an index it costs more for each row, and narrows nothing.
 */
export function isCurrent({ position }: View, since: SQL = sql`position`): SQL {
  return sql`(${since} <= ${position} and until > ${position}) is true`;
}

export function hasShape(shapes: readonly Shape[]): SQL {
  return sql`shape = any(${idsOf(shapes)})`;
}

export function idsOf(shapes: readonly Shape[]): SQL {
  // As text, since an array would cost the driver a round trip to learn its type.
  return sql`${`{${shapes.map(({ id }) => id)}}`}::uuid[]`;
}

/** For a row of `records`. References may leave the view's workspace, so that is not checked. */
export function isVisible(view: View): SQL {
  const allowed =
    view.tags && sql`and shape in (select id from ${view.model.shapes} where ${visibleShapes(view)})`;
  return sql`space = ${view.space} and ${isCurrent(view)} ${allowed}`;
}

export interface LoadOptions {
  limit?: number;
  withDescription?: boolean;
}

/** Visible records, oldest first. It stops early rather than fill the memory with large ones. */
export async function loadRecords(
  view: View,
  where: SQL | undefined,
  { limit, withDescription }: LoadOptions = {},
): Promise<Loaded[]> {
  const description = withDescription ? sql`description` : sql`null::text`;
  const rows = await view.database.adHoc.execute<StoredRow>(sql`
    select workspace, version, content, description from (
      select *, sum(size + coalesce(octet_length(description), 0)) over (order by created, id) as running
      from (
        select workspace, version, content, ${description} as description, size, created, id
        from ${view.model.records} where ${and(isVisible(view), where)}
        order by created, id limit ${limit ?? null}) chosen) sized
    where running <= ${LOAD_CHARS} order by created, id`);
  return rows.map((row) => ({ workspace: row.workspace, version: row.version, record: recordIn(row) }));
}

/** The records at these addresses that exist. */
export async function loadAt(
  view: View,
  places: readonly { workspace: string; id: string }[],
): Promise<Loaded[]> {
  if (places.length === 0) return [];
  return loadRecords(view, isAt(sql`id`, places));
}

/** `column` holds one of these ids, in its workspace. */
export function isAt(column: SQL, places: readonly { workspace: string; id: string }[]): SQL {
  const tests = [...grouped(places, ({ workspace }) => workspace)].map(
    ([workspace, here]) =>
      sql`workspace = ${workspace} and ${column} = any(${sql.param(here.map(({ id }) => id))})`,
  );
  return sql`(${sql.join([...tests, sql`false`], sql` or `)})`;
}

export type StoredRow = {
  workspace: string;
  version: number;
  content: StoredRecord;
  description: string | null;
};

export function recordIn({ content, description }: Pick<StoredRow, "content" | "description">): StoredRecord {
  return description ? { ...content, description } : content;
}
