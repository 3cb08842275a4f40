import { type Fact, failure, type Operation, type OutputOf, ShoalError } from "@shoal/contracts";
import { damagedStore, type EventStore, isCorruption, unfinishedRestore } from "@shoal/event-store";
import type { Scrubber } from "./scrubber.ts";

/** The operations that still answer while a restore is awaited: the restore's own, and the status. */
const SERVED_WITHOUT_DATA = /_(restore_(state|page|finish|trail)|whoami)$/;

/** Knows what is wrong with a service's store. */
export class StoreHealth<Event extends Fact = Fact> {
  /** While `awaitsRestore` is set, it is why calls are refused. */
  constructor(
    private readonly store: EventStore<Event>,
    private readonly scrubber: Scrubber<Event>,
    public awaitsRestore?: string,
  ) {}

  async report(): Promise<OutputOf<"memory_health">> {
    const { db, log, properties, restore } = this.store;
    const [{ identity, damage }, unfinished, pendingScrubs] = await Promise.all([
      properties.all(),
      restore.isUnfinished(),
      db.$count(log.tables.scrubs),
    ]);
    const problems = [
      this.awaitsRestore,
      unfinished && unfinishedRestore().message,
      damage && damagedStore(log.service).message,
      this.scrubber.fault,
    ];
    return {
      databaseId: identity?.id,
      problems: problems.filter((each) => typeof each === "string"),
      pendingScrubs,
    };
  }

  /** An answer from a database that lost its data would be wrong, and a write to it would stand in the restore's way. */
  admit({ name, scope }: Operation): void {
    if (this.awaitsRestore && scope !== "internal" && !SERVED_WITHOUT_DATA.test(name))
      throw failure("unavailable", "restoring", this.awaitsRestore);
  }

  /** Takes any error of a call. If it tells of damage, that is recorded, and the refusal for it is returned. */
  async noteDamage(error: unknown): Promise<ShoalError | undefined> {
    if (!isCorruption(error) && !(error instanceof ShoalError && error.problem.code === "damaged_store"))
      return undefined;
    // A store may be too damaged to record it.
    await this.store.properties.set("damage", {}).catch(() => {});
    return damagedStore(this.store.log.service);
  }
}
