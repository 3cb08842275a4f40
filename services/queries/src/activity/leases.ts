import { hasLapsed } from "@shoal/contracts/swarm/events";
import type { Database } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import { grouped } from "../model/grouped.ts";
import { activity } from "../model/tables.ts";
import { displayedFields } from "../model/values.ts";
import { patched, revise } from "./mirror.ts";
import { REOPENED, tasks } from "./tasks.ts";

const TASKS_PER_SWEEP = 500;

const CLAIMS = sql`${activity.shapes} shapes join ${activity.values} claims on shape = shapes.id
  where 'task' = any(tags) and field = 'claimedUntil'`;

/** A claim ends when its time is up, and no event says so. Returns the sweep that reopens such tasks. */
export function leaseSweep(database: Database): () => Promise<void> {
  const firstEnd = database.polled(() =>
    database.db.execute<{ at: number | null }>(sql`select min(number) as at from ${CLAIMS}`),
  );
  return async () => {
    const [first] = await firstEnd();
    if ((first?.at ?? Infinity) <= Date.now()) await reopenLapsedTasks(database, Date.now());
  };
}

async function reopenLapsedTasks({ db, transaction }: Database, now: number): Promise<void> {
  const lapsed = await db.execute<{ space: string; id: string }>(sql`
    select space, claims.id from ${CLAIMS} and number <= ${now} limit ${TASKS_PER_SWEEP}`);
  for (const [space, claims] of grouped(lapsed, (claim) => claim.space)) {
    const chosen = { space, mirror: tasks.name, ids: claims.map(({ id }) => id) };
    const reopen: Parameters<typeof revise>[2] = (records) => {
      for (const [id, task] of records) {
        // It may have been renewed or finished meanwhile.
        const at = Date.parse(displayedFields(task.record).claimedUntil ?? "");
        if (hasLapsed(at, now)) records.set(id, patched(task, REOPENED, { stream: id, at }));
      }
    };
    await transaction((tx) => revise(tx, chosen, reopen), { background: true });
  }
}
