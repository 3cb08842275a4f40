// What a task is and what it waits for: posts and edits.

import { type Refusal, refuse } from "@shoal/contracts";
import type { NewTask, SwarmEvent, TaskFields } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import { MAX_DEPENDENCIES, MAX_LABELS } from "@shoal/contracts/swarm/task-operations";
import { fact } from "../events.ts";
import { covers } from "../members/clearance.ts";
import { isMysis, type Member, nameKey } from "../members/member.ts";
import { notify } from "../messages/mail.ts";
import {
  isGate,
  MAX_IDS_SHOWN,
  type TaskCommand,
  type TaskDecision,
  unknownTask,
  wouldBypass,
} from "./decide.ts";
import type { Task } from "./task.ts";

export type PostTask = TaskCommand & NewTask;

export interface EditTask extends TaskCommand {
  fields: Partial<Omit<TaskFields, "labels" | "dependsOn">> & { brief?: string };
  add: { labels: string[]; dependsOn: string[] };
  remove: { labels: string[]; dependsOn: string[] };
}

export interface TaskGraph {
  /** The tasks that the command names, as far as they exist. */
  named: readonly Task[];
  /** What each task waits for, from the new dependencies on. */
  waits: ReadonlyMap<string, readonly string[]>;
  /** The member that the command assigns the task to. */
  assignee?: Member;
}

export function decidePost(
  { named, waits, assignee }: TaskGraph,
  { id, role: _, ...posted }: PostTask,
): TaskDecision {
  const { parent, dependsOn } = posted;
  const find = (wanted?: string | null): Task | undefined => named.find((task) => task.id === wanted);
  if (find(id))
    return refuse("conflict", "id_taken", "The new task drew an id that is taken. Post it again.");
  const missing = [...dependsOn, parent].find((wanted) => wanted && !find(wanted));
  if (missing) return unknownTask(missing);
  if (find(parent)?.outcome)
    return refuse("conflict", "task_finished", "The parent is finished, so it takes no new child.");
  // Only its parent waits for a new task, so any cycle runs through that.
  const path = parent && pathTo([parent], dependsOn, waits);
  if (path) return cycle(["the new task", ...path, "the new task, its child"]);
  return {
    events: [fact("TaskPosted", id, posted), ...tellAssignee(assignee, { id, by: posted.by })],
    result: id,
  };
}

/**
 * `subtree` is the task with its descendants, which all wait for what it waits for.
 * `gate` is a shut one that the dependencies which it would lose lead to.
 */
export function decideEdit(
  {
    task,
    subtree,
    named,
    waits,
    assignee,
    gate,
  }: TaskGraph & { gate?: string; task: Task | undefined; subtree: readonly string[] },
  command: EditTask,
): TaskDecision {
  const { id, by, scopes, notes, fields, add, remove } = command;
  if (!task) return unknownTask(id);
  const refusal = isGate(task) ?? mayNotEdit(task, command) ?? wouldBypass(gate, command);
  if (refusal) return refusal;
  const missing = add.dependsOn.find((wanted) => !named.some((each) => each.id === wanted));
  if (missing) return unknownTask(missing);
  const dropped = named.find((each) => each.gate && each.blocking && remove.dependsOn.includes(each.id));
  if (dropped)
    return refuse(
      "forbidden",
      "task_is_gate",
      `${dropped.id} is a gate, so this task waits until a person approves it.`,
    );
  const path = pathTo(subtree, add.dependsOn, waits);
  if (path) return cycle([id, ...path]);

  const listOf = (key: "labels" | "dependsOn"): string[] | undefined =>
    add[key].length + remove[key].length > 0
      ? [...new Set([...task[key], ...add[key]])].filter((each) => !remove[key].includes(each))
      : undefined;
  const [labels, dependsOn] = [listOf("labels"), listOf("dependsOn")];
  if ((labels?.length ?? 0) > MAX_LABELS || (dependsOn?.length ?? 0) > MAX_DEPENDENCIES)
    return refuse(
      "invalid",
      "invalid_input",
      `A task has at most ${MAX_LABELS} labels and ${MAX_DEPENDENCIES} dependencies.`,
    );
  const edited = fact("TaskEdited", id, { by, scopes, notes, ...fields, labels, dependsOn });
  return { events: [edited, ...tellAssignee(assignee, command)], result: id };
}

export function mayNotEdit(
  task: Task,
  { by, role, scopes, fields, remove }: Omit<EditTask, "add">,
): Refusal | undefined {
  if (role === "commander" || by.id === task.postedBy) return undefined;
  // A task is shown and obeyed by its poster's scopes. Text from a mysis, another person or a weaker token would borrow them.
  if (
    role === "mysis" ||
    writerOf(scopes) !== writerOf(task.scopes) ||
    (scopes && !(task.scopes && covers(scopes, task.scopes)))
  )
    return refuse(
      "forbidden",
      "task_not_yours",
      "You may edit only the tasks that you posted. Comment on this one instead.",
    );
  const { title, brief, repo, notBefore, assignee } = fields;
  const takesFromAnother = assignee !== undefined && task.assignee && task.assigneeKey !== nameKey(by.name);
  if (
    [title, brief, repo, notBefore].every((field) => field === undefined) &&
    remove.dependsOn.length === 0 &&
    !takesFromAnother
  )
    return undefined;
  return refuse(
    "forbidden",
    "task_not_yours",
    "Only its poster or the commander may reword a task, move it, end its wait or take it from its assignee.",
  );
}

/** A mysis is not told: it is woken once the task is ready. */
function tellAssignee(
  assignee: Member | undefined,
  { id, by }: Pick<TaskCommand, "id" | "by">,
): SwarmEvent[] {
  if (!assignee || assignee.id === by.id || isMysis(assignee)) return [];
  return notify(assignee, `${by.name} assigned task ${id} to you.`, id);
}

function cycle(path: readonly string[]): Refusal {
  const shown = path.toSpliced(1, Math.max(0, path.length - MAX_IDS_SHOWN)).join(" → ");
  return refuse(
    "conflict",
    "dependency_cycle",
    `That would make a cycle, in which each waits for the next: ${shown}.`,
  );
}

/** Breadth first, so the path is a shortest one. */
function pathTo(
  goals: readonly string[],
  starts: readonly string[],
  waits: TaskGraph["waits"],
): string[] | undefined {
  const cameFrom = new Map<string, string | undefined>(starts.map((id) => [id, undefined]));
  for (const [id] of cameFrom)
    for (const next of waits.get(id) ?? []) if (!cameFrom.has(next)) cameFrom.set(next, id);
  const path: string[] = [];
  for (let id = goals.find((goal) => cameFrom.has(goal)); id; id = cameFrom.get(id)) path.push(id);
  return path.length > 0 ? path.reverse() : undefined;
}
