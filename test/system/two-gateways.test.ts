import {
  Client as ModernClient,
  StreamableHTTPClientTransport as ModernTransport,
} from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import type { Bus } from "@shoal/bus";
import { natsBus } from "@shoal/bus/nats";
import { noticeSubject } from "@shoal/contracts";
import { META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import {
  type Gateways,
  heardBy,
  isRunning,
  launchGateways,
  stdioMock,
} from "../support/upstreams/gateways.ts";
import { callTool, newUser, userWithToken } from "../support/user.ts";

let shoal: Gateways;
let bus: Bus;

beforeAll(async () => {
  shoal = await launchGateways({ kit: stdioMock("kit", "kit") }, 2);
  await Promise.all(shoal.processes.map(({ url }) => shoal.until("kit", "up", url)));
  bus = await natsBus(shoal.natsUrl);
});

afterAll(async () => {
  await bus.close();
  await shoal.stop();
});

/** A client behind a balancer: its GET stream is on the second gateway, and `use` picks the one for all else. */
async function connect() {
  const { token, space } = newUser(shoal);
  let chosen = 0;
  let listening = false;
  const transport = new StreamableHTTPClientTransport(new URL(`${shoal.url}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
    reconnectionOptions: {
      maxRetries: 20,
      initialReconnectionDelay: 1,
      maxReconnectionDelay: 1,
      reconnectionDelayGrowFactor: 1,
    },
    async fetch(_url, init) {
      const isStream = init?.method === "GET";
      const response = await fetch(`${shoal.processes[isStream ? 1 : chosen].url}/mcp`, init);
      listening ||= isStream;
      return response;
    },
  });
  const client = new Client({ name: "balanced", version: "0" }, { capabilities: { elicitation: {} } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  await expect.poll(() => listening).toBe(true);
  const use = (gateway: number) => {
    chosen = gateway;
  };
  return {
    client,
    transport,
    space,
    use,
    heard: heardBy(client),
    state: async () => (await callTool(client, "kit_whoami")).json,
  };
}

/** Stands in for the memory service, to show what reaches it. */
async function serveSearch(respond: (signal: AbortSignal) => Promise<unknown>) {
  const stop = bus.serve("shoal.memory.memory_search", async (_, { signal }) => ({
    output: { results: await respond(signal), cursor: null },
  }));
  onTestFinished(stop);
  await bus.flush();
}

async function serveEndlessSearch() {
  const signals: AbortSignal[] = [];
  await serveSearch((signal) => {
    signals.push(signal);
    return new Promise((resolve) => signal.addEventListener("abort", () => resolve([])));
  });
  return () => signals.map(({ aborted }) => (aborted ? "cancelled" : "waiting"));
}

test("a stateless client answers a question on another gateway than the one that asked", async () => {
  const { token } = newUser(shoal);
  const _meta = { [META.version]: STATELESS_VERSION, [META.capabilities]: { elicitation: {} } };
  const ask = {
    name: "kit_ask",
    arguments: { method: "elicitation/create", params: { message: "Well?" } },
    _meta,
  };
  const headers = {
    "mcp-protocol-version": STATELESS_VERSION,
    "mcp-method": "tools/call",
    "mcp-name": ask.name,
  };
  async function callOn(gateway: number, retry = {}) {
    const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { ...ask, ...retry } };
    return (
      await (await userWithToken(shoal.processes[gateway], token).post("/mcp", message, headers)).json()
    ).result;
  }
  const { requestState, inputRequests } = await callOn(0);
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "decline" } };
  expect((await callOn(1, { requestState, inputResponses })).content[0].text).toBe('{"action":"decline"}');
});

/** A stateless client whose requests go to each gateway in turn. */
async function connectStateless(token: string, name: string, first = 0) {
  let requests = first;
  const transport = new ModernTransport(new URL(`${shoal.url}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
    fetch: (_url, init) => fetch(`${shoal.processes[requests++ % 2].url}/mcp`, init),
  });
  const client = new ModernClient({ name, version: "0" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { client, pid: async () => (await callTool(client, "kit_whoami")).json.pid };
}

test("a stateless client keeps its child and its subscription on both gateways, and a copy of it gets neither", async () => {
  const { token } = newUser(shoal);
  const { client, pid } = await connectStateless(token, "script");
  const heard = heardBy(client);
  const own = await pid();
  expect(await pid()).toBe(own);
  const { uri } = (await client.listResources()).resources.find(({ name }) => name === "kit_readme");
  await client.listen({ resourceSubscriptions: [uri] });
  await callTool(client, "kit_touch");
  await expect.poll(() => heard.at(-1)).toMatchObject({ method: "resources/updated", params: { uri } });

  const copy = await connectStateless(token, "script", 1);
  expect(new Set([own, await copy.pid(), await pid()]).size).toBe(3);
});

test("a second window is sent back to a session by another gateway too", async () => {
  const { token } = newUser(shoal);
  const windows = [
    await connectStateless(token, "claude-code"),
    await connectStateless(token, "claude-code", 1),
  ];
  expect(windows.map(({ client }) => client.getNegotiatedProtocolVersion())).toEqual([
    STATELESS_VERSION,
    "2025-11-25",
  ]);
  const own = await windows[0].pid();
  expect([await windows[1].pid(), await windows[0].pid()].map((pid) => pid === own)).toEqual([false, true]);
});

test("a client keeps one upstream session, with its progress, questions and tools, wherever its requests land", async () => {
  const { client, transport, use, heard, state } = await connect();
  const { id, pid } = await state();
  use(1);
  await client.setLoggingLevel("error");
  await expect.poll(state).toMatchObject({ id, level: "error" });

  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "decline" }));
  const progress: unknown[] = [];
  const result = await client.callTool({ name: "kit_converse", arguments: { note: "hi" } }, undefined, {
    onprogress: (step) => progress.push(step),
  });
  expect([result.content[0].text, progress]).toEqual(['{"action":"decline"}', [{ progress: 1, total: 2 }]]);
  expect(heard).toEqual([{ method: "message", params: { level: "error", data: "hi" } }]);

  await callTool(client, "kit_unlock");
  expect((await callTool(client, "kit_unlocked")).text).toBe("unlocked");

  use(0);
  await client.subscribeResource({ uri: "kit://readme" });
  await callTool(client, "kit_touch");
  await expect
    .poll(() => heard)
    .toContainEqual({ method: "resources/updated", params: { uri: "kit://readme" } });

  use(1);
  await transport.terminateSession();
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("a cancellation finds its call, upstream or ours, from another gateway", async () => {
  const { client, use, state } = await connect();
  const searches = await serveEndlessSearch();
  const stop = new AbortController();
  const progress: unknown[] = [];
  await state();
  use(1);
  for (const name of ["kit_wait", "memory_search"]) {
    const options = { signal: stop.signal, onprogress: () => progress.push(name) };
    client.callTool({ name, arguments: { query: "a" } }, undefined, options).catch(() => {});
  }
  await expect.poll(state).toMatchObject({ waits: 1 });
  await expect.poll(() => new Set(progress)).toEqual(new Set(["memory_search"]));
  expect(searches()).toEqual(["waiting"]);

  use(0);
  stop.abort();
  await expect.poll(state).toMatchObject({ cancellations: 1 });
  await expect.poll(searches).toEqual(["cancelled"]);
});

test("a caller that leaves cancels its operation, over MCP and over /api", async () => {
  const searches = await serveEndlessSearch();
  const { client } = await connect();
  const left = new AbortController();
  callTool(client, "memory_search", { query: "a" }).catch(() => {});
  newUser(shoal)
    .api("memory_search", { query: "a" }, left)
    .catch(() => {});
  await expect.poll(searches).toEqual(["waiting", "waiting"]);
  left.abort();
  await client.close();
  await expect.poll(searches).toEqual(["cancelled", "cancelled"]);
});

test("a subscription made on one gateway is served by another, and outlives a restart of both", async () => {
  const found: string[] = [];
  await serveSearch(async () => found);
  const { client, space, heard } = await connect();
  const update = { method: "resources/updated", params: { uri: "memory://search/a" } };
  await client.subscribeResource(update.params);
  found.push("first");
  bus.publish(noticeSubject("memory"), { space, position: 1 });
  await expect.poll(() => heard).toEqual([update]);

  await Promise.all(shoal.processes.map(({ child }) => child.stop()));
  found.push("while it was down");
  await Promise.all(shoal.processes.map(({ child }) => child.start()));
  await expect.poll(() => heard.filter(({ method }) => method === update.method)).toHaveLength(2);
  expect((await callTool(client, "kit_echo")).text).toBe("{}");
});
