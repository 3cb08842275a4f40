import { failure } from "@shoal/contracts";
import pLimit from "p-limit";
import postgres from "postgres";
import type { Database } from "./database.ts";
import { DRIVER_OPTIONS, drizzleOver, preparedTexts, type Send, sender } from "./driver.ts";
import { tablesWithText } from "./introspection.ts";
import { Scheduler } from "./scheduler.ts";
import { transact } from "./transaction.ts";

/** Of the driver's ten connections, how many background work may hold, and how many one space's ad hoc reads. */
const LANE_WIDTH = 3;

/** `vacuum full` locks a table while it rewrites it, so a larger one gets a plain vacuum. */
const MAX_LOCKED_BYTES = 16 * 2 ** 20;

const SETTINGS = {
  // An acknowledgement promises durability, whatever the server's default.
  synchronous_commit: "on",
  // A frozen replica must not keep a space's lock.
  idle_in_transaction_session_timeout: 5000,
  // Our statements take milliseconds; compiling one takes longer.
  jit: "off",
};
const SET_LOCALLY = `select ${Object.entries(SETTINGS).map(([name, value]) => `set_config('${name}', '${value}', true)`)}`;
const PROTOCOL_VIOLATION = "08P01";

const REFUSALS: Record<string, string> = {
  "28P01": "refused the user or the password. Correct them",
  "28000": "does not let this user in. Check the user, and the server's pg_hba.conf",
  "3D000": "has no such database. Create it, or correct its name",
};

/** Connects, and says what is wrong if that fails. No message repeats the URL, which holds a password. */
export async function openPostgres(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw failure(
      "invalid",
      "invalid_setting",
      "The database's URL must look like postgres://user:password@host:5432/database, with special characters percent-encoded.",
    );
  }
  let database = connectPostgres(url);
  try {
    if (await keepsSettings(database)) return database;
    await database.close();
    database = connectPostgres(url, { pooled: true });
    await database.transaction(async () => {});
    return database;
  } catch (error) {
    await database.close();
    const code = String((error as { code?: string }).code);
    const cause = REFUSALS[code] ?? `cannot be reached (${code}). Start it, or correct its address`;
    throw failure(
      "unavailable",
      "database_unavailable",
      `The Postgres of SHOAL_DATABASE_URL or --database-url ${cause}.`,
    );
  }
}

/** A pooler such as PgBouncer refuses the settings that come with a connection, or is told to drop them. */
async function keepsSettings(database: Database): Promise<boolean> {
  const probe = "select where current_setting('idle_in_transaction_session_timeout') = '5s'";
  try {
    return (await database.transaction(async (tx) => tx.execute(probe))).length > 0;
  } catch (error) {
    const { code, cause } = error as { code?: string; cause?: { code?: string } };
    if ((code ?? cause?.code) === PROTOCOL_VIOLATION) return false;
    throw code ? error : (cause ?? error);
  }
}

/** Behind a pooler, each transaction makes the settings for itself. */
export function connectPostgres(url: string, { pooled = false } = {}): Database {
  const sql = postgres(url, {
    ...DRIVER_OPTIONS,
    connect_timeout: 5,
    backoff: (attempt) => Math.min(1, 0.05 * 2 ** attempt),
    connection: { application_name: "shoal", ...(!pooled && SETTINGS) },
  });

  async function holding<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    const holder = await sql.reserve();
    try {
      await holder`select pg_advisory_lock(hashtext(${name}))`;
      return await work();
    } finally {
      await holder`select pg_advisory_unlock(hashtext(${name}))`.finally(() => holder.release());
    }
  }
  // Each waiter would take a connection, and enough of them would leave the holder none to work with.
  const exclusiveLane = pLimit(1);
  const scheduler = new Scheduler(LANE_WIDTH);

  const adHoc = drizzleOver(sender(sql, false));
  const staysPrepared = preparedTexts();

  /** Only a superuser reaches the WAL and the planner's statistics. docs/cluster.md has the operator's part. */
  async function scrub(
    schema: string,
    only: readonly string[] | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    for (const { qualified, bytes } of await tablesWithText(adHoc, schema, only)) {
      signal.throwIfAborted();
      const connection = await sql.reserve();
      try {
        // Every call queues behind the wait for a table's lock.
        await connection`set lock_timeout = '200ms'`;
        await connection.unsafe(`vacuum (full ${bytes <= MAX_LOCKED_BYTES}, analyze) ${qualified}`);
      } finally {
        await connection`reset lock_timeout`.finally(() => connection.release());
      }
    }
  }

  return {
    db: drizzleOver(sender(sql, true)),
    adHoc,
    adHocFor: ({ space, signal }, { recurring = false } = {}) =>
      drizzleOver((...statement) => {
        const prepare = recurring && staysPrepared(statement[0]);
        return scheduler.inTurn(space, signal, () => cancellable(sql, signal, statement, prepare));
      }),
    scheduler,
    embedded: false,
    polled: (read) => read,
    transaction(work, options) {
      const run = () => transact(sql, work, options, pooled ? SET_LOCALLY : undefined);
      return options?.background ? scheduler.background(run) : run();
    },
    exclusively: (name, work) => exclusiveLane(() => holding(name, work)),
    scrub,
    close: () => sql.end({ timeout: 5 }),
  };
}

/** Runs a statement on a connection of its own, and cancels it when `signal` fires. */
async function cancellable(
  sql: postgres.Sql,
  signal: AbortSignal,
  statement: Parameters<Send>,
  prepare: boolean,
): Promise<unknown[]> {
  const connection = await sql.reserve();
  const backend = connection`select pg_backend_pid() as pid`.then(
    ([row]) => row?.pid,
    () => undefined,
  );
  let cancelling: Promise<unknown> | undefined;
  const cancel = (): void => {
    cancelling = backend.then((pid) => sql`select pg_cancel_backend(${pid})`).catch(() => {});
  };
  signal.addEventListener("abort", cancel);
  try {
    signal.throwIfAborted();
    return await sender(connection, prepare)(...statement);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener("abort", cancel);
    // A cancellation that is still on its way would hit the connection's next user.
    await (cancelling ?? backend);
    connection.release();
  }
}
