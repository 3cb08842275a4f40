// The files are the queue: whatever the server lacks is still in them.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { releaseMemoryAtRest } from "@shoal/config/at-rest";
import { defaultConfigFile } from "@shoal/config/paths";
import type { Readiness } from "@shoal/contracts/backup";
import { failure } from "@shoal/contracts/problem";
import { embeddedObjectOf } from "@shoal/importers/conversations/json";
import { ensureServer, findServer, type Server } from "../../client/connect.ts";
import { send } from "../../client/http.ts";
import { contentOf } from "../../remote.ts";
import { printable } from "../../terminal/output.ts";
import type { ImportOptions } from "../options.ts";
import { FileTracker, type Outlet } from "./file-tracker.ts";
import { follow, followedFor } from "./followed.ts";
import { CALL_TIMEOUT_MS, JobProcess } from "./job-process.ts";
import type { RunJob } from "./jobs.ts";

const TICK_MS = 100;
const CHECK_PAUSE_MS = 1000;
/** A server answers from its database, so asking every second would keep it from resting. */
const ASK_SERVER_MS = 60_000;

/** Follows the files until it is stopped, through any trouble with the server. */
export async function watch(paths: string[], options: ImportOptions): Promise<never> {
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(0));
  const watcher = new Watcher(paths, options);
  process.once("exit", () => watcher.close());
  void releaseMemoryAtRest();
  console.error("Watching for changes. Stop with Ctrl-C.");
  for (;;) {
    await watcher.tick();
    await setTimeout(TICK_MS);
  }
}

class Watcher implements Outlet {
  private readonly named?: FileTracker;
  private local?: FileTracker;
  private readonly jobs = new JobProcess();
  /** What earlier commands left to be followed, by its entry. */
  private remembered = new Map<string, FileTracker>();
  private readonly troubles = new Map<object, string>();
  private readonly warned = new Set<string>();
  private configText?: string;
  private rules = "";
  private databaseId?: string;
  private checkAt = 0;
  /** When the server last named its database, and the record that the local server had left by then. */
  private asked?: { at: number; record?: string };
  private mayStartServer = true;
  private isRemembered = false;

  constructor(
    private readonly paths: string[],
    private readonly options: ImportOptions,
  ) {
    if (paths.length > 0) this.named = this.trackerOf(paths, { ...options, local: false });
  }

  async tick(): Promise<void> {
    if (performance.now() >= this.checkAt) await this.attempt(this, () => this.checkSurroundings());
    // Nothing is sent under rules that cannot be read.
    if (this.troubles.has(this)) return;
    for (const tracker of this.trackers())
      if (tracker.isDue) await this.attempt(tracker, () => tracker.look());
    if (this.isRemembered || !this.named?.followsRecords || this.troubles.has(this.named)) return;
    this.isRemembered = true;
    await follow(this.paths, this.options);
    console.error(
      "With shoal autostart on, this goes on in the background, until: shoal import PATH --unwatch",
    );
  }

  readonly run: RunJob = async (name, job) => {
    const server = name === "settings" ? undefined : await this.server();
    return this.jobs.run({ name, job, server }) as never;
  };

  /** Prints each warning only once, since a bad line is read again whenever its file grows. */
  readonly warn = (warning: string): void => {
    if (!this.warned.has(warning)) console.error(printable(warning));
    this.warned.add(warning);
  };

  announce(summary: string): void {
    console.log(summary);
  }

  close(): void {
    for (const tracker of this.trackers()) tracker.close();
  }

  /** A server that was stopped stays stopped; one that restarts may have a new address. */
  private async server(): Promise<Server> {
    const server = await (this.mayStartServer ? ensureServer : findServer)(this.options);
    this.mayStartServer = false;
    if (!server) throw failure("unavailable", "not_running", "The server is not running.");
    this.databaseId ??= await this.currentDatabaseId();
    return server;
  }

  private trackerOf(paths: readonly string[], options: ImportOptions): FileTracker {
    return new FileTracker(
      paths.map((path) => [path]),
      options,
      this,
    );
  }

  private trackers(): FileTracker[] {
    return [this.named ?? [], this.local ?? [], ...this.remembered.values()].flat();
  }

  private async attempt(subject: object, step: () => Promise<void>): Promise<void> {
    const trouble = await step().then(
      () => undefined,
      (error: Error) => error.message,
    );
    if (trouble === this.troubles.get(subject)) return;
    console.error(trouble ? `${printable(trouble)} Trying again; nothing is lost.` : "Caught up.");
    if (trouble) this.troubles.set(subject, trouble);
    else this.troubles.delete(subject);
  }

  /** New rules admit other files, and a restored database lacks what came after its backup. */
  private async checkSurroundings(): Promise<void> {
    this.checkAt = performance.now() + CHECK_PAUSE_MS;
    const [rules, databaseId] = [
      await this.currentRules(),
      (await this.databaseIdIfDue()) ?? this.databaseId,
    ];
    if (rules !== this.rules || databaseId !== this.databaseId)
      for (const each of this.trackers()) each.reset();
    [this.rules, this.databaseId] = [rules, databaseId];
    if (this.local) this.followRemembered();
  }

  private async currentRules(): Promise<string> {
    const { config, local } = this.options;
    const text = contentOf(config ?? defaultConfigFile());
    if (text === this.configText) return this.rules;
    this.configText = undefined;
    const { rules, notice, localFolders } = await this.run("settings", { config });
    this.configText = text;
    if (notice) this.warn(notice);
    if (local) this.local ??= new FileTracker(localFolders, this.options, this);
    return rules;
  }

  private followRemembered(): void {
    const before = this.remembered;
    const { data, dataTyped, config } = this.options;
    const entries = followedFor(this.options).filter(
      ({ paths }) => !paths.some((path) => this.paths.includes(path)),
    );
    this.remembered = new Map(
      entries.map((entry) => {
        const key = JSON.stringify(entry);
        return [
          key,
          before.get(key) ??
            this.trackerOf(entry.paths, { data, dataTyped, config, ...entry.options, watch: true }),
        ];
      }),
    );
    for (const [key, tracker] of before) if (!this.remembered.has(key)) tracker.close();
  }

  /** A local server starts anew for a restore, which shows in its record, so then it is asked at once. */
  private async databaseIdIfDue(): Promise<string | undefined> {
    const [at, record] = [performance.now(), contentOf(join(this.options.data, "server.json"))];
    if (this.asked && this.asked.record === record && at < this.asked.at + ASK_SERVER_MS) return undefined;
    const databaseId = await this.currentDatabaseId();
    this.asked = databaseId === undefined ? undefined : { at, record };
    return databaseId;
  }

  private async currentDatabaseId(): Promise<string | undefined> {
    const server = await findServer(this.options);
    if (!server) return undefined;
    const request = {
      headers: { authorization: `Bearer ${server.token}` },
      signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
    };
    const reply = await send(`${server.url}/readyz`, request).catch(() => undefined);
    return (embeddedObjectOf(reply?.text) as Partial<Readiness>).database_id;
  }
}
