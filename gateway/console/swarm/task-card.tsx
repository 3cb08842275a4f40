import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { href } from "../data/params.ts";
import { pathEnd } from "../memory/links.ts";
import { counted } from "../ui/format.ts";
import { Badge, Tags, Time } from "../ui/parts.tsx";
import { Excerpt } from "../ui/text.tsx";

export function taskHref(id: string): string {
  return href("/swarm", { tab: "tasks", task: id });
}

export function TaskCard({ task, hidesRepo }: { task: TaskView; hidesRepo?: boolean }): VNode {
  const {
    id,
    title,
    status,
    priority,
    repo,
    blocked_by = [],
    not_before,
    claimed_by,
    gate,
    assignee,
    labels,
  } = task;
  const note = task.notes?.at(-1);
  const isOpen = status === "open";
  return (
    <a class="item task" href={taskHref(id)}>
      <strong dir="auto">{title}</strong>
      {note && <Excerpt text={note.text} />}
      <span class="meta">
        <code>{id}</code>
        {claimed_by && <Badge tone="accent">{claimed_by.name}</Badge>}
        {gate && <Badge tone="warn">gate</Badge>}
        {isOpen && blocked_by.length > 0 && (
          <Badge tone="warn">waits for {counted(blocked_by.length, "task")}</Badge>
        )}
        {isOpen && not_before && Date.parse(not_before) > Date.now() && (
          <Badge tone="warn">
            starts <Time at={not_before} />
          </Badge>
        )}
        {assignee && <Badge>for {assignee}</Badge>}
        <Tags tags={labels} />
        {priority !== 0 && <Badge>priority {priority}</Badge>}
        {!hidesRepo && repo && <span title={repo}>{pathEnd(repo)}</span>}
      </span>
    </a>
  );
}
