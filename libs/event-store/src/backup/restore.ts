import { type ArchivedEvent, type Fact, failure, type Recorded, type RestoreState } from "@shoal/contracts";
import type { Database } from "../database/database.ts";
import type { Log } from "../log/log.ts";
import { type Projection, project } from "../projections/projection.ts";
import { RestoreMarks } from "./marks.ts";

/**
 * Appends a backup's events to a log, page by page. A restore that was cut off can go on with the same backup.
 * Until it finishes, the service takes no writes.
 */
export class Restore<Event extends Fact> {
  readonly #marks: RestoreMarks;

  /** `announce` is told of each page once it is committed. */
  constructor(
    private readonly database: Database,
    private readonly log: Log<Event>,
    private readonly projections: readonly Projection<Event>[],
    private readonly announce: (space: string, head: number, events: readonly Recorded<Event>[]) => void,
  ) {
    this.#marks = new RestoreMarks(log.tables);
  }

  isUnfinished(): Promise<boolean> {
    return this.#marks.isUnfinished(this.database.db);
  }

  async state(): Promise<RestoreState> {
    const { db } = this.database;
    const { backup, unfinished } = await this.#marks.read(db);
    const used = (await this.log.heads(db)).length > 0;
    return { used, backup, unfinished, eventVersions: this.log.eventVersions() };
  }

  /** Skips the events that the log already has, and returns its new head. */
  async appendPage(space: string, backup: number, page: readonly ArchivedEvent[]): Promise<number> {
    const { database, log } = this;
    // Serialised before the transaction queues, while the database is still storing the previous page.
    const serialised = page.map((event) => ({
      event,
      version: event.version,
      json: JSON.stringify(event.data),
    }));
    const { events, position } = await database.transaction(
      async (tx) => {
        const [{ head }, restoring] = await Promise.all([
          log.lock(tx, space),
          this.#marks.backupOf(tx, space),
        ]);
        if (head > 0 && restoring !== backup)
          throw failure("conflict", "target_in_use", `The ${log.service} service already holds data.`);
        const fresh = serialised.filter(({ event }) => event.position > head);
        if (fresh.some(({ event }, index) => event.position !== head + index + 1))
          throw failure("invalid", "backup_gap", `The next event to restore is number ${head + 1}.`);

        const events = fresh.flatMap(({ event }) => (event.data === null ? [] : log.upcast(event)));
        const position = head + fresh.length;
        log.append(tx, space, fresh);
        await log.carryOutErasures(tx, space, events);
        await project(tx, this.projections, space, events);
        this.#marks.advance(tx, space, backup, position);
        return { events, position };
      },
      { background: true },
    );
    this.announce(space, position, events);
    return position;
  }

  finish(): Promise<void> {
    return this.database.transaction((tx) => this.#marks.finish(tx));
  }
}
