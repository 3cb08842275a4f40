import { type Batch, type EventStore, LogConsumer, StoredCheckpoints } from "@shoal/event-store";
import type { QueriesEvent } from "../events.ts";
import { partitionOf } from "../model/authors.ts";
import { grouped } from "../model/grouped.ts";
import { addressOf } from "../model/links.ts";
import { redactReferences, refreshReferences } from "./commands.ts";
import { loadPastReferrers, loadReferrers, loadRenames, type Referrer, type Rename } from "./queries.ts";

/** Version 1 left the names of erased records in past versions, so its part of the log is searched again. */
const CHECKPOINT = { name: "references", version: 2 };
const POSITIONS_PER_SEARCH = 5000;
/** Refreshing a record takes about as long as storing this many characters, besides its own. */
const RECORD_COST = 1000;

/**
 * Takes a record's new name to those that refer to it, and an erased record's name out of their past. They may be
 * thousands, so it goes in small commits after the rename, and a checkpoint lets it go on after a crash.
 */
export class References {
  readonly #checkpoints: StoredCheckpoints;
  readonly #consumer: LogConsumer<undefined, QueriesEvent>;

  constructor(
    private readonly store: EventStore<QueriesEvent>,
    private readonly stopping: AbortSignal,
  ) {
    this.#checkpoints = new StoredCheckpoints(store.database, store.log.tables, CHECKPOINT);
    this.#consumer = new LogConsumer(
      { open: this.#checkpoints.open, apply: (_, batch) => this.followRenames(batch) },
      {
        head: (space) => store.head(space),
        // Renames are looked up in the read model, so a batch needs its positions and no events.
        read: async (_space, after, head) => ({
          events: [],
          position: Math.min(head, after + POSITIONS_PER_SEARCH),
        }),
      },
    );
  }

  /** Resolves once every rename so far has been followed, or the service stops. */
  async catchUp(space: string): Promise<void> {
    await this.#consumer.catchUp([{ space, position: await this.store.head(space) }], this.stopping);
  }

  async catchUpEverywhere(): Promise<void> {
    const { store } = this;
    if (await store.restore.isUnfinished()) return;
    await this.#consumer.catchUp(await store.heads(), this.stopping);
  }

  private async followRenames(batch: Batch<QueriesEvent>): Promise<unknown> {
    const { space, after, position } = batch;
    if ((await this.#checkpoints.read(space)) !== after) return "stale";
    const renames = await loadRenames(this.store.database.adHoc, space, after, position);
    const causes = grouped(renames, (each) =>
      JSON.stringify([each.traceId, each.actor, each.author, each.workspace, each.importedBy]),
    );
    for (const alike of causes.values()) await this.follow(space, alike as [Rename, ...Rename[]]);
    // A stop may have cut the batch short, and then the checkpoint stays before it.
    return this.stopping.aborted ? "stale" : this.#checkpoints.advance(batch);
  }

  private async follow(space: string, alike: readonly [Rename, ...Rename[]]): Promise<void> {
    const { store, stopping } = this;
    const { adHoc, scheduler } = store.database;
    const [{ actor, traceId }] = alike;
    const origin = { space, actor, traceId };
    const author = alike[0].author ?? undefined;
    const partition = partitionOf(space, author);
    const inBatches = (all: Referrer[], run: (referrers: Referrer[]) => Promise<unknown>): Promise<void> =>
      scheduler.bulk(
        all,
        ({ size }) => RECORD_COST + size,
        async (batch) => stopping.aborted || run(batch),
      );

    const targets = new Set(alike.map(({ workspace, id }) => addressOf(workspace, id)));
    await inBatches(await loadReferrers(adHoc, partition, alike), (referrers) =>
      store.execute(refreshReferences, { author, input: { referrers, targets } }, origin),
    );
    // Last, since the step above has just turned the versions that held the name into past ones.
    for (const erasure of alike.filter(({ erased }) => erased)) {
      const target = addressOf(erasure.workspace, erasure.id);
      await inBatches(await loadPastReferrers(adHoc, partition, erasure), (referrers) =>
        store.execute(redactReferences, { author, input: { referrers, target } }, origin),
      );
    }
  }
}
