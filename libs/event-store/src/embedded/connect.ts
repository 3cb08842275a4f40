import pLimit from "p-limit";
import postgres from "postgres";
import type { Database } from "../database/database.ts";
import { DRIVER_OPTIONS, drizzleOver, preparedTexts, sender } from "../database/driver.ts";
import { isMissingTable } from "../database/errors.ts";
import { Scheduler } from "../database/scheduler.ts";
import { transact } from "../database/transaction.ts";
import type { Engine } from "./engine.ts";
import { DROP_UNFINISHED_REWRITE } from "./rewrite.ts";
import { scrub } from "./scrub.ts";
import { dueUpkeep } from "./upkeep.ts";

const UPKEEP_DELAY_MS = 1000;

/** Speaks to PGlite through the same driver as to a Postgres server. */
export async function connectEngine(engine: Engine, onCrash: (error: Error) => void): Promise<Database> {
  const sql = postgres({
    ...DRIVER_OPTIONS,
    username: "postgres",
    database: "postgres",
    ssl: false,
    max: 1,
    max_lifetime: null,
    idle_timeout: 0,
    socket: () => engine.socket,
  });

  const scheduler = new Scheduler(1);
  const [sendPrepared, sendAdHoc] = [sender(sql, true), sender(sql, false)];
  const staysPrepared = preparedTexts();
  const exclusiveLane = pLimit(1);

  let transactions = 0;
  let endedTransactions = 0;
  let upkeepTimer: NodeJS.Timeout | undefined;
  let closing = false;

  function scheduleUpkeep(): void {
    const seen = transactions;
    upkeepTimer = setTimeout(async () => {
      try {
        for await (const statement of dueUpkeep(sql, () => transactions === seen))
          await scheduler.background(async () => sql.unsafe(statement));
      } catch (error) {
        // A replay may drop a table that was due. The next round takes up the rest.
        if (!closing && !isMissingTable(error)) onCrash(error as Error);
      }
      upkeepTimer = undefined;
      if (transactions !== seen && !closing) scheduleUpkeep();
    }, UPKEEP_DELAY_MS).unref();
  }

  const database: Database = {
    db: drizzleOver(sendPrepared),
    adHoc: drizzleOver(sendAdHoc),
    adHocFor: ({ space, signal }, { recurring } = {}) =>
      drizzleOver((...statement) => {
        const send = recurring && staysPrepared(statement[0]) ? sendPrepared : sendAdHoc;
        return scheduler.inTurn(space, signal, () => send(...statement));
      }),
    scheduler,
    embedded: true,
    polled<Result>(read: () => Promise<Result>) {
      let last: { endedBefore: number; result: Result } | undefined;
      return async () => {
        if (last?.endedBefore !== endedTransactions)
          last = { endedBefore: endedTransactions, result: await read() };
        return last.result;
      };
    },
    transaction(work, options) {
      transactions++;
      if (!upkeepTimer) scheduleUpkeep();
      const run = () => transact(sql, work, options).finally(() => endedTransactions++);
      return options?.background ? scheduler.background(run) : run();
    },
    exclusively: (_name, work) => exclusiveLane(work),
    scrub: (...request) => scrub(database, engine.folder, ...request),
    async close() {
      closing = true;
      clearTimeout(upkeepTimer);
      await sql.end({ timeout: 5 });
      await engine.stop();
    },
  };
  // A rewrite that a crash cut off has left a trigger, which would break once a migration changes its table.
  await sql.unsafe(DROP_UNFINISHED_REWRITE);
  return database;
}
