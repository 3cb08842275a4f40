import type { TaskDetails } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { href } from "../data/params.ts";
import { useRead } from "../data/use-load.ts";
import { ActionButton, DialogButton } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { Badge, Facts, Page, Panel, Tags, Time, type Tone } from "../ui/parts.tsx";
import { Empty, List, Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";
import { Composer } from "./composer.tsx";
import { Reservations } from "./reservations.tsx";
import { taskHref } from "./task-card.tsx";
import { EditButton } from "./task-form.tsx";
import { Brief, VerdictButton } from "./verdicts.tsx";

const TONES: Partial<Record<TaskDetails["status"], Tone>> = {
  claimed: "accent",
  done: "good",
  refused: "bad",
};
const RELATIONS = { parent: "Part of", dependency: "Waits for", child: "Subtasks", dependent: "Holds up" };

type Props = { task: TaskDetails };

export function TaskPage({ id }: { id: string }): VNode {
  const load = useRead("swarm", "swarm_task", { task_id: id });
  const shown = load.data;
  return (
    <Page
      title={shown?.title ?? "Task"}
      back={{ href: href("/swarm", { tab: "tasks" }), label: "Task board" }}
      subtitle={shown && <Standing task={shown} />}
      actions={shown && <Controls task={shown} />}
    >
      <Loaded load={load}>
        {(task) => (
          <div class="task-page">
            <div class="stack">
              <Panel title={task.held_call ? "Arguments" : "Description"}>
                <div class="padded">
                  <Brief task={task} />
                </div>
              </Panel>
              <Comments task={task} />
            </div>
            <div class="stack">
              <Details task={task} />
              <Related task={task} />
              {task.status === "claimed" && <Reservations repo={task.repo} holder={task.claimed_by?.id} />}
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ task: { status, ready, gate, held_call, labels } }: Props): VNode {
  return (
    <span class="meta">
      <Badge tone={TONES[status]}>{gate && status === "done" ? "approved" : status}</Badge>
      {gate && <Badge tone="warn">{held_call ? "held call" : "gate"}</Badge>}
      {status === "open" &&
        !gate &&
        (ready ? <Badge tone="good">ready</Badge> : <Badge tone="warn">blocked</Badge>)}
      <Tags tags={labels} />
    </span>
  );
}

function Controls({ task }: Props): VNode {
  const { id: task_id, title, claimed_by } = task;
  const may = new Set(task.may);
  return (
    <>
      {may.has("approve") && <VerdictButton gate={task} verdict="Approve" />}
      {may.has("refuse") && <VerdictButton gate={task} verdict="Refuse" />}
      {may.has("edit") && <EditButton task={task} />}
      {may.has("reopen") && (
        <ActionButton label="Reopen" operation="swarm_reopen_task" act={(send) => send({ task_id })} />
      )}
      {may.has("release") && claimed_by && (
        <DialogButton
          label="Release"
          operation="swarm_release_task"
          title={`Release “${title}”?`}
          act={(send) => send({ task_id })}
        >
          <p>{claimed_by.name} loses the claim, and another member may take the task.</p>
        </DialogButton>
      )}
      {may.has("complete") && (
        <DialogButton
          label="Complete"
          operation="swarm_complete_task"
          title={`Complete “${title}”?`}
          act={(send, { notes }) => send({ task_id, notes })}
        >
          <Field label="Result">
            <textarea name="notes" rows={3} placeholder="Optional" />
          </Field>
        </DialogButton>
      )}
      {may.has("cancel") && (
        <DialogButton
          label="Give up"
          operation="swarm_cancel_task"
          look="danger"
          title={`Give up “${title}”?`}
          act={(send) => send({ task_id })}
        >
          <p>It is cancelled, and nothing waits for it any more.</p>
        </DialogButton>
      )}
    </>
  );
}

function Comments({ task: { id, notes, may } }: Props): VNode | null {
  const comments = notes.filter(({ kind }) => kind !== "brief");
  if (!may.includes("comment") && comments.length === 0) return null;
  return (
    <Panel title="Comments">
      <List items={[...comments.entries()]} empty={<Empty title="No comments yet" />}>
        {([place, { kind, by, at, text }]) => (
          <li key={place} class="item entry">
            <strong>
              {by} {kind === "result" && <Badge tone="good">result</Badge>}
            </strong>
            <Time at={at} />
            <Markdown text={text} />
          </li>
        )}
      </List>
      {may.includes("comment") && (
        <Composer
          label="Add a comment"
          verb="Comment"
          operation="swarm_comment_task"
          inputOf={(notes) => ({ task_id: id, notes })}
        />
      )}
    </Panel>
  );
}

function Details({ task }: Props): VNode {
  const { id, repo, assignee, priority, claimed_by, lease_until, not_before, created_at } = task;
  return (
    <Panel title="Details">
      <Facts
        facts={[
          ["Id", <code key="id">{id}</code>],
          ["Repository", repo],
          ["Priority", String(priority)],
          ["Assignee", assignee],
          [
            "Claimed by",
            claimed_by && <a href={href("/swarm", { member: claimed_by.id })}>{claimed_by.name}</a>,
          ],
          ["Claim ends", lease_until && <Time at={lease_until} />],
          ["Not before", not_before && <Time at={not_before} />],
          ["Posted", <Time key="posted" at={created_at} />],
        ]}
      />
    </Panel>
  );
}

function Related({ task: { related, more_related } }: Props): VNode {
  const groups = Object.entries(RELATIONS)
    .map(([relation, heading]) => ({ heading, tasks: related.filter((each) => each.relation === relation) }))
    .filter(({ tasks }) => tasks.length > 0);
  return (
    <>
      {groups.map(({ heading, tasks }) => (
        <Panel key={heading} title={heading}>
          <ul class="list">
            {tasks.map(({ id, title, status }) => (
              <li key={id}>
                <a class="item" href={taskHref(id)}>
                  <span dir="auto">{title}</span>
                  <Badge tone={TONES[status]}>{status}</Badge>
                </a>
              </li>
            ))}
          </ul>
        </Panel>
      ))}
      {more_related && <p class="notice warn">Only the first 100 tasks of each kind are listed.</p>}
    </>
  );
}
