import type { Bus } from "@shoal/bus";
import type { Config } from "@shoal/config";
import type {
  Amendment,
  Caller,
  Fact,
  LogSource,
  Operation,
  OperationName,
  OperationNamed,
  Recorded,
  ServiceName,
} from "@shoal/contracts";
import type { Database, EventStore, Follower, Origin, StoreDefinition } from "@shoal/event-store";
import type { z } from "zod";
import type { Logger } from "./logger.ts";

/** One request, as its handler sees it. Pass it to `store.execute` as the command's origin. */
export interface Call extends Origin {
  caller: Caller;
  readonly signal: AbortSignal;
}

/** A handler gets valid input from a caller that has the scope. To refuse, it throws a `failure`. */
export type Handlers<Declared extends Record<string, Pick<Operation, "input" | "output">>> = {
  [Name in keyof Declared]: (
    input: z.output<Declared[Name]["input"]>,
    call: Call,
  ) => z.output<Declared[Name]["output"]> | Promise<z.output<Declared[Name]["output"]>>;
};

/** The handlers of the operations named, which one feature of a service answers. */
export type HandlersOf<Names extends OperationName> = Handlers<{ [Name in Names]: OperationNamed<Name> }>;

/** What a mode provides. */
export interface Environment {
  database: Database;
  bus: Bus;
  config: Config;
  /** Where `config` was read from, if not from the default place. */
  configFile?: string;
  logger: Logger;
  /** Signs tokens and sessions; the same in every process. */
  secret: string;
  /**
   * A private folder for files that the service derives from its log, such as an index. It is emptied when the database
   * is replaced, and is in no backup. The service removes erased text from it. Only the embedded database has one.
   */
  cacheFolder?: string;
  /** Hears of each change that the mode's own backups must follow. When it returns, no crash may lose them. */
  amendBackups?(amendments: readonly Amendment[]): void;
  /** Set if the database is empty and is to be restored into. Until that begins, calls are refused with this message. */
  awaitsRestore?: string;
  /** Resolves once the gateway listens. */
  gatewayUrl(): Promise<string>;
}

export interface ServiceContext<Event extends Fact> extends Environment {
  store: EventStore<Event>;
  /** Fires as the service begins to stop. */
  stopping: AbortSignal;
  /** Runs `task` soon after the start and then at intervals, never twice at once, until the service stops. A fault is logged. */
  every(intervalMs: number, task: (signal: AbortSignal) => Promise<void>): void;
}

/** What a service's `start` hands to the runtime. */
export interface ServiceParts<Event extends Fact, Declared extends Record<string, Operation>> {
  handlers: Handlers<Declared>;
  /** Those of a page of the log that an admin may read: none about what is private to another person. */
  readableEvents(events: Recorded<Event>[], call: Call): Recorded<Event>[] | Promise<Recorded<Event>[]>;
  /** Called on every replica once `shoal mask` has changed the logs: drop what was made of them, unless `store.cache` did it. */
  discardDerived?(): Promise<void>;
  /** Called as the stop begins, while calls are still in flight: end long waits and background work. */
  stop?(): Promise<void>;
}

export interface ServiceDefinition<Event extends Fact, Declared extends Record<string, Operation>>
  extends StoreDefinition<Event> {
  name: ServiceName;
  operations: Declared;
  followers?: readonly Follower[];
  /**
   * For `shoal mask`. Gets a stream's events in order, and returns the data of each as today's masker would have stored
   * it, with no digest left of the text before. It is pure, and leaves alone what needs no masking.
   */
  mask?(events: readonly Recorded<Event>[], where: { space: string; secret: string }): readonly unknown[];
  start(
    context: ServiceContext<Event>,
  ): ServiceParts<Event, Declared> | Promise<ServiceParts<Event, Declared>>;
}

export interface Service {
  name: ServiceName;
  migrations: URL;
  /** Looks at the service's schema without changing it. Data from a newer Shoal is refused. */
  inspect(database: Database): Promise<{ exists: boolean; outdated: boolean; hasEvents: boolean }>;
  archive(database: Database): LogSource;
  start(environment: Environment): Promise<RunningService>;
}

export interface RunningService {
  /** Ends long waits and background work. The service still answers. */
  windDown(): Promise<void>;
  /** Winds down, takes no more calls, and waits for those in flight. */
  stop(): Promise<void>;
}
