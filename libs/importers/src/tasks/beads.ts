// The `issues.jsonl` of the beads tracker, read and written. What a task has no field for travels in its `extra`.
import { OWN_TASK_ID, type PortableTask, portableTask } from "@shoal/contracts/swarm/task-operations";
import { z } from "zod";
import { jsonValues, layoutOf } from "../files/json-values.ts";

/** Beads runs from 0, the most urgent, to 4. Its default is Shoal's 0. */
const PRIORITY = { default: 2, lowest: 4 };
/** Beads never hands out an issue that is put aside, and has no date for its return. */
const PUT_ASIDE = "9999-01-01T00:00:00.000Z";
const NO_TIME = new Date(0).toISOString();
const WAITING_LINKS = ["blocks", "conditional-blocks", "waits-for"];
const SECTIONS = { design: "Design", acceptance_criteria: "Acceptance criteria", notes: "Notes" } as const;
/** Beads wants a prefix on every id, so Shoal's own ids get one on their way out. */
const OWN_PREFIX = "shoal-";

const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());
const text = optional(z.string());
const link = z.looseObject({ depends_on_id: z.string(), type: z.string().default("blocks") });

const issue = z.looseObject({
  id: z.string(),
  title: z.string(),
  description: text,
  design: text,
  acceptance_criteria: text,
  notes: text,
  status: optional(z.string().trim().toLowerCase()),
  priority: optional(z.coerce.number().int().min(0).max(PRIORITY.lowest)),
  assignee: text,
  created_at: text,
  updated_at: text,
  defer_until: text,
  close_reason: text,
  labels: optional(z.array(z.string())),
  dependencies: optional(z.array(link)),
  comments: optional(z.array(z.object({ author: text, text: z.string(), created_at: text }))),
  /** What beads cannot say of a task. It ignores the field. */
  shoal: optional(portableTask.pick({ status: true, priority: true, repo: true }).partial()),
});

type Issue = z.output<typeof issue>;
type Link = z.output<typeof link>;

export interface BeadsFile {
  /** Each comes after its parent and its dependencies. */
  tasks: PortableTask[];
  skipped: { where: string; reason: string }[];
}

export async function readBeads(content: string, repo?: string): Promise<BeadsFile> {
  const issues = new Map<string, { issue: Issue; where: string }>();
  const skipped: BeadsFile["skipped"] = [];
  const refuse = (where: string, { issues: [first] }: z.ZodError): unknown =>
    skipped.push({ where, reason: `${first?.path.join(".") || "It is no issue"}: ${first?.message}` });

  for await (const entry of jsonValues([Buffer.from(content)], layoutOf(content.slice(0, 1 << 20)))) {
    const { where } = entry;
    if ("fault" in entry) {
      skipped.push({ where, reason: entry.fault });
      continue;
    }
    const parsed = issue.safeParse(entry.value);
    if (!parsed.success) {
      refuse(where, parsed.error);
      continue;
    }
    // A merge can leave two versions of an issue in the file.
    const id = taskId(parsed.data.id);
    const isOlder =
      Date.parse(parsed.data.updated_at ?? "") < Date.parse(issues.get(id)?.issue.updated_at ?? "");
    if (!isOlder) issues.set(id, { issue: parsed.data, where });
  }

  const tasks = new Map<string, PortableTask>();
  for (const [id, { issue, where }] of issues) {
    const isBelow = (other: string): boolean => ancestorsOf(other, (each) => issues.get(each)?.issue).has(id);
    const task = portableTask.safeParse(taskOf(issue, isBelow, repo));
    if (task.success) tasks.set(id, task.data);
    else refuse(where, task.error);
  }
  return { tasks: inDependencyOrder(tasks), skipped };
}

function taskId(beadsId: string): string {
  const id = beadsId.trim().toLowerCase();
  const parts = `-${id}`.split(`-${OWN_PREFIX}`);
  return parts.length > 1 && OWN_TASK_ID.test(parts.at(-1) ?? "") ? (parts.at(-1) ?? id) : id;
}

function isOnBoard({ depends_on_id }: Link): boolean {
  return portableTask.shape.id.safeParse(depends_on_id).success;
}

function parentLinkOf(issue: Issue | undefined): Link | undefined {
  return issue?.dependencies?.find((each) => each.type === "parent-child" && isOnBoard(each));
}

function ancestorsOf(id: string, find: (id: string) => Issue | undefined): Set<string> {
  const line = new Set([id]);
  for (const each of line) {
    const parent = parentLinkOf(find(each));
    if (parent) line.add(taskId(parent.depends_on_id));
  }
  return line;
}

function sectionsOf(issue: Partial<Issue>): string {
  return Object.entries(SECTIONS)
    .map(([field, heading]) => (issue[field] ? `\n\n## ${heading}\n${issue[field]}` : ""))
    .join("");
}

function taskOf(issue: Issue, isBelow: (id: string) => boolean, repo?: string): z.input<typeof portableTask> {
  const {
    id,
    title,
    description = "",
    priority = PRIORITY.default,
    assignee,
    labels,
    close_reason,
    shoal,
    ...others
  } = issue;
  const {
    created_at = NO_TIME,
    updated_at = created_at,
    dependencies = [],
    comments = [],
    defer_until,
    ...extra
  } = others;
  const parent = parentLinkOf(issue);
  // A parent waits for its descendants anyway. As its dependencies, they would inherit a wait for themselves.
  const waits = dependencies.filter(
    (each) => WAITING_LINKS.includes(each.type) && isOnBoard(each) && !isBelow(taskId(each.depends_on_id)),
  );
  const otherLinks = dependencies.filter(
    (each) => each !== parent && !(each.type === "blocks" && waits.includes(each)),
  );
  return {
    id: taskId(id),
    title,
    status: shoal?.status ?? statusOf(issue),
    priority: shoal?.priority ?? PRIORITY.default - priority,
    gate: issue.issue_type === "gate" || undefined,
    repo: shoal ? shoal.repo : repo,
    assignee,
    labels,
    not_before: defer_until ?? (isPutAside(issue, waits) ? PUT_ASIDE : undefined),
    parent: parent && taskId(parent.depends_on_id),
    depends_on: waits.map((each) => taskId(each.depends_on_id)),
    brief: description + sectionsOf(issue) || undefined,
    comments: comments.map(({ author = "unknown", text, created_at: at = created_at }) => ({
      by: author,
      text,
      at,
    })),
    result: close_reason,
    created_at,
    updated_at,
    extra: JSON.stringify({ id, ...extra, dependencies: otherLinks }),
  };
}

function statusOf({ status }: Partial<Issue>): PortableTask["status"] {
  return status === "closed" ? "done" : status === "tombstone" ? "cancelled" : "open";
}

function isPutAside(issue: Issue, waits: readonly Link[]): boolean {
  const { status = "", pinned, is_template } = issue;
  if (statusOf(issue) !== "open") return false;
  return (
    ["deferred", "pinned"].includes(status) ||
    (status === "blocked" && waits.length === 0) ||
    pinned === true ||
    is_template === true
  );
}

/** An import takes several commits, and no task may look ready between two of them for lack of its dependency. */
function inDependencyOrder(tasks: ReadonlyMap<string, PortableTask>): PortableTask[] {
  const ordered = new Set<PortableTask>();
  const entered = new Set<PortableTask>();
  const stack = [...tasks.values()].reverse();
  for (let task = stack.pop(); task; task = stack.pop()) {
    if (entered.has(task)) {
      ordered.add(task);
      continue;
    }
    entered.add(task);
    const before = [task.parent ?? "", ...task.depends_on].flatMap((id) => tasks.get(id) ?? []);
    stack.push(task, ...before.filter((each) => !entered.has(each)));
  }
  return [...ordered];
}

/** The prefix that most of the imported issues have. */
function commonPrefix(extras: Iterable<Partial<Issue>>): string | undefined {
  const counts = new Map<string, number>();
  for (const { id = "" } of extras) {
    const prefix = !id.includes(OWN_PREFIX) && /^(.+)-/.exec(id)?.[1];
    if (prefix) counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** One line for each task. Beads refuses a file with an id that lacks its database's `prefix`. */
export function beadsLines(tasks: readonly PortableTask[], prefix?: string): string[] {
  const extras = new Map(tasks.map(({ id, extra }) => [id, extraOf(extra)]));
  const ownStart = [prefix ?? commonPrefix(extras.values()), OWN_PREFIX].filter(Boolean).join("-");
  const beadsId = (id: string): string => extras.get(id)?.id ?? (OWN_TASK_ID.test(id) ? ownStart + id : id);
  let commentCount = 0;
  return tasks.map((task) => {
    const written = issueOf(task, extras.get(task.id) ?? {}, beadsId);
    const comments = task.comments.map(({ by, text, at }) => ({
      id: ++commentCount,
      issue_id: written.id,
      author: by,
      text,
      created_at: at,
    }));
    return JSON.stringify({ ...written, comments: unlessEmpty(comments) });
  });
}

/** Another importer may have stored anything here, and masking a credential may have broken the JSON. */
function extraOf(extra = "{}"): Partial<Issue> {
  try {
    return issue.partial().parse(JSON.parse(extra));
  } catch {
    return {};
  }
}

function issueOf(task: PortableTask, extra: Partial<Issue>, beadsId: (id: string) => string): Issue {
  const { brief = "", status, priority, repo, created_at, updated_at, not_before } = task;
  const id = beadsId(task.id);
  const kept = extra.dependencies ?? [];
  const linkTo = (other: string, type: string): Link => ({
    issue_id: id,
    depends_on_id: beadsId(other),
    type,
    created_at,
  });
  const sections = sectionsOf(extra);
  const hasSections = brief.endsWith(sections);
  // A refused gate stays open, since a closed one would free what waits for it.
  const isOpen = status === "open" || status === "refused";
  const beadsStatus = statusOf(extra) === status && extra.status ? extra.status : isOpen ? "open" : "closed";
  const beadsPriority = Math.min(PRIORITY.lowest, Math.max(0, PRIORITY.default - priority));
  const isLossy =
    statusOf({ status: beadsStatus }) !== status || PRIORITY.default - beadsPriority !== priority;
  return {
    ...{ id, title: task.title, issue_type: task.gate ? "gate" : "task" },
    ...extra,
    ...(!hasSections && { design: undefined, acceptance_criteria: undefined, notes: undefined }),
    description: (hasSections ? brief.slice(0, brief.length - sections.length) : brief) || undefined,
    status: beadsStatus,
    priority: beadsPriority,
    assignee: task.assignee,
    created_at,
    updated_at,
    closed_at:
      beadsStatus === "closed" ? (extra.closed_at ?? updated_at) : isOpen ? undefined : extra.closed_at,
    close_reason: task.result,
    defer_until: not_before === PUT_ASIDE ? undefined : not_before,
    labels: unlessEmpty(task.labels),
    dependencies: unlessEmpty([
      ...(task.parent ? [linkTo(task.parent, "parent-child")] : []),
      ...task.depends_on
        .filter((other) => !kept.some((each) => taskId(each.depends_on_id) === other))
        .map((other) => linkTo(other, "blocks")),
      ...kept,
    ]),
    shoal: isLossy || !extra.id ? { status, priority, repo } : undefined,
  };
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
