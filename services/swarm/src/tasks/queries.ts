import { failure } from "@shoal/contracts";
import { OWN_TASK_ID, type TaskView } from "@shoal/contracts/swarm/task-operations";
import { type Db, fieldsOf } from "@shoal/event-store";
import { and, getTableColumns, type SQL, sql } from "drizzle-orm";
import { type Clearance, isWrittenBy } from "../members/clearance.ts";
import { nameKey } from "../members/member.ts";
import { isSameRepo, repoKey } from "../repos.ts";
import { BLOCKED_BY } from "./graph.ts";
import { AWAITS_VERDICT, CLAIMABLE, labelled, tasks } from "./tables.ts";
import type { BoardTask } from "./task.ts";

export interface Selection {
  clearance: Clearance;
  repo?: string;
  labels?: readonly string[];
}

export interface BoardFilter extends Selection {
  status?: TaskView["status"];
  ready?: boolean;
  gate?: boolean;
  /** With `gate`, only held tool calls. */
  callsOnly?: boolean;
  assignee?: string;
  /** With `ready`, the name of a member, who is not shown what is assigned to others. */
  claimant?: string;
  limit: number;
  offset?: number;
}

const RANK = sql`priority desc, position`;
/** The columns that `labelled` has too. */
const REPEATED = ["finished", "priority", "position", "blocked", "gate", "assignee_key"];
const OTHER_COLUMNS = Object.values(getTableColumns(tasks))
  .map(({ name }) => name)
  .filter((name) => !REPEATED.includes(name));
const MAX_READY = 20;
const MAX_RESULTS = 20;

/** To a mysis a task is an order, from its poster. To anyone else it is something that its poster said. */
function visibleTo(clearance: Clearance): SQL | undefined {
  if (clearance.isOfMysis) return clearance.obeyableIn(sql`scopes`);
  // The board is common, but a held call shows its arguments, which are part of a transcript.
  const isShown = sql`(gate is distinct from 'call' or ${isWrittenBy(sql`scopes`, clearance.person)})`;
  return and(isShown, clearance.readableIn(sql`posted_by`));
}

/**
 * The limit is written into the statement, since a plan for an unknown one may sort the whole board.
 * It is rounded up to a power of two, so that there are few statements to prepare.
 */
function page(condition: SQL | undefined, order: SQL, limit: number, from: SQL = sql`${tasks}`): SQL {
  return sql`(select * from ${from} where ${condition} order by ${order} limit ${sql.raw(String(2 ** Math.ceil(Math.log2(limit))))})`;
}

/** The tasks that have the first of the labels. Their rank comes from the label's index, so a page of them needs no sort. */
function withLabel(space: string, [label]: readonly string[] = []): SQL | undefined {
  if (label === undefined) return undefined;
  return sql`(
    select ${sql.raw(REPEATED.join(", "))}, task.* from ${labelled} l,
      lateral (select ${sql.raw(OTHER_COLUMNS.join(", "))} from ${tasks} t where t.space = l.space and t.id = l.task offset 0) task
    where l.space = ${space} and label = ${label}) tasks`;
}

/** `rows` is a query in parentheses. Blockers are looked up only for the rows that it gives. */
function readTasks(db: Db, rows: SQL, order = RANK): Promise<BoardTask[]> {
  return db
    .execute(
      sql`select ${fieldsOf(tasks)}, ${BLOCKED_BY} as "blockedBy" from ${rows} tasks order by ${order}`,
    )
    .execute() as Promise<BoardTask[]>;
}

export async function tasksById(
  db: Db,
  space: string,
  ids: readonly string[],
  clearance?: Clearance,
): Promise<BoardTask[]> {
  if (ids.length === 0) return [];
  const rows = sql`select found.* from unnest(${sql.param([...new Set(ids)])}::text[]) wanted, lateral (
    select * from ${tasks} where ${and(sql`space = ${space} and id = wanted`, clearance && visibleTo(clearance))} offset 0) found`;
  return readTasks(db, sql`(${rows})`);
}

export async function taskExists(db: Db, space: string, id: string): Promise<boolean> {
  return (await tasksById(db, space, [id])).length > 0;
}

/** The id that starts with `prefix`. If none does, the prefix comes back, to be refused as an unknown task. */
export async function resolveTaskId(
  db: Db,
  space: string,
  prefix: string,
  clearance: Clearance,
): Promise<string> {
  if (OWN_TASK_ID.test(prefix)) return prefix;
  const wanted = and(
    sql`space = ${space} and id ~>=~ ${prefix} and id ~<~ ${`${prefix}~`}`,
    visibleTo(clearance),
  );
  const rows = await db.execute<{ id: string }>(
    sql`select id from ${tasks} where ${wanted} order by id using ~<~ limit 5`,
  );
  const ids = rows.map(({ id }) => id);
  if (ids.length <= 1 || ids[0] === prefix) return ids[0] ?? prefix;
  throw failure(
    "invalid",
    "ambiguous_id",
    `Several tasks start with ${prefix}, such as ${ids.join(", ")}. Give more of the id.`,
  );
}

/** Steps through the index from one stored name to the next, so it costs no more on a large board. */
async function inRepo(db: Db, space: string, repo: string): Promise<SQL> {
  const key = repoKey(repo);
  const nameAfter = (last: SQL): SQL =>
    sql`(select repo from ${tasks} where space = ${space} and repo_key = ${key} and repo > ${last} order by repo limit 1)`;
  const rows = await db.execute<{ name: string }>(sql`
    with recursive names(name) as (
      select ${nameAfter(sql`''`)} union all select ${nameAfter(sql`name`)} from names where name is not null)
    select name from names where name is not null`);
  const names = rows.map(({ name }) => name).filter((name) => isSameRepo(name, repo));
  if (names.length === 0) return sql`false`;
  return names.length === rows.length
    ? sql`repo_key = ${key}`
    : sql`repo_key = ${key} and repo = any(${sql.param(names)}::text[])`;
}

async function selected(
  db: Db,
  space: string,
  { clearance, repo, labels = [] }: Selection,
): Promise<SQL | undefined> {
  return and(
    sql`space = ${space}`,
    visibleTo(clearance),
    repo === undefined ? undefined : await inRepo(db, space, repo),
    labels.length > 0 ? sql`labels @> ${sql.param(labels)}::text[]` : undefined,
  );
}

export async function listTasks(
  db: Db,
  space: string,
  filter: BoardFilter,
  now: number,
): Promise<BoardTask[]> {
  const { status, ready, gate, callsOnly, assignee, claimant, limit, offset = 0 } = filter;
  const wanted = and(
    await selected(db, space, filter),
    status && hasStatus(status, now),
    ready ? isReady(now) : undefined,
    gate ? AWAITS_VERDICT : undefined,
    gate && callsOnly ? sql`gate = 'call'` : undefined,
    assignee === undefined ? undefined : assignedTo(assignee),
  );
  const order = status || ready || gate ? RANK : sql`finished, ${RANK}`;
  const parts =
    ready && claimant ? [and(wanted, assignedTo(claimant)), and(wanted, assignedTo(""))] : [wanted];
  const rows = sql.join(
    parts.map((part) => page(part, order, offset + limit, withLabel(space, filter.labels))),
    sql` union all `,
  );
  return readTasks(
    db,
    sql`(select * from (${rows}) parts order by ${order} limit ${limit} offset ${offset})`,
    order,
  );
}

/** The first tasks that a member can claim: those assigned to it, then those assigned to nobody. */
export async function readyFor(
  db: Db,
  space: string,
  name: string,
  selection: Selection,
  limit = MAX_READY,
): Promise<BoardTask[]> {
  const wanted = and(await selected(db, space, selection), isReady(Date.now()));
  const [own, others] = [name, ""].map((each) =>
    page(and(wanted, assignedTo(each)), RANK, limit, withLabel(space, selection.labels)),
  );
  return (await readTasks(db, sql`(${own} union all ${others})`, sql`assignee_key = '', ${RANK}`)).slice(
    0,
    limit,
  );
}

export async function anyIsReady(db: Db, space: string): Promise<boolean> {
  return (await db.execute(page(sql`space = ${space} and ${isReady(Date.now())}`, RANK, 1))).length > 0;
}

function assignedTo(name: string): SQL {
  return sql`assignee_key = ${nameKey(name)}`;
}

/** As `holderOf` has it. */
function isHeld(now: number): SQL {
  return sql`(leased and until > ${now})`;
}

function isReady(now: number): SQL {
  return sql`${CLAIMABLE} and not ${isHeld(now)}`;
}

function hasStatus(status: TaskView["status"], now: number): SQL {
  if (status === "claimed") return sql`not finished and ${isHeld(now)}`;
  return status === "open"
    ? sql`finished = false and not ${isHeld(now)}`
    : sql`finished and outcome = ${status}`;
}

/** The done tasks whose results a task builds on: its dependencies and its children. */
export async function groundworkOf(
  db: Db,
  space: string,
  task: BoardTask,
  clearance: Clearance,
): Promise<BoardTask[]> {
  const children = await db.execute<{ id: string }>(sql`
    select id from ${tasks} where space = ${space} and parent = ${task.id} and blocking = false limit ${sql.raw(String(MAX_RESULTS))}`);
  const ids = [...task.dependsOn, ...children.map(({ id }) => id)].slice(0, MAX_RESULTS);
  return (await tasksById(db, space, ids, clearance)).filter(({ outcome }) => outcome === "done");
}

/** The ids of the tasks that a member holds. */
export async function claimsOf(db: Db, space: string, member: string): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(sql`
    select id from ${tasks} where space = ${space} and leased and holder->>'id' = ${member} order by ${RANK}`);
  return rows.map(({ id }) => id);
}

/** In every space, soonest first. */
export async function nextDue(db: Db): Promise<{ space: string; id: string; dueAt: number }[]> {
  return db.execute<{ space: string; id: string; dueAt: number }>(
    sql`select space, id, due_at as "dueAt" from ${tasks} where due_at is not null order by due_at limit 100`,
  );
}

/** Held calls are left out: they are no work that another tracker could take up. */
export async function tasksInIdOrder(
  db: Db,
  space: string,
  selection: Selection,
  after: string,
  limit: number,
): Promise<BoardTask[]> {
  const wanted = and(
    await selected(db, space, selection),
    sql`id > ${after} and gate is distinct from 'call'`,
  );
  return (await readTasks(db, page(wanted, sql`id`, limit), sql`id`)).slice(0, limit);
}
