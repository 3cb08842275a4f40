import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { openEmbedded } from "@shoal/event-store";
import { afterAll, beforeAll, expect, test } from "vitest";
import { copyEmptyDatabase } from "../support/empty-database.ts";
import { type Launched, launch } from "../support/launch.ts";
import { filesHolding } from "../support/traces.ts";
import { owner, runCli, type User, userWithToken } from "../support/user.ts";

// One story, in order, on one data folder. It starts from what 0.2.1 stored, whose masker missed this password.
const FIXTURE = new URL("../fixtures/unmasked-backup.jsonl", import.meta.url);
const PASSWORD = "Kq7vXz2wJ9mRt4Yb8NcL5dHg3FsW6pZa";
const WORD = "qzxvjkwyfb";
const chat = {
  title: `About ${WORD}`,
  metadata: { tags: [WORD] },
  messages: [
    { role: "user", text: `Where does the ${WORD} live?` },
    { role: "assistant", text: `${"Long enough to be compressed. ".repeat(500)}${WORD}` },
  ],
};

const SHARED_REPO = "example.test/pumps";
let server: Launched;
let user: User;
let revoked: string;
const at = (...path: string[]) => join(server.dataFolder, ...path);
const child = () => server.processes[0].child;
const readiness = async () => (await owner(server).http("/readyz")).json();
const backups = () => readdirSync(at("backups")).filter((name) => name.endsWith(".gz"));

/** A stop and a start each work off the scrubs, which saves waiting for the next round. */
async function scrubbed() {
  await server.restart("gateway");
  await expect.poll(async () => (await readiness()).pending_scrubs, { timeout: 60_000 }).toBe(0);
}

beforeAll(async () => {
  server = await launch({ mode: "embedded", quiet: true });
  user = owner(server);
  const file = at("..", "fixture.gz");
  writeFileSync(file, gzipSync(readFileSync(FIXTURE)));
  expect(await user.cli(["restore", file])).toMatchObject({ code: 0 });
});
afterAll(() => server.stop());

test("what is erased or masked, in any service, leaves every file of the data folder", async () => {
  const { api, cli } = user;
  const conversation = await api("memory_insert", { conversation_json: chat });
  const { sessionId } = await api("think", { thought: WORD, sessionTitle: WORD, nextThoughtNeeded: true });
  const task = await api("swarm_post_task", { title: WORD, notes: WORD });
  await api("record_save", { id: "pet", name: WORD, tags: [WORD] });
  await api("record_save", { id: "keeper", name: "Keeper", fields: { Keeps: { ref: "pet" } } });
  await api("memory_share_repo", { repo: SHARED_REPO });
  revoked = (await api("access_token_create", { name: "laptop" })).token;
  await server.restart("gateway");
  await expect.poll(backups).toHaveLength(1);
  for (const text of [WORD, PASSWORD])
    expect(filesHolding(at(), text)).toEqual(
      expect.arrayContaining([`backups/${backups()[0]}`, expect.stringContaining("pg_wal")]),
    );

  const counted = JSON.parse((await cli(["mask", "--dry-run", "--json"])).stdout);
  expect(counted).toMatchObject({ items: 5, services: { memory: { items: 2 }, access: { items: 0 } } });
  expect(JSON.parse((await cli(["mask", "--json"])).stdout)).toEqual({ ...counted, dry_run: false });
  expect((await api("memory_search", { query: "pump controller unit file" })).results[0].text).toContain(
    "DB_PASS=[masked:",
  );

  for (const id of [conversation.id, sessionId, task.id, "pet"])
    expect(await cli(["erase", id, "--yes"])).toMatchObject({ code: 0 });
  await scrubbed();
  for (const text of [WORD, PASSWORD])
    await expect.poll(() => filesHolding(at(), text), { timeout: 60_000 }).toEqual([]);
  expect(backups()).toHaveLength(1);
}, 180_000);

test("a lost database awaits its restore, which revives no revoked token or shared repository, and keeps the tombstones", async () => {
  const { api, cli } = user;
  const before = await readiness();
  expect((await api("memory_shared_repos", {})).repos).toEqual([SHARED_REPO]);
  await api("memory_share_repo", { repo: SHARED_REPO, visibility: "private" });
  await api("memory_share_repo", { repo: "example.test/later" });
  await api("access_token_revoke", { name: "laptop" });
  await expect
    .poll(() => readFileSync(at("backups", "pending.json"), "utf8"), { interval: 10 })
    .toContain("TokenRevoked");
  await child().stop("SIGKILL");
  renameSync(at("postgres"), at("postgres.old"));
  await copyEmptyDatabase(at());
  await child().start();

  await expect(api("memory_remember", { text: "From the watcher" })).rejects.toThrow(
    `shoal restore backups/${backups()[0]}`,
  );
  expect(await cli(["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/postgres\/ was deleted.*not reach postgres.old/s),
  });
  expect(await cli(["restore", at("backups", backups()[0])])).toMatchObject({ code: 0 });

  expect(await readiness()).toMatchObject({
    status: "ok",
    database_id: expect.not.stringMatching(before.database_id),
  });
  await expect(userWithToken(server, revoked).api("access_whoami", {})).rejects.toThrow("token");
  expect((await api("memory_shared_repos", {})).repos).toEqual([]);
  const transcript = at("..", "chat.jsonl");
  writeFileSync(transcript, JSON.stringify({ ...chat, source: "api" }));
  expect(JSON.parse((await cli(["import", transcript, "--json"])).stdout)).toMatchObject({
    added: 0,
    skipped: 1,
  });
  expect(JSON.stringify(await api("query_node", { nodeId: "keeper" }))).toContain("[erased]");
});

/** Postgres takes a page of zeros for an empty one, and so reports no error itself. */
async function zeroFirstPage(table: string) {
  await child().stop();
  const database = await openEmbedded(at("postgres"), console.error);
  const [{ path }] = await database.db.execute(`select pg_relation_filepath('${table}') as path`);
  await database.close();
  const descriptor = openSync(at("postgres", path), "r+");
  writeSync(descriptor, Buffer.alloc(8192));
  closeSync(descriptor);
  await child().start();
}

test("an export from a damaged read model is an error, until a rebuild", async () => {
  await zeroFirstPage("memory.messages");
  const damaged = { code: 1, stderr: expect.stringContaining("damaged") };
  expect(await user.cli(["export"])).toMatchObject(damaged);
  expect(await readiness()).toMatchObject({ status: "degraded" });
  await user.api("memory_rebuild", {});
  expect(await user.cli(["export"])).toMatchObject({ code: 0, stdout: expect.stringContaining("pump") });
  expect(await readiness()).toMatchObject({ status: "ok" });
});

test("a damaged log fails its backup and its rebuild, and the status says so", async () => {
  await zeroFirstPage("memory.events");
  const file = at("..", "damaged.gz");
  expect(await user.cli(["backup", file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("damaged"),
  });
  expect(existsSync(file)).toBe(false);
  await expect(user.api("memory_rebuild", {})).rejects.toThrow("damaged");
  expect(await user.cli(["status"])).toMatchObject({ code: 1, stdout: expect.stringContaining("damaged") });
});

test("a frozen server is stopped", async () => {
  process.kill(JSON.parse(readFileSync(at("server.json"), "utf8")).pid, "SIGSTOP");
  expect(await runCli(["stop", "--data", at()])).toMatchObject({ code: 0, stdout: "Stopped.\n" });
  await expect(readiness()).rejects.toThrow("fetch failed");
});

test("a database that cannot open names the cause and the backup", async () => {
  truncateSync(at("postgres", "global", "pg_control"));
  const { code, stderr } = await runCli(["serve", "--data", at(), "--port", "0"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("pg_control is empty") });
  expect(stderr).toContain(`shoal restore ${at("backups", backups()[0])}`);
});
