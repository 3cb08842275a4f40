import { setTimeout } from "node:timers/promises";
import type { Fact, Recorded } from "@shoal/contracts";
import { eq } from "drizzle-orm";
import { LogConsumer } from "../consumers/consumer.ts";
import type { Database, Db, Tx } from "../database/database.ts";
import { isLockTimeout } from "../database/errors.ts";
import { writtenByNewerShoal } from "../database/migrate.ts";
import { insertRows, replacing } from "../database/rows.ts";
import type { Log } from "../log/log.ts";
import type { Projection } from "./projection.ts";
import { Shadow } from "./shadow.ts";

const PAGE_EVENTS = 500;
const SWAP_RETRY_MS = 1000;

/** Replays a log into a shadow of one projection, while the live tables go on serving. */
export class Replay<Event extends Fact> {
  readonly #shadow: Shadow;
  /** How far each space has been committed to the shadow. */
  #positions = new Map<string, number>();

  constructor(
    private readonly database: Database,
    private readonly log: Log<Event>,
    private readonly projection: Projection<Event>,
  ) {
    this.#shadow = new Shadow(log.service, projection.tables);
  }

  rebuild(): Promise<void> {
    return this.exclusively(() => this.swapIn());
  }

  /** Rebuilds if the tables were filled by an older version of the projection, and clears what a crashed replay left. */
  async upgrade(): Promise<void> {
    const { db } = this.database;
    const [isCurrent, leftOver] = await Promise.all([this.isCurrent(), this.#shadow.exists(db)]);
    if (isCurrent && !leftOver) return;
    await this.exclusively(async () => {
      // Another replica may have done it meanwhile.
      if (await this.isCurrent()) return;
      const logIsEmpty = (await this.log.heads(db)).length === 0;
      await (logIsEmpty ? this.recordVersion(db) : this.swapIn());
    });
  }

  /** Names the live tables that differ from a fresh replay. */
  differences(): Promise<string[]> {
    return this.exclusively(async () => {
      await this.fillShadow();
      const compare = async (tx: Tx): Promise<string[]> => {
        await this.catchUpWithin(tx);
        return this.#shadow.differences(tx);
      };
      return this.database.transaction(compare, { snapshot: true });
    });
  }

  private async isCurrent(): Promise<boolean> {
    const { projections } = this.log.tables;
    const { name, version } = this.projection;
    const [stored] = await this.database.db.select().from(projections).where(eq(projections.name, name));
    if (stored && stored.version > version) throw writtenByNewerShoal(`The read model ${name}`);
    return stored?.version === version;
  }

  private exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    // Dropping also clears what a crashed replay left, which could hold text that was erased since.
    return this.database.exclusively(`${this.log.service} replay`, () =>
      work().finally(() => this.#shadow.drop(this.database.db)),
    );
  }

  private async swapIn(): Promise<void> {
    await this.fillShadow();
    while (!(await this.trySwap())) {
      await setTimeout(SWAP_RETRY_MS);
      await this.catchUp();
    }
  }

  /** False if a long read holds the live tables. */
  private trySwap(): Promise<boolean> {
    const swap = async (tx: Tx): Promise<boolean> => {
      await this.log.lockAllSpaces(tx);
      await this.catchUpWithin(tx);
      await this.#shadow.replaceLive(tx);
      await this.recordVersion(tx);
      return true;
    };
    return this.database.transaction(swap).catch((error) => {
      if (isLockTimeout(error)) return false;
      throw error;
    });
  }

  private async fillShadow(): Promise<void> {
    await this.database.transaction((tx) => this.#shadow.create(tx));
    await this.catchUp();
    await this.#shadow.analyze(this.database.db);
    // Takes in what was written meanwhile, so that little is left for the step that holds writers back.
    await this.catchUp();
  }

  /** A small transaction for each page. */
  private async catchUp(): Promise<void> {
    this.#positions = await this.replayToHeads(this.database.db, (space, events) =>
      this.database.transaction((tx) => this.apply(tx, space, events), { background: true }),
    );
  }

  /** Does not record the positions that it reaches, since `tx` may still roll back. */
  private async catchUpWithin(tx: Tx): Promise<void> {
    await this.replayToHeads(tx, (space, events) => this.apply(tx, space, events));
  }

  private async apply(tx: Tx, space: string, events: readonly Recorded<Event>[]): Promise<void> {
    await this.projection.apply(this.#shadow.redirect(tx), space, events);
  }

  /** Returns the positions that it reached. */
  private async replayToHeads(
    db: Db,
    apply: (space: string, events: readonly Recorded<Event>[]) => Promise<void>,
  ): Promise<Map<string, number>> {
    const consumer = new LogConsumer<undefined, Event>(
      {
        open: (space) => ({ state: undefined, position: this.#positions.get(space) ?? 0 }),
        apply: (_, { space, events }) => events.length > 0 && apply(space, events),
      },
      {
        head: (space) => this.log.head(db, space),
        read: (space, after, head) => this.log.readUpTo(db, space, head, { after, limit: PAGE_EVENTS }),
      },
    );
    const heads = await this.log.heads(db);
    // One space after another, or a page of each would be held in memory.
    for (const head of heads) await consumer.catchUp([head]);
    return new Map(heads.map(({ space, position }) => [space, position]));
  }

  private recordVersion(db: Db): Promise<void> {
    const { projections } = this.log.tables;
    const { name, version } = this.projection;
    return insertRows(db, projections, [{ name, version }], replacing(projections, [projections.name]));
  }
}
