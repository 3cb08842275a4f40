// A restore's progress is a position for each space, stored in the same transaction as the events that it covers. That
// is what a checkpoint is, so it has rows in the `checkpoints` table, under two names that no consumer may take. Their
// `version` is the backup's id. Every release has this table, so the marks can be read before a schema is migrated.
import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Db, Tx } from "../database/database.ts";
import { insertInto, replacing } from "../database/rows.ts";
import type { LogTables } from "../log/tables.ts";

const UNFINISHED = "restoring";
const FINISHED = "restored";

/** Records which backup is being restored into a service, or was. */
export class RestoreMarks {
  readonly #table: LogTables["checkpoints"];

  constructor({ checkpoints }: LogTables) {
    this.#table = checkpoints;
  }

  /** An SQL condition: a restore has begun and not finished. Every commit tests it. */
  get unfinished(): SQL {
    return sql`exists (select from ${this.#table} where follower = ${UNFINISHED})`;
  }

  async isUnfinished(db: Db): Promise<boolean> {
    return (await db.execute(sql`select where ${this.unfinished}`)).length > 0;
  }

  async read(db: Db): Promise<{ backup?: number; unfinished: boolean }> {
    const table = this.#table;
    const [mark] = await db
      .select()
      .from(table)
      .where(inArray(table.follower, [UNFINISHED, FINISHED]))
      .limit(1);
    return { backup: mark?.version, unfinished: mark?.follower === UNFINISHED };
  }

  /** The id of the backup that is being restored into the space, if one is. */
  async backupOf(db: Db, space: string): Promise<number | undefined> {
    const [mark] = await db.select().from(this.#table).where(this.rowOf(UNFINISHED, space));
    return mark?.version;
  }

  advance(tx: Tx, space: string, backup: number, position: number): void {
    const table = this.#table;
    // An earlier restore of an empty backup has left a finished mark, which `finish` would collide with.
    tx.send(tx.delete(table).where(this.rowOf(FINISHED, space)));
    const row = { follower: UNFINISHED, space, version: backup, position };
    tx.send(insertInto(table, [row], replacing(table, [table.follower, table.space])));
  }

  async finish(db: Db): Promise<void> {
    await db.update(this.#table).set({ follower: FINISHED }).where(eq(this.#table.follower, UNFINISHED));
  }

  private rowOf(name: string, space: string): SQL | undefined {
    return and(eq(this.#table.follower, name), eq(this.#table.space, space));
  }
}
