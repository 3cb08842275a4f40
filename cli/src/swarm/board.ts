import type { Client } from "@shoal/contracts/client";
import type { InputOf, OutputOf } from "@shoal/contracts/registry";
import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { repoNamed } from "../memory/selection.ts";
import { columns } from "../terminal/columns.ts";
import { print } from "../terminal/output.ts";
import { describeChange, describeInbox, describeTask, describeTasks } from "./describe-tasks.ts";
import { messageOf } from "./operate.ts";

interface TaskOptions extends ClientOptions {
  title?: string;
  brief?: string;
  notes?: string;
  priority?: number;
  repo?: string;
  assignee?: string;
  label?: string[];
  dependsOn?: string[];
  removeDependsOn?: string[];
  parent?: string;
  notBefore?: string;
  gate?: boolean;
}

type TaskOperation =
  `swarm_${"complete" | "release" | "cancel" | "reopen"}_task` | "swarm_approve" | "swarm_refuse";

const PAGE_TASKS = 200;

function fieldsOf({
  notes,
  priority,
  repo,
  assignee,
  label,
  dependsOn,
  notBefore,
}: TaskOptions): Omit<InputOf<"swarm_edit_task">, "task_id"> {
  return {
    notes,
    priority,
    repo: repoNamed(repo),
    assignee,
    labels: label,
    depends_on: dependsOn,
    not_before: notBefore,
  };
}

async function listed(
  call: Client,
  filter: InputOf<"swarm_list_tasks">,
  most = Infinity,
): Promise<TaskView[]> {
  const all: TaskView[] = [];
  for (let more = true; more && all.length < most; ) {
    const page = await call("swarm_list_tasks", {
      ...filter,
      limit: Math.min(PAGE_TASKS, most - all.length),
      offset: all.length,
    });
    all.push(...page.tasks);
    more = page.more;
  }
  return all;
}

export async function tasks(
  options: TaskOptions & { ready?: boolean; status?: TaskView["status"]; limit?: number },
): Promise<void> {
  const { ready, status, repo, assignee, label, limit } = options;
  const filter = { ready, status, repo: repoNamed(repo), assignee, labels: label };
  print({ tasks: await listed(await connect(options), filter, limit) }, options, describeTasks);
}

async function wholeTask(call: Client, task_id: string): Promise<TaskView> {
  return (await call("swarm_list_tasks", { task_id })).tasks[0] as TaskView;
}

export async function show(id: string, options: ClientOptions): Promise<void> {
  print(await wholeTask(await connect(options), id), options, describeTask);
}

export async function post(words: string[], options: TaskOptions): Promise<void> {
  const call = await connect(options);
  const { parent, gate } = options;
  print(
    await call("swarm_post_task", { ...fieldsOf(options), title: words.join(" "), parent, gate }),
    options,
    describeChange,
  );
}

export async function edit(task_id: string, options: TaskOptions): Promise<void> {
  const call = await connect(options);
  const { title, brief, removeDependsOn } = options;
  const input = { ...fieldsOf(options), task_id, title, brief, remove_depends_on: removeDependsOn };
  print(await call("swarm_edit_task", input), options, describeChange);
}

export async function comment(task_id: string, words: string[], options: ClientOptions): Promise<void> {
  const call = await connect(options);
  print(
    await call("swarm_comment_task", { task_id, notes: await messageOf(words) }),
    options,
    describeChange,
  );
}

export async function assign(
  task_id: string,
  assignee: string | undefined,
  options: ClientOptions,
): Promise<void> {
  const call = await connect(options);
  print(await call("swarm_assign_task", { task_id, assignee }), options, describeChange);
}

export async function label(
  task_id: string,
  labels: string[],
  options: ClientOptions & { remove?: boolean },
): Promise<void> {
  const call = await connect(options);
  print(
    await call("swarm_edit_task", { task_id, ...(options.remove ? { remove_labels: labels } : { labels }) }),
    options,
    describeChange,
  );
}

export async function claim(
  task_id: string | undefined,
  options: TaskOptions & { lease?: number },
): Promise<void> {
  const call = await connect(options);
  const input = {
    task_id,
    repo: repoNamed(options.repo),
    labels: options.label,
    lease_seconds: options.lease,
  };
  print(await call("swarm_claim_task", input), options, describeTask);
}

export async function change(
  operation: TaskOperation,
  task_id: string,
  words: string[],
  options: ClientOptions,
): Promise<void> {
  const call = await connect(options);
  print(
    await call(operation, { task_id, notes: (await messageOf(words)) || undefined }),
    options,
    describeChange,
  );
}

/** The commander is first shown its newest messages, and anyone else their oldest unread ones. */
async function unreadMessages(call: Client): Promise<OutputOf<"swarm_inbox">["messages"]> {
  const { messages, read_through } = await call("swarm_inbox", {});
  if (read_through === undefined) return messages;
  const unread = [];
  for (let page = { after: read_through, more: true }; page.more; ) {
    const next = await call("swarm_inbox", { after: page.after });
    unread.push(...next.messages);
    page = next;
  }
  return unread;
}

export async function inbox(options: ClientOptions & { recent?: boolean }): Promise<void> {
  const call = await connect(options);
  const [waiting, { members }, messages] = await Promise.all([
    listed(call, { gate: true }),
    call("swarm_status", {}),
    options.recent ? call("swarm_inbox", {}).then((page) => page.messages) : unreadMessages(call),
  ]);
  // A list shortens notes, and a held call's note is what the commander decides on.
  const gates: TaskView[] = [];
  for (const { id } of waiting) gates.push(await wholeTask(call, id));
  const halted = members.filter(({ parked, last_error }) => parked || last_error);
  print({ gates, halted, messages }, options, describeInbox);
  const last = messages.at(-1);
  if (last && !options.recent) await call("swarm_mark_read", { through: last.position });
}

export async function reservations(options: TaskOptions): Promise<void> {
  const call = await connect(options);
  print(await call("swarm_reservations", { repo: repoNamed(options.repo) }), options, (found) => {
    const rows = found.reservations.map(({ holder, until, repo, path }) => [holder.name, until, repo, path]);
    return rows.length > 0 ? columns(["holder", "until", "repo", "path"], rows) : "No file is reserved.";
  });
}
