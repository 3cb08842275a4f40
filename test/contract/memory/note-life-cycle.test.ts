import { randomUUID } from "node:crypto";
import { expect, inject, test } from "vitest";
import { memoryUser } from "../../support/memory.ts";
import { moment } from "./shorthands.ts";

const server = inject("server");

function noteUser() {
  const user = memoryUser(server);
  return {
    ...user,
    remember: (text: string, more = {}) => user.call("memory_remember", { text, ...more }),
    /** The texts that a search, a list and the start-up context agree on. */
    async live(word: string) {
      const found = (await user.search(word)).map(({ text }) => text).sort();
      expect((await user.api("memory_list", {})).results.map(({ text }) => text).sort()).toEqual(found);
      expect((await user.api("memory_context", {})).ids).toHaveLength(found.length);
      return found;
    },
  };
}

test("a key matches however it is spelt, also when the saves come at once", async () => {
  const user = noteUser();
  const keys = ["deploy-target", "deploy_target", "Deploy-Target", "deployTarget", "deploy target"];
  const saved = await Promise.all(keys.map((key, n) => user.remember(`Ship to host${n}`, { key })));
  expect(new Set(saved.map(({ id }) => id)).size).toBe(1);
  for (const key of ["c++", "c#", "node-1.2", "node-12", ".env", "env"])
    expect((await user.remember(`On ${key}`, { key })).superseded).toBe(false);
});

test("notes that were stored under several spellings of a key lose nothing", async () => {
  const user = noteUser();
  const items = ["deploy-target", "deploy_target", "Deploy-Target"].map((key, n) => ({
    kind: "note",
    id: randomUUID(),
    key,
    text: `Ship ${n}`,
    timestamp: `2025-0${n + 1}-01`,
  }));
  await user.api("memory_import", { items });
  expect(await user.live("ship")).toEqual(["Ship 0", "Ship 1", "Ship 2"]);
  expect((await user.api("memory_review_notes", {})).competing).toHaveLength(2);

  expect(await user.remember("Ship anew", { key: "deployTarget" })).toMatchObject({
    id: items[2].id,
    superseded: true,
  });
  expect(await user.live("ship")).toEqual(["Ship anew"]);
  const copy = noteUser();
  await copy.api("memory_import", { items: (await user.api("memory_export", {})).items });
  expect(await copy.live("ship")).toEqual(["Ship anew"]);
  for (const { id, text } of items)
    expect(JSON.stringify(await copy.call("memory_retrieve", { id }))).toContain(text);
});

test("a save names the notes that it may replace, and `supersedes` settles them", async () => {
  const user = noteUser();
  const old = await user.remember("We use npm", { pinned: true });
  const before = await moment();
  const text = "We moved from npm to pnpm";
  const { id, near } = await user.remember(text);
  expect(near).toMatchObject([{ id: old.id, text: "We use npm" }]);
  expect(await user.remember("Lost npm", { supersedes: [randomUUID()] })).toMatchObject({
    status: "not_found",
  });

  const settled = await user.remember(text, { supersedes: old.id.slice(0, 8) });
  expect([settled.id, settled.superseded, settled.near]).toEqual([id, true, undefined]);
  expect(await user.live("npm")).toEqual([text]);
  expect((await user.api("memory_stats", {})).notes).toBe(1);
  expect(await user.ids("npm", { as_of: before })).toEqual([old.id]);
  expect((await user.api("memory_notes", { include_retired: true })).notes).toMatchObject([
    { id, pinned: true },
    { id: old.id, superseded_by: id, retired: true },
  ]);
  await user.api("memory_edit_note", { id: old.id, supersedes: [id] });
  expect(await user.live("npm")).toEqual(["We use npm"]);
});

test("a note expires by itself, and a new text does not inherit the expiry", async () => {
  const user = noteUser();
  await user.remember("Freeze today", { expires_at: new Date().toISOString().slice(0, 10) });
  await user.remember("Freeze for now", {
    key: "freeze",
    expires_at: new Date(Date.now() + 700).toISOString(),
  });
  await user.search("freeze");
  await expect.poll(() => user.live("freeze")).toEqual(["Freeze today"]);
  await user.remember("Freeze again", { key: "freeze" });
  expect(await user.live("freeze")).toEqual(["Freeze again", "Freeze today"]);
});

test("the command line saves, edits, lists and reviews", async () => {
  const user = noteUser();
  const id = (
    await user.cli(["remember", "Ship with capistrano", "--pin", "--expires", "2020-01-01"])
  ).stdout.slice(0, 8);
  await user.cli(["notes", "edit", id, "Ship with kamal", "--no-pin", "--expires", "never"]);
  expect((await user.cli(["notes"])).stdout).toMatch(/^\w{8} [\d-]{10} Ship with kamal \(everywhere\)\n$/);
  await user.remember("Ship with helm");
  expect((await user.cli(["notes", "review"])).stdout).toContain(`--supersedes ${id}`);
});
