import { clipAsJson } from "@shoal/contracts";
import type { WriterScopes } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import type { TaskView } from "@shoal/contracts/swarm/task-operations";
import { isoTime } from "@shoal/contracts/time";
import { masked, type Reveal } from "../credentials.ts";
import { type Clearance, WITHHELD } from "../members/clearance.ts";
import type { TaskNote } from "./tables.ts";
import { type BoardTask, holderOf, type Task } from "./task.ts";

/** What a task's notes may take in all: in a list, and when it is shown alone. */
export const NOTES_CHARS = { listed: 600, alone: 24_000 };
const MAX_NOTES_SHOWN = 20;
const MAX_DEPENDENCIES_SHOWN = 100;

export function readableNotes({ notes }: Task, clearance: Clearance): TaskNote[] {
  return notes.map((note) =>
    note.isBrief || (clearance.mayRead(note.by.id) && clearance.mayObey(note.scopes))
      ? note
      : { ...note, text: WITHHELD },
  );
}

export function summaryOf(
  task: Task,
  clearance: Clearance,
  maxChars: number,
): { id: string; title: string; result?: string } {
  const result = readableNotes(task, clearance).find(({ isResult }) => isResult);
  return {
    id: task.id,
    title: shortened(masked(task.title), 200),
    result: result && shortened(masked(result.text), maxChars),
  };
}

export function statusOf(task: Task, now: number): TaskView["status"] {
  return task.outcome ?? (holderOf(task, now) ? "claimed" : "open");
}

export function viewOf(
  task: BoardTask,
  clearance: Clearance,
  notesChars: number,
  reveal: Reveal,
  now = Date.now(),
): TaskView {
  const { id, title, priority, repo, parent, dependsOn, gate, assignee, labels, notBefore } = task;
  const holder = holderOf(task, now);
  const status = statusOf(task, now);
  const all = readableNotes(task, clearance);
  const shown = all.toSpliced(1, Math.max(0, all.length - MAX_NOTES_SHOWN));
  // The board is common, but a credential on it stays with the person who wrote it.
  const opened = (text: string, scopes: WriterScopes | null): string =>
    writerOf(scopes) === clearance.person ? reveal(text) : masked(text);
  const texts = fitted(
    shown.map(({ text, scopes }) => opened(text, scopes)),
    notesChars,
  );
  return {
    id,
    title: opened(title, task.scopes),
    status,
    ready: status === "open" && !task.blocked && !gate,
    priority,
    gate: gate ? true : undefined,
    repo: repo ?? undefined,
    assignee: assignee ?? undefined,
    labels: unlessEmpty(labels),
    not_before: isoTime(notBefore),
    parent: parent ?? undefined,
    depends_on: unlessEmpty(dependsOn.slice(0, MAX_DEPENDENCIES_SHOWN)),
    blocked_by: unlessEmpty([...new Set(task.blockedBy)]),
    claimed_by: status === "open" ? undefined : (task.holder ?? undefined),
    lease_until: holder && isoTime(task.until),
    notes: unlessEmpty(shown.map(({ by }, index) => ({ by: by.name, text: texts[index] as string }))),
  };
}

/** Shares `maxChars` among the texts. What a short one leaves goes to the longer ones. */
export function fitted(texts: readonly string[], maxChars: number): string[] {
  const result = [...texts];
  const shortestFirst = [...texts.entries()].sort(([, a], [, b]) => a.length - b.length);
  let left = maxChars;
  for (const [done, [index, text]] of shortestFirst.entries()) {
    result[index] = shortened(text, Math.floor(Math.max(0, left) / (texts.length - done)));
    left -= JSON.stringify(result[index]).length - 2;
  }
  return result;
}

function shortened(text: string, maxChars: number): string {
  const start = clipAsJson(text, maxChars);
  return start === text ? text : `${start}…`;
}

export function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
