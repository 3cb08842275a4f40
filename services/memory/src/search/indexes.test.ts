import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EventStore } from "@shoal/event-store";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { engines } from "../../../../test/support/engines.ts";
import { chat } from "../../../../test/support/memory.ts";
import { scratchFolder } from "../../../../test/support/scratch.ts";
import { Repositories } from "../catalogue/repositories.ts";
import { forgettingHandlers } from "../forgetting/handlers.ts";
import { storeDefinition } from "../index.ts";
import { noteHandlers } from "../notes/handlers.ts";
import { savingHandlers } from "../saving/handlers.ts";
import { IndexFiles } from "./index/files.ts";
import { SearchIndex } from "./index/search-index.ts";
import { Indexes } from "./indexes.ts";
import { readContent } from "./queries.ts";
import { Searcher } from "./searcher.ts";

const { database, dispose } = await engines.PGlite();
const store = await EventStore.open(database, storeDefinition);
const repositories = new Repositories(store);
const handlers = {
  ...savingHandlers(store, repositories, "secret"),
  ...forgettingHandlers(store, repositories),
};
afterAll(() => database.close().then(dispose));

function inSpace() {
  const space = randomUUID();
  const call = {
    space,
    actor: "tester",
    traceId: randomUUID(),
    caller: { scopes: ["admin"] },
    signal: new AbortController().signal,
  };
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const files = () =>
    readdirSync(join(folder.path, "search")).map((name) => join(folder.path, "search", name));
  return {
    space,
    folder: folder.path,
    files,
    isOnDisk: (word: string) => files().some((file) => readFileSync(file).includes(word)),
    save: async (...items) => (await handlers.memory_import({ items }, call)).results[0].id,
    erase: (id: string) => handlers.memory_erase({ id }, call),
    /** As a service that has just started. It is told of this space alone. */
    start(idleMs?: number) {
      const own = {
        db: store.db,
        database,
        log: store.log,
        restore: store.restore,
        consume: store.consume.bind(store),
        head: store.head.bind(store),
        heads: async () => (await store.heads()).filter((head) => head.space === space),
      };
      const indexes = new Indexes(own, folder.path, idleMs);
      const searcher = new Searcher(store.db, indexes);
      const find = async (query: string) => {
        const found = await searcher.find({ space, person: "owner" }, { query, filters: {} });
        return (await searcher.show(found, found.hits)).map(({ text }) => text);
      };
      const remember = (text: string) =>
        noteHandlers(store, repositories, searcher, undefined, "secret").memory_remember(
          { text, project_id: "default" },
          call,
        );
      return { indexes, find, remember };
    },
  };
}

async function withFile(...items) {
  const user = inSpace();
  const id = await user.save(...items);
  const { indexes } = user.start();
  await indexes.current(user.space);
  await indexes.saveAll();
  return { ...user, id };
}

test("a start reads the file and only the events after it, and shows a long text from the database", async () => {
  const steps = [{ kind: "command", key: "k", after: 1, text: "make heron", outcome: "ok", output: "built" }];
  const user = await withFile({ ...chat([`${"🐟 filler ".repeat(4000)}a heron stands`]), steps });
  await user.save(chat(["heron two"]));
  const apply = vi.spyOn(SearchIndex.prototype, "apply");
  onTestFinished(() => apply.mockRestore());
  expect(
    (await user.start().find("heron")).sort(
      (a, b) => Number(a.length > 99) - Number(b.length > 99) || (a < b ? -1 : 1),
    ),
  ).toEqual(["$ make heron\nbuilt", "heron two", expect.stringContaining("a heron stands")]);
  expect(apply.mock.calls.map(([{ type }]) => type)).toEqual(["MemorySaved", "MessagesStored"]);
});

test("a file that is damaged anywhere, cut short or of another version is not trusted", async () => {
  const user = await withFile(chat(["egret"]));
  const [file] = user.files();
  const good = readFileSync(file);
  const flipped = (at: number) => Buffer.from(good).fill(good[at] ^ 1, at, at + 1);
  const damaged = [
    ...Array.from({ length: 12 }, (_, part) => flipped(Math.floor(((good.length - 1) * part) / 11))),
    flipped(good.indexOf("shoal-index ") + 12),
    good.subarray(0, -1),
    Buffer.alloc(0),
  ];
  for (const content of damaged) {
    writeFileSync(file, content);
    expect([await user.start().find("egret"), user.files()]).toEqual([["egret"], []]);
  }
});

test("the file of another log, as after a restore, is not trusted", async () => {
  const before = await withFile(chat(["stork"]));
  const files = new IndexFiles(join(before.folder, "search"));
  const [mark, snapshot] = [await files.markOf(before.space), await files.read(before.space)];
  const after = inSpace();
  // The log first ends at the file's position, and then goes past it.
  for (const text of ["crane", "ibis"]) {
    await after.save(chat([text]));
    const { position, lastEvent } = mark;
    await new IndexFiles(join(after.folder, "search")).write(after.space, { position, lastEvent }, snapshot);
    const { find } = after.start();
    expect([await find("stork"), await find("crane")]).toEqual([[], ["crane"]]);
  }
});

test.each([true, false])("erased words leave memory and disk; loaded: %s", async (isLoaded) => {
  const user = await withFile(chat(["quokka"]), chat(["wombat"]));
  const { indexes, find } = user.start();
  if (isLoaded) await find("wombat");
  await indexes.maintain();
  expect([indexes.isLoaded(user.space), user.isOnDisk("quokka")]).toEqual([isLoaded, true]);
  await user.erase(user.id);
  await indexes.maintain();
  expect([user.isOnDisk("quokka"), user.isOnDisk("wombat")]).toEqual([false, true]);
  expect((await indexes.current(user.space)).reader.termId("quokka")).toBe(0);
  expect(await find("quokka wombat")).toEqual(["wombat"]);
});

test.each([true, false])(
  "a stop just after an erasure leaves none of it on disk; loaded: %s",
  async (isLoaded) => {
    const user = await withFile(chat(["quokka"]), chat(["wombat"]));
    const { indexes, find } = user.start();
    if (isLoaded) await find("wombat");
    await user.erase(user.id);
    await indexes.saveAll();
    expect(user.isOnDisk("quokka")).toBe(false);
  },
);

test("a space that nobody searches gets its file once it is large, and leaves when idle; strays are removed", async () => {
  const user = await withFile(chat(["tern"]));
  writeFileSync(`${user.files()[0]}.draft`, "left by a crash");
  await user.save(...Array.from({ length: 100 }, (_, n) => chat([`gull${n}`])));
  const { indexes, find } = user.start(0);
  await indexes.maintain();
  expect([indexes.isLoaded(user.space), user.isOnDisk("gull99"), user.files().length]).toEqual([
    false,
    true,
    1,
  ]);
  expect(await find("gull99")).toEqual(["gull99"]);
});

test("a save waits for a pause in the writing", async () => {
  const user = await withFile(chat(["tern"]));
  const { indexes, find } = user.start();
  await find("tern");
  await user.save(...Array.from({ length: 10 }, (_, n) => chat([`gull${n}`])));
  await indexes.maintain();
  expect(user.isOnDisk("gull9")).toBe(false);
  await indexes.maintain();
  expect(user.isOnDisk("gull9")).toBe(true);
});

test("saving a note does not wait for a large index to be built", async () => {
  const user = inSpace();
  await user.save(...Array.from({ length: 100 }, (_, n) => chat([`gull${n}`])));
  const { indexes, remember } = user.start();
  const { id } = await remember("Gulls nest on the harbour roof");
  expect(indexes.isLoaded(user.space)).toBe(false);
  await indexes.maintain();
  expect((await remember("Gulls nest on the harbour wall")).near).toMatchObject([{ id }]);
});

test("the database gives the same steps as the index has at hand", async () => {
  const user = inSpace();
  const step = {
    kind: "commit",
    text: "Mend",
    purpose: "why",
    outcome: "ok",
    output: "1 file",
    ref: "abc1234",
  };
  await user.save({ ...chat(["go"]), steps: [{ ...step, key: "k", after: 1 }] });
  const { reader } = await user.start().indexes.current(user.space);
  const [doc] = reader.entries[0].steps;
  expect(reader.contentOf(doc).step).toEqual(step);
  reader.contentOf = () => undefined;
  expect((await readContent(store.db, user.space, reader, [doc])).get(doc).step).toEqual(step);
});
