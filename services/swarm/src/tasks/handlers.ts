import { failure, type OutputOf, requireScope, ShoalError } from "@shoal/contracts";
import type { TaskFields } from "@shoal/contracts/swarm/events";
import { writerScopes } from "@shoal/contracts/swarm/scopes";
import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import { startOf } from "@shoal/contracts/time";
import type { Call, HandlersOf } from "@shoal/service";
import type { SwarmContext } from "../context.ts";
import { Credentials, masked, revealFor } from "../credentials.ts";
import { Clearance } from "../members/clearance.ts";
import { type Identity, isCommanderToken, requireCommander } from "../members/identities.ts";
import { change, claim, edit, post } from "./commands.ts";
import { type TaskCommand, unknownTask, type Verb } from "./decide.ts";
import { detailsOf } from "./details.ts";
import type { EditTask } from "./plan.ts";
import { groundworkOf, listTasks, resolveTaskId, tasksById } from "./queries.ts";
import { newTaskId } from "./task.ts";
import { NOTES_CHARS, summaryOf, unlessEmpty, viewOf } from "./view.ts";

type Names =
  | "list_tasks"
  | "task"
  | "approve"
  | "refuse"
  | `${"post" | "edit" | "assign" | "claim" | Exclude<Verb, "approve" | "refuse">}_task`;

type Actor = Omit<TaskCommand, "id"> & { clearance: Clearance };
type ChangeInput = { task_id: string; notes?: string; member_key?: string };

/** What the results of a task's dependencies may take in all. */
const RESULTS_CHARS = 6000;
const NO_LISTS = { labels: [], dependsOn: [] };
const EMPTIED = {
  brief: { brief: "" },
  repo: { repo: null },
  assignee: { assignee: null },
  not_before: { notBefore: null },
};

export function taskHandlers({ store, identities, secret }: SwarmContext): HandlersOf<`swarm_${Names}`> {
  const credentialsOf = ({ space }: Call): Credentials => new Credentials(secret, space);

  async function actorOf(call: Call, { by, role }: Identity, notes?: string): Promise<Actor> {
    const clearance = await Clearance.of(store.db, call.caller);
    return { by, role, scopes: writerScopes(call.caller), clearance, notes: credentialsOf(call).seal(notes) };
  }

  function idOf(prefix: string, { space }: Call, { clearance }: Pick<Actor, "clearance">): Promise<string> {
    return resolveTaskId(store.db, space, prefix, clearance);
  }

  async function idsOf(
    prefixes: readonly string[] = [],
    call: Call,
    actor: Pick<Actor, "clearance">,
  ): Promise<string[]> {
    return [...new Set(await Promise.all(prefixes.map((prefix) => idOf(prefix, call, actor))))];
  }

  async function show(
    id: string,
    call: Call,
    { clearance }: Pick<Actor, "clearance">,
    withResults = false,
  ): Promise<TaskView> {
    const [task] = await tasksById(store.db, call.space, [id], clearance);
    if (!task) throw new ShoalError(unknownTask(id).refused);
    const view = viewOf(task, clearance, NOTES_CHARS.alone, revealFor(call, secret));
    if (!withResults) return view;
    const done = await groundworkOf(store.db, call.space, task, clearance);
    const results = done.map((each) => summaryOf(each, clearance, Math.floor(RESULTS_CHARS / done.length)));
    return { ...view, results: unlessEmpty(results) };
  }

  const changing = (verb: Verb): ((input: ChangeInput, call: Call) => Promise<TaskView>) =>
    identities.writing(async ({ task_id, notes }: ChangeInput, call, identity) => {
      const actor = await actorOf(call, identity, notes);
      const id = await idOf(task_id, call, actor);
      const command = { ...actor, id, verb, overMcp: call.caller.overMcp };
      return show(await store.execute(change, command, call), call, actor);
    });

  const resolving =
    (verb: Verb): ReturnType<typeof changing> =>
    (input, call) => {
      requireCommander(call.caller);
      requireScope(call.caller, "swarm:write");
      return changing(verb)(input, call);
    };

  async function editing(
    task: string,
    changes: Pick<EditTask, "fields" | "add" | "remove">,
    call: Call,
    actor: Actor,
  ): Promise<TaskView> {
    const id = await idOf(task, call, actor);
    const command = { ...actor, ...changes, id, overMcp: call.caller.overMcp };
    return show(await store.execute(edit, command, call), call, actor);
  }

  return {
    swarm_post_task: identities.writing(async (input, call, identity) => {
      const { clearance, ...actor } = await actorOf(call, identity, input.notes);
      const task = {
        ...actor,
        ...storedFields(input, credentialsOf(call)),
        id: newTaskId(),
        title: masked(input.title),
        priority: input.priority,
        labels: input.labels && storedLabels(input.labels),
        gate: input.gate ? ("task" as const) : undefined,
        parent: input.parent && (await idOf(input.parent, call, { clearance })),
        dependsOn: await idsOf(input.depends_on, call, { clearance }),
      };
      return show(await store.execute(post, task, call), call, { clearance });
    }),

    swarm_edit_task: identities.writing(async (input, call, identity) => {
      const { task_id, member_key: _, ...changes } = input;
      if (Object.values(changes).every((value) => value === undefined))
        throw failure("invalid", "invalid_input", "Name what to change, such as title, priority or labels.");
      const actor = await actorOf(call, identity, input.notes);
      const credentials = credentialsOf(call);
      const fields: EditTask["fields"] = {
        ...storedFields(input, credentials),
        brief: credentials.seal(input.brief),
      };
      for (const name of input.clear ?? []) {
        if (input[name] !== undefined)
          throw failure("invalid", "invalid_input", `${name}: give it or clear it, but not both.`);
        Object.assign(fields, EMPTIED[name]);
      }
      const add = {
        labels: storedLabels(input.labels),
        dependsOn: await idsOf(input.depends_on, call, actor),
      };
      const remove = {
        labels: storedLabels(input.remove_labels),
        dependsOn: await idsOf(input.remove_depends_on, call, actor),
      };
      return editing(task_id, { fields, add, remove }, call, actor);
    }),

    swarm_assign_task: identities.writing(async ({ task_id, assignee, notes }, call, identity) => {
      const fields = { assignee: assignee ? masked(assignee) : null };
      return editing(
        task_id,
        { fields, add: NO_LISTS, remove: NO_LISTS },
        call,
        await actorOf(call, identity, notes),
      );
    }),

    swarm_list_tasks: identities.reading(
      async (input, call, identity): Promise<OutputOf<"swarm_list_tasks">> => {
        const { task_id, limit, repo } = input;
        const actor = await actorOf(call, identity);
        if (task_id)
          return { tasks: [await show(await idOf(task_id, call, actor), call, actor, true)], more: false };
        const { clearance, role, by } = actor;
        const now = Date.now();
        const claimant = role === "commander" ? undefined : by.name;
        // A gate on the board waits for an admin, and not for any other commander.
        const callsOnly = role !== "commander" && isCommanderToken(call.caller);
        const filter = {
          ...input,
          callsOnly,
          clearance,
          claimant,
          repo: repo && masked(repo),
          limit: limit + 1,
        };
        const rows = await listTasks(store.db, call.space, filter, now);
        const tasks = rows
          .slice(0, limit)
          .map((task) => viewOf(task, clearance, NOTES_CHARS.listed, masked, now));
        return { tasks, more: rows.length > limit };
      },
    ),

    async swarm_task({ task_id }, call) {
      const actor = await actorOf(call, await identities.identify(call, undefined, false));
      const id = await idOf(task_id, call, actor);
      const task = await detailsOf(store.db, call.space, { ...actor, id }, revealFor(call, secret));
      // Only a person resolves a gate, and not one of their clients.
      return task.gate && !isCommanderToken(call.caller)
        ? { ...task, may: task.may.filter((action) => action === "comment") }
        : task;
    },

    swarm_claim_task: identities.writing(
      async ({ task_id, lease_seconds, repo, labels, notes }, call, identity) => {
        const actor = await actorOf(call, identity, notes);
        const id = task_id && (await idOf(task_id, call, actor));
        const command = {
          ...actor,
          id,
          repo: repo && masked(repo),
          labels,
          leaseMs: Math.round(lease_seconds * 1000),
        };
        return show(await store.execute(claim, command, call), call, actor, true);
      },
    ),

    swarm_complete_task: changing("complete"),
    swarm_release_task: changing("release"),
    swarm_cancel_task: changing("cancel"),
    swarm_reopen_task: changing("reopen"),
    swarm_comment_task: changing("comment"),
    swarm_approve: resolving("approve"),
    swarm_refuse: resolving("refuse"),
  };
}

/** A title keeps its credentials under seal. The other fields only sort tasks, so theirs are masked for good. */
export function storedFields(
  given: { title?: string; priority?: number; repo?: string; assignee?: string; not_before?: string },
  credentials: Credentials,
): Partial<Omit<TaskFields, "labels" | "dependsOn">> {
  const { title, priority, repo, assignee, not_before } = given;
  const sealedTitle = credentials.seal(title);
  return {
    title: title && masked(title),
    sealedTitle: sealedTitle === title ? undefined : sealedTitle,
    priority,
    repo: repo && masked(repo),
    assignee: assignee && masked(assignee),
    notBefore: not_before === undefined ? undefined : startOf(not_before),
  };
}

export function storedLabels(labels: readonly string[] = []): string[] {
  return [...new Set(labels.map(masked))];
}
