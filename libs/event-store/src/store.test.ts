import { randomUUID } from "node:crypto";
import { type Fact, refuse } from "@shoal/contracts";
import { and, eq, sql } from "drizzle-orm";
import { pgSchema, primaryKey, text } from "drizzle-orm/pg-core";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines } from "../../../test/support/engines.ts";
import {
  type Database,
  defineCommand,
  EventStore,
  type Follower,
  insertRows,
  isOneOf,
  logTablesOf,
  type Origin,
  type Projection,
  replacing,
  StoredCheckpoints,
  Subscription,
  sideRowsAfter,
  wholeNumber,
} from "./index.ts";

// A tiny service, in the schema of a real one so as to borrow its log's migration.
const schema = pgSchema("access");
const tables = logTablesOf(schema.schemaName);
const jars = schema.table(
  "test_jars",
  { space: text("space").notNull(), id: text("id").notNull(), coins: wholeNumber("coins").notNull() },
  (table) => [primaryKey({ columns: [table.space, table.id] })],
);
type JarEvent = Fact<"Filled", { coins: number; note?: string }> | Fact<"Smashed", object>;

const contents: Projection<JarEvent> = {
  name: "jars",
  version: 1,
  tables: [jars],
  async apply(tx, space, events) {
    const latest = [...new Map(events.map((event) => [event.stream, event])).values()];
    const filled = latest.flatMap((event) =>
      event.type === "Filled" ? [{ space, id: event.stream, coins: event.data.coins }] : [],
    );
    const smashed = latest.filter(({ type }) => type === "Smashed").map(({ stream }) => stream);
    await insertRows(tx, jars, filled, replacing(jars, [jars.space, jars.id]));
    await tx.delete(jars).where(and(eq(jars.space, space), isOneOf(jars.id, smashed)));
  },
};

const add = defineCommand({
  keys: ({ id }: { id: string; coins: number; note?: string }) => [id],
  async load(tx, space, inputs) {
    const rows = await tx
      .select()
      .from(jars)
      .where(
        and(
          eq(jars.space, space),
          isOneOf(
            jars.id,
            inputs.map(({ id }) => id),
          ),
        ),
      );
    return inputs.map(({ id }) => rows.find((row) => row.id === id)?.coins ?? 0);
  },
  decide(held, { id, coins, note }) {
    if (held + coins < 0) return refuse("conflict", "empty", "Not enough coins.");
    return {
      events: [{ type: "Filled" as const, stream: id, data: { coins: held + coins, note } }],
      result: held + coins,
    };
  },
});
const smash = defineCommand({
  keys: (id: string) => [id],
  load: async (_tx, _space, ids) => ids,
  decide: (id) => ({ events: [{ type: "Smashed" as const, stream: id, data: {} }], result: "smashed" }),
});

const definition = {
  name: "access",
  migrations: new URL("../../../services/access/migrations", import.meta.url),
  events: { Filled: {}, Smashed: { erases: true as const } },
  projections: [contents],
};

describe.each(["PGlite", "Postgres"] as const)("on %s", (engine) => {
  let database: Database;
  let store: EventStore<JarEvent>;
  let dispose: () => unknown;
  const inNewSpace = (): Origin => ({ space: randomUUID(), actor: "tester", traceId: "trace" });
  const eventsOf = async ({ space }: Origin) => (await store.read(space, { after: 0, limit: 5000 })).events;
  const jarsOf = ({ space }: Origin) =>
    store.db
      .select({ id: jars.id, coins: jars.coins })
      .from(jars)
      .where(eq(jars.space, space))
      .orderBy(jars.id);

  beforeAll(async () => {
    ({ database, dispose } = await engines[engine]());
    await EventStore.open(database, { ...definition, projections: [] });
    await database.db.execute(
      sql`create table ${jars} (space text not null, id text not null, coins bigint not null, constraint jar_key primary key (space, id))`,
    );
    await database.db.execute(sql`create index jars_by_coins on ${jars} (coins)`);
    store = await EventStore.open(database, definition);
  });
  afterAll(async () => {
    await database.close();
    await dispose();
  });

  test("a side table is backed up before the migration that adds a column to it", async () => {
    const labels = schema.table("test_labels", { id: text("id"), colour: text("colour") });
    await database.db.execute(sql`create table ${labels} as select 'a' as id`);
    expect(await sideRowsAfter(database, labels, "")).toEqual([{ id: "a" }]);
  });

  test("concurrent commands share a commit, and positions have no gaps", async () => {
    const origin = inNewSpace();
    const commits: number[] = [];
    store.onCommit((space, events) => space === origin.space && commits.push(events.length));
    await Promise.all(
      Array.from({ length: 32 }, (_, index) => store.execute(add, { id: `jar${index}`, coins: 1 }, origin)),
    );
    expect(commits).toEqual([32]);
    expect((await eventsOf(origin)).map(({ position }) => position)).toEqual(
      Array.from({ length: 32 }, (_, index) => index + 1),
    );
  });

  test("commands on one key run in order, and on one stream never decide on stale state", async () => {
    const origin = inNewSpace();
    const keyless = { ...add, keys: () => [] };
    for (const [id, command] of [
      ["a", add],
      ["b", keyless],
    ] as const) {
      expect(
        await Promise.all([1, 1, 1, 1].map((coins) => store.execute(command, { id, coins }, origin))),
      ).toEqual([1, 2, 3, 4]);
    }
  });

  test("two replicas lose no update", async () => {
    const origin = inNewSpace();
    const replica = await EventStore.open(database, definition);
    await Promise.all(
      Array.from({ length: 40 }, (_, index) =>
        (index % 2 ? store : replica).execute(add, { id: "a", coins: 1 }, origin),
      ),
    );
    expect(await jarsOf(origin)).toEqual([{ id: "a", coins: 40 }]);
  });

  test("a refusal or a fault fails only its own command", async () => {
    const origin = inNewSpace();
    const outcomes = await Promise.allSettled(
      [1, -1, 0.5, 2].map((coins, index) => store.execute(add, { id: `jar${index}`, coins }, origin)),
    );
    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
    expect((await eventsOf(origin)).map(({ position }) => position)).toEqual([1, 2]);
  });

  test("a receipt makes a retry harmless, and refuses other input", async () => {
    const origin = { ...inNewSpace(), receipt: { key: randomUUID(), fingerprint: "first" } };
    expect(await Promise.all([1, 2, 3].map(() => store.execute(add, { id: "a", coins: 5 }, origin)))).toEqual(
      [5, 5, 5],
    );
    const other = { ...origin, receipt: { ...origin.receipt, fingerprint: "second" } };
    await expect(store.execute(add, { id: "a", coins: 6 }, other)).rejects.toThrow("other input");
    const nextYear = await EventStore.open(database, definition, {
      now: () => Date.now() + 365 * 24 * 3_600_000,
    });
    await nextYear.dropOldReceipts(await nextYear.expiryTime());
    await expect(store.execute(add, { id: "a", coins: 6 }, other)).rejects.toThrow("other input");
    await store.dropOldReceipts(Date.now() + 8 * 24 * 3_600_000);
    expect(await store.execute(add, { id: "a", coins: 6 }, other)).toBe(11);
  });

  test("a call's first copy does nothing after its second, though that was refused or changed nothing", async () => {
    const origin = inNewSpace();
    const copies = () => {
      const key = randomUUID();
      return [false, true].map((resent) => ({ ...origin, receipt: { key, resent } }));
    };
    const [[lateTake, take], [lateFill, fill]] = [copies(), copies()];
    const isFull = { ...add, decide: () => ({ events: [], result: "full" }) };
    await expect(store.execute(add, { id: "a", coins: -1 }, take)).rejects.toThrow("Not enough");
    await store.execute(isFull, { id: "a", coins: 1 }, fill);
    await store.execute(add, { id: "a", coins: 5 }, origin);

    await expect(store.execute(add, { id: "a", coins: -1 }, lateTake)).rejects.toThrow("Not enough");
    expect(await store.execute(add, { id: "a", coins: 1 }, lateFill)).toBe("full");
    expect(await jarsOf(origin)).toEqual([{ id: "a", coins: 5 }]);
  });

  test("erasure blanks a stream's events and receipts, and keeps positions", async () => {
    const origin = inNewSpace();
    const [filling, smashing] = ["fill", "smash"].map((key) => ({
      ...origin,
      receipt: { key: origin.space + key, fingerprint: key },
    }));
    await store.execute(add, { id: "a", coins: 1, note: "zebra" }, filling);
    await store.execute(add, { id: "b", coins: 2 }, origin);
    await store.execute(smash, "a", smashing);
    expect((await eventsOf(origin)).map(({ position, type }) => [position, type])).toEqual([
      [2, "Filled"],
      [3, "Smashed"],
    ]);
    expect(JSON.stringify(await store.db.select().from(tables.events))).not.toContain("zebra");
    await expect(store.execute(add, { id: "a", coins: 1 }, filling)).rejects.toThrow("erased");
    expect(await store.execute(smash, "a", smashing)).toBe("smashed");
  });

  test("a page stops at its byte budget, and paging yields every event once", async () => {
    const origin = inNewSpace();
    for (const id of "abcde") await store.execute(add, { id, coins: 1, note: "x".repeat(300_000) }, origin);
    const pages: string[] = [];
    for (let after = 0; after < 5; ) {
      const { events, position } = await store.read(origin.space, { after, limit: 100 });
      pages.push(events.map(({ stream }) => stream).join(""));
      after = position;
    }
    expect(pages).toEqual(["ab", "cd", "e"]);
  });

  test("a rare type is found beyond any number of other events", async () => {
    const origin = inNewSpace();
    const flood = defineCommand({
      keys: () => [],
      load: async (_tx, _space, counts: readonly number[]) => counts,
      decide: (count) => ({
        events: Array<JarEvent>(count).fill({ type: "Filled", stream: "a", data: { coins: 1 } }),
        result: null,
      }),
    });
    await store.execute(flood, 20_001, origin);
    await store.execute(smash, "b", origin);
    const page = await store.read(origin.space, { after: 0, limit: 10, types: ["Smashed"] });
    expect(page).toMatchObject({ events: [{ position: 20_002 }], position: 20_002 });
    await store.execute(smash, "a", origin);
  });

  test("any history replays to the live read model and the live cache", async () => {
    const cacheOf = (source: EventStore<JarEvent>) =>
      source.cache({
        create: () => new Map<string, number>(),
        apply: (held, event) =>
          event.type === "Filled" ? held.set(event.stream, event.data.coins) : held.delete(event.stream),
      });
    const live = cacheOf(store);
    const step = fc.record({
      id: fc.constantFrom("a", "b", "c"),
      coins: fc.option(fc.integer({ min: -3, max: 5 })),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 15 }), async (steps) => {
      const origin = inNewSpace();
      await live.current(origin.space);
      await Promise.allSettled(
        steps.map(({ id, coins }) =>
          coins === null ? store.execute(smash, id, origin) : store.execute(add, { id, coins }, origin),
        ),
      );
      const expected = new Map((await jarsOf(origin)).map(({ id, coins }) => [id, coins]));
      expect(await live.current(origin.space)).toEqual(expected);
      expect(await cacheOf(store).current(origin.space)).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
    expect(await store.verify()).toEqual([]);
  });

  test("verify finds a damaged read model, and a rebuild mends it while writes go on", async () => {
    const origin = inNewSpace();
    await store.execute(add, { id: "a", coins: 3 }, origin);
    await store.db.update(jars).set({ coins: 99 }).where(eq(jars.space, origin.space));
    expect(await store.verify()).toEqual(["Table test_jars of jars differs from a replay."]);

    let rebuilding = true;
    let written = 0;
    const rebuild = store.rebuild().finally(() => {
      rebuilding = false;
    });
    while (rebuilding) written = await store.execute(add, { id: "b", coins: 1 }, origin);
    await rebuild;
    expect(await jarsOf(origin)).toEqual([
      { id: "a", coins: 3 },
      { id: "b", coins: written },
    ]);
    const indexes = await store.db.execute(
      sql`select indexname from pg_indexes where tablename = 'test_jars' order by 1`,
    );
    expect(indexes.map(({ indexname }) => indexname)).toEqual(["jar_key", "jars_by_coins"]);
  });

  test.runIf(engine === "Postgres")("a rebuild waits for a long read, and holds no write back", async () => {
    const origin = inNewSpace();
    const waitsForTable = sql`select from pg_locks where relation = 'access.test_jars'::regclass and not granted`;
    let rebuild: Promise<unknown> | undefined;
    await database.transaction(async (reader) => {
      await reader.select().from(jars);
      rebuild = store.rebuild();
      await expect.poll(() => reader.execute(waitsForTable), { interval: 10 }).toHaveLength(1);
      await store.execute(add, { id: "a", coins: 1 }, origin);
    });
    await rebuild;
    expect(await jarsOf(origin)).toEqual([{ id: "a", coins: 1 }]);
  });

  test("events bear the store's clock", async () => {
    const origin = inNewSpace();
    const past = await EventStore.open(database, definition, { now: () => 1234 });
    await past.execute(add, { id: "a", coins: 1 }, origin);
    expect(await eventsOf(origin)).toMatchObject([{ at: 1234 }]);
  });

  test.each([
    ["quoted", sql`delete from ${tables.receipts}`],
    ["unquoted", sql`delete from access.receipts`],
  ])("a replay refuses a %s live table that its projection does not list", async (_, statement) => {
    await store.execute(add, { id: "a", coins: 1 }, inNewSpace());
    const straying = { ...contents, apply: (tx) => tx.send(statement) };
    const replica = await EventStore.open(database, { ...definition, projections: [straying] });
    await expect(replica.verify()).rejects.toThrow("live table receipts");
  });

  test("more exclusive jobs than connections all end", async () => {
    const job = () => database.exclusively("job", () => store.heads());
    expect(await Promise.all(Array.from({ length: 12 }, job))).toHaveLength(12);
  });

  test("a follower applies each foreign event once, with no notice and with two replicas, and can start over", async () => {
    const origin = inNewSpace();
    for (const id of "abc") await store.execute(add, { id, coins: 1 }, origin);
    const seen: string[] = [];
    const follower: Follower = {
      name: "watcher",
      version: 1,
      source: "memory",
      tables: [],
      erasedBy: [],
      clear: async () => void seen.push("clear"),
      apply: async (_tx, _space, events) => void seen.push(...events.map(({ stream }) => stream)),
    };
    const source = {
      heads: async () => [{ space: origin.space, position: 3 }],
      read: (space: string, after: number) => store.read(space, { after, limit: 2 }),
      onNotice: () => () => {},
    };
    const replicas = [1, 2].map(
      () =>
        new Subscription(
          follower,
          source,
          new StoredCheckpoints(database, tables, follower),
          store.log.scrubs,
          (error) => expect.unreachable(String(error)),
        ),
    );
    await expect.poll(() => seen.length).toBeGreaterThanOrEqual(4);
    await replicas[0].startOver();
    await expect.poll(() => seen.length).toBeGreaterThanOrEqual(8);
    await Promise.all(replicas.map((replica) => replica.stop()));
    expect(seen).toEqual(["clear", "a", "b", "c", "clear", "a", "b", "c"]);
  });

  test("a follower reads nothing on a notice of events that it does not follow", async () => {
    const spacesRead: string[] = [];
    const nothing = async () => {};
    const follower: Follower = {
      name: "picky",
      version: 1,
      source: "memory",
      tables: [],
      erasedBy: [],
      types: ["Wanted"],
      clear: nothing,
      apply: nothing,
    };
    const source: ConstructorParameters<typeof Subscription>[1] = {
      heads: async () => [],
      async read(space) {
        spacesRead.push(space);
        return { events: [], position: 1, head: 1 };
      },
      onNotice(listener) {
        queueMicrotask(() => {
          listener({ space: "other", position: 1, types: ["Other"] });
          listener({ space: "wanted", position: 1, types: ["Other", "Wanted"] });
        });
        return () => {};
      },
    };
    const subscription = new Subscription(
      follower,
      source,
      new StoredCheckpoints(database, tables, follower),
      store.log.scrubs,
      (error) => expect.unreachable(String(error)),
    );
    await expect.poll(() => spacesRead).toEqual(["wanted"]);
    await subscription.stop();
  });

  test("a new version upcasts and replays at start, and the older one then refuses the data", async () => {
    const origin = inNewSpace();
    await store.execute(add, { id: "a", coins: 3 }, origin);
    const events = {
      ...definition.events,
      Filled: { upcasts: [({ coins }: { coins: number }) => ({ coins: coins * 100 })] },
    };
    const newer = await EventStore.open(database, {
      ...definition,
      events,
      projections: [{ ...contents, version: 2 }],
    });
    expect(await newer.execute(add, { id: "a", coins: 1 }, origin)).toBe(301);
    await expect(EventStore.open(database, definition)).rejects.toThrow("newer Shoal");
    await expect(eventsOf(origin)).rejects.toThrow("newer Shoal");
  });
});
