import { mkdirSync, rmSync, utimesSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { type Amendment, ShoalError } from "@shoal/contracts";
import { DAY_MS, HOUR_MS } from "@shoal/contracts/time";
import { type Database, isCorruption } from "@shoal/event-store";
import type { Logger, Service } from "@shoal/service";
import { type BackupFolder, isFromTheFuture } from "./folder.ts";
import { checkBackup } from "./read.ts";
import { rewriteBackup, writeBackup } from "./write.ts";

const KEPT = 7;
/** Amendments within this time share one rewriting of the backups. */
const AMEND_MS = 5000;
/** Looked at often, because a laptop's timers stand still while it sleeps. Work that failed is tried again as often. */
const CHECK_MS = 5 * 60_000;
/** How long a stop waits for amendments. A restore, or the next start, takes up the rest. */
const STOP_TIMEOUT_MS = 8000;

/** Embedded mode's own backups: one before a migration, one a day, the last seven kept, and erasures made in all. */
export class AutomaticBackups {
  #pending: Amendment[];
  /** Why the last attempt at each job failed. */
  readonly #faults: { backup?: string; amendment?: string } = {};
  /** By `performance.now()`, since when a backup has been due. */
  #dueSince?: number;
  readonly #overdueStop = new AbortController();

  constructor(
    private readonly folder: BackupFolder,
    private readonly services: readonly Service[],
  ) {
    folder.removeTemporaryFiles();
    this.#pending = folder.pending();
  }

  get pendingAmendments(): number {
    return this.#pending.length;
  }

  problems(): string[] {
    const { backup, amendment } = this.#faults;
    const isOverdue = this.#dueSince !== undefined && performance.now() - this.#dueSince > HOUR_MS;
    return [
      backup ? `The daily backup failed. ${backup}` : isOverdue && "The daily backup is overdue.",
      amendment && `Erasures and revocations could not be made in the automatic backups. ${amendment}`,
    ].filter((problem) => typeof problem === "string");
  }

  /** Looks at every schema before any is changed, so newer data is refused whole and untouched. */
  async beforeMigration(database: Database): Promise<void> {
    mkdirSync(this.folder.path, { recursive: true, mode: 0o700 });
    const states = await Promise.all(this.services.map((service) => service.inspect(database)));
    if (!states.some(({ outdated }) => outdated)) return;
    await this.make(
      database,
      this.services.filter((_, index) => states[index]?.exists),
      Date.now(),
    );
  }

  /** Records amendments durably. Once this returns, a restore from any of the backups applies them. */
  amend(amendments: readonly Amendment[]): void {
    const pending = [...this.#pending, ...amendments];
    this.folder.setPending(pending);
    this.#pending = pending;
  }

  /** Makes and amends backups, one job at a time. Returns the way to end it. */
  keep(database: Database, logger: Logger): () => Promise<void> {
    const stopping = new AbortController();
    const attempt = async (job: "backup" | "amendment", work: () => Promise<void>): Promise<void> => {
      try {
        await work();
        this.#faults[job] = undefined;
      } catch (err) {
        if (this.#overdueStop.signal.aborted) return;
        this.#faults[job] = causeOf(err);
        logger.error({ err, job }, "automatic backups failed");
      }
    };
    const loop = async (): Promise<void> => {
      for (let checkedAt = Number.NEGATIVE_INFINITY; ; ) {
        const isTimeToCheck = performance.now() - checkedAt >= CHECK_MS;
        if (isTimeToCheck || !this.#faults.amendment) await attempt("amendment", () => this.amendAll());
        if (stopping.signal.aborted) return;
        if (isTimeToCheck) {
          checkedAt = performance.now();
          await attempt("backup", () => this.makeIfDue(database, Date.now()));
        }
        await setTimeout(AMEND_MS, undefined, { signal: stopping.signal, ref: false }).catch(() => {});
      }
    };
    const running = loop();
    return async () => {
      stopping.abort();
      await Promise.race([running, setTimeout(STOP_TIMEOUT_MS, undefined, { ref: false })]);
      this.#overdueStop.abort();
    };
  }

  async makeIfDue(database: Database, now: number): Promise<void> {
    const newest = this.folder.newest(now);
    if (newest && !isFromTheFuture(newest, now) && now - newest.madeAt < DAY_MS) return;
    this.#dueSince ??= performance.now();
    // A restore that has not finished is a problem of its own, and half of it must not replace a backup.
    await this.make(database, this.services, now).catch((error) => {
      if (!(error instanceof ShoalError && error.problem.code === "restoring")) throw error;
    });
    this.#dueSince = undefined;
  }

  /** A kill in the middle leaves each backup whole, and the amendments pending. */
  async amendAll(): Promise<void> {
    const amendments = this.#pending;
    if (amendments.length === 0) return;
    // The newest first: it is the one that people copy elsewhere.
    for (const backup of this.folder.backups().reverse()) {
      await rewriteBackup(backup.path, amendments, this.#overdueStop.signal).catch(async (error) => {
        if (this.#overdueStop.signal.aborted || !(await isDamaged(backup.path))) throw error;
        this.folder.markDamaged(backup);
      });
    }
    const since = this.#pending.slice(amendments.length);
    this.folder.setPending(since);
    this.#pending = since;
  }

  private async make(database: Database, services: readonly Service[], now: number): Promise<void> {
    const sources = services.map((service) => [service.name, service.archive(database)] as const);
    const heads = await Promise.all(sources.map(([, source]) => source.positions()));
    if (heads.flat().length === 0) return;
    const file = this.folder.pathFor(now);
    await writeBackup(file, sources);
    // The time is set by hand, because a network drive would date the file by its own clock.
    utimesSync(file, new Date(now), new Date(now));
    // Backups dated in the future are counted apart. Either they or today's clock may be wrong, so neither group may
    // push the other out.
    const backups = this.folder.backups();
    for (const future of [true, false]) {
      const kind = backups.filter((backup) => isFromTheFuture(backup, now) === future);
      for (const { path } of kind.slice(0, -KEPT)) rmSync(path);
    }
  }
}

function isDamaged(file: string): Promise<boolean> {
  return checkBackup(file).then(
    () => false,
    (error) => error instanceof ShoalError && error.problem.code === "damaged_backup",
  );
}

/** Anyone may read it in `/readyz`, so it names no path. */
function causeOf(error: unknown): string {
  if (error instanceof ShoalError && error.problem.code === "damaged_store") return error.message;
  if (isCorruption(error)) return "The database is damaged. Run: shoal verify";
  return (error as NodeJS.ErrnoException).code === "ENOSPC"
    ? "The disk is full."
    : "The server's log has the cause.";
}
