// Clients of both eras of MCP with servers of both.
import { pathToFileURL } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { Signer } from "@shoal/service/signing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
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
import { startStatelessMock, statelessOnStdio } from "../support/upstreams/stateless.mjs";
import { callTool, newUser } from "../support/user.ts";

const SOON = { timeout: 10_000 };
let shoal: Gateways;
let mocks: { url: string; stop(): void }[];

beforeAll(async () => {
  mocks = await Promise.all([startHttpMock(), startStatelessMock("reject"), startStatelessMock("stateless")]);
  const servers = {
    old: stdioMock("kit", "old"),
    oldweb: { url: `${mocks[0].url}/mcp` },
    new: statelessOnStdio,
    newweb: { url: mocks[1].url },
    bothweb: { url: mocks[2].url },
    a: stdioMock("app", "a"),
    b: stdioMock("app", "b"),
  };
  shoal = await launchGateways(servers);
  await Promise.all(Object.keys(servers).map((name) => shoal.until(name, "up")));
});

afterAll(async () => {
  await shoal.stop();
  for (const mock of mocks) mock.stop();
});

async function connect({
  era = "stateless",
  via = "http",
  user = newUser(shoal),
  name = "test",
  capabilities = {},
  headers = {},
} = {}) {
  const mode = { stateless: { pin: STATELESS_VERSION }, sessions: "legacy", either: "auto" }[era];
  const client = new Client({ name, version: "1" }, { capabilities, versionNegotiation: { mode } });
  const env = isolatedEnv(shoal.home, { SHOAL_URL: user.url, SHOAL_TOKEN: user.token });
  const requestInit = { headers: { authorization: `Bearer ${user.token}`, ...headers } };
  // A subclass probes on its own process, and starts no second one for that.
  await client.connect(
    via === "http"
      ? new StreamableHTTPClientTransport(new URL(`${user.url}/mcp`), { requestInit })
      : new (class extends StdioClientTransport {})({
          command: process.execPath,
          args: [SHOAL_BIN, "stdio"],
          env,
        }),
  );
  onTestFinished(() => client.close());
  return client;
}

async function post(user, method: string, params: object, capabilities = {}, clientInfo?: object) {
  const _meta = {
    [META.version]: STATELESS_VERSION,
    [META.capabilities]: capabilities,
    [META.clientInfo]: clientInfo,
  };
  const headers = {
    "mcp-protocol-version": STATELESS_VERSION,
    "mcp-method": method,
    "mcp-name": params.name,
  };
  return (
    await user.post("/mcp", { jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }, headers)
  ).json();
}

const whoami = async (client: Client, server = "old") => (await callTool(client, `${server}_whoami`)).json;

test.each([
  ["stateless", "http", "old"],
  ["stateless", "http", "oldweb"],
  ["stateless", "http", "new"],
  ["stateless", "http", "newweb"],
  ["stateless", "stdio", "old"],
  ["stateless", "stdio", "newweb"],
  ["sessions", "http", "new"],
  ["sessions", "http", "bothweb"],
  ["sessions", "stdio", "newweb"],
])(
  "%s, over %s, to %s: questions, progress, logs, cancellation and updates pass",
  async (era, via, server) => {
    const client = await connect({ era, via, capabilities: { elicitation: { form: {} } } });
    const heard = heardBy(client);
    client.setRequestHandler("elicitation/create", ({ params }) => ({
      action: "accept",
      content: { to: params.message },
    }));
    await client.listTools();

    const progress = [];
    if (era === "sessions") await client.setLoggingLevel("info");
    const _meta = era === "stateless" ? { [META.logLevel]: "info" } : undefined;
    const { content } = await client.callTool(
      { name: `${server}_converse`, arguments: { note: "Grüße" }, _meta },
      { onprogress: (step) => progress.push(step) },
    );
    expect(JSON.parse(content[0].text)).toEqual({ action: "accept", content: { to: "Grüße" } });
    expect(heard).toMatchObject([{ method: "message", params: { data: "Grüße" } }]);
    expect(progress).toContainEqual({ progress: 1, total: 2 });

    const { waits, cancellations } = await whoami(client, server);
    const stop = new AbortController();
    client.callTool({ name: `${server}_wait`, arguments: {} }, { signal: stop.signal }).catch(() => {});
    await expect.poll(() => whoami(client, server), SOON).toMatchObject({ waits: waits + 1 });
    stop.abort();
    await expect.poll(() => whoami(client, server), SOON).toMatchObject({ cancellations: cancellations + 1 });

    const { uri } = (await client.listResources()).resources.find(({ name }) => name === `${server}_readme`);
    await (era === "sessions"
      ? client.subscribeResource({ uri })
      : client.listen({ resourceSubscriptions: [uri] }));
    await callTool(client, `${server}_touch`);
    await expect
      .poll(() => heard.at(-1), SOON)
      .toMatchObject({ method: "resources/updated", params: { uri } });
  },
);

test.each([
  ["stateless", "new_roots"],
  ["sessions", "new_roots"],
  ["stateless", "old_ask"],
])("%s, to %s: a root that holds Shoal's config is withheld", async (era, tool) => {
  const client = await connect({ era, capabilities: { roots: {} } });
  const roots = [{ uri: "file:///srv/project" }, { uri: pathToFileURL(shoal.home).href }];
  client.setRequestHandler("roots/list", () => ({ roots }));
  expect((await callTool(client, tool, { method: "roots/list" })).json).toEqual({ roots: [roots[0]] });
});

test("a call that waits for input goes on only for its own client and tool, and only once", async () => {
  const [user, capabilities] = [newUser(shoal), { elicitation: {} }];
  const call = { name: "old_ask", arguments: { method: "elicitation/create", params: { message: "Well?" } } };
  const { requestState, inputRequests } = (await post(user, "tools/call", call, capabilities)).result;
  const retry = {
    ...call,
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: { action: "decline" } },
  };
  const refused = { error: { code: -32602 } };
  expect(await post(newUser(shoal, { space: user.space }), "tools/call", retry, capabilities)).toMatchObject(
    refused,
  );
  expect(await post(user, "tools/call", { ...retry, name: "old_echo" }, capabilities)).toMatchObject(refused);
  const states = new Signer<object>(shoal.secret, "request state");
  const expired = states.sign({ ...states.verify(requestState), expiresAt: Date.now() });
  for (const change of [{ requestState: expired }, { arguments: {} }])
    expect(await post(user, "tools/call", { ...retry, ...change }, capabilities)).toMatchObject(refused);
  expect((await post(user, "tools/call", retry, capabilities)).result.content[0].text).toBe(
    '{"action":"decline"}',
  );
  expect(await post(user, "tools/call", retry, capabilities)).toMatchObject(refused);
});

describe("stateless clients that share a token", () => {
  test("each keep a child of their own, and a bridge's ends with it", async () => {
    const user = newUser(shoal);
    const kinds = [
      { name: "one" },
      { name: "two" },
      { name: "two", headers: { "shoal-client": "x" } },
      { name: "two", via: "stdio" },
    ];
    const clients = await Promise.all(kinds.map((kind) => connect({ user, ...kind })));
    const pids = () => Promise.all(clients.map(async (client) => (await whoami(client)).pid));
    const first = await pids();
    expect(new Set(first).size).toBe(4);
    expect(await pids()).toEqual(first);
    await clients[3].close();
    await expect.poll(() => isRunning(first[3]), SOON).toBe(false);
  });

  test("identical copies never reach each other's child, and their questions are their own", async () => {
    const copy = { user: newUser(shoal), capabilities: { elicitation: { form: {} } } };
    const first = await connect(copy);
    const own = (await whoami(first)).pid;
    expect((await whoami(first)).pid).toBe(own);
    const second = await connect(copy);
    const answers = await Promise.all(
      [first, second].map(async (client, index) => {
        client.setRequestHandler("elicitation/create", ({ params }) => ({
          action: "accept",
          content: { heard: `${index} ${params.message}` },
        }));
        return (await callTool(client, "old_converse", { note: String(index) })).json.content.heard;
      }),
    );
    expect(answers).toEqual(["0 0", "1 1"]);
    const pids = [(await whoami(second)).pid, (await whoami(first)).pid];
    expect(new Set([own, ...pids]).size).toBe(3);
    await expect.poll(() => pids.some(isRunning), SOON).toBe(false);
  });

  test("a window that was open before the gateway started keeps one child, whatever its requests' ids", async () => {
    const [user, window] = [newUser(shoal), { name: "claude-code", version: "1" }];
    const pid = async () =>
      JSON.parse((await post(user, "tools/call", { name: "old_whoami" }, {}, window)).result.content[0].text)
        .pid;
    expect(await pid()).toBe(await pid());
  });

  test("a second window of a program that can use sessions is given one", async () => {
    const window = { user: newUser(shoal), era: "either", name: "claude-code" };
    const windows = [await connect(window), await connect(window)];
    expect(windows.map((each) => each.getNegotiatedProtocolVersion())).toEqual([
      STATELESS_VERSION,
      "2025-11-25",
    ]);
    expect((await whoami(windows[0])).pid).not.toBe((await whoami(windows[1])).pid);
  });
});

test.each(["stateless", "sessions"])(
  "%s: each MCP App leads to its own server's page and tools",
  async (era) => {
    const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
    const client = await connect({ era, capabilities: { extensions } });
    const { tools } = await client.listTools();
    for (const server of ["a", "b"]) {
      const uri = tools.find(({ name }) => name === `${server}_show`)._meta.ui.resourceUri;
      expect(uri).toMatch(/^ui:\/\//);
      expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: server }]);
      expect((await callTool(client, `refresh_${server}`)).text).toBe(server);
    }
    expect((await callTool(client, "a_show")).json).toEqual({ extensions });
    const forModels = (await (await connect({ era })).listTools()).tools;
    expect(tools.length - forModels.length).toBe(2);
  },
);
