import { renderWithinBudget } from "../reply.ts";
import type { Tool } from "../surface.ts";
import { action, toolOfActions } from "../tool.ts";
import { failing, MEMBER_KEY } from "./tool-parts.ts";

const list = action("swarm_list_tasks", ({ tasks, more, unread }, { offset }) =>
  renderWithinBudget(tasks.length, (count) =>
    JSON.stringify({
      tasks: tasks.slice(0, count),
      next_offset: more || count < tasks.length ? Number(offset ?? 0) + count : undefined,
      unread,
    }),
  ),
);

export const tasksTool: Tool = toolOfActions({
  name: "zoea_tasks",
  description:
    "The task board. Claim a task before you work on it, then complete it with the result in notes. A claim lapses unless you claim again.",
  daily: true,
  actions: {
    list,
    post: action("swarm_post_task"),
    claim: action("swarm_claim_task"),
    complete: action("swarm_complete_task"),
    release: action("swarm_release_task"),
    cancel: action("swarm_cancel_task"),
    edit: action("swarm_edit_task"),
    comment: action("swarm_comment_task"),
    assign: action("swarm_assign_task"),
    label: action("swarm_edit_task"),
    reopen: action("swarm_reopen_task"),
  },
  hide: ["brief", "clear", "remove_depends_on"],
  describe: {
    repo: "",
    assignee: "",
    labels: "",
    not_before: "",
    gate: "Only the human resolves it",
    task_id: "Without it, claim takes the first ready task",
    depends_on: "",
    parent: "A task that waits for this one",
    ready: "",
    lease_seconds: "Default 900",
    member_key: MEMBER_KEY,
  },
  // These are the names that a model guesses.
  prepare: ({ id, description, result, ...args }) => ({
    ...args,
    task_id: args.task_id ?? (id || undefined),
    notes: args.notes ?? (description || result || undefined),
  }),
  fail: failing("task operation failed"),
});
