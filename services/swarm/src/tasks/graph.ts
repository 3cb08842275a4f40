// A task waits for its dependencies, for those of its ancestors, and for its children.
// Each subquery below is about the row named `tasks`. `offset 0` keeps a lookup by key from being planned as a join.
import type { Db } from "@shoal/event-store";
import { type SQL, sql } from "drizzle-orm";
import { dependents, labelled, tasks } from "./tables.ts";

const MAX_BLOCKERS = 100;

/** The task and its ancestors. */
const LINEAGE = sql`with recursive lineage(id, parent, depends_on, deferred) as (
  select tasks.id, tasks.parent, tasks.depends_on, tasks.deferred
  union
  select above.* from lineage, lateral (
    select id, parent, depends_on, deferred from ${tasks} other
    where other.space = tasks.space and other.id = lineage.parent offset 0) above)`;

/** An ancestor whose time has not come counts as one. */
const BLOCKERS = sql`${LINEAGE}
  select dependency from lineage, unnest(lineage.depends_on) dependency
  where (select blocking from ${tasks} other where other.space = tasks.space and other.id = dependency)
  union all
  select id from lineage where deferred and id <> tasks.id
  union all
  select id from ${tasks} child where child.space = tasks.space and child.parent = tasks.id and child.blocking`;

export const BLOCKED_BY = sql<string[]>`case when tasks.blocked and not tasks.finished
  then array(${BLOCKERS} limit ${sql.raw(String(MAX_BLOCKERS))}) else '{}' end`;

function withDescendants(space: string, roots: SQL): SQL {
  return sql`with recursive subtree(id) as (
    ${roots}
    union
    select below.id from subtree, lateral (
      select id from ${tasks} child where child.space = ${space} and child.parent = subtree.id offset 0) below)
    select id from subtree`;
}

const listed = (ids: readonly string[]): SQL => sql`${sql.param(ids)}::text[]`;

export interface GraphChange {
  /** Tasks that are new or gone, or whose links or deferral changed. */
  relinked: readonly string[];
  /** Tasks that began or ceased to block. */
  toggled: readonly string[];
  /** The parents that either kind has or had. */
  parents: readonly string[];
}

/** Sets `blocked` anew on every task that a change can reach. Listing and claiming then need only an index. */
export function refreshBlocked(space: string, { relinked, toggled, parents }: GraphChange): SQL {
  const roots = sql`select unnest(${listed(relinked)})
    union
    select waiting.task from unnest(${listed(toggled)}) changed, lateral (
      select task from ${dependents} where space = ${space} and dependency = changed offset 0) waiting`;
  return sql`with flipped as (update ${tasks} as tasks set blocked = not blocked
    where space = ${space} and id = any(array(${withDescendants(space, roots)}) || ${listed(parents)})
      and blocked <> (deferred or exists(${BLOCKERS})) returning id)
    update ${labelled} set blocked = not blocked where space = ${space} and task = any(array(select id from flipped))`;
}

export async function subtreeOf(db: Db, space: string, id: string): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(withDescendants(space, sql`select ${id}::text`));
  return rows.map((row) => row.id);
}

/** Each task that `ids` lead to, with what it waits for. Finished tasks count, since they may be reopened. */
export async function waitingGraph(
  db: Db,
  space: string,
  ids: readonly string[],
): Promise<Map<string, string[]>> {
  if (ids.length === 0) return new Map();
  const waitsOf = sql`(select array(${LINEAGE}
      select unnest(depends_on) from lineage
      union all
      select id from ${tasks} child where child.space = tasks.space and child.parent = tasks.id)
    from ${tasks} as tasks where tasks.space = ${space} and tasks.id = reached.id)`;
  const rows = await db.execute<{ id: string; waits: string[] | null }>(sql`
    with recursive reached(id) as (select unnest(${listed(ids)}) union select unnest(${waitsOf}) from reached)
    select id, ${waitsOf} as waits from reached`);
  return new Map(rows.map(({ id, waits }) => [id, waits ?? []]));
}

/** A gate that is still shut, among `ids` and all that they wait for. */
export async function gateBefore(db: Db, space: string, ids: readonly string[]): Promise<string | undefined> {
  if (ids.length === 0) return undefined;
  const row = sql`${tasks} as tasks where tasks.space = ${space} and tasks.id = reached.id`;
  const [gate] = await db.execute<{ id: string }>(sql`
    with recursive reached(id) as (
      select unnest(${listed(ids)})
      union
      select unnest((select array(${BLOCKERS}) from ${row} and tasks.blocking)) from reached)
    select id from reached where (select gate is not null and blocking from ${row}) limit 1`);
  return gate?.id;
}

export async function hasDependents(db: Db, space: string, id: string): Promise<boolean> {
  const rows = await db.execute(
    sql`select from ${dependents} where space = ${space} and dependency = ${id} limit 1`,
  );
  return rows.length > 0;
}
