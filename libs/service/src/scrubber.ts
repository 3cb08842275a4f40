import { type Amendment, type Fact, type ServiceName, ShoalError } from "@shoal/contracts";
import { type EventStore, isLockTimeout, type PendingScrub } from "@shoal/event-store";
import pLimit from "p-limit";
import type { Environment } from "./service.ts";

/** Erasures within this time share one scrub, which rewrites whole tables. */
export const SCRUB_MS = 10_000;
/** How long a stop waits for a scrub. The next start takes up one that needs longer. */
const STOP_TIMEOUT_MS = 8000;
const EVENTS_AT_A_TIME = 500;

/** Works off a store's queue of scrubs: first backups are told of each change, then its old bytes leave the database. */
export class Scrubber<Event extends Fact> {
  /** Why the last scrub failed. */
  fault?: string;
  /** The ids of the queued scrubs that backups know of. */
  readonly #told = new Set<string>();
  readonly #oneAtATime = pLimit(1);
  readonly #overdue = new AbortController();
  readonly #readQueue: () => Promise<PendingScrub[]>;

  constructor(
    private readonly store: EventStore<Event>,
    private readonly amendBackups: Environment["amendBackups"],
  ) {
    this.#readQueue = store.database.polled(() => store.log.scrubs.pending(store.db));
    // At once, since the next command may be a restore. If it fails, the next scrub tries again, and says so.
    store.onCommit((_, events) => {
      if (amendBackups && events.some(({ type }) => store.log.queuesScrub(type)))
        this.tellBackups().catch(() => {});
    });
  }

  async scrub(): Promise<void> {
    try {
      await this.scrubPending();
      this.fault = undefined;
    } catch (error) {
      // A table that a long read holds has its turn next time.
      if (this.#overdue.signal.aborted || isLockTimeout(error)) return;
      const cause = error instanceof ShoalError ? error.message : "The server's log has the cause.";
      this.fault = `Erased text could not be removed from the disk. ${cause}`;
      throw error;
    }
  }

  /** Called as the service stops. A scrub that is running, or starts now, is cut off after a few seconds. */
  windDown(): void {
    setTimeout(() => this.#overdue.abort(), STOP_TIMEOUT_MS).unref();
  }

  private async scrubPending(): Promise<void> {
    const { database, log, restore } = this.store;
    if ((await this.tellBackups()).length === 0 || (await restore.isUnfinished())) return;
    this.#overdue.signal.throwIfAborted();
    // A replay's shadow tables may hold the erased text too, so a scrub never runs beside a replay.
    await database.exclusively(`${log.service} replay`, async () => {
      const pending = await this.tellBackups();
      const named = pending.every(({ tables }) => tables)
        ? pending.flatMap(({ tables }) => tables ?? [])
        : undefined;
      if (named?.length !== 0) await database.scrub(log.service, named, this.#overdue.signal);
      const ids = pending.map(({ id }) => id);
      await database.transaction((tx) => log.scrubs.remove(tx, ids), { background: true });
      for (const id of ids) this.#told.delete(id);
    });
  }

  /** Returns the queue. */
  private tellBackups(): Promise<PendingScrub[]> {
    const { db, log } = this.store;
    return this.#oneAtATime(async () => {
      const pending = await this.#readQueue();
      if (!this.amendBackups) return pending;
      const ids = pending
        .filter(({ id, space }) => space !== null && !this.#told.has(id))
        .map(({ id }) => id);
      const amendments: Amendment[] = [];
      for (let start = 0; start < ids.length; start += EVENTS_AT_A_TIME) {
        for (const { space, ...event } of await log.scrubs.eventsOf(
          db,
          ids.slice(start, start + EVENTS_AT_A_TIME),
        ))
          amendments.push({
            service: log.service as ServiceName,
            space,
            effect: log.effectOf(event.type),
            event,
          });
      }
      if (amendments.length > 0) this.amendBackups(amendments);
      for (const id of ids) this.#told.add(id);
      return pending;
    });
  }
}
