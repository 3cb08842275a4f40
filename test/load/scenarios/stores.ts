import assert from "node:assert";
import { join } from "node:path";
import type { Database } from "@shoal/event-store";
import { cell, copyInto } from "@shoal/event-store/database/copy";
import { sql } from "drizzle-orm";
import { type Launched, launch, type Mode } from "../../support/launch.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { owner } from "../../support/user.ts";
import { batchesOf, importBatches, TURNS } from "../harness/data-set.ts";
import { bareEngineOf } from "../harness/engine.ts";
import { median, secondsOf } from "../harness/measure.ts";
import { Prose } from "../harness/prose.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";

const BULK_ROWS = 1000;
const ROUNDS = 5;

/** A table's rows as statements that fill its twin, a thousand to each. */
const BARE_WAYS = {
  async insert({ db }: Database, table: string) {
    const twin = sql.raw(`public.${table}`);
    const batches = await db.execute<{ rows: string }>(sql`
      select json_agg(whole)::text as rows from ${batched(table)} group by batch order by batch`);
    return batches.map(
      ({ rows }) =>
        sql`insert into ${twin} select * from json_populate_recordset(null::${twin}, ${rows}::json)`,
    );
  },
  async COPY({ db }: Database, table: string) {
    const [{ texts }] = await db.execute<{ texts: string }>(sql`
      select string_agg(format('(whole).%I::text', column_name), ', ' order by ordinal_position) as texts
      from information_schema.columns where table_schema = 'memory' and table_name = ${table}`);
    const batches = await db.execute<{ rows: unknown[][] }>(sql`
      select json_agg(array[${sql.raw(texts)}]) as rows from ${batched(table)} group by batch order by batch`);
    return batches.map(({ rows }) =>
      copyInto(
        `public.${table}`,
        rows.map((row) => row.map(cell).join("\t")),
      ),
    );
  },
};

const batched = (table: string) =>
  sql.raw(`(select whole, row_number() over () / ${BULK_ROWS} as batch from memory.${table} whole) numbered`);

/** Times only the storing, in empty twins of the tables with the same indexes. */
async function bareSeconds(engine: Database, way: keyof typeof BARE_WAYS, tables: string[]) {
  const { db } = engine;
  let seconds = 0;
  for (const table of tables) {
    const statements = await BARE_WAYS[way](engine, table);
    await db.execute(sql.raw(`create table public.${table} (like memory.${table} including all)`));
    for (const statement of statements) seconds += await secondsOf(() => db.execute(statement));
    await db.execute(sql.raw(`drop table public.${table}`));
  }
  return seconds;
}

const commandSeconds = (shoal: Launched, ...args: string[]) =>
  secondsOf(async () => assert.equal((await owner(shoal).cli(args)).code, 0));

/** Each round has new servers, as a user's first import or a restore has. */
async function round(mode: Mode, batches: object[][]) {
  const scratch = scratchFolder();
  const file = join(scratch.path, "backup");
  const [source, target] = [await launch({ mode }), await launch({ mode })];
  const session = await openLoadSession(source.url, source.ownerToken);
  // A space that has been searched is indexed as it grows.
  await session.api("memory_search", { query: "anything" });
  const imported = await secondsOf(() => importBatches(session, batches));
  const rebuilt = await commandSeconds(source, "rebuild", "memory");
  const backedUp = await commandSeconds(source, "backup", file);
  const restored = await commandSeconds(target, "restore", file);
  // It would index what it restored while the bare engine is timed.
  await target.stop();

  const engine = await bareEngineOf(source);
  const rows = [];
  // Shoal uses COPY only on the embedded engine.
  for (const way of engine.embedded ? (["insert", "COPY"] as const) : (["insert"] as const)) {
    const log = await bareSeconds(engine, way, ["events"]);
    const readModel = await bareSeconds(engine, way, ["memories", "messages"]);
    rows.push(
      { work: "import", seconds: imported, way, bare: log + readModel },
      { work: "rebuild", seconds: rebuilt, way, bare: readModel },
      { work: "restore", seconds: restored, way, bare: log + readModel },
    );
  }
  await engine.close();
  await source.stop();
  scratch.remove();
  return { rows, backedUp };
}

export default {
  about: "Import, rebuild and restore beside the bare engine. --size: messages.",
  async run({ mode, seed, size = 100_000 }) {
    const batches = [...batchesOf(new Prose(seed), 0, size / TURNS)];
    const rounds: Awaited<ReturnType<typeof round>>[] = [];
    while (rounds.length < ROUNDS) rounds.push(await round(mode, batches));
    const compared = rounds[0].rows.map(({ work, way }, place) => {
      const times = rounds.map(({ rows }) => rows[place]);
      const shares = times.map(({ seconds, bare }) => bare / seconds);
      return {
        work,
        "messages/s": size / median(times.map(({ seconds }) => seconds)),
        beside: `bare ${way}`,
        "its messages/s": size / median(times.map(({ bare }) => bare)),
        share: median(shares),
        least: Math.min(...shares),
        most: Math.max(...shares),
      };
    });
    printTable([
      ...compared,
      { work: "backup", "messages/s": size / median(rounds.map(({ backedUp }) => backedUp)) },
    ]);
  },
} satisfies Scenario;
