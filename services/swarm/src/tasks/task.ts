import { randomBytes } from "node:crypto";
import type { Recorded } from "@shoal/contracts";
import {
  hasLapsed,
  type Sender,
  type SwarmEvent,
  type TaskEvent,
  type TaskFields,
} from "@shoal/contracts/swarm/events";
import { writerOf, writtenBy } from "@shoal/contracts/swarm/scopes";
import { MAX_NOTES } from "@shoal/contracts/swarm/task-operations";
import { nameKey } from "../members/member.ts";
import { repoKey } from "../repos.ts";
import type { TaskNote, tasks } from "./tables.ts";

export type Task = Omit<typeof tasks.$inferSelect, "space">;

/** With the first of the tasks that it still waits for. */
export type BoardTask = Task & { blockedBy: string[] };

/** The writer of a task that an admin reworded for another person. No mysis obeys it, since it is nobody's order alone. */
const SEVERAL_PEOPLE = "*";

export function newTaskId(): string {
  return randomBytes(6).toString("hex");
}

export function holderOf({ holder, until, outcome }: Task, now: number): Sender | undefined {
  return holder && !outcome && !hasLapsed(until, now) ? holder : undefined;
}

/** Tells one spell of being up for claiming from the next, so that nobody is woken twice for the same. */
export function offerOf({ id, openedAt }: Task): string {
  return `${id}@${openedAt}`;
}

export function isTaskEvent(event: Recorded<SwarmEvent>): event is Recorded<SwarmEvent> & TaskEvent {
  return event.type.startsWith("Task");
}

export function evolve(before: Task | undefined, event: Recorded<SwarmEvent>): Task | undefined {
  if (!isTaskEvent(event)) return event.type === "Erased" ? undefined : before;
  const task = event.type === "TaskPosted" ? blank(event) : before;
  // A gate's verdict stands, even if its call is cancelled afterwards.
  if (!task || (event.type === "TaskRefused" && task.outcome)) return task;
  const changed = { ...task, updatedAt: event.at, ...changes(task, event) };
  return withDerivedColumns({ ...changed, notes: noted(changed.notes, event) });
}

function blank({ stream, position, at, data }: Recorded<Extract<TaskEvent, { type: "TaskPosted" }>>): Task {
  return {
    id: stream,
    position,
    title: "",
    priority: 0,
    repo: null,
    repoKey: null,
    parent: null,
    dependsOn: [],
    gate: data.gate ?? null,
    assignee: null,
    assigneeKey: "",
    labels: [],
    notBefore: null,
    postedBy: data.by.id,
    scopes: data.scopes?.slice() ?? null,
    outcome: null,
    finished: false,
    blocking: true,
    deferred: false,
    blocked: false,
    holder: null,
    until: 0,
    leased: false,
    dueAt: null,
    openedAt: position,
    notes: [],
    extra: null,
    createdAt: at,
    updatedAt: at,
  };
}

function changes(task: Task, { type, data, at, position }: Recorded<TaskEvent>): Partial<Task> {
  switch (type) {
    case "TaskPosted":
      return withFields(task, data, at);
    case "TaskEdited": {
      const { by, scopes, brief } = data;
      const others = task.notes.filter(({ isBrief }) => !isBrief);
      const isReworded = brief !== undefined || data.title !== undefined;
      const hasTwoWriters = isReworded && writerOf(scopes) !== writerOf(task.scopes);
      return {
        ...withFields(task, data, at),
        ...(hasTwoWriters && { scopes: writtenBy(SEVERAL_PEOPLE, task.scopes)?.slice() }),
        ...(data.assignee !== undefined && { openedAt: position }),
        ...(brief !== undefined && {
          notes: brief ? [{ by, scopes, text: brief, at, isBrief: true }, ...others] : others,
        }),
      };
    }
    case "TaskCommented":
      return { updatedAt: data.writtenAt ? task.updatedAt : at };
    case "TaskClaimed":
      return { holder: data.by, until: data.until, leased: true };
    case "TaskReleased":
    case "TaskReopened":
      return { outcome: null, holder: null, leased: false, openedAt: position };
    case "TaskLapsed":
      return { leased: false, openedAt: position, updatedAt: task.updatedAt };
    case "TaskDue":
      return { deferred: false, openedAt: position, updatedAt: task.updatedAt };
    case "TaskCompleted":
      return { outcome: "done", holder: data.by, leased: false };
    case "TaskCancelled":
      return { outcome: "cancelled", holder: null, leased: false };
    case "TaskRefused":
      return { outcome: "refused" };
  }
}

function withFields(task: Task, given: Partial<TaskFields>, at: number): Partial<Task> {
  const {
    priority = task.priority,
    repo = task.repo,
    parent = task.parent,
    dependsOn = task.dependsOn,
  } = given;
  const { assignee = task.assignee, labels = task.labels, notBefore, imported } = given;
  return {
    title: given.sealedTitle ?? given.title ?? task.title,
    priority,
    repo,
    parent,
    dependsOn,
    assignee,
    labels,
    ...(notBefore !== undefined && { notBefore, deferred: (notBefore ?? 0) > at }),
    ...(imported && {
      createdAt: imported.createdAt,
      updatedAt: imported.updatedAt,
      extra: imported.content ?? null,
    }),
  };
}

/** The columns that only serve indexes. */
function withDerivedColumns(task: Task): Task {
  const { repo, assignee, outcome, leased, until, deferred, notBefore } = task;
  const dueTimes = [...(leased ? [until] : []), ...(deferred && notBefore ? [notBefore] : [])];
  return {
    ...task,
    repoKey: repo && repoKey(repo),
    assigneeKey: nameKey(assignee ?? ""),
    finished: outcome !== null,
    blocking: outcome === null || outcome === "refused",
    dueAt: dueTimes.length > 0 ? Math.min(...dueTimes) : null,
  };
}

/** The first note says what the task is, so it outlasts the others. */
function noted(notes: TaskNote[], { type, data, at }: Recorded<TaskEvent>): TaskNote[] {
  const isOutcome = type === "TaskCompleted" || type === "TaskCancelled" || type === "TaskRefused";
  // An earlier result stays as a plain note.
  const earlier =
    isOutcome || type === "TaskReopened" ? notes.map(({ isResult: _, ...note }) => note) : notes;
  if (!data.notes) return earlier;
  const note: TaskNote = {
    by: data.by,
    scopes: data.scopes,
    text: data.notes,
    at: (type === "TaskCommented" && data.writtenAt) || at,
    ...(type === "TaskPosted" && { isBrief: true }),
    ...(isOutcome && { isResult: true }),
  };
  return [...(earlier.length < MAX_NOTES ? earlier : earlier.toSpliced(1, 1)), note];
}
