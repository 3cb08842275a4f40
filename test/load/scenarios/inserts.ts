import assert from "node:assert";
import { sql } from "drizzle-orm";
import { launch } from "../../support/launch.ts";
import { newUser } from "../../support/user.ts";
import { conversationOf } from "../harness/data-set.ts";
import { bareEngineOf } from "../harness/engine.ts";
import { compare } from "../harness/measure.ts";
import { Prose } from "../harness/prose.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";

const SPACES = 8;

export default {
  about: "Durable inserts from 32 callers, beside a bare transaction for each on the same kind of engine.",
  async run({ mode, seed }) {
    const prose = new Prose(seed);
    const [shoal, twin] = [await launch({ mode }), await launch({ mode })];
    const { db, transaction, close } = await bareEngineOf(twin);
    await db.execute(sql`create table bare_head as select 0::bigint as position`);
    await db.execute(sql`create table bare_log (position bigint primary key, data json)`);
    const sessions = await Promise.all(
      Array.from({ length: SPACES }, () => openLoadSession(shoal.url, newUser(shoal).token)),
    );
    let next = 1e7;
    const insertInto = (spaces: number) => async () => {
      const reply = await sessions[next % spaces].tool("memory_insert", {
        conversation_json: conversationOf(prose, next++, 1),
      });
      assert(reply.includes('"deduplicated":false'));
    };
    const bareAppend = () =>
      transaction(async (tx) => {
        const [{ position }] = await tx.execute(
          sql`update bare_head set position = position + 1 returning position`,
        );
        await tx.execute(
          sql`insert into bare_log values (${position}, ${JSON.stringify(conversationOf(prose, next++, 1))})`,
        );
      });
    printTable(
      await compare({
        "memory_insert, one space": insertInto(1),
        [`memory_insert, ${SPACES} spaces`]: insertInto(SPACES),
        "bare appends": bareAppend,
      }),
    );
    await close();
    await Promise.all([shoal.stop(), twin.stop()]);
  },
} satisfies Scenario;
