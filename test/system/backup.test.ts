import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { type Client, SERVICES } from "@shoal/contracts";
import { connectPostgres } from "@shoal/event-store";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { restoreBackup } from "../../cli/src/backup/restore.ts";
import { type Launched, launch } from "../support/launch.ts";
import { oauthClient, statusOnMcp } from "../support/oauth.ts";
import { scratchFolder } from "../support/scratch.ts";
import { filesHolding } from "../support/traces.ts";
import { newUser, owner, type User, userWithToken } from "../support/user.ts";

// One story, in order: data moves from embedded mode to a cluster.
const scratch = scratchFolder();
const file = join(scratch.path, "backup.jsonl.gz");
let source: Launched;
let target: Launched;
let teammate: User;
let clientToken: string;
let hosted: Awaited<ReturnType<typeof oauthClient>>;
let refreshToken: string;

const logsOf = (user: User) =>
  Promise.all(SERVICES.map((service) => user.api(`${service}_events`, { limit: 5000 })));
const connectCodex = async (server: Launched) =>
  JSON.parse(
    (await owner(server).cli(["connect", "codex", "--json"], { env: { HOME: scratch.path } })).stdout,
  );
const backupText = () => gunzipSync(readFileSync(file)).toString();

async function restoreEdited(edit: (text: string) => string | Buffer) {
  const edited = join(scratch.path, "edited.gz");
  const content = edit(backupText());
  writeFileSync(edited, typeof content === "string" ? gzipSync(content) : content);
  return owner(target).cli(["restore", edited]);
}

beforeAll(async () => {
  [source, target] = await Promise.all([
    launch({ mode: "embedded" }),
    launch({ mode: "cluster", native: true }),
  ]);
  const { api, cli } = owner(source);
  await api("memory_remember", { text: "The harbour code is on the blue card.\u2028Ask at the gate." });
  const { id } = await api("memory_remember", { text: "A zebra lives in the basement." });
  await api("memory_erase", { id });
  await api("think", { thought: "Is the tide turning?", nextThoughtNeeded: true });
  await api("record_save", { name: "Mend the net", tags: ["task"], fields: { Effort: 3 } });
  clientToken = (await cli(["token", "create", "laptop"])).stdout.trim();
  await connectCodex(source);
  await api("access_oauth_switch", { enabled: true });
  hosted = await oauthClient(source.url);
  refreshToken = (await hosted.signIn(newUser(source))).refresh_token;
  teammate = newUser(source);
  await teammate.api("memory_remember", { text: "Another space keeps its own notes." });
});

afterAll(async () => {
  await Promise.all([source.stop(), target.stop()]);
  scratch.remove();
});

const auditOf = async (server: Launched) =>
  (await owner(server).api("access_audit", { space: teammate.space })).entries;

test("only the owner makes a backup, and it holds nothing that was erased", async () => {
  await expect.poll(() => auditOf(source)).toMatchObject([{ call: "memory_remember" }]);
  expect(await teammate.cli(["backup", file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("owner"),
  });
  expect(await owner(source).cli(["backup", file])).toMatchObject({ code: 0 });
  expect(backupText()).toContain("blue card");
  expect(backupText()).not.toContain("zebra");
  expect(await owner(source).cli(["backup", file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--force"),
  });
});

test.each([
  ["a changed word", (text: string) => text.replace("blue", "pink"), "damaged"],
  ["no trailer", (text: string) => text.replace(/[^\n]+\n$/, ""), "damaged"],
  ["half of its bytes", () => readFileSync(file).subarray(0, 400), "damaged"],
  ["no compression", (text: string) => Buffer.from(text), "damaged"],
  ["a newer format", (text: string) => text.replace(/"version":\d+/, '"version":99'), "newer Shoal"],
])("a file with %s is refused, and nothing changes", async (_what, edit, reason) => {
  expect(await restoreEdited(edit)).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
  expect((await logsOf(owner(target))).map(({ head }) => head)).toEqual(SERVICES.map(() => 0));
});

test("a restore that was cut off blocks writes, and finishes when it is run again", async () => {
  const { api, cli } = owner(target);
  const cutOff: Client = async (name, input) => {
    const reply = await api(name, input);
    if (name === "queries_restore_page" && reply.head > 0) throw new Error("cut off");
    return reply;
  };
  await expect(restoreBackup(file, async () => cutOff)).rejects.toThrow("cut off");
  // Also in a service and a space that it has yet to reach.
  for (const user of [owner(target), newUser(target, { space: teammate.space })])
    await expect(user.api("memory_remember", { text: "Too early" })).rejects.toThrow(
      "run shoal restore again",
    );
  expect(await cli(["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("A restore has not finished"),
  });
  expect((await fetch(`${target.url}/readyz`)).status).toBe(200);
  // At `invalid_grant` a client would drop its token.
  expect(await hosted.refresh(refreshToken, {}, target.url)).toMatchObject({
    error: "temporarily_unavailable",
  });
  expect(await cli(["backup", `${file}.half`])).toMatchObject({ code: 1 });

  expect(await cli(["restore", file])).toMatchObject({ code: 0 });
  expect(await cli(["status"])).toMatchObject({ code: 0 });
  expect(await logsOf(owner(target))).toEqual(await logsOf(owner(source)));
  expect(await logsOf(newUser(target, { space: teammate.space }))).toEqual(await logsOf(teammate));
  expect(await cli(["verify"])).toMatchObject({ code: 0 });
});

test("the audit trail has moved too", async () => {
  expect(await auditOf(target)).toContainEqual(
    expect.objectContaining({ call: "memory_remember", calls: 1 }),
  );
});

test("the old tokens find the old data, and the server is now a used one", async () => {
  const { api } = userWithToken(target, clientToken);
  expect((await api("memory_search", { query: "harbour" })).results[0].text).toContain("blue card");
  expect((await api("query", { find: "task" })).total).toBe(1);
  await api("memory_remember", { text: "Life goes on." });
  expect(await owner(target).cli(["restore", file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already holds"),
  });
});

test("an OAuth client stays signed in, though it refreshed after the backup and the secret is another", async () => {
  const ahead = await hosted.refresh(refreshToken);
  const moved = await hosted.refresh(ahead.refresh_token, {}, target.url);
  expect(await statusOnMcp(target.url, moved.access_token)).toBe(200);
});

test("a client that is connected again after the move keeps its token", async () => {
  expect(await connectCodex(target)).toMatchObject({ url: target.url, token_name: "codex" });
  expect((await owner(target).api("access_token_list", {})).tokens).toHaveLength(2);
});

test("each service's admin API serves its log, its projections and its metrics", async () => {
  const addresses = [`${source.url}/admin/memory`, target.playing("memory")[0].url];
  for (const [index, { ownerToken }] of [source, target].entries()) {
    const { http } = userWithToken({ url: addresses[index] }, ownerToken);
    const json = async (path: string, method = "GET") => (await http(path, { method })).json();
    expect((await fetch(`${addresses[index]}/events`)).status).toBe(401);
    expect(await json("/healthz")).toMatchObject({ status: "ok" });
    expect((await json("/events?after=0&limit=1")).events).toMatchObject([{ position: 1 }]);
    const [{ name }] = (await json("/projections")).projections;
    expect(await json(`/projections/${name}/rebuild`, "POST")).toEqual({ rebuilt: [name] });
    expect(Object.keys((await json("/openapi.json")).paths)).toContain("/events/tail");
    expect(await (await http("/metrics")).text()).toMatch(
      /shoal_call_seconds_count\{service="memory",operation="memory_rebuild"\} 1/,
    );

    let feed = "";
    for await (const text of (await http("/events/tail")).body?.pipeThrough(new TextDecoderStream()) ?? []) {
      feed += text;
      if (feed.includes("blue card")) break;
    }
    expect(feed).toMatch(/^id: 1$/m);
  }
});

test("the manual's procedure removes erased text from the files of a cluster's Postgres", async () => {
  const { api } = owner(target);
  const word = "qzxvjkwyfb";
  const { id } = await api("memory_remember", {
    text: `${"Long enough to be compressed. ".repeat(500)}${word}`,
    tags: [word],
  });
  const operator = connectPostgres(target.postgres.url);
  onTestFinished(() => operator.close());
  const [{ data_directory: folder }] = await operator.adHoc.execute("show data_directory");
  await operator.adHoc.execute("analyze");
  await api("memory_erase", { id });
  expect(filesHolding(folder, word)).not.toEqual([]);

  await expect
    .poll(async () => (await api("queries_projections", {})).followers.filter(({ lag }) => lag > 0))
    .toEqual([]);
  const manual = readFileSync(new URL("../../docs/cluster.md", import.meta.url), "utf8");
  const [, procedure] = /## Erasure.*?```sql\n(.*?)```/s.exec(manual);
  for (const statement of procedure.split(/(?<=;)\n(?=[a-z-])(?!end)/))
    await operator.adHoc.execute(statement);
  expect(filesHolding(folder, word)).toEqual([]);
});

test("pages that overtake one another on their way are restored in order", async () => {
  const [large, fresh] = [join(scratch.path, "large.jsonl.gz"), await launch({ mode: "embedded" })];
  onTestFinished(() => fresh.stop());
  for (const word of ["ebb ", "flow", "tide"]) {
    const messages = Array.from({ length: 100 }, () => ({ role: "user", text: word.repeat(1500) }));
    await owner(source).api("memory_insert", { conversation_json: { messages } });
  }
  await owner(source).cli(["backup", large]);

  let [pages, overtakings] = [0, 0];
  const unruly: Client = async (name, input) => {
    if (name === "memory_restore_page" && ++pages === 2) await expect.poll(() => overtakings).toBe(1);
    return owner(fresh)
      .api(name, input)
      .catch((error) => {
        overtakings++;
        throw error;
      });
  };
  await restoreBackup(large, async () => unruly);
  expect(await owner(fresh).api("memory_positions", {})).toEqual(
    await owner(source).api("memory_positions", {}),
  );
  expect(await owner(fresh).cli(["verify"])).toMatchObject({ code: 0 });
});
