import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { unchecked } from "@shoal/contracts";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { type Gateways, heardBy, launchGateways, stdioMock } from "../support/upstreams/gateways.ts";
import { startHttpMock } from "../support/upstreams/http.ts";
import { callTool, newUser } from "../support/user.ts";

let shoal: Gateways;
let web: Awaited<ReturnType<typeof startHttpMock>>;

beforeAll(async () => {
  web = await startHttpMock();
  shoal = await launchGateways({
    local: { ...stdioMock("kit", "local"), env: { GIVEN: "yes" }, cwd: "." },
    web: { url: `${web.url}/mcp`, headers: { "x-key": "from-config" } },
    old: { url: `${web.url}/events`, roots: false },
    crowd: stdioMock("crowd", "1100"),
  });
  await Promise.all(["local", "web", "old", "crowd"].map((name) => shoal.until(name, "up")));
});

afterAll(async () => {
  await shoal.stop();
  web.stop();
});

async function connect({ caller = {}, path = "/mcp", capabilities = {} } = {}) {
  const client = await newUser(shoal, caller).openSession({ path, capabilities });
  onTestFinished(() => client.close());
  return client;
}

const toolNames = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);

test("numbers keep their digits, through the bridge too, and an entry's variables and lists are obeyed", async () => {
  const mirror = fileURLToPath(new URL("../support/upstreams/mirror.mjs", import.meta.url));
  shoal.mount({
    mirror: { command: process.execPath, args: [mirror] },
    pasted: {
      ...stdioMock("kit", "pasted"),
      env: { GIVEN: "$HOME/a" },
      includeTools: ["whoami", "echo"],
      disabledTools: ["echo"],
    },
    unset: { ...stdioMock("kit", "unset"), env: { GIVEN: "$NOT_SET" } },
  });
  onTestFinished(async () => {
    shoal.mount({});
    await expect.poll(() => shoal.status("mirror"), { timeout: 10_000 }).toBeUndefined();
  });
  await Promise.all([shoal.until("mirror", "up"), shoal.until("pasted", "up")]);
  expect(await shoal.status("unset")).toMatchObject({
    state: "down",
    lastError: { message: expect.stringContaining("NOT_SET is not set") },
  });
  const client = await connect({ path: "/mcp?tools=pasted" });
  expect(await toolNames(client)).toEqual(["pasted_whoami"]);
  expect((await callTool(client, "pasted_whoami")).json.env.GIVEN).toBe(`${shoal.home}/a`);
  await expect(callTool(client, "pasted_echo")).rejects.toThrow("Unknown tool");

  const id = "1917043659912705297";
  const stdin = [
    '"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1"}}',
    '"id":2,"method":"tools/list"',
    `"id":3,"method":"tools/call","params":{"name":"mirror_show","arguments":{"id":${id}}}`,
    `"id":4,"method":"tools/call","params":{"name":"mirror_show","arguments":{"id":"${id}"}}`,
  ]
    .map((fields) => `{"jsonrpc":"2.0",${fields}}\n`)
    .join("");
  const { stdout } = await newUser(shoal).cli(["stdio", "--tools", "mirror"], { stdin });
  expect(stdout).toContain('"maximum":9223372036854775807');
  expect(stdout.split(`"text":"{\\"id\\":${id}}"}],"structuredContent":{"id":${id}}`)).toHaveLength(3);
});

describe.each(["local", "web", "old"])("through the server %s", (server) => {
  test("results and errors arrive as they were sent", async () => {
    const client = await connect({ path: `/mcp?tools=${server}` });
    await client.listTools();
    expect(await client.callTool({ name: `${server}_echo`, arguments: { count: "5", note: "[1]" } })).toEqual(
      {
        content: [{ type: "text", text: '{"count":5,"note":"[1]"}' }],
        structuredContent: { count: 5, note: "[1]" },
        _meta: { trace: 1 },
        novel: true,
      },
    );
    expect(await callTool(client, `${server}_too_big`)).toMatchObject({ isError: true, text: "too big" });
    await expect(callTool(client, `${server}_refuse`)).rejects.toMatchObject({
      message: "MCP error -32042: not today",
      data: { retry: 1 },
    });
  });

  test("progress, logs and questions reach only the client that called", async () => {
    const user = newUser(shoal);
    const converse = async (note: string) => {
      const client = await user.openSession({ capabilities: { elicitation: {} } });
      const [heard, progress] = [heardBy(client), [] as unknown[]];
      client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({
        action: "accept",
        content: { asked: params.message, by: note },
      }));
      await client.setLoggingLevel("warning");
      const result = await client.callTool({ name: `${server}_converse`, arguments: { note } }, undefined, {
        onprogress: (step) => progress.push(step),
      });
      expect(JSON.parse(result.content[0].text).content).toEqual({ asked: note, by: note });
      expect(progress).toEqual([{ progress: 1, total: 2 }]);
      expect(heard).toEqual([{ method: "message", params: { level: "error", data: note } }]);
      expect((await callTool(client, `${server}_whoami`)).json.level).toBe("warning");
      await client.close();
    };
    await Promise.all([converse("first"), converse("second")]);
  });

  test("a cancellation reaches it", async () => {
    const client = await connect();
    const state = async () => (await callTool(client, `${server}_whoami`)).json;
    const stop = new AbortController();
    const waiting = client.callTool({ name: `${server}_wait` }, undefined, { signal: stop.signal });
    await expect.poll(state).toMatchObject({ waits: 1, cancellations: 0 });
    stop.abort();
    await expect(waiting).rejects.toThrow();
    await expect.poll(state).toMatchObject({ cancellations: 1 });
  });

  test("prompts, resources, links and updates lead to it, although the others use the same URIs", async () => {
    const client = await connect();
    const heard = heardBy(client);
    const label = { local: "local", web: "http", old: "sse" }[server];
    const prefix = server === "local" ? "" : `mounted://${server}/`;
    const uri = `${prefix}kit://readme`;

    const { messages } = await client.getPrompt({ name: `${server}_greet`, arguments: { who: "you" } });
    expect(messages[0].content).toMatchObject({ text: `${label}: greet you` });
    expect((await client.listResources()).resources).toContainEqual({ uri, name: `${server}_readme` });
    const page = `${prefix}kit://pages/7`;
    expect((await client.readResource({ uri: page })).contents).toEqual([
      { uri: page, text: `${label} has kit://pages/7` },
    ]);
    const ref = { type: "ref/resource", uri: `${prefix}kit://pages/{page}` } as const;
    const { completion } = await client.complete({ ref, argument: { name: "page", value: "" } });
    expect(completion.values).toEqual([`${label} kit://pages/{page}`]);

    await client.subscribeResource({ uri });
    expect((await client.callTool({ name: `${server}_touch` })).content).toMatchObject([{ uri }]);
    await expect.poll(() => heard).toEqual([{ method: "resources/updated", params: { uri } }]);
  });
});

test("a server may ask only for what the client declared, and the config allows", async () => {
  const client = await connect({ capabilities: { roots: {} } });
  const roots = [{ uri: "file:///project" }];
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  const ask = async (server: string, method: string) =>
    (await callTool(client, `${server}_ask`, { method })).json;
  expect(await ask("local", "roots/list")).toEqual({ roots });
  expect(await ask("local", "sampling/createMessage")).toMatchObject({ code: -32601 });
  expect(await ask("old", "roots/list")).toMatchObject({ code: -32601 });
});

test.each([null, "text", { progressToken: {} }])(
  "a call with the _meta %o is refused, not passed on",
  async (_meta) => {
    const client = await connect();
    await expect(client.callTool(unchecked({ name: "local_echo", _meta }))).rejects.toThrow("_meta must be");
  },
);

test("a server gets what the config gives it, and nothing of ours or the caller's", async () => {
  const user = newUser(shoal);
  const { env, cwd } = (await user.tool("local_whoami")).json;
  expect(
    Object.keys(env)
      .filter((name) => !name.startsWith("__"))
      .sort(),
  ).toEqual(["GIVEN", "HOME", "PATH"]);
  expect(cwd).toBe(realpathSync(shoal.home));
  await user.tool("web_whoami");
  expect(web.seen.filter((headers) => headers["x-key"] === "from-config")).not.toEqual([]);
  expect(JSON.stringify(web.seen)).not.toContain(user.token);
  await user.close();
});

test("awkward tools are listed in a form that every client takes, or withheld with a reason", async () => {
  const client = await connect({ path: "/mcp?tools=local" });
  const { tools } = await client.listTools();
  for (const { name } of tools) expect(name).toMatch(/^local_[\w-]{1,42}$/);
  const awkward = tools.filter(({ name }) => /^local_(a_b|xxx)/.test(name));
  const answers = await Promise.all(awkward.map(async ({ name }) => (await callTool(client, name)).text));
  expect(answers).toEqual(["a.b", "a_b", "long 1", "long 2"]);
  expect(tools.find(({ name }) => name === "local_either")?.inputSchema).toEqual({
    type: "object",
    properties: { id: { type: "string" }, path: { type: "string" } },
    required: [],
  });
  expect((await shoal.status("local"))?.withheld).toEqual([
    { name: "malformed", reason: expect.stringContaining("inputSchema.type") },
  ]);
  expect(client.getInstructions()).toContain("Ask local nicely.");
});

test("a tool that one session unlocks is that client's alone", async () => {
  const [client, other] = await Promise.all([1, 2].map(() => connect({ path: "/mcp?tools=local" })));
  const heard = heardBy(client);
  await callTool(client, "local_unlock");
  expect((await callTool(client, "local_unlocked")).text).toBe("unlocked");
  expect(heard).toEqual([{ method: "tools/list_changed" }]);
  expect(await toolNames(other)).not.toContain("local_unlocked");
});

test("a long list comes in pages", async () => {
  const client = await connect({ path: "/mcp?tools=crowd" });
  const first = await client.listTools();
  const second = await client.listTools({ cursor: first.nextCursor });
  expect(new Set([...first.tools, ...second.tools].map(({ name }) => name)).size).toBe(1100);
  expect(second.nextCursor).toBeUndefined();
  await expect(client.listPrompts({ cursor: first.nextCursor })).rejects.toThrow("Invalid cursor");
});

test("?tools=search lists two tools, which find and run the rest", async () => {
  const client = await connect({ path: "/mcp?tools=search" });
  expect(await toolNames(client)).toEqual(["tools_search", "tools_call"]);
  expect(JSON.stringify(await client.listTools()).length).toBeLessThan(2000);

  const { tools } = (await callTool(client, "tools_search", { query: "archive old invoices", limit: "3" }))
    .json;
  expect(tools.map(({ name }) => name)).toEqual(
    Array(3).fill(expect.stringMatching(/^crowd_archive_invoice_/)),
  );
  const unmatched = await callTool(client, "tools_search", { query: "a zebra" });
  expect(unmatched.json).toMatchObject({ tools: [], hint: expect.stringContaining("no query") });
  const inflected = await callTool(client, "tools_search", { query: "remembering" });
  expect(inflected.json.tools[0].name).toBe("memory_remember");
  expect(tools[0].inputSchema.properties).toHaveProperty("count");
  const result = await callTool(client, "tools_call", {
    name: "crowd_list_ticket_2",
    arguments: '{"count":"4"}',
  });
  expect(result.json).toEqual({ index: 2, count: 4 });
  expect(await callTool(client, "tools_call", { name: "nope" })).toMatchObject({ isError: true });
  expect((await callTool(client, "tools_search")).json.toolsets.local).toContain("local_echo");
});

describe("access", () => {
  async function expectNoResourcesOrPrompts(client: Client) {
    expect((await client.listResources()).resources.filter(({ uri }) => uri.includes("kit:"))).toEqual([]);
    await expect(client.readResource({ uri: "kit://readme" })).rejects.toThrow("not found");
    await expect(client.subscribeResource({ uri: "mounted://local/kit://readme" })).rejects.toThrow(
      "not found",
    );
    await expect(client.getPrompt({ name: "local_greet" })).rejects.toThrow("Unknown prompt");
    const ref = { type: "ref/resource", uri: "kit://pages/{page}" } as const;
    await expect(client.complete({ ref, argument: { name: "page", value: "" } })).rejects.toThrow("Unknown");
  }

  test("a server is out of reach without its scope, also by search", async () => {
    const caller = { scopes: ["upstream:crowd"] };
    const client = await connect({ caller });
    expect((await toolNames(client)).filter((name) => !name.startsWith("crowd_"))).toEqual([]);
    expect(client.getInstructions() ?? "").not.toContain("nicely");
    const refusal = { isError: true, text: "This token lacks the scope upstream:local." };
    expect(await callTool(client, "local_echo")).toMatchObject(refusal);
    await expectNoResourcesOrPrompts(client);

    const searcher = await connect({ caller, path: "/mcp?tools=search" });
    expect((await callTool(searcher, "tools_search", { query: "local_echo" })).json.tools).toEqual([]);
    expect(await callTool(searcher, "tools_call", { name: "local_echo" })).toMatchObject(refusal);
  });

  test("a server that names its spaces is hidden from the admins of all others", async () => {
    shoal.mount({ home: { url: `${web.url}/mcp`, spaces: ["family"] } });
    onTestFinished(() => shoal.mount({}));
    await shoal.until("home", "up");
    const path = "/mcp?tools=home";
    const member = await connect({ caller: { space: "family" }, path });
    expect(await callTool(member, "home_whoami")).toMatchObject({ isError: false });

    const stranger = await connect({ path });
    expect(await toolNames(stranger)).toEqual([]);
    expect((await stranger.listPrompts()).prompts).toEqual([]);
    await expect(callTool(stranger, "home_whoami")).rejects.toThrow("Unknown tool");
    await expect(stranger.readResource({ uri: "mounted://home/kit://readme" })).rejects.toThrow("not found");
    expect(await (await newUser(shoal).post("/api/upstream_list", {})).text()).not.toContain('"home"');
    expect(await shoal.status("home")).toMatchObject({ spaces: ["family"] });
  });

  test("a server that names no spaces serves the owner's alone", async () => {
    shoal.mount({ home: { url: `${web.url}/mcp`, spaces: undefined } });
    onTestFinished(() => shoal.mount({}));
    await expect.poll(() => shoal.status("home")).toMatchObject({ state: "up", spaces: ["default"] });
    const path = "/mcp?tools=home";
    expect(await toolNames(await connect({ caller: { space: "default" }, path }))).toContain("home_whoami");
    await expect(callTool(await connect(), "home_whoami")).rejects.toThrow("Unknown tool");
  });

  test("a token that names its tools gets those alone, and a whole server by <server>/*", async () => {
    const client = await connect({ caller: { scopes: ["upstream:*"], tools: ["local_echo"] } });
    expect(await toolNames(client)).toEqual(["local_echo"]);
    await expect(callTool(client, "local_whoami")).rejects.toThrow("Unknown tool");
    await expectNoResourcesOrPrompts(client);

    const wider = await connect({ caller: { scopes: ["upstream:*"], tools: ["web/*"] } });
    expect(await toolNames(wider)).toEqual((await shoal.status("web"))?.tools.map(({ name }) => name));
    expect((await wider.listPrompts()).prompts).toMatchObject([{ name: "web_greet" }]);
  });

  test("only an admin reads the servers' state, which OpenAPI describes", async () => {
    const member = newUser(shoal, { scopes: ["upstream:*"] });
    expect((await member.post("/api/upstream_list", {})).status).toBe(403);
    expect((await (await member.http("/openapi.json")).json()).paths).toHaveProperty(["/api/upstream_list"]);
  });
});

test("a token that may only read gets the tools that their server marks so", async () => {
  const client = await connect({ caller: { scopes: ["upstream:local:read"] } });
  expect((await toolNames(client)).filter((name) => /^(local|web)_/.test(name))).toEqual(["local_whoami"]);
  expect(await callTool(client, "local_whoami")).toMatchObject({ isError: false });
  expect((await callTool(client, "local_echo")).text).toContain("lacks the scope upstream:local.");
  expect(await callTool(client, "web_whoami")).toMatchObject({ isError: true });
});
