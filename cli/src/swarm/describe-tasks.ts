import type { OutputOf } from "@shoal/contracts/registry";
import type { MemberView } from "@shoal/contracts/swarm/operations";
import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import { columns } from "../terminal/columns.ts";
import { describeHalted, gist } from "./describe.ts";

export interface Inbox {
  gates: TaskView[];
  halted: MemberView[];
  messages: OutputOf<"swarm_inbox">["messages"];
}

function stateOf({ status, ready, gate, blocked_by, not_before }: TaskView): string {
  if (gate && status === "done") return "approved";
  if (status !== "open" || ready) return status;
  if (blocked_by) return "blocked";
  return not_before && Date.parse(not_before) > Date.now() ? "deferred" : gate ? "gate" : "blocked";
}

/** Further lines are indented, so that none passes for a line of Shoal's. */
function indented(text: string): string {
  return `  ${text.replaceAll("\n", "\n    ")}`;
}

export function describeTasks({ tasks }: { tasks: TaskView[] }): string {
  if (tasks.length === 0) return "No tasks.";
  const rows = tasks.map((task) => [
    task.id,
    stateOf(task),
    task.priority,
    task.claimed_by?.name ?? (task.assignee ? `for ${task.assignee}` : ""),
    gist(task.title, 80) + (task.labels ? ` [${task.labels.join(", ")}]` : ""),
  ]);
  return columns(["id", "status", "priority", "by", "title"], rows);
}

export function describeChange(task: TaskView): string {
  return `${task.id} (${stateOf(task)}) ${gist(task.title, 80)}`;
}

export function describeTask(task: TaskView): string {
  const facts = {
    priority: task.priority,
    repo: task.repo,
    assignee: task.assignee,
    labels: task.labels?.join(", "),
    "not before": task.not_before,
    parent: task.parent,
    "depends on": task.depends_on?.join(", "),
    "waits for": task.blocked_by?.join(", "),
    "claimed by": task.lease_until && `${task.claimed_by?.name}, until ${task.lease_until}`,
  };
  return [
    `${task.id} (${stateOf(task)}) ${gist(task.title, 3000)}`,
    ...Object.entries(facts).flatMap(([name, value]) => (value ? indented(`${name}: ${value}`) : [])),
    ...(task.notes ?? []).map(({ by, text }) => indented(`${by}: ${text}`)),
    ...(task.results ?? []).map(({ id, title, result = "done" }) =>
      indented(`after ${id} (${title}): ${result}`),
    ),
  ].join("\n");
}

export function describeInbox({ gates, halted, messages }: Inbox): string {
  const sections: [string, string[]][] = [
    ["To decide, with shoal swarm approve ID or shoal swarm refuse ID:", gates.map(describeTask)],
    ["Halted:", describeHalted(halted)],
    [
      "Messages:",
      messages.map(({ at, from, text }) =>
        indented(`${at.slice(0, 16).replace("T", " ")}Z ${from.name}: ${text}`),
      ),
    ],
  ];
  const shown = sections.flatMap(([heading, lines]) =>
    lines.length > 0 ? [heading, ...lines].join("\n") : [],
  );
  return shown.join("\n\n") || "Nothing waits for you.";
}
