import { z } from "zod";
import { repo, repoToStore, timestamp } from "../memory/fields.ts";
import type { Declaration } from "../operation.ts";
import { asMember, count, label, oneLine, prose, sender, time, toMember } from "./fields.ts";

export const TASK_STATUSES = ["open", "claimed", "done", "cancelled", "refused"] as const;
/** An id that Shoal made, and no import brought. Older ones are UUIDs. */
export const OWN_TASK_ID = /^([\da-f]{12}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/;
export const MAX_IMPORTED_TASKS = 200;
export const MAX_LABELS = 100;
export const MAX_DEPENDENCIES = 1000;
export const MAX_NOTES = 500;
const MAX_NOTES_CHARS = 8000;
const MAX_IMPORTED_CHARS = 200_000;

const task = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(TASK_STATUSES),
  ready: z.boolean().describe("Open, no gate, and waiting for nothing"),
  priority: z.number(),
  gate: z.boolean().optional(),
  repo: z.string().optional(),
  assignee: z.string().optional(),
  labels: z.array(z.string()).optional(),
  not_before: time.optional(),
  parent: z.string().optional(),
  depends_on: z.array(z.string()).optional(),
  blocked_by: z.array(z.string()).optional(),
  claimed_by: sender.optional(),
  lease_until: time.optional(),
  notes: z.array(z.object({ by: z.string(), text: z.string() })).optional(),
  results: z
    .array(z.object({ id: z.string(), title: z.string(), result: z.string().optional() }))
    .optional()
    .describe("Of the dependencies and children that are done. Given by a claim, and for one task alone"),
});

export const TASK_ACTIONS = [
  "edit",
  "comment",
  "complete",
  "release",
  "cancel",
  "reopen",
  "approve",
  "refuse",
] as const;

const taskDetails = task.omit({ results: true }).extend({
  held_call: z
    .boolean()
    .optional()
    .describe("It is a gate that holds a tool call, whose arguments are its brief"),
  may: z.array(z.enum(TASK_ACTIONS)).describe("What the caller may do with it now"),
  created_at: time,
  notes: z.array(
    z.object({ kind: z.enum(["brief", "comment", "result"]), by: z.string(), at: time, text: z.string() }),
  ),
  related: z.array(
    task
      .pick({ id: true, title: true, status: true })
      .extend({ relation: z.enum(["parent", "child", "dependency", "dependent"]) }),
  ),
  more_related: z.boolean().describe("A relation has more than the 100 tasks that are listed"),
});

const taskId = label.toLowerCase();
const taskIds = z.array(taskId).max(100);
const title = prose(500);
const notes = prose(MAX_NOTES_CHARS);
const priority = z.number().int().min(-1000).max(1000);
const assignee = oneLine(255);
const taskLabel = oneLine(255);
const labels = z.array(taskLabel).max(MAX_LABELS);
const whichTask = { task_id: taskId.describe("Its id, or any unique start of it") };
const changed = task.extend(toMember);
const taskChange = {
  kind: "write",
  input: z.object({ ...whichTask, notes: notes.optional(), ...asMember }),
  output: changed,
} as const;
const verdict = {
  kind: "write",
  scope: "tokens",
  input: z.object({ ...whichTask, notes: notes.optional() }),
  output: task,
} as const;

const longText = z.string().max(MAX_IMPORTED_CHARS);
const portableId = taskId.regex(/^[a-z\d][\w.-]*$/, "must be letters, digits, dots, dashes and underscores");

/** A task as it passes between trackers. */
export const portableTask = z.object({
  id: portableId,
  title: prose(3000),
  status: z.enum(["open", "done", "cancelled", "refused"]),
  priority,
  gate: z.boolean().optional(),
  repo: repo.optional(),
  assignee: assignee.optional(),
  labels: labels.default([]),
  not_before: timestamp.optional(),
  parent: portableId.optional(),
  depends_on: z.array(portableId).max(MAX_DEPENDENCIES).default([]),
  brief: longText.optional(),
  comments: z
    .array(z.object({ by: assignee, text: longText, at: timestamp }))
    .max(MAX_NOTES - 2)
    .default([]),
  result: longText.optional(),
  created_at: timestamp,
  updated_at: timestamp,
  extra: longText
    .optional()
    .describe("The other tracker's remaining fields, as JSON. An export gives them back"),
});

export type TaskView = z.output<typeof task>;
export type TaskDetails = z.output<typeof taskDetails>;
export type PortableTask = z.output<typeof portableTask>;

export const taskOperations = {
  swarm_post_task: {
    description:
      "Put a task on the board. It waits for its dependencies and its parent's, and its parent waits for it.",
    kind: "write",
    input: z.object({
      title,
      notes: notes.optional(),
      priority: priority.default(0).describe("Higher goes first"),
      repo: repoToStore.optional(),
      depends_on: taskIds.default([]),
      parent: taskId.optional(),
      assignee: assignee.optional().describe("The name of the only member that may claim it"),
      labels: labels.optional(),
      not_before: timestamp.optional().describe("It is not ready before this time"),
      gate: z
        .boolean()
        .optional()
        .describe("Only the commander resolves it, by swarm_approve or swarm_refuse"),
      ...asMember,
    }),
    output: changed,
  },
  swarm_list_tasks: {
    description: "The board: unfinished tasks first, then by priority and age.",
    kind: "read",
    input: z.object({
      task_id: taskId.optional().describe("Only this task, with its notes in full"),
      status: z.enum(TASK_STATUSES).optional(),
      ready: z.boolean().default(false).describe("Only those that the caller can claim now"),
      gate: z.boolean().default(false).describe("Only the gates that wait for the commander now"),
      repo: repoToStore.optional(),
      assignee: assignee.optional(),
      labels: labels.optional().describe("Only those that have them all"),
      limit: z.number().int().min(1).max(200).default(50),
      offset: count.default(0),
      ...asMember,
    }),
    output: z.object({ tasks: z.array(task), more: z.boolean(), ...toMember }),
  },
  swarm_task: {
    description: "One task with all its notes, and the tasks that it waits for or that wait for it.",
    kind: "read",
    input: z.object(whichTask),
    output: taskDetails,
  },
  swarm_claim_task: {
    description:
      "Take a task, or else the first that is ready, the caller's own before others. A member renews its lease by claiming again.",
    kind: "write",
    input: z.object({
      task_id: taskId.optional(),
      repo: repoToStore.optional(),
      labels: labels.optional(),
      lease_seconds: z.number().min(1).max(86_400).default(900),
      notes: notes.optional(),
      ...asMember,
    }),
    output: changed,
  },
  swarm_complete_task: { description: "Finish a task that you hold. Its poster is told.", ...taskChange },
  swarm_release_task: { description: "Put a task that you hold back on the board.", ...taskChange },
  swarm_cancel_task: {
    description: "Give up a task that you posted or hold. Nothing waits for it any more.",
    ...taskChange,
  },
  swarm_reopen_task: { description: "Put a done or cancelled task back on the board.", ...taskChange },
  swarm_comment_task: {
    ...taskChange,
    description: "Add a note to a task.",
    input: z.object({ ...whichTask, notes, ...asMember }),
  },
  swarm_assign_task: {
    ...taskChange,
    description: "Keep a task for one member, or with no assignee for anyone.",
    input: z.object({ ...whichTask, assignee: assignee.optional(), notes: notes.optional(), ...asMember }),
  },
  swarm_edit_task: {
    ...taskChange,
    description:
      "Change a task. What is left out stays; labels and dependencies are added to those that it has.",
    input: z.object({
      ...whichTask,
      title: title.optional(),
      brief: notes.optional().describe("Replaces the note that it was posted with"),
      priority: priority.optional(),
      repo: repoToStore.optional(),
      assignee: assignee.optional(),
      not_before: timestamp.optional(),
      labels: labels.optional(),
      remove_labels: labels.optional(),
      depends_on: taskIds.optional(),
      remove_depends_on: taskIds.optional(),
      clear: z
        .array(z.enum(["brief", "repo", "assignee", "not_before"]))
        .max(4)
        .optional()
        .describe("The fields to empty"),
      notes: notes.optional(),
      ...asMember,
    }),
  },
  swarm_approve: {
    description: "Open a gate, or let a held tool call run. No MCP tool does this.",
    ...verdict,
  },
  swarm_refuse: { description: "Keep a gate shut. What waits for it stays blocked.", ...verdict },
  swarm_import_tasks: {
    description:
      "Store another tracker's tasks under their own ids. A task that is here changes only for a newer version.",
    kind: "write",
    scope: "admin",
    timeoutMs: 120_000,
    input: z.object({ tasks: z.array(portableTask).max(MAX_IMPORTED_TASKS) }),
    output: z.object({
      added: count,
      updated: count,
      unchanged: count,
      skipped: z.array(z.object({ id: z.string(), reason: z.string() })),
    }),
  },
  swarm_export_tasks: {
    description: "A page of whole tasks, in order of id, with credentials masked.",
    kind: "read",
    input: z.object({
      repo: repoToStore.optional(),
      after: taskId.optional().describe("The last id of the page before"),
    }),
    output: z.object({ tasks: z.array(portableTask), more: z.boolean() }),
  },
} as const satisfies Record<string, Declaration>;
