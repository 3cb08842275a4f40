import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRead } from "../data/use-load.ts";
import { DialogButton } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { Badge, Facts, Tags } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";

const VERDICTS = [
  { label: "Approve", operation: "swarm_approve", look: "primary" },
  { label: "Refuse", operation: "swarm_refuse", look: "danger" },
] as const;

export function Task({ task }: { task: TaskView }): VNode {
  const { id, title, status, priority, repo, blocked_by = [], claimed_by, gate, assignee, labels } = task;
  const [isOpen, setOpen] = useState(false);
  const note = task.notes?.at(-1);
  return (
    <li class="item task">
      <strong>{title}</strong>
      {note && !isOpen && (
        <span class="excerpt">
          {note.by}: {note.text}
        </span>
      )}
      <span class="meta">
        <code>{id}</code>
        {claimed_by && <Badge tone="accent">{claimed_by.name}</Badge>}
        {status === "open" && blocked_by.length > 0 && (
          <Badge tone="warn">waits for {counted(blocked_by.length, "task")}</Badge>
        )}
        {gate && <Badge tone="warn">gate</Badge>}
        {assignee && <Badge>for {assignee}</Badge>}
        <Tags tags={labels} />
        {priority !== 0 && <Badge>priority {priority}</Badge>}
        {repo}
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Details
        </button>
        {gate && status === "open" && <Verdicts task={task} />}
        {status !== "done" && !gate && (
          <DialogButton
            label="Give up"
            operation="swarm_cancel_task"
            look="danger"
            title={`Give up “${title}”?`}
            act={(send) => send({ task_id: id })}
          >
            <p>It is cancelled, and nothing waits for it any more.</p>
          </DialogButton>
        )}
      </span>
      {isOpen && <Details id={id} />}
    </li>
  );
}

/** A held tool call is a gate too, whose notes hold the call. */
function Verdicts({ task: { id, title } }: { task: TaskView }): VNode {
  return (
    <>
      {VERDICTS.map(({ label, operation, look }) => (
        <DialogButton
          key={label}
          label={label}
          operation={operation}
          look={look}
          title={`${label} “${title}”?`}
          act={(send, { notes }) => send({ task_id: id, notes })}
        >
          <Details id={id} />
          <Field label="Reason">
            <input name="notes" autocomplete="off" />
          </Field>
        </DialogButton>
      ))}
    </>
  );
}

/** The board's list cuts notes short, so one task is read again. Its notes are shown as typed. */
function Details({ id }: { id: string }): VNode {
  return (
    <div class="task-details">
      <Loaded load={useRead("swarm", "swarm_list_tasks", { task_id: id })}>
        {({ tasks }) =>
          tasks.map(({ parent, depends_on = [], notes = [] }) => (
            <div key={id} class="stack">
              {(parent || depends_on.length > 0) && (
                <Facts
                  facts={[
                    ["Parent", parent],
                    ["Depends on", depends_on.join(", ")],
                  ]}
                />
              )}
              {notes.length === 0 && <span class="quiet">No notes</span>}
              {notes.map(({ by, text }, place) => (
                <pre key={place}>
                  {by}: {text}
                </pre>
              ))}
            </div>
          ))
        }
      </Loaded>
    </div>
  );
}
