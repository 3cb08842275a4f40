import { randomUUID } from "node:crypto";

import { ShoalError } from "@shoal/contracts";
import { EventStore } from "@shoal/event-store";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { engines } from "../../../test/support/engines.ts";
import { chat } from "../../../test/support/memory.ts";
import { loadStored } from "./catalogue/queries.ts";
import { Repositories } from "./catalogue/repositories.ts";
import { embeddings } from "./embeddings/tables.ts";
import { forget, restore } from "./forgetting/commands.ts";
import { RESTORE_MS } from "./forgetting/decide.ts";
import { eraseOverdue, forgettingHandlers } from "./forgetting/handlers.ts";
import { storeDefinition } from "./index.ts";
import { noteHandlers } from "./notes/handlers.ts";
import { readingHandlers } from "./reading/handlers.ts";
import { savingHandlers } from "./saving/handlers.ts";
import { SearchIndex } from "./search/index/search-index.ts";
import { readContent } from "./search/queries.ts";
import type { MemoryStore } from "./types.ts";

const { database, dispose } = await engines.PGlite();
const store: MemoryStore = await EventStore.open(database, storeDefinition);
const repositories = new Repositories(store);
afterAll(() => database.close().then(dispose));

function inNewSpace() {
  const call = {
    space: randomUUID(),
    actor: "tester",
    traceId: "trace",
    caller: { scopes: ["admin"] },
    signal: new AbortController().signal,
  };
  const handlers = {
    ...savingHandlers(store, repositories, "secret"),
    ...noteHandlers(store, repositories, { indexes: { isNearlyCurrent: async () => false } }, "secret"),
    ...readingHandlers(store, repositories),
    ...forgettingHandlers(store, repositories),
  };
  return { call, run: (name: string, input: object) => handlers[`memory_${name}`](input, call) };
}

test("what is forgotten is erased after thirty days, and not before, nor once restored", async () => {
  const { call, run } = inNewSpace();
  const { results } = await run("import", { items: [chat(["due"]), chat(["restored"])] });
  const ids = results.map(({ id }) => id);
  const start = Date.now();
  for (const id of ids) await store.execute(forget, { id, viewer: { person: "owner" } }, call);
  await store.execute(restore, { id: ids[1], viewer: { person: "owner" } }, call);
  const kept = async () => (await loadStored(store.db, call.space, ids)).map(Boolean);

  await eraseOverdue(store, start + RESTORE_MS - 1);
  expect(await kept()).toEqual([true, true]);
  await eraseOverdue(store, Date.now() + RESTORE_MS);
  expect(await kept()).toEqual([false, true]);
});

test("a replay leaves embeddings alone, also those of an id that was erased and saved again", async () => {
  const { call, run } = inNewSpace();
  const id = randomUUID();
  const save = () => run("import", { items: [chat(["a"], { id })], include_erased: true });
  const embed = () =>
    store.db
      .insert(embeddings)
      .values({ id, space: call.space, place: 0, digest: "d", model: "m", vector: "" });
  const vectors = async () => (await store.db.select().from(embeddings)).filter((row) => row.id === id);
  await save();
  await embed();
  await run("erase", { id });
  expect(await vectors()).toEqual([]);

  await save();
  await embed();
  expect(await store.verify()).toEqual([]);
  await store.rebuild();
  expect(await vectors()).toHaveLength(1);
});

test("after any history, what was last saved is read back, and the index, an export and a replay agree", async () => {
  const id = fc.constantFrom(randomUUID(), randomUUID());
  const texts = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 4 });
  const step = fc.record({
    name: fc.constantFrom("insert", "import", "import", "append", "remember", "forget", "restore", "erase"),
    id,
    texts,
    after: fc.nat(3),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (steps) => {
      const { call, run } = inNewSpace();
      const removed = new Set();
      for (const { name, id, texts, after } of steps) {
        const conversation = chat(texts, { id });
        const input = {
          insert: { conversation_json: conversation, project_id: "default" },
          import: { items: [conversation], include_erased: after > 0 },
          append: { after, steps: [], ...conversation },
          remember: { text: texts[0], key: "k", project_id: "default" },
        }[name] ?? { id };
        const reply = await run(name, input).catch((error) => void expect(error).toBeInstanceOf(ShoalError));
        const savedId =
          name === "import" ? reply.results[0].id : ["insert", "append"].includes(name) && reply?.id;
        // An import leaves out what it repeats of another conversation that was forgotten or erased.
        if (name === "forget" || name === "erase") removed.add(id);
        if (!savedId || (name === "import" && [...removed].some((other) => other !== id))) continue;
        const from = name === "append" ? after : 0;
        const { memory } = await run("retrieve", {
          id: savedId,
          from,
          count: texts.length,
          project_id: "default",
          memory_status: "active",
          max_chars: 9000,
        });
        expect(memory.messages).toEqual(conversation.messages);
      }

      const { reader: index } = await store
        .cache({ create: () => new SearchIndex(), apply: (state, event) => state.apply(event) })
        .current(call.space);
      const { items } = await run("export", {});
      const copy = inNewSpace();
      await copy.run("import", { items });
      expect((await copy.run("export", {})).items).toEqual(items);

      const docs = index.entries.flatMap((entry) => (entry.isHidden ? [] : entry.docs));
      const atHand = docs.map((doc) => index.contentOf(doc));
      index.contentOf = () => undefined;
      const stored = await readContent(store.db, call.space, index, docs);
      expect([...stored.values()]).toMatchObject(
        atHand.map(({ header, message: { role, text } }) => ({ header, message: { role, text } })),
      );

      const { results } = await run("list", { limit: 100, max_chars: 9000 });
      expect(
        new Map(
          index.entries.filter(({ isHidden }) => !isHidden).map((entry) => [entry.id, entry.docs.length]),
        ),
      ).toEqual(new Map(results.map((row) => [row.id, row.message_count])));
    }),
    { seed: 1, numRuns: 20 },
  );
  expect(await store.verify()).toEqual([]);
});
