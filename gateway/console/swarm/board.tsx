import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Send } from "../data/api.ts";
import { useRead } from "../data/use-load.ts";
import { DialogButton, type Fields } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { Panel } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Task } from "./task.tsx";

const PAGE_TASKS = 50;

export function Board(): VNode {
  return (
    <div class="board">
      <Column title="Open" status="open" actions={<PostButton />} />
      <Column title="Claimed" status="claimed" />
      <Column title="Done" status="done" />
    </div>
  );
}

function Column({
  title,
  status,
  actions,
}: {
  title: string;
  status: TaskView["status"];
  actions?: VNode;
}): VNode {
  const [offset, setOffset] = useState(0);
  return (
    <Panel title={title} actions={actions}>
      <Loaded load={useRead("swarm", "swarm_list_tasks", { status, offset, limit: PAGE_TASKS })}>
        {({ tasks, more }) => (
          <>
            <List items={tasks} empty={<Empty title={`No task is ${status}`} />}>
              {(task) => <Task key={task.id} task={task} />}
            </List>
            {(more || offset > 0) && (
              <div class="pager">
                <button type="button" onClick={() => setOffset(more ? offset + tasks.length : 0)}>
                  {more ? "Next" : "Back to the first"}
                </button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function PostButton(): VNode {
  const post = (
    send: Send<"swarm_post_task">,
    { title = "", notes, priority, repo, parent, after }: Fields,
  ): Promise<unknown> =>
    send({
      title,
      notes,
      priority: Number(priority ?? 0),
      repo,
      parent,
      depends_on: after?.match(/[^\s,]+/g) ?? [],
    });
  return (
    <DialogButton label="New task" confirm="Post" operation="swarm_post_task" title="Post a task" act={post}>
      <Field label="Title">
        <input name="title" required autocomplete="off" />
      </Field>
      <Field label="Notes">
        <textarea name="notes" rows={3} />
      </Field>
      <Field label="Priority (higher goes first)">
        <input name="priority" type="number" placeholder="0" />
      </Field>
      <Field label="Repository">
        <input name="repo" autocomplete="off" />
      </Field>
      <div class="pair">
        <Field label="Depends on (ids)">
          <input name="after" autocomplete="off" />
        </Field>
        <Field label="Parent (id)">
          <input name="parent" autocomplete="off" />
        </Field>
      </div>
    </DialogButton>
  );
}
