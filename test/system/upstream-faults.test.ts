import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { SHOAL_BIN } from "../../infra/local/cluster.ts";
import { isolatedEnv } from "../support/scratch.ts";
import {
  type Gateways,
  heardBy,
  isRunning,
  launchGateways,
  stdioMock,
} from "../support/upstreams/gateways.ts";
import { startHttpMock } from "../support/upstreams/http.ts";
import { newUser, owner, type User } from "../support/user.ts";

const script = (source: string) => ({ command: process.execPath, args: ["-e", source] });
let shoal: Gateways;

beforeAll(async () => {
  shoal = await launchGateways({ good: stdioMock("kit", "good") });
  await shoal.until("good", "up");
});
afterAll(() => shoal.stop());

function user() {
  const made = newUser(shoal);
  onTestFinished(made.close);
  return made;
}

async function mountUp(name: string, entry: object) {
  shoal.mount({ [name]: entry });
  await shoal.until(name, "up");
}

async function httpMock(options = {}) {
  const mock = await startHttpMock(options);
  onTestFinished(mock.stop);
  return mock;
}

test("servers that exit, hang or are missing delay nobody, and the status says what is wrong", async () => {
  shoal.mount({
    exits: {
      ...script("console.error('bad key', process.env.KEY); process.exit(7)"),
      env: { KEY: "sk-123456" },
    },
    hangs: script("process.stdin.resume()"),
    missing: { command: join(shoal.home, "no-such-command") },
    lost: { ...stdioMock("kit"), cwd: "nowhere" },
    garbled: { ...stdioMock("kit"), env: { KEY: "sk-123456\0" } },
  });
  for (const name of ["exits", "missing", "lost", "garbled"]) await shoal.until(name, "down");

  const client = user();
  expect((await (await client.mcp()).listTools()).tools.map(({ name }) => name)).toContain("good_echo");
  await expect(client.tool("exits_anything")).rejects.toThrow("exited with code 7");
  const { stdout } = await owner(shoal).cli(["status"]);
  expect(stdout).toMatch(/hangs +starting/);
  expect(stdout).toMatch(/exits +down\n +The server exits exited with code 7.\n +\| bad key \[hidden\]/);
  expect(stdout).toContain("its command was not found");
  expect(stdout).toMatch(/nowhere, does not exist/);
  expect(shoal.processes[0].child.output).not.toMatch(/bad key|sk-123456/);

  const delayMs = async () => {
    const { retryAt = "", lastError } = (await shoal.status("missing")) ?? {};
    return Date.parse(retryAt) - Date.parse(lastError?.at ?? "");
  };
  await expect.poll(delayMs).toBeGreaterThan(900);
});

test("a server is restarted once it can start", async () => {
  const flag = join(shoal.home, "mended.mjs");
  shoal.mount({ late: { command: process.execPath, args: [flag, "kit"] } });
  await shoal.until("late", "down");
  writeFileSync(flag, `import ${JSON.stringify(stdioMock().args[0])};`);
  await shoal.until("late", "up");
  expect((await user().tool("late_echo")).json).toEqual({});
});

test.each([
  ["crash", {}, "exited with code 3"],
  ["flood", { line: "y" }, "flood"],
  [
    "flood",
    { line: '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"debug"}}' },
    "flood",
  ],
])("a %s ends that session alone, and the next call gets a new one", async (tool, args, cause) => {
  const [victim, bystander] = [user(), user()];
  await (await victim.mcp()).setLoggingLevel("error");
  const [before, other] = await Promise.all([victim, bystander].map((each) => each.tool("good_whoami")));
  expect(await victim.tool(`good_${tool}`, args)).toMatchObject({
    isError: true,
    text: expect.stringContaining(cause),
  });
  expect((await victim.tool("good_whoami")).json).toMatchObject({ level: "error" });
  expect((await bystander.tool("good_whoami")).json.id).toBe(other.json.id);
  expect((await shoal.status("good"))?.lastError?.message).toContain(cause);
  await expect.poll(() => isRunning(before.json.pid)).toBe(false);
});

test("a call that gets no answer times out, and is cancelled upstream", async () => {
  await mountUp("slow", { url: `${(await httpMock()).url}/mcp`, timeoutSeconds: 2 });
  const client = user();
  expect((await client.tool("slow_wait")).text).toBe("The server slow did not answer within 2 s.");
  await expect.poll(async () => (await client.tool("slow_whoami")).json.cancellations).toBe(1);
});

test("a forgotten session is opened anew, and a server that goes away fails its calls", async () => {
  const web = await httpMock();
  await mountUp("web", { url: `${web.url}/mcp` });
  const client = user();
  const before = (await client.tool("web_whoami")).json.id;
  web.forgetSessions();
  const after = await Promise.all([1, 2, 3].map(async () => (await client.tool("web_whoami")).json.id));
  expect(new Set([before, ...after]).size).toBe(2);

  const waiting = client.tool("web_wait");
  await expect.poll(async () => (await client.tool("web_whoami")).json.waits).toBe(1);
  web.stop();
  expect(await waiting).toMatchObject({
    isError: true,
    text: expect.stringMatching(/may have run|cannot be reached/),
  });
  await shoal.until("web", "down");
  expect((await client.tool("web_whoami")).text).toContain("cannot be reached");
});

test("a reply that ends or breaks without a result fails its call, and the session goes on", async () => {
  const { url, takeover } = await httpMock();
  await mountUp("cut", { url: `${url}/mcp` });
  const { tool } = user();
  const { text: before } = await tool("cut_whoami");
  for (const ending of ["end", "destroy"]) {
    takeover.call = (response) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(":\n\n", () => response[ending]());
    expect(await tool("cut_whoami")).toMatchObject({
      isError: true,
      text: expect.stringContaining("may have run"),
    });
  }
  takeover.call = undefined;
  expect((await tool("cut_whoami")).text).toBe(before);
});

test("a client has one child, their number is capped, and an idle one ends", async () => {
  await mountUp("single", { ...stdioMock("kit"), maxSessions: 1 });
  const [first, second] = [user(), user()];
  const pids = await Promise.all(
    Array.from({ length: 100 }, async () => (await first.tool("single_whoami")).json.pid),
  );
  expect(new Set(pids).size).toBe(1);

  const stop = new AbortController();
  (await first.mcp()).callTool({ name: "single_wait" }, undefined, stop).catch(() => {});
  await expect.poll(async () => (await first.tool("single_whoami")).json.waits).toBe(1);
  expect((await second.tool("single_whoami")).text).toContain("maxSessions");
  stop.abort();
  await expect.poll(async () => (await second.tool("single_whoami")).isError).toBe(false);
  await expect.poll(() => isRunning(pids[0])).toBe(false);

  await mountUp("brief", { ...stdioMock("kit"), idleSeconds: 0.2 });
  const { pid } = (await first.tool("brief_whoami")).json;
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("an edit of the config applies at once, spares other servers, and is refused if it is not valid", async () => {
  const client = user();
  const heard = heardBy(await client.mcp());
  const kept = (await client.tool("good_whoami")).json.id;
  await mountUp("added", { ...stdioMock("kit"), env: { EDITION: 1 } });
  await expect.poll(() => heard).toContainEqual({ method: "tools/list_changed" });
  const { pid } = (await client.tool("added_whoami")).json;

  writeFileSync(shoal.configFile, "mcpServers: { added: {} }");
  await expect
    .poll(async () => (await owner(shoal).cli(["upstream", "list"])).stdout)
    .toContain("command or url");
  expect((await client.tool("added_whoami")).json.pid).toBe(pid);

  shoal.mount({ added: { ...stdioMock("kit"), env: { EDITION: 2 } } });
  await expect.poll(async () => (await client.tool("added_whoami")).json.env.EDITION).toBe("2");
  await expect.poll(() => isRunning(pid)).toBe(false);

  shoal.mount({ added: { ...stdioMock("kit"), disabled: true } });
  await expect.poll(() => shoal.status("added")).toBeUndefined();
  expect((await client.tool("good_whoami")).json.id).toBe(kept);
});

test("shoal upstream login opens a server that wants OAuth, and its token is refreshed once for all", async () => {
  const guarded = await httpMock({ oauth: true });
  shoal.mount({ guarded: { url: `${guarded.url}/mcp` } });
  await shoal.until("guarded", "needs_login");
  expect((await shoal.status("guarded"))?.lastError?.message).toContain("shoal upstream login guarded");

  const env = isolatedEnv(shoal.home, { SHOAL_CONFIG: shoal.configFile });
  async function startLogin(...options: string[]) {
    const login = spawn(process.execPath, [SHOAL_BIN, "upstream", "login", "guarded", ...options], { env });
    onTestFinished(() => void login.kill());
    const exited = once(login, "exit");
    return { exited, page: new URL(/http\S+/.exec(String(await once(login.stderr, "data")))?.[0] ?? "") };
  }
  guarded.authority.pkce = undefined;
  expect((await owner(shoal).cli(["upstream", "login", "guarded"], { env })).stderr).toContain("PKCE");
  guarded.authority.pkce = ["S256"];

  const mixedUp = await startLogin();
  guarded.authority.issuer = "https://other.example.test";
  await fetch(mixedUp.page);
  expect(await mixedUp.exited).toEqual([1, null]);
  guarded.authority.issuer = guarded.url;

  const { exited, page } = await startLogin();
  expect(page.origin).toBe(guarded.url);
  expect((await fetch(`${page.searchParams.get("redirect_uri")}?code=c&state=other`)).status).toBe(400);
  await fetch(page);
  expect(await exited).toEqual([0, null]);
  const folder = join(shoal.home, ".config/shoal/upstream-logins");
  expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777)).toEqual([0o600]);

  await shoal.until("guarded", "up");
  const clients = [user(), user(), user()];
  const callAll = () => Promise.all(clients.map(async (client) => (await client.tool("guarded_echo")).text));
  expect(await callAll()).toEqual(["{}", "{}", "{}"]);
  guarded.authority.expire();
  expect(await callAll()).toEqual(["{}", "{}", "{}"]);
  expect(guarded.authority.refreshes).toBe(1);

  guarded.authority.demands = "write";
  expect((await clients[0].tool("guarded_echo")).text).toContain("shoal upstream login guarded");
  const document = "https://shoal.example.test/client.json";
  const stepUp = await startLogin("--client-metadata", document);
  expect(Object.fromEntries(stepUp.page.searchParams)).toMatchObject({
    scope: "read write",
    client_id: document,
  });
  await fetch(stepUp.page);
  expect(await stepUp.exited).toEqual([0, null]);
  expect(await callAll()).toEqual(["{}", "{}", "{}"]);

  expect((await owner(shoal).cli(["upstream", "logout", "guarded"], { env })).code).toBe(0);
  await shoal.until("guarded", "needs_login");
});

/** One of them ignores the end of stdin and SIGTERM, from behind a shell. */
async function startChildren(client: User): Promise<number[]> {
  const { command, args } = stdioMock("stubborn");
  await mountUp("stubborn", { command: "sh", args: ["-c", '"$@"; true', "sh", command, ...args] });
  return Promise.all(
    ["stubborn", "good"].map(async (name) => (await client.tool(`${name}_whoami`)).json.pid),
  );
}

test("children end when the gateway is killed outright", async () => {
  const [{ child }] = shoal.processes;
  const pids = await startChildren(user());
  await child.stop("SIGKILL");
  await Promise.all([expect.poll(() => pids.filter(isRunning)).toEqual([]), child.start()]);
});

test("a stop ends open streams and children", async () => {
  const client = user();
  const pids = await startChildren(client);
  const session = (await client.mcp()).transport?.sessionId ?? "";
  const stream = await client.http("/mcp", { headers: { "mcp-session-id": session } });
  // A stream that is cut, not ended, would reject.
  await Promise.all([stream.text(), shoal.processes[0].child.stop()]);
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});
