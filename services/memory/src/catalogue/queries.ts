import type { MemoryKind, Visibility } from "@shoal/contracts/memory/events";
import { endOf, startOf } from "@shoal/contracts/time";
import { type Db, fieldsOf, isOneOf, statement } from "@shoal/event-store";
import { and, type Column, eq, gte, isNull, lte, type Placeholder, type SQL, sql } from "drizzle-orm";
import { type Stored, storedOf } from "./rows.ts";
import { type MemoryRow, memories } from "./tables.ts";
import { type Authored, authorOf, isShared, mayRead, readableBy, type Viewer } from "./visibility.ts";

export interface Filters {
  project_id?: string;
  kind?: MemoryKind;
  author?: string;
  mine?: boolean;
  visibility?: Visibility;
  source?: string;
  repo?: string;
  /** All stored names of the repository. They take the place of `repo`. */
  repos?: readonly string[];
  thread_id?: string;
  tags?: string[];
  date_from?: string;
  date_to?: string;
}

export const isRemembered = isNull(memories.forgottenAt);

/** Leaves out the notes that have expired or were superseded. */
export function isCurrent(now: number): SQL {
  return sql`(${memories.retiredAt} is null or ${memories.retiredAt} > ${now})`;
}

export const briefMetadata = sql<
  Record<string, unknown>
>`coalesce(${memories.briefMetadata}, ${memories.metadata})`;

/** Of a row of `memories`: the viewer may read it, and it passes the filters. */
export function matching(viewer: Viewer, filters: Filters): SQL | undefined {
  const { tags, mine, visibility, date_from, date_to } = filters;
  const is = (column: Column, value?: string): SQL | undefined =>
    value === undefined ? undefined : eq(column, value);
  return and(
    readableBy(viewer),
    is(memories.author, filters.author),
    mine ? eq(memories.author, viewer.person) : undefined,
    visibility && sql`coalesce(${memories.visibility}, 'private') = ${visibility}`,
    is(memories.project, filters.project_id),
    is(memories.kind, filters.kind),
    is(memories.source, filters.source),
    filters.repos ? isOneOf(memories.repo, filters.repos) : is(memories.repo, filters.repo),
    is(memories.threadId, filters.thread_id),
    tags && sql`${memories.tags} @> ${sql.param(tags)}`,
    date_from ? gte(memories.time, startOf(date_from)) : undefined,
    date_to ? lte(memories.time, endOf(date_to)) : undefined,
  );
}

/** What the filters test of a conversation or a note that is held in memory. */
export interface Labels extends Authored {
  kind: MemoryKind;
  project: string;
  source: string;
  thread?: string | null;
  tags: readonly string[];
}

/** `matching` for such a thing, but for its repository and its dates. */
export function labelTest(person: string, filters: Filters): (thing: Labels) => boolean {
  const { author, mine, visibility, project_id, kind, source, thread_id, tags = [] } = filters;
  const is = (value?: string | null, wanted?: string): boolean => wanted === undefined || value === wanted;
  return (thing) =>
    mayRead(person, thing) &&
    is(authorOf(thing), author) &&
    (!mine || authorOf(thing) === person) &&
    is(isShared(thing) ? "shared" : "private", visibility) &&
    is(thing.project, project_id) &&
    is(thing.kind, kind) &&
    is(thing.source, source) &&
    is(thing.thread, thread_id) &&
    tags.every((tag) => thing.tags.includes(tag));
}

/**
 * Of ids or digests joined by commas. An import has hundreds: Postgres splits a text much sooner than it reads an
 * array, and behind a sub-select the planner does not weigh each.
 */
export function anyOf(values: Placeholder): SQL {
  return sql`any((select string_to_array(${values}, ','))::text[])`;
}

const withIds = statement<[space: string, ids: readonly string[]]>(
  (space, ids) =>
    sql`select ${fieldsOf(memories)} from ${memories} where id = any(${ids}) and space = ${space}`,
);

/** One for each id, in order, forgotten or not and whoever wrote it. For commands, whose deciders check the author. */
export async function loadStored(
  db: Db,
  space: string,
  ids: readonly string[],
): Promise<(Stored | undefined)[]> {
  const rows = await db.execute<MemoryRow>(withIds(space, ids));
  const byId = new Map(rows.map((row) => [row.id, storedOf(row)]));
  return ids.map((id) => byId.get(id));
}

/** A request's filters, without its default project if it asks for every project. */
export function inProjects<Given extends { project_id?: string; any_project?: boolean }>(
  request: Given,
): Given {
  return request.any_project ? { ...request, project_id: undefined } : request;
}
