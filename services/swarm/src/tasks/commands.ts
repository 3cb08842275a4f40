import { COMMANDER } from "@shoal/contracts/swarm/events";
import { type Db, defineCommand } from "@shoal/event-store";
import type { Clearance } from "../members/clearance.ts";
import { isCommander } from "../members/commanders.ts";
import type { Member } from "../members/member.ts";
import { membersById, membersNamed } from "../members/queries.ts";
import type { Recipient } from "../messages/mail.ts";
import {
  type ChangeTask,
  type ClaimTask,
  decideChange,
  decideClaim,
  decideExpiry,
  type Watched,
} from "./decide.ts";
import { gateBefore, hasDependents, subtreeOf, waitingGraph } from "./graph.ts";
import { decideEdit, decidePost, type EditTask, type PostTask } from "./plan.ts";
import { readyFor, type Selection, tasksById } from "./queries.ts";
import type { BoardTask } from "./task.ts";

interface Lookup {
  id?: string;
  clearance?: Clearance;
}

/** Two new links could close a cycle between them, so the commands that may make one go in turn. */
const LINKS = "links";

/** One statement serves the commands that share a clearance, as all do that may see everything. */
async function loadTasks(
  tx: Db,
  space: string,
  inputs: readonly Lookup[],
): Promise<(BoardTask | undefined)[]> {
  const clearances = [...new Set(inputs.map(({ clearance }) => clearance))];
  const found = await Promise.all(
    clearances.map((clearance) => {
      const ids = inputs.flatMap((input) => (input.id && input.clearance === clearance ? [input.id] : []));
      return tasksById(tx, space, ids, clearance);
    }),
  );
  return inputs.map(({ id, clearance }) =>
    found[clearances.indexOf(clearance)]?.find((task) => task.id === id),
  );
}

async function watched(tx: Db, space: string, tasks: readonly (BoardTask | undefined)[]): Promise<Watched[]> {
  const ids = tasks.flatMap((task) => (task ? [task.postedBy, task.holder?.id ?? COMMANDER] : []));
  const members = await membersById(
    tx,
    space,
    [...new Set(ids)].filter((id) => !isCommander(id)),
  );
  const recipient = (id?: string): Recipient =>
    id && isCommander(id) ? id : members.find((member) => member?.id === id);
  return tasks.map((task) => ({
    task,
    poster: recipient(task?.postedBy),
    holder: recipient(task?.holder?.id),
  }));
}

async function memberNamed(tx: Db, space: string, name?: string | null): Promise<Member | undefined> {
  return name ? (await membersNamed(tx, space, [name]))[0] : undefined;
}

export const post = defineCommand({
  keys: ({ parent }: PostTask) => (parent ? [LINKS, `task ${parent}`] : []),
  async load(tx, space, inputs) {
    const ids = inputs.flatMap(({ id, dependsOn, parent }) => [
      id,
      ...dependsOn,
      ...(parent ? [parent] : []),
    ]);
    const [named, waits, assignees] = await Promise.all([
      tasksById(tx, space, ids),
      waitingGraph(
        tx,
        space,
        inputs.flatMap(({ dependsOn, parent }) => (parent ? dependsOn : [])),
      ),
      Promise.all(inputs.map(({ assignee }) => memberNamed(tx, space, assignee))),
    ]);
    return assignees.map((assignee) => ({ named, waits, assignee }));
  },
  decide: decidePost,
});

export const edit = defineCommand({
  keys: ({ id }: EditTask & Lookup) => [LINKS, `task ${id}`],
  load: (tx, space, inputs) =>
    Promise.all(
      inputs.map(async ({ id, clearance, fields, add, remove }) => {
        const [[task], named, waits, subtree, assignee, gate] = await Promise.all([
          tasksById(tx, space, [id], clearance),
          tasksById(tx, space, [...add.dependsOn, ...remove.dependsOn]),
          waitingGraph(tx, space, add.dependsOn),
          add.dependsOn.length > 0 ? subtreeOf(tx, space, id) : [],
          memberNamed(tx, space, fields.assignee),
          gateBefore(tx, space, remove.dependsOn),
        ]);
        return { task, named, waits, subtree, assignee, gate };
      }),
    ),
  decide: (state, input) => decideEdit(state, input),
});

export const claim = defineCommand({
  keys: ({ id = "that is next" }: ClaimTask & Selection) => [`task ${id}`],
  async load(tx, space, inputs) {
    const [named, claimants] = await Promise.all([
      loadTasks(tx, space, inputs),
      membersById(
        tx,
        space,
        inputs.map(({ by }) => by.id),
      ),
    ]);
    const tasks = await Promise.all(
      inputs.map(async (input, index) =>
        input.id ? named[index] : (await readyFor(tx, space, input.by.name, input, 1))[0],
      ),
    );
    // Only an earlier holder may have to be told of a claim.
    const leased = await watched(
      tx,
      space,
      tasks.map((task) => (task?.leased ? task : undefined)),
    );
    return tasks.map((task, index) => ({ task, holder: leased[index]?.holder, claimant: claimants[index] }));
  },
  decide: (state, input, now) => decideClaim(state, input, now),
});

/** The gate that other tasks wait for by way of this one. */
async function gatePassedOn(tx: Db, space: string, task: BoardTask | undefined): Promise<string | undefined> {
  const isAwaited = task?.blocked && (task.parent || (await hasDependents(tx, space, task.id)));
  return isAwaited ? gateBefore(tx, space, [task.id]) : undefined;
}

export const change = defineCommand({
  keys: ({ id, verb }: ChangeTask & Lookup) => (verb === "cancel" ? [LINKS, `task ${id}`] : [`task ${id}`]),
  async load(tx, space, inputs) {
    const found = await watched(tx, space, await loadTasks(tx, space, inputs));
    return Promise.all(
      found.map(async (state, index) =>
        inputs[index]?.verb === "cancel"
          ? { ...state, gate: await gatePassedOn(tx, space, state.task) }
          : state,
      ),
    );
  },
  decide: (state, input, now) => decideChange(state, input, now),
});

export const expire = defineCommand({
  keys: ({ id }: { id: string }) => [`task ${id}`],
  load: async (tx, space, inputs) => watched(tx, space, await loadTasks(tx, space, inputs)),
  decide: (state, _, now) => decideExpiry(state, now),
});
