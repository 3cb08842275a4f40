// The life of a task: claims, endings and verdicts. `plan.ts` decides what a task is and what it waits for.
import { type Refusal, refuse } from "@shoal/contracts";
import {
  hasLapsed,
  type Sender,
  SHOAL,
  type SwarmEvent,
  type WriterScopes,
} from "@shoal/contracts/swarm/events";
import { isoTime } from "@shoal/contracts/time";
import type { Decision } from "@shoal/event-store";
import { fact } from "../events.ts";
import { unknownMember } from "../members/decide.ts";
import type { Role } from "../members/identities.ts";
import { type Member, NO_TASK_READY, nameKey } from "../members/member.ts";
import { notify, type Recipient } from "../messages/mail.ts";
import { type BoardTask, holderOf, type Task } from "./task.ts";

/** The result is the task's id. */
export type TaskDecision = Decision<SwarmEvent, string>;

export interface TaskCommand {
  id: string;
  by: Sender;
  role: Role;
  scopes?: WriterScopes;
  notes?: string;
  /** A model may hold the commander's token, but it is not the person whom a gate waits for. */
  overMcp?: boolean;
}

type Actor = Pick<TaskCommand, "by" | "role">;

export interface ClaimTask extends Omit<TaskCommand, "id"> {
  /** Without it, the first task that is ready. */
  id?: string;
  leaseMs: number;
}

export type Verb = "complete" | "release" | "cancel" | "reopen" | "comment" | "approve" | "refuse";

export interface ChangeTask extends TaskCommand {
  verb: Verb;
}

/** A task with the members that may have to be told of a change. */
export interface Watched {
  task: BoardTask | undefined;
  poster?: Recipient;
  holder?: Recipient;
  /** For a cancellation: a shut gate that other tasks wait for by way of this one. */
  gate?: string;
}

export const MAX_IDS_SHOWN = 20;

const EVENT_OF = {
  complete: "TaskCompleted",
  release: "TaskReleased",
  cancel: "TaskCancelled",
  reopen: "TaskReopened",
  comment: "TaskCommented",
  approve: "TaskCompleted",
  refuse: "TaskRefused",
} as const;

/** The changes that a task's poster and holder hear of. */
const NEWS: Partial<Record<Verb, string>> = {
  complete: "completed",
  cancel: "cancelled",
  approve: "approved",
  refuse: "refused",
};

export function unknownTask(id: string): Refusal {
  return refuse("not_found", "task_not_found", `There is no task ${id}. List the tasks for their ids.`);
}

export function decideClaim(
  { task, claimant, holder: earlier }: Watched & { claimant?: Member },
  { id, by, role, scopes, notes, leaseMs }: ClaimTask,
  now: number,
): TaskDecision {
  // It may have ended since its key was checked.
  if (claimant && ["left", "deleted", "errored"].includes(claimant.state)) return unknownMember(by.name);
  if (!task)
    return id ? unknownTask(id) : refuse("conflict", "no_task_ready", `${NO_TASK_READY} Try again later.`);
  const holder = holderOf(task, now);
  // Sessions that give no key share a name, so a second claim may come from another of them.
  const renews = holder?.id === by.id && (role === "outside" || role === "mysis");
  const refusal =
    isGate(task) ??
    finished(task) ??
    (renews ? undefined : holder ? heldBy(holder) : (blocked(task) ?? forAnother(task, { by, role })));
  if (refusal) return refusal;
  const untold = task.leased && task.holder?.id !== by.id ? tellOfLapse(task, earlier) : [];
  return {
    events: [...untold, fact("TaskClaimed", task.id, { by, scopes, notes, until: now + leaseMs })],
    result: task.id,
  };
}

export function decideChange(
  { task, poster, holder, gate }: Watched,
  command: ChangeTask,
  now: number,
): TaskDecision {
  const { id, verb, by, scopes, notes } = command;
  if (!task) return unknownTask(id);
  const refusal = whyNot(task, command, now) ?? wouldBypass(gate, command);
  if (refusal) return refusal;
  // A mysis learns the verdict on its call from the call's result.
  const news = task.gate !== "call" && NEWS[verb];
  const concerned = new Map([[task.postedBy, poster]]);
  if (task.leased && task.holder) concerned.set(task.holder.id, holder);
  concerned.delete(by.id);
  const told = news
    ? [...concerned.values()].flatMap((to) => notify(to, `${by.name} ${news} task ${id}.`, id))
    : [];
  return { events: [fact(EVENT_OF[verb], id, { by, scopes, notes }), ...told], result: id };
}

export function whyNot(task: BoardTask, command: ChangeTask, now: number): Refusal | undefined {
  const { verb, role } = command;
  switch (verb) {
    case "comment":
      return task.gate === "call" ? isGate(task) : undefined;
    case "complete":
      return isGate(task) ?? finished(task) ?? notHeld(task, command, now) ?? blocked(task);
    case "release":
      return isGate(task) ?? finished(task) ?? notHeld(task, command, now);
    case "cancel":
      return isGate(task) ?? finished(task) ?? notTheirs(task, command, holderOf(task, now), "cancel");
    case "reopen":
      if (!task.outcome) return refuse("conflict", "task_unfinished", "This task is not finished.");
      return isGate(task) ?? notTheirs(task, command, task.holder, "reopen");
    case "approve":
    case "refuse":
      // A held call is seen only by its mysis's own person.
      if (task.gate === "task" && role !== "commander")
        return refuse("forbidden", "commander_only", "A gate on the board takes an admin to resolve.");
      if (!task.gate)
        return refuse(
          "conflict",
          "not_a_gate",
          "Only the commander approves or refuses, and only a gate. Complete or cancel this task.",
        );
      if (verb === "refuse") return finished(task);
      // The commander may think better of a refusal, but a call that was refused is over.
      return (
        (task.outcome === "refused" && task.gate === "task" ? undefined : finished(task)) ?? blocked(task)
      );
  }
}

/** Records that a task's lease or deferral has run out. */
export function decideExpiry({ task, holder }: Watched, now: number): Decision<SwarmEvent, null> {
  const events: SwarmEvent[] = [];
  if (task?.leased && hasLapsed(task.until, now))
    events.push(fact("TaskLapsed", task.id, { by: SHOAL }), ...tellOfLapse(task, holder));
  if (task?.deferred && (task.notBefore ?? 0) <= now) events.push(fact("TaskDue", task.id, { by: SHOAL }));
  return { events, result: null };
}

function tellOfLapse({ id }: Task, holder: Recipient): SwarmEvent[] {
  return notify(
    holder,
    `Your claim on task ${id} has lapsed. If you are still at work on it, claim it again.`,
    id,
  );
}

/** No operation that a tool can reach changes a gate, whoever calls it. */
export function isGate({ id, gate }: Task): Refusal | undefined {
  if (!gate) return undefined;
  return refuse(
    "forbidden",
    "task_is_gate",
    `This task is a gate, which only a person resolves: shoal swarm approve ${id}, or refuse.`,
  );
}

export function wouldBypass(gate: string | undefined, { role, overMcp }: TaskCommand): Refusal | undefined {
  if (!gate || (role === "commander" && !overMcp)) return undefined;
  return refuse(
    "forbidden",
    "task_is_gate",
    `That would let work start before the gate ${gate} is approved. Only the commander may do it, with shoal swarm.`,
  );
}

/** A late worker may still finish, as long as nobody else has taken the task. */
function notHeld(task: Task, { by, role }: Actor, now: number): Refusal | undefined {
  if (role === "commander" || task.holder?.id === by.id) return undefined;
  const holder = holderOf(task, now);
  return holder
    ? heldBy(holder)
    : refuse("conflict", "task_not_claimed", "You do not hold this task. Claim it first.");
}

function notTheirs(
  task: Task,
  { by, role }: Actor,
  holder: Sender | null | undefined,
  verb: string,
): Refusal | undefined {
  if (role === "commander" || [holder?.id, task.postedBy].includes(by.id)) return undefined;
  return refuse(
    "forbidden",
    "task_not_yours",
    `Only its poster, its holder or the commander may ${verb} this task. Comment on it instead.`,
  );
}

function forAnother({ assignee, assigneeKey }: Task, { by, role }: Actor): Refusal | undefined {
  if (!assignee || assigneeKey === nameKey(by.name) || role === "commander") return undefined;
  return refuse("conflict", "task_assigned", `This task is assigned to ${assignee}. Pick another.`);
}

function finished({ outcome }: Task): Refusal | undefined {
  return outcome ? refuse("conflict", "task_finished", `This task is already ${outcome}.`) : undefined;
}

function blocked({ blocked, blockedBy, deferred, notBefore }: BoardTask): Refusal | undefined {
  if (!blocked) return undefined;
  const awaited = [...new Set(blockedBy)].slice(0, MAX_IDS_SHOWN);
  if (deferred) awaited.push(`its not_before, ${isoTime(notBefore)}`);
  return refuse("conflict", "task_blocked", `This task waits for ${awaited.join(", ") || "other tasks"}.`);
}

function heldBy({ name }: Sender): Refusal {
  return refuse("conflict", "task_held", `${name} holds this task. Pick another.`);
}
