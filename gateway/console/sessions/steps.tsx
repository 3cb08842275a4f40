import type { ShownStep } from "@shoal/contracts/memory/replies";
import type { StepKind } from "@shoal/contracts/memory/steps";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useParams } from "../data/params.ts";
import { fileHref } from "../memory/links.ts";
import { counted } from "../ui/format.ts";
import { Badge } from "../ui/parts.tsx";
import { Markdown, Marked } from "../ui/text.tsx";
import { useScrollToHit } from "./passage.ts";

const SHORT_HASH_CHARS = 7;
const DIFF_LINES: Partial<Record<string, "ins" | "del">> = { "+": "ins", "-": "del" };

const KINDS: Record<StepKind, [one: string, many?: string]> = {
  command: ["command"],
  edit: ["edit"],
  commit: ["commit"],
  branch: ["branch", "branches"],
  pull_request: ["pull request"],
  plan: ["plan"],
  summary: ["summary", "summaries"],
  report: ["report"],
};

interface StepsProps {
  steps: ShownStep[];
  repo?: string;
  /** The index of the step that a search found, which may be in another group. */
  hit?: number;
}

/** What the agent did between two messages. Folded, it still tells what failed and what was committed. */
export function Steps({ steps, repo, hit }: StepsProps): VNode {
  const { params } = useParams();
  const [isOpen, setOpen] = useState(Boolean(params.steps) || steps.some(({ index }) => index === hit));
  const kinds = [...Map.groupBy(steps, ({ kind }) => kind)];
  const ended = (wanted: ShownStep["outcome"]): number =>
    steps.filter(({ outcome }) => outcome === wanted).length;
  return (
    <li class="steps">
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          {kinds.map(([kind, { length }]) => counted(length, ...KINDS[kind])).join(", ")}
          {ended("failed") > 0 && <Badge tone="bad">{ended("failed")} failed</Badge>}
          {ended("rejected") > 0 && <Badge tone="warn">{ended("rejected")} rejected</Badge>}
          {!isOpen && <Gist steps={steps} />}
        </summary>
        {isOpen && (
          <ol>
            {steps.map((step) => (
              <Step key={step.index} step={step} repo={repo} isHit={step.index === hit} />
            ))}
          </ol>
        )}
      </details>
    </li>
  );
}

/** The most telling step of a folded group, in a line. */
function Gist({ steps }: { steps: ShownStep[] }): VNode {
  const { kind, ref, purpose, text } = (steps.findLast(({ kind }) => kind === "commit") ??
    steps.find(({ outcome }) => outcome === "failed") ??
    steps[0]) as ShownStep;
  return (
    <span class="gist one-line">
      {kind === "commit" && <Hash hash={ref} />} {(kind === "command" && purpose) || text.split("\n", 1)}
    </span>
  );
}

export function Hash({ hash }: { hash?: string }): VNode | null {
  return hash ? <code class="hash">{hash.slice(0, SHORT_HASH_CHARS)}</code> : null;
}

function Step({ step, repo, isHit }: { step: ShownStep; repo?: string; isHit: boolean }): VNode {
  const { kind, outcome, purpose, ref, text, output, files = [] } = step;
  const query = useParams().params.q;
  const isProse = kind === "plan" || kind === "summary" || kind === "report";
  const hasFailed = outcome === "failed";
  const others = files.filter((file) => kind !== "edit" || file !== text);
  return (
    <li
      ref={useScrollToHit<HTMLLIElement>(isHit)}
      class={`step ${hasFailed ? "failed" : ""}`}
      aria-current={isHit || undefined}
    >
      <div class="step-head">
        <Badge tone={kind === "commit" || kind === "pull_request" ? "good" : undefined}>
          {KINDS[kind][0]}
        </Badge>
        {outcome && outcome !== "ok" && <Badge tone={hasFailed ? "bad" : "warn"}>{outcome}</Badge>}
        {kind === "commit" && <Hash hash={ref} />}
        {kind === "edit" ? (
          <FileLink path={text} repo={repo} />
        ) : (
          !isProse &&
          kind !== "command" && (
            <strong>
              <Marked text={text} query={query} />
            </strong>
          )
        )}
        {kind !== "commit" && ref !== text && <Reference to={ref} />}
        {purpose && (
          <span class="quiet">
            <Marked text={purpose} query={query} />
          </span>
        )}
      </div>
      {isProse && <Markdown text={text} query={query} whole={isHit} />}
      {kind === "command" && (
        <pre class="command">
          <Marked text={text} query={query} />
        </pre>
      )}
      {output && <Output text={output} isDiff={kind === "edit" && !hasFailed} />}
      {others.length > 0 && (
        <div class="files">
          {others.map((file) => (
            <FileLink key={file} path={file} repo={repo} />
          ))}
        </div>
      )}
    </li>
  );
}

function FileLink({ path, repo }: { path: string; repo?: string }): VNode {
  return (
    <a href={fileHref(path, repo)} title="The history of this file">
      <code>
        <Marked text={path} query={useParams().params.q} />
      </code>
    </a>
  );
}

/** A branch's name, or a pull request's address. */
function Reference({ to }: { to?: string }): VNode | null {
  if (!to) return null;
  if (!/^https?:\/\//i.test(to)) return <code>{to}</code>;
  return (
    <a href={to} target="_blank" rel="noopener noreferrer">
      {to}
    </a>
  );
}

function Output({ text, isDiff }: { text: string; isDiff: boolean }): VNode {
  const query = useParams().params.q;
  if (!isDiff)
    return (
      <pre class="output">
        <Marked text={text} query={query} />
      </pre>
    );
  return (
    <pre class="diff">
      {text.split(/(?<=\n)/).map((line, place) => {
        const Line = DIFF_LINES[line.charAt(0)] ?? "span";
        return (
          <Line key={place}>
            <Marked text={line} query={query} />
          </Line>
        );
      })}
    </pre>
  );
}
