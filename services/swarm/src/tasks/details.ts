// One task in full, for a person. What a model gets of a task is cut to fit its context: see view.ts.
import { ShoalError } from "@shoal/contracts";
import { TASK_ACTIONS, type TaskDetails } from "@shoal/contracts/swarm/task-operations";
import { isoTime } from "@shoal/contracts/time";
import type { Db } from "@shoal/event-store";
import { type SQL, sql } from "drizzle-orm";
import { masked, type Reveal } from "../credentials.ts";
import type { Clearance } from "../members/clearance.ts";
import { isGate, type TaskCommand, unknownTask, whyNot } from "./decide.ts";
import { mayNotEdit } from "./plan.ts";
import { tasksById } from "./queries.ts";
import { dependents, tasks } from "./tables.ts";
import type { BoardTask } from "./task.ts";
import { fitted, readableNotes, statusOf, viewOf } from "./view.ts";

const NOTES_CHARS = 1_000_000;
const MAX_RELATED = 100;

export async function detailsOf(
  db: Db,
  space: string,
  { clearance, ...command }: TaskCommand & { clearance: Clearance },
  reveal: Reveal,
): Promise<TaskDetails> {
  const { id } = command;
  const [task] = await tasksById(db, space, [id], clearance);
  if (!task) throw new ShoalError(unknownTask(id).refused);
  const now = Date.now();
  const notes = readableNotes(task, clearance);
  const texts = fitted(
    notes.map(({ text }) => reveal(text)),
    NOTES_CHARS,
  );

  const limit = sql.raw(String(MAX_RELATED + 1));
  const idsOf = async (query: SQL): Promise<string[]> =>
    (await db.execute<{ id: string }>(sql`${query} limit ${limit}`)).map((row) => row.id);
  const relatedIds = {
    parent: task.parent ? [task.parent] : [],
    dependency: task.dependsOn,
    child: await idsOf(
      sql`select id from ${tasks} where space = ${space} and parent = ${id} order by blocking desc`,
    ),
    dependent: await idsOf(
      sql`select task as id from ${dependents} where space = ${space} and dependency = ${id}`,
    ),
  };
  const related: TaskDetails["related"] = [];
  for (const [relation, ids] of Object.entries(relatedIds) as [keyof typeof relatedIds, string[]][])
    for (const other of await tasksById(db, space, ids.slice(0, MAX_RELATED), clearance))
      related.push({ relation, id: other.id, title: masked(other.title), status: statusOf(other, now) });

  return {
    ...viewOf({ ...task, notes: [] }, clearance, 0, reveal, now),
    held_call: task.gate === "call" || undefined,
    may: TASK_ACTIONS.filter((action) => isAllowed(action, task, command, now)),
    created_at: isoTime(task.createdAt),
    notes: notes.map(({ by, at, isBrief, isResult }, index) => ({
      kind: isBrief ? "brief" : isResult ? "result" : "comment",
      by: by.name,
      at: isoTime(at),
      text: texts[index] as string,
    })),
    related,
    more_related: Object.values(relatedIds).some((ids) => ids.length > MAX_RELATED),
  };
}

/** By the rules that would refuse it. To edit is to reword, which fewer may do than set a priority or a label. */
function isAllowed(
  action: TaskDetails["may"][number],
  task: BoardTask,
  command: TaskCommand,
  now: number,
): boolean {
  if (action !== "edit") return !whyNot(task, { ...command, verb: action }, now);
  const rewording = { ...command, fields: { title: task.title }, remove: { labels: [], dependsOn: [] } };
  return !(isGate(task) ?? mayNotEdit(task, rewording));
}
