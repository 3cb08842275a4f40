import type { TaskDetails } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import type { Send } from "../data/api.ts";
import { useParams } from "../data/params.ts";
import { DialogButton, type Fields, itemsOf } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";

const CLEARABLE = ["brief", "repo", "assignee", "not_before"] as const;

export function PostButton(): VNode {
  const { repo } = useParams().params;
  function post(send: Send<"swarm_post_task">, fields: Fields): Promise<unknown> {
    const {
      title = "",
      notes,
      priority,
      repo,
      assignee,
      labels,
      parent,
      depends_on,
      not_before,
      gate,
    } = fields;
    return send({
      title,
      notes,
      priority: Number(priority ?? 0),
      repo,
      assignee,
      labels: itemsOf(labels),
      parent,
      depends_on: idsOf(depends_on),
      not_before: not_before && new Date(not_before).toISOString(),
      gate: gate ? true : undefined,
    });
  }
  return (
    <DialogButton label="New task" confirm="Post" operation="swarm_post_task" title="Post a task" act={post}>
      <TaskFields task={{ repo }} briefName="notes" />
      <Field label="Parent" hint="An id. That task waits for this one">
        <input name="parent" autocomplete="off" />
      </Field>
      <label>
        <input type="checkbox" name="gate" /> A gate, which only an admin approves or refuses
      </label>
    </DialogButton>
  );
}

export function EditButton({ task }: { task: TaskDetails }): VNode {
  /** Only what was changed here is sent, so that what others changed meanwhile stays. */
  async function edit(
    send: Send<"swarm_edit_task">,
    after: Fields,
    _: FormData,
    before: Fields,
  ): Promise<void> {
    const changed = (name: string): string | undefined =>
      after[name] === before[name] ? undefined : after[name];
    const start = changed("not_before");
    const clear = CLEARABLE.filter((name) => before[name] && !after[name]);
    const [labels, remove_labels] = differences(itemsOf(before.labels), itemsOf(after.labels));
    const [depends_on, remove_depends_on] = differences(idsOf(before.depends_on), idsOf(after.depends_on));
    const changes = {
      title: changed("title"),
      brief: changed("brief"),
      repo: changed("repo"),
      priority: after.priority === before.priority ? undefined : Number(after.priority ?? 0),
      assignee: changed("assignee"),
      not_before: start && new Date(start).toISOString(),
      clear: clear.length > 0 ? clear : undefined,
      labels,
      remove_labels,
      depends_on,
      remove_depends_on,
    };
    if (Object.values(changes).some((value) => value !== undefined))
      await send({ task_id: task.id, ...changes });
  }
  return (
    <DialogButton label="Edit" confirm="Save" operation="swarm_edit_task" title="Edit the task" act={edit}>
      <TaskFields task={task} briefName="brief" />
    </DialogButton>
  );
}

function idsOf(field = ""): string[] {
  return field.match(/[^\s,]+/g) ?? [];
}

function differences(before: string[], after: string[]): (string[] | undefined)[] {
  const added = after.filter((item) => !before.includes(item));
  const removed = before.filter((item) => !after.includes(item));
  return [added, removed].map((items) => (items.length > 0 ? items : undefined));
}

/** A post and an edit have different names for a task's description. */
function TaskFields({
  task,
  briefName,
}: {
  task: Partial<TaskDetails>;
  briefName: "notes" | "brief";
}): VNode {
  const { title, notes, priority, repo, assignee, labels, depends_on, not_before } = task;
  return (
    <>
      <Field label="Title">
        <input name="title" defaultValue={title} required autocomplete="off" />
      </Field>
      <Field label="Description">
        <textarea
          name={briefName}
          defaultValue={notes?.find(({ kind }) => kind === "brief")?.text}
          rows={4}
        />
      </Field>
      <div class="pair">
        <Field label="Repository">
          <input name="repo" defaultValue={repo} autocomplete="off" />
        </Field>
        <Field label="Assignee">
          <input name="assignee" defaultValue={assignee} placeholder="Anyone" autocomplete="off" />
        </Field>
        <Field label="Priority" hint="Higher goes first">
          <input name="priority" type="number" defaultValue={priority?.toString()} placeholder="0" />
        </Field>
        <Field label="Labels" hint="Between commas">
          <input name="labels" defaultValue={labels?.join(", ")} autocomplete="off" />
        </Field>
        <Field label="Waits for" hint="Ids, or their starts">
          <input name="depends_on" defaultValue={depends_on?.join(", ")} autocomplete="off" />
        </Field>
        <Field label="Not before">
          <input name="not_before" type="datetime-local" defaultValue={not_before && localTime(not_before)} />
        </Field>
      </div>
    </>
  );
}

/** As a `datetime-local` field holds it. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
