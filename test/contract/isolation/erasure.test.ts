import { gunzipSync } from "node:zlib";
import { SERVICES } from "@shoal/contracts";
import { expect, inject, test } from "vitest";
import { newUser, owner, type User, userWithToken } from "../../support/user.ts";
import { fill, KEY, SECRET } from "./samples.ts";

const server = inject("server");

async function person(boss: User, name: string, scopes = ["admin"]) {
  return userWithToken(server, (await boss.api("access_token_create", { name, person: name, scopes })).token);
}

/** What the logs hold, as a backup would, whoever may read it. */
async function logsOf(space: string) {
  const pages = await Promise.all(
    SERVICES.map((service) => owner(server).api(`${service}_backup_page`, { space, after: 0 })),
  );
  return pages.flatMap(({ packed }) =>
    gunzipSync(Buffer.from(packed, "base64"))
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  );
}

test("the owner erases all that a removed person stored, and nothing of another's", async () => {
  const boss = newUser(server);
  // One name is the start of the other.
  const ana = await person(boss, "ana");
  const anabel = await person(boss, "anabel");
  const ids = await fill(ana, "plum");
  await ana.api("models_retire", { name: KEY });
  await ana.api("record_save", { id: "gone", name: SECRET });
  await ana.api("record_delete", { id: "gone" });
  const shared = await ana.api("memory_remember", { text: "Deploy on Thursdays.", visibility: "shared" });
  for (const other of [boss, anabel]) {
    await other.api("memory_remember", { text: "kept" });
    await other.api("record_save", { id: KEY, name: "kept" });
    await other.api("models_save_tag", { name: KEY, description: "kept" });
    await other.api("think", { thought: "kept", nextThoughtNeeded: false });
    await other.api("swarm_send", { mysis: "commander", message: "kept" });
  }
  const holding = async (word: string) =>
    // A record's id outlasts its erasure.
    (await logsOf(boss.space)).filter(
      ({ type, data }) => type !== "RecordErased" && JSON.stringify(data).includes(word),
    );
  const [secrets, kept] = [await holding(SECRET), await holding("kept")];
  expect(secrets.length).toBeGreaterThan(10);

  await expect(boss.api("access_person_erase", { name: "ana" })).rejects.toThrow("Remove ana first");
  await anabel.api("access_person_remove", { name: "ana" });
  await expect(anabel.api("access_person_erase", { name: "ana" })).rejects.toThrow("Only the owner");
  await expect(boss.api("access_person_erase", { name: "owner" })).rejects.toThrow("no person owner");
  expect(await boss.cli(["people", "erase", "ana"])).toMatchObject({
    stdout: expect.stringMatching(/conversations and notes +5/),
    stderr: expect.stringContaining("add --yes"),
  });
  expect(await holding(SECRET)).toEqual(secrets);

  const { stdout } = await boss.cli(["people", "erase", "ana", "--keep-shared", "--yes", "--json"]);
  expect(JSON.parse(stdout)).toEqual({ memory: 4, queries: 4, models: 3, swarm: 1 });
  expect(await holding(SECRET)).toEqual([]);
  expect(await holding("kept")).toEqual(kept);
  expect(await anabel.api("memory_retrieve", { id: shared.id })).toMatchObject({ memory: { author: "ana" } });
  expect(await anabel.api("swarm_task", { task_id: ids.task })).toMatchObject({ status: "open" });

  expect(await boss.api("access_person_erase", { name: "ana" })).toEqual({
    memory: 1,
    queries: 0,
    models: 0,
    swarm: 0,
  });
  await expect(anabel.api("memory_retrieve", { id: shared.id })).rejects.toThrow("holds nothing");
  await boss.api("access_person_invite", { name: "ana", again: true });
  const back = await person(boss, "ana");
  expect(
    JSON.stringify([await back.api("models_tags", {}), await back.api("recall", { query: KEY })]),
  ).not.toContain(SECRET);
});
