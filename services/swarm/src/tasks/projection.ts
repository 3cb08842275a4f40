import { isDeepStrictEqual } from "node:util";
import type { SwarmEvent } from "@shoal/contracts/swarm/events";
import { insertInto, isOneOf, type Projection, type Tx } from "@shoal/event-store";
import { and, eq } from "drizzle-orm";
import { FoldedTable, type RowChange } from "../fold.ts";
import { refreshBlocked } from "./graph.ts";
import { dependents, labelled, tasks } from "./tables.ts";
import { evolve, isTaskEvent, type Task } from "./task.ts";

const taskRows = new FoldedTable(tasks, evolve);

export const taskProjection: Projection<SwarmEvent> = {
  name: "tasks",
  version: 5,
  tables: [tasks, dependents, labelled],
  async apply(tx, space, events) {
    const own = events.filter((event) => event.type === "Erased" || isTaskEvent(event));
    const changes = await taskRows.project(tx, space, own);
    storeLabels(tx, space, changes);
    const relinked = changes.filter(
      ({ before, after }) => !isDeepStrictEqual(linksOf(before), linksOf(after)),
    );
    const toggled = changes.filter(({ before, after }) => !before?.blocking !== !after?.blocking);
    if (relinked.length + toggled.length === 0) return;
    storeDependents(tx, space, relinked);
    tx.send(
      refreshBlocked(space, {
        relinked: relinked.map(({ id }) => id),
        toggled: toggled.map(({ id }) => id),
        parents: [...relinked, ...toggled].flatMap(({ before, after }) =>
          [before?.parent ?? [], after?.parent ?? []].flat(),
        ),
      }),
    );
  },
};

function linksOf(task: Task | undefined): unknown {
  return task && [task.position, task.parent, task.dependsOn, task.deferred];
}

function labelsOf(task: Task | undefined): Omit<typeof labelled.$inferInsert, "space">[] {
  if (!task) return [];
  const { id, finished, priority, position, blocked, gate, assigneeKey } = task;
  return task.labels.map((label) => ({
    task: id,
    label,
    finished,
    priority,
    position,
    blocked,
    gate,
    assigneeKey,
  }));
}

function storeLabels(tx: Tx, space: string, changes: readonly RowChange<Task>[]): void {
  const changed = changes.filter(
    ({ before, after }) => !isDeepStrictEqual(labelsOf(before), labelsOf(after)),
  );
  const stale = changed.filter(({ before }) => before?.labels.length).map(({ id }) => id);
  if (stale.length > 0)
    tx.send(tx.delete(labelled).where(and(eq(labelled.space, space), isOneOf(labelled.task, stale))));
  const rows = changed.flatMap(({ after }) => labelsOf(after)).map((row) => ({ space, ...row }));
  tx.send(insertInto(labelled, rows, "on conflict do nothing"));
}

function storeDependents(tx: Tx, space: string, changes: readonly RowChange<Task>[]): void {
  for (const { id, before } of changes)
    if (before?.dependsOn.length)
      tx.send(
        tx
          .delete(dependents)
          .where(
            and(
              eq(dependents.space, space),
              isOneOf(dependents.dependency, before.dependsOn),
              eq(dependents.task, id),
            ),
          ),
      );
  const rows = changes.flatMap(({ id, after }) =>
    (after?.dependsOn ?? []).map((dependency) => ({ space, dependency, task: id })),
  );
  tx.send(insertInto(dependents, rows, "on conflict do nothing"));
}
