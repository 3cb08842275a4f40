import { setMaxListeners } from "node:events";
import { setTimeout } from "node:timers/promises";
import {
  type Fact,
  logOperations,
  noticeSubject,
  type Operation,
  ShoalError,
  subjectOf,
} from "@shoal/contracts";
import { HOUR_MS } from "@shoal/contracts/time";
import {
  Archive,
  EventStore,
  type Follower,
  headsOf,
  logTablesOf,
  migrationState,
  StoredCheckpoints,
  Subscription,
} from "@shoal/event-store";
import { Admission } from "./admission.ts";
import { backupHandlers } from "./backup-handlers.ts";
import { type AnyHandler, dispatcher } from "./dispatch.ts";
import { StoreHealth } from "./health.ts";
import { logHandlers } from "./log-handlers.ts";
import { maskHandlers } from "./mask-handlers.ts";
import { watchLag, watchQueueDepth } from "./metrics.ts";
import { remoteLog } from "./remote-log.ts";
import { SCRUB_MS, Scrubber } from "./scrubber.ts";
import type { Environment, RunningService, Service, ServiceContext, ServiceDefinition } from "./service.ts";

/** Delays the first background tasks, which would hold up the services that are still starting on this database. */
const FIRST_TASK_MS = 250;
const CLOCK_TICK_MS = 10 * 60_000;

export function defineService<Event extends Fact, Declared extends Record<string, Operation>>(
  definition: ServiceDefinition<Event, Declared>,
): Service {
  const { name, migrations } = definition;
  return {
    name,
    migrations,
    async inspect({ db }) {
      const { applied, pending } = await migrationState(db, name, migrations);
      const exists = applied > 0;
      const hasEvents = exists && (await headsOf(db, logTablesOf(name))).length > 0;
      return { exists, outdated: exists && pending.length > 0, hasEvents };
    },
    archive: (database) => new Archive(database, name, logTablesOf(name), definition.sideTables),
    start: (environment) => run(definition, environment),
  };
}

async function run<Event extends Fact, Declared extends Record<string, Operation>>(
  definition: ServiceDefinition<Event, Declared>,
  environment: Environment,
): Promise<RunningService> {
  const { name, followers = [] } = definition;
  const { bus, database } = environment;
  const logger = environment.logger.child({ service: name });

  const store = await EventStore.open(database, definition);
  store.onCommit((space, events) =>
    bus.publish(noticeSubject(name), {
      space,
      position: events.at(-1)?.position,
      types: [...new Set(events.map(({ type }) => type))],
    }),
  );

  watchQueueDepth(name, () => store.queueDepth);

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const loops: Promise<void>[] = [];
  const every: ServiceContext<Event>["every"] = (intervalMs, task) => {
    const report = (err: unknown): void => {
      if (err !== stopping.signal.reason) logger.error({ err }, "background task failed");
    };
    loops.push(repeat(intervalMs, stopping.signal, () => task(stopping.signal).catch(report)));
  };
  const context: ServiceContext<Event> = { ...environment, logger, store, every, stopping: stopping.signal };
  const parts = await definition.start(context);
  every(HOUR_MS, async () => store.dropOldReceipts(await store.expiryTime()));
  // Reading the expiry clock also advances it, so it is read regularly even when nothing expires.
  every(CLOCK_TICK_MS, async () => void (await store.expiryTime()));
  const scrubber = new Scrubber(store, environment.amendBackups);
  every(SCRUB_MS, () => scrubber.scrub());
  const health = new StoreHealth(store, scrubber, environment.awaitsRestore);

  const subscriptions = followers.map((follower) => follow(follower, context));
  const operations: Operation[] = Object.values({ ...definition.operations, ...logOperations(name) });
  const shared = Object.entries({
    ...logHandlers(name, context, parts, subscriptions, health),
    ...backupHandlers(store, health),
    ...maskHandlers(definition, parts, context, subscriptions),
  });
  const handlers: Record<string, unknown> = {
    ...parts.handlers,
    ...Object.fromEntries(shared.map(([suffix, handler]) => [`${name}_${suffix}`, handler])),
  };
  const options = {
    logger,
    health,
    secret: environment.secret,
    admission: new Admission(database.scheduler),
    scheduler: database.scheduler,
  };
  const servings = operations.map((operation) =>
    bus.serve(subjectOf(operation), dispatcher(operation, handlers[operation.name] as AnyHandler, options)),
  );
  await bus.flush();

  let windingDown: Promise<unknown> | undefined;
  async function windDown(): Promise<void> {
    stopping.abort();
    scrubber.windDown();
    windingDown ??= Promise.all([
      ...subscriptions.map((subscription) => subscription.stop()),
      ...loops,
      parts.stop?.(),
    ]);
    await windingDown;
  }
  return {
    windDown,
    async stop() {
      await Promise.all([windDown(), ...servings.map((stopServing) => stopServing())]);
      // One last scrub, so that no erased text stays on disk. In a cluster, another replica will do it.
      if (database.embedded) await scrubber.scrub().catch((err) => logger.error({ err }, "the scrub failed"));
    },
  };
}

async function repeat(intervalMs: number, signal: AbortSignal, task: () => Promise<void>): Promise<void> {
  const pause = (ms: number): Promise<boolean> => setTimeout(ms, true, { signal }).catch(() => false);
  for (let ms = FIRST_TASK_MS; await pause(ms); ms = intervalMs) await task();
}

function follow<Event extends Fact>(
  follower: Follower,
  { bus, store, logger }: ServiceContext<Event>,
): Subscription {
  const report = (err: unknown): void => {
    // A source that is down is no fault of ours, and the next poll tries again.
    const level = err instanceof ShoalError ? "debug" : "error";
    logger[level]({ err, follower: follower.name }, "follower is behind");
  };
  const subscription = new Subscription(
    follower,
    remoteLog(bus, follower.source, follower.types),
    new StoredCheckpoints(store.database, store.log.tables, follower),
    store.log.scrubs,
    report,
  );
  watchLag(follower.name, () => subscription.lag);
  return subscription;
}
