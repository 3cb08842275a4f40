import type { ImportCounts } from "@shoal/contracts/upload";
import type { VNode } from "preact";
import { submitting } from "../ui/actions.tsx";
import { Field } from "../ui/fields.tsx";
import { caption, counted, figure } from "../ui/format.ts";
import { Badge, type Tone } from "../ui/parts.tsx";
import { Trouble } from "../ui/states.tsx";
import { type Job, retry, stop } from "./queue.ts";

const STATES: Record<Job["state"], [label: string, tone?: Tone]> = {
  asking: ["needs a type", "warn"],
  waiting: ["waiting"],
  running: ["importing", "accent"],
  done: ["imported", "good"],
  stopped: ["stopped", "warn"],
  failed: ["failed", "bad"],
};

const OUTCOMES = ["added", "updated", "unchanged", "deleted", "skipped"] as const;

function summaryOf(counts: ImportCounts): string {
  return caption(
    ...OUTCOMES.map((outcome) => counts[outcome] > 0 && `${figure(counts[outcome])} ${outcome}`),
    counts.masked > 0 && `${counted(counts.masked, "credential")} masked`,
  );
}

export function JobRow({ job }: { job: Job }): VNode {
  const { file, state, sent = 0, progress, problem } = job;
  const [label, tone] = STATES[state];
  const isActive = state === "waiting" || state === "running";
  const [stage, share] = progress ? ["Reading", progress.share] : ["Uploading", sent];
  return (
    <li class="item job">
      <strong>{file.name}</strong>
      <div class="row">
        <span role="status">
          <Badge tone={tone}>{label}</Badge>
        </span>
        {isActive && (
          <button type="button" onClick={() => stop(job)}>
            Stop
          </button>
        )}
      </div>
      {state === "running" && (
        <label class="meter">
          <span>{stage}</span>
          <span>{Math.floor(share * 100)}%</span>
          <progress value={share} />
        </label>
      )}
      {progress && summaryOf(progress) && <span class="quiet">{summaryOf(progress)}</span>}
      <Outcome warnings={progress?.warnings} problem={problem} />
      {!isActive && state !== "done" && <Options job={job} />}
    </li>
  );
}

/** If an import failed, its warnings name the cause. If not, they are only remarks. */
function Outcome({ warnings = [], problem }: { warnings?: string[] } & Pick<Job, "problem">): VNode | null {
  const list = warnings.length > 0 && <pre>{warnings.join("\n")}</pre>;
  if (problem) return <Trouble problem={problem}>{list}</Trouble>;
  if (!list) return null;
  return (
    <details>
      <summary>{counted(warnings.length, "remark")}</summary>
      {list}
    </details>
  );
}

/** The readers' messages name the flags of `shoal import`, so each field names its own. */
function Options({ job }: { job: Job }): VNode {
  const { options, state } = job;
  const isAsking = state === "asking";
  const text = (name: string, label: string, placeholder?: string): VNode => (
    <Field label={label} hint={`--${name}`}>
      <input
        name={name}
        defaultValue={options[name]}
        placeholder={placeholder}
        required={isAsking && name === "type"}
      />
    </Field>
  );
  const choice = (name: string, label: string, flag: string, values: Record<string, string>): VNode => (
    <Field label={label} hint={flag}>
      <select name={name}>
        {Object.entries({ "": "Find out", ...values }).map(([value, shown]) => (
          <option key={value} value={value} selected={value === options[name]}>
            {shown}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <form class="stack" onSubmit={submitting((fields) => retry(job, fields))}>
      <details open={isAsking || options.type !== undefined}>
        <summary>Options for tables and notes</summary>
        <div class="options">
          {text("type", "Each row is a", "person")}
          {text("workspace", "Workspace", "The file's name")}
          {text("table", "Sheet or list")}
          {text("encoding", "Encoding", "Find out")}
          {choice("header", "First line", "--header, --no-header", { true: "Column names", false: "A row" })}
          {choice("totals", "Last line", "--totals, --no-totals", { true: "Totals", false: "A row" })}
          {choice("dateOrder", "03/04 is", "--date-order", { dmy: "3 April", mdy: "March 4" })}
          {choice("decimal", "Decimal sign", "--decimal", { point: "Point", comma: "Comma" })}
        </div>
      </details>
      <div class="row">
        <button type="submit" class={isAsking ? "primary" : undefined}>
          {isAsking ? "Import" : "Try again"}
        </button>
      </div>
    </form>
  );
}
