// Tasks to and from another tracker.
import { type OutputOf, personOf } from "@shoal/contracts";
import {
  COMMANDER,
  type Sender,
  SHOAL,
  type SwarmEvent,
  type TaskFields,
  type WriterScopes,
} from "@shoal/contracts/swarm/events";
import { writerScopes } from "@shoal/contracts/swarm/scopes";
import type { PortableTask } from "@shoal/contracts/swarm/task-operations";
import { isoTime, startOf } from "@shoal/contracts/time";
import { type Decision, defineCommand } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import type { SwarmContext } from "../context.ts";
import { Credentials, masked } from "../credentials.ts";
import { fact } from "../events.ts";
import { Clearance } from "../members/clearance.ts";
import { commanderOf } from "../members/commanders.ts";
import { membersById } from "../members/queries.ts";
import { isSameRepo } from "../repos.ts";
import { firstWithin } from "../transcripts/entry.ts";
import { gateBefore } from "./graph.ts";
import { storedFields, storedLabels } from "./handlers.ts";
import { tasksById, tasksInIdOrder } from "./queries.ts";
import type { Task } from "./task.ts";
import { readableNotes } from "./view.ts";

const PAGE_TASKS = 255;
const PAGE_CHARS = 1_000_000;
const OUTCOME_EVENTS = {
  open: "TaskReopened",
  done: "TaskCompleted",
  cancelled: "TaskCancelled",
  refused: "TaskRefused",
} as const;

/** With its credentials sealed. */
type Incoming = Pick<PortableTask, "id" | "status" | "gate" | "brief" | "comments" | "result"> & {
  writer: { by: Sender; scopes: WriterScopes };
  fields: TaskFields & Required<Pick<TaskFields, "imported">>;
};

interface Known {
  tasks: ReadonlyMap<string, Task>;
  /** The ids that name a stream which is no task's. */
  taken: ReadonlySet<string>;
  /** For the tasks that the import would finish, move or unlink: the shut gate that each is, or waits for. */
  gates: ReadonlyMap<string, string | undefined>;
}

const importTasks = defineCommand({
  keys: (_: readonly Incoming[]) => [],
  load: (tx, space, inputs) =>
    Promise.all(
      inputs.map(async (incoming): Promise<Known> => {
        const ids = incoming.map(({ id }) => id);
        const [found, members] = await Promise.all([tasksById(tx, space, ids), membersById(tx, space, ids)]);
        const tasks = new Map(found.map((task) => [task.id, task]));
        const loosened = new Set(incoming.flatMap((task) => loosenedBy(task, tasks.get(task.id))));
        const gates = await Promise.all(
          [...loosened].map(async (id) => [id, await gateBefore(tx, space, [id])] as const),
        );
        return {
          tasks,
          gates: new Map(gates),
          taken: new Set([COMMANDER, SHOAL.id, ...members.flatMap((member) => member?.id ?? [])]),
        };
      }),
    ),
  decide: decideImport,
  background: true,
});

function replaces({ fields }: Incoming, stored: Task): boolean {
  return !stored.gate && fields.imported.updatedAt > stored.updatedAt;
}

/** The tasks that others would no longer wait for. */
function loosenedBy(task: Incoming, stored: Task | undefined): string[] {
  if (!stored || !replaces(task, stored)) return [];
  const { id, status, fields } = task;
  const isFreed = status !== "open" || (stored.parent !== null && stored.parent !== fields.parent);
  const dropped = stored.dependsOn.filter((each) => !fields.dependsOn.includes(each));
  return stored.blocked && isFreed ? [id, ...dropped] : dropped;
}

function decideImport(
  known: Known,
  incoming: readonly Incoming[],
): Decision<SwarmEvent, OutputOf<"swarm_import_tasks">> {
  const result: OutputOf<"swarm_import_tasks"> = { added: 0, updated: 0, unchanged: 0, skipped: [] };
  const events = [...new Map(incoming.map((task) => [task.id, task])).values()].flatMap((task) => {
    const stored = known.tasks.get(task.id);
    const reason = clash(task, stored, known);
    if (reason) {
      result.skipped.push({ id: task.id, reason });
      return [];
    }
    const changes = stored ? update(task, stored, known) : creation(task);
    result[!stored ? "added" : changes.length > 0 ? "updated" : "unchanged"]++;
    return changes;
  });
  return { events, result };
}

function clash(task: Incoming, stored: Task | undefined, { taken, gates }: Known): string | undefined {
  const { id, status, fields } = task;
  const { repo } = fields;
  if (taken.has(id)) return "Its id is a member's.";
  if (repo && stored?.repo && !isSameRepo(repo, stored.repo)) return `A task of ${stored.repo} has its id.`;
  if (stored && replaces(task, stored) && status !== "open" && gates.get(id))
    return `It waits for the gate ${gates.get(id)}, so no file finishes it.`;
  return undefined;
}

function creation(task: Incoming): SwarmEvent[] {
  const { id, fields, brief, gate, status, writer } = task;
  const posted = fact("TaskPosted", id, {
    ...writer,
    ...fields,
    notes: brief,
    gate: gate ? "task" : undefined,
  });
  return [posted, ...comments(task, []), ...(status === "open" ? [] : outcome(task))];
}

/** The newer version wins, but no file resolves a gate that is on the board, or frees a task from one. */
function update(task: Incoming, stored: Task, { gates }: Known): SwarmEvent[] {
  const { id, fields, brief = "", status, writer } = task;
  const added = comments(task, stored.notes);
  if (!replaces(task, stored)) return added;
  const { assignee = null, notBefore = null } = fields;
  const parent = (gates.get(id) && stored.parent) || (fields.parent ?? null);
  const dependsOn = [
    ...new Set([...fields.dependsOn, ...stored.dependsOn.filter((each) => gates.get(each))]),
  ];
  const edited = fact("TaskEdited", id, {
    ...writer,
    ...fields,
    parent,
    assignee,
    notBefore,
    dependsOn,
    brief,
  });
  return [edited, ...added, ...(status === (stored.outcome ?? "open") ? [] : outcome(task))];
}

function comments({ id, comments, writer }: Incoming, notes: Task["notes"]): SwarmEvent[] {
  const known = new Set(notes.map(({ at, text }) => `${at} ${masked(text)}`));
  return comments
    .filter(({ at, text }) => text && !known.has(`${startOf(at)} ${masked(text)}`))
    .map(({ by, text, at }) =>
      fact("TaskCommented", id, {
        ...writer,
        by: { id: writer.by.id, name: by },
        notes: text,
        writtenAt: startOf(at),
      }),
    );
}

/** The edit puts back the other tracker's time of change, which the next import compares with. */
function outcome({ id, status, gate, result, writer, fields: { imported } }: Incoming): SwarmEvent[] {
  const givenUp = gate ? "refused" : "cancelled";
  const type = OUTCOME_EVENTS[status === "open" || status === "done" ? status : givenUp];
  return [fact(type, id, { ...writer, notes: result }), fact("TaskEdited", id, { ...writer, imported })];
}

export function transferHandlers({
  store,
  secret,
}: SwarmContext): HandlersOf<`swarm_${"import" | "export"}_tasks`> {
  return {
    swarm_import_tasks({ tasks }, call) {
      const credentials = new Credentials(secret, call.space);
      const writer = { by: commanderOf(personOf(call.caller)), scopes: writerScopes(call.caller) };
      return store.execute(
        importTasks,
        tasks.map((task) => incomingOf(task, writer, credentials)),
        call,
      );
    },

    async swarm_export_tasks({ repo, after = "" }, { space, caller }) {
      const clearance = await Clearance.of(store.db, caller);
      const rows = await tasksInIdOrder(
        store.db,
        space,
        { clearance, repo: repo && masked(repo) },
        after,
        PAGE_TASKS + 1,
      );
      const tasks = firstWithin(
        rows.slice(0, PAGE_TASKS).map((task) => portableOf(task, clearance)),
        PAGE_CHARS,
      );
      return { tasks, more: rows.length > tasks.length };
    },
  };
}

function incomingOf(task: PortableTask, writer: Incoming["writer"], credentials: Credentials): Incoming {
  const { id, status, gate, title, priority, parent } = task;
  const [brief, result, content] = credentials.seal([task.brief, task.result, task.extra]);
  const fields = {
    ...storedFields(task, credentials),
    title: masked(title),
    priority,
    parent: parent === id ? undefined : parent,
    labels: storedLabels(task.labels),
    dependsOn: [...new Set(task.depends_on)].filter((each) => each !== id),
    imported: { createdAt: startOf(task.created_at), updatedAt: startOf(task.updated_at), content },
  };
  return { id, writer, status, gate, brief, result, comments: credentials.seal(task.comments), fields };
}

function portableOf(task: Task, clearance: Clearance): PortableTask {
  const notes = readableNotes(task, clearance).map((note) => ({ ...note, text: masked(note.text) }));
  return {
    id: task.id,
    title: masked(task.title),
    status: task.outcome ?? "open",
    priority: task.priority,
    gate: task.gate ? true : undefined,
    repo: task.repo ?? undefined,
    assignee: task.assignee ?? undefined,
    labels: task.labels,
    not_before: isoTime(task.notBefore),
    parent: task.parent ?? undefined,
    depends_on: task.dependsOn,
    brief: notes.find(({ isBrief }) => isBrief)?.text,
    comments: notes
      .filter(({ isBrief, isResult }) => !isBrief && !isResult)
      .map(({ by, text, at }) => ({ by: by.name, text, at: isoTime(at) })),
    result: notes.find(({ isResult }) => isResult)?.text,
    created_at: isoTime(task.createdAt),
    updated_at: isoTime(task.updatedAt),
    extra: task.extra ? masked(task.extra) : undefined,
  };
}
