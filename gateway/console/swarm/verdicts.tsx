import type { TaskDetails, TaskView } from "@shoal/contracts/swarm/task-operations";
import type { VNode } from "preact";
import { useRead } from "../data/use-load.ts";
import { DialogButton } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { Markdown } from "../ui/text.tsx";

const VERDICTS = {
  Approve: { operation: "swarm_approve", look: "primary" },
  Refuse: { operation: "swarm_refuse", look: "danger" },
} as const;

interface VerdictProps {
  gate: Pick<TaskView, "id" | "title">;
  verdict: keyof typeof VERDICTS;
}

export function VerdictButton({ gate: { id, title }, verdict }: VerdictProps): VNode {
  return (
    <DialogButton
      label={verdict}
      {...VERDICTS[verdict]}
      title={`${verdict} “${title}”?`}
      act={(send, { notes }) => send({ task_id: id, notes })}
    >
      <Question id={id} />
      <Field label="Reason">
        <input name="notes" placeholder="Optional" autocomplete="off" />
      </Field>
    </DialogButton>
  );
}

/** A list cuts notes short, and nobody should approve what they have not seen whole. */
function Question({ id }: { id: string }): VNode {
  return (
    <Loaded load={useRead("swarm", "swarm_task", { task_id: id })}>{(task) => <Brief task={task} />}</Loaded>
  );
}

export function Brief({ task: { notes, held_call } }: { task: TaskDetails }): VNode {
  const text = notes.find(({ kind }) => kind === "brief")?.text;
  if (!text) return <p class="quiet">It has no description.</p>;
  return held_call ? <Arguments json={text} /> : <Markdown text={text} whole />;
}

function Arguments({ json }: { json: string }): VNode {
  const given = argumentsIn(json);
  if (given.length === 0) return <p class="quiet">The call has no arguments.</p>;
  return (
    <dl class="arguments">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{visible(name)}</dt>
          <dd>
            <pre>{visible(typeof value === "string" && value ? value : JSON.stringify(value, null, 2))}</pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Masking a credential can leave them no longer JSON. */
function argumentsIn(json: string): [string, unknown][] {
  try {
    return Object.entries(JSON.parse(json));
  } catch {
    return [["arguments", json]];
  }
}

/** Spells out the characters that would hide or reorder part of what is approved. */
function visible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}
