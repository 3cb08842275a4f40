import { connectPostgres, EventStore } from "@shoal/event-store";
import { eventTypes } from "@shoal/queries/events";
import { recordsProjection } from "@shoal/queries/model/projection";
import { contains } from "@shoal/queries/query/substrings";
import { saveRecord } from "@shoal/queries/records/commands";
import { References } from "@shoal/queries/references/references";
import { sql } from "drizzle-orm";
import { afterAll, expect, test } from "vitest";
import { testPostgres } from "../support/backends.ts";

const postgres = await testPostgres();
const admin = connectPostgres(postgres.url);
const url = new URL(postgres.url);
const [{ name }] = await admin.db.execute(sql`select current_database() as name`);
await admin.db.execute(sql`create role shoal_queries login password 'test'`);
await admin.db.execute(sql`grant create on database ${sql.identifier(String(name))} to shoal_queries`);
const database = connectPostgres(Object.assign(url, { username: "shoal_queries", password: "test" }).href);
const store = await EventStore.open(database, {
  name: "queries",
  migrations: new URL("../../services/queries/migrations", import.meta.url),
  events: eventTypes,
  projections: [recordsProjection],
});

const save = (input, origin) => store.execute(saveRecord, { author: undefined, input }, origin);

afterAll(async () => {
  await Promise.all([admin.close(), database.close()]);
  await postgres.stop();
});

test("a role of its own can migrate and rebuild, and a rebuild keeps every index", async () => {
  const indexes = async () =>
    (
      await store.db.execute(sql`select indexdef from pg_indexes where schemaname = 'queries' order by 1`)
    ).map(({ indexdef }) => indexdef);
  const before = await indexes();
  expect(before).toContainEqual(expect.stringMatching(/queries\.records .*gin_trgm_ops/));
  await store.rebuild();
  expect(await indexes()).toEqual(before);
});

test("a rename that was cut off reaches its referrers later, once, in its author's name", async () => {
  const origin = { space: "s", actor: "ann", traceId: "t" };
  await save({ id: "k", name: "Berg", fields: {} }, origin);
  await save({ id: "call", name: "Call", fields: { With: [{ ref: "k" }] } }, origin);
  await save({ id: "k", name: "Rossi", fields: {} }, origin);
  await save({ id: "k", tags: ["person"], fields: {} }, { ...origin, actor: "bob" });

  const replica = () => new References(store, new AbortController().signal).catchUpEverywhere();
  await Promise.all([replica(), replica()]);
  expect((await store.read("s", { after: 4, limit: 10 })).events).toMatchObject([
    {
      type: "ReferencesRenamed",
      actor: "ann",
      data: { version: 1, record: { fields: [["With", [{ text: "Rossi" }]]] } },
    },
  ]);
});

test.each([
  ["~", undefined],
  ["ab", undefined],
  ["a~", undefined],
  ["tja", 1],
  ["r&d", 1],
  ["Иванова", 1],
])("a search of names for %s never reads their whole index", async (text, rowsFromIndex) => {
  const origin = { space: "names", actor: "ann", traceId: "t" };
  for (const [id, name] of Object.entries({ a: "Katja", b: "R&D", c: "Иванова" }))
    await save({ id, name, fields: {} }, origin);
  const plan = await database.transaction(async (tx) => {
    await tx.execute(sql`set local enable_seqscan = off`);
    return tx.execute(
      sql`explain analyze select from queries.records where ${contains(sql`folded_name`, text)}`,
    );
  });
  const rows = /on records_by_name .*?actual.*? rows=(\d+)/.exec(JSON.stringify(plan))?.[1];
  expect(rows && Number(rows)).toBe(rowsFromIndex);
});
