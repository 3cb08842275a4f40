import { request } from "node:http";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { newPerson, newUser, owner } from "../support/user.ts";

const server = inject("server");
const user = newUser(server);
/** A person is listed the arguments for teams too. */
const person = newPerson(server, user, "ana");
const accept = "application/json, text/event-stream";
const initialize = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "raw", version: "0" } },
};
const rpc = (method: string, params?: unknown) => ({ jsonrpc: "2.0", id: 7, method, params });
let inSession: Record<string, string>;

beforeAll(async () => {
  const response = await user.post("/mcp", initialize, { accept });
  inSession = { accept, "mcp-session-id": response.headers.get("mcp-session-id") ?? "" };
});

async function outcome(pending: Promise<Response>) {
  const response = await pending;
  const { error } = await response.json();
  return { status: response.status, code: error?.code, message: error?.message };
}

const sendText = (path: string, body: string) =>
  user.http(path, { method: "POST", body, headers: { ...inSession, "content-type": "application/json" } });

describe("streamable HTTP", () => {
  test.each(["/mcp", "/mcp/"])("the SDK's client connects at %s", async (path) => {
    const client = await user.openSession({ path });
    expect(client.getServerVersion()?.name).toBe("shoal");
    expect(await client.ping()).toEqual({});
    await client.close();
  });

  test("a notification is accepted with no body", async () => {
    const response = await user.post(
      "/mcp",
      { jsonrpc: "2.0", method: "notifications/initialized" },
      inSession,
    );
    expect([response.status, await response.text()]).toEqual([202, ""]);
  });

  test("Accept must allow both types", async () => {
    for (const only of ["application/json", "text/event-stream"]) {
      const refusal = await outcome(user.post("/mcp", initialize, { accept: only }));
      expect(refusal).toMatchObject({ status: 406, message: expect.stringContaining(accept) });
    }
    expect((await user.post("/mcp", initialize, { accept: "*/*" })).status).toBe(200);
  });

  test("a session is needed, cannot be forged, and belongs to its token", async () => {
    const list = rpc("tools/list");
    expect(await outcome(user.post("/mcp", list, { accept }))).toMatchObject({ status: 400, code: -32600 });
    const forged = { accept, "mcp-session-id": `${inSession["mcp-session-id"]}x` };
    expect((await user.post("/mcp", list, forged)).status).toBe(404);
    expect((await newUser(server).post("/mcp", list, inSession)).status).toBe(404);
    expect((await user.post("/mcp", list, inSession)).status).toBe(200);
  });

  test.each([
    ["a bad cursor", rpc("tools/list", { cursor: "nonsense" }), 200, -32602],
    ["an unknown tool", rpc("tools/call", { name: "nope" }), 200, -32602],
    ["params of the wrong shape", rpc("resources/read", { uri: 5 }), 200, -32602],
    ["an unknown resource", rpc("resources/read", { uri: "nope://%zz" }), 200, -32002],
    ["an unknown log level", rpc("logging/setLevel", { level: "loud" }), 200, -32602],
    ["a bad progress token", rpc("ping", { _meta: { progressToken: [] } }), 200, -32602],
    ["a very long URI", rpc("resources/subscribe", { uri: "x".repeat(2_000_000) }), 200, -32002],
    ["an unknown method", rpc("nope"), 200, -32601],
    ["no jsonrpc field", { id: 1, method: "ping" }, 400, -32600],
    ["a batch", [rpc("ping")], 400, -32600],
  ])("%s gets its JSON-RPC error", async (_what, message, status, code) => {
    expect(await outcome(user.post("/mcp", message, inSession))).toMatchObject({ status, code });
  });

  test("a session has one GET stream, and DELETE ends both", async () => {
    const opened = await user.post("/mcp", initialize, { accept });
    const headers = { accept, "mcp-session-id": opened.headers.get("mcp-session-id") ?? "" };
    expect((await user.http("/mcp", { headers: { ...headers, accept: "application/json" } })).status).toBe(
      406,
    );
    expect((await newUser(server).http("/mcp", { headers })).status).toBe(404);
    expect((await newUser(server).http("/mcp", { method: "DELETE", headers })).status).toBe(404);

    const first = await user.http("/mcp", { headers });
    expect(first.headers.get("content-type")).toBe("text/event-stream");
    const second = await user.http("/mcp", { headers });
    await first.text();
    expect((await user.http("/mcp", { method: "DELETE", headers })).status).toBe(200);
    await second.text();
    expect((await user.post("/mcp", rpc("ping"), headers)).status).toBe(404);
  });

  test("an unknown protocol version is refused", async () => {
    const response = await user.post("/mcp", rpc("ping"), {
      ...inSession,
      "mcp-protocol-version": "1999-01-01",
    });
    expect(response.status).toBe(400);
  });

  test("the daily toolset is half the size, and reaches the tools that it does not list", async () => {
    const client = await person.openSession({ path: "/mcp?tools=daily" });
    const listing = await client.listTools();
    const names = listing.tools.map(({ name }) => name);
    expect(JSON.stringify(listing).length).toBeLessThan(9000);
    expect(names).toEqual(expect.arrayContaining(["memory_remember", "query", "think", "zoea_tasks"]));
    // The hooks tell an agent to use these.
    expect(names).toEqual(expect.arrayContaining(["memory_retrieve", "zoea_inbox", "zoea_send_message"]));
    expect(names).not.toContain("zoea_list_myses");
    const unlisted = await client.callTool({ name: "tools_call", arguments: { name: "zoea_list_myses" } });
    expect(unlisted.content).toEqual([{ type: "text", text: "[]" }]);
  });

  test("the tool list is lean, and plain enough for every client", async () => {
    const listing = await (await person.mcp()).listTools();
    const text = JSON.stringify(listing);
    expect(text.length).toBeLessThan(24_000);
    expect(text).not.toMatch(/"(\$ref|\$defs|anyOf|oneOf|allOf)"|"type":\[/);
    for (const { name, inputSchema } of listing.tools) {
      for (const [field, schema] of Object.entries(inputSchema.properties ?? {})) {
        expect(schema, `${name}.${field}`).toHaveProperty("type", expect.any(String));
      }
    }
  });
});

describe("bad requests", () => {
  test("bad JSON", async () => {
    expect(await outcome(sendText("/mcp", "{nope"))).toMatchObject({ status: 400, code: -32700 });
    expect(await outcome(sendText("/api/memory_events", "{nope"))).toMatchObject({
      status: 400,
      code: "invalid_json",
    });
  });

  test.each(["/mcp", "/api/memory_events"])(
    "%s refuses a body that is too large or too deep",
    async (path) => {
      const large = await outcome(sendText(path, JSON.stringify({ text: "x".repeat(5 * 1024 * 1024) })));
      expect(large).toMatchObject({ status: 413, message: expect.stringContaining("4 MiB") });
      const deep = await outcome(sendText(path, "[".repeat(100_000) + "]".repeat(100_000)));
      expect(deep).toMatchObject({ status: 400, message: expect.stringContaining("64 levels") });
    },
  );

  test("a wrong type is refused by the field's name", async () => {
    const refusal = await outcome(user.post("/api/memory_events", { after: "soon" }));
    expect(refusal).toMatchObject({
      status: 400,
      code: "invalid_input",
      message: expect.stringContaining("after"),
    });
  });

  test("another content type is refused", async () => {
    expect((await user.http("/api/memory_events", { method: "POST", body: "{}" })).status).toBe(415);
  });
});

describe("who may call", () => {
  test.each(["/mcp", "/api/memory_events"])("%s wants a valid token", async (path) => {
    expect((await fetch(server.url + path, { method: "POST" })).status).toBe(401);
    expect((await user.post(path, {}, { authorization: "Bearer wrong" })).status).toBe(401);
  });

  test("a missing scope is named, and internal operations are not served", async () => {
    await expect(user.api("memory_positions", {})).rejects.toThrow("lacks the scope owner");
    await expect(owner(server).api("memory_health", {})).rejects.toThrow("no operation memory_health");
  });

  test("a foreign Host or Origin is refused", async () => {
    const statusWith = (headers: object) =>
      new Promise((resolve) => {
        const all = { authorization: `Bearer ${user.token}`, ...headers };
        request(`${server.url}/openapi.json`, { headers: all }, (response) =>
          resolve(response.resume().statusCode),
        ).end();
      });
    expect(await statusWith({ host: "rebound.example" })).toBe(403);
    expect(await statusWith({ origin: "https://site.example" })).toBe(403);
    expect(await statusWith({ origin: "http://127.0.0.1:1" })).toBe(403);
    expect(await statusWith({ origin: server.url })).toBe(200);
  });

  test("health needs no token", async () => {
    for (const path of ["/healthz", "/readyz", "/health", "/ready"]) {
      expect(await (await fetch(server.url + path)).json()).toMatchObject({ status: "ok" });
    }
  });

  test("only a valid token is told of the storage", async () => {
    for (const headers of [{}, { authorization: "Bearer shoal_unknown" }])
      expect(Object.keys(await (await fetch(`${server.url}/readyz`, { headers })).json())).toEqual([
        "status",
        "services",
      ]);
    expect(await (await user.http("/readyz")).json()).toHaveProperty("old_copies");
  });
});

test("OpenAPI describes each operation", async () => {
  const { paths } = await (await user.http("/openapi.json")).json();
  const { schema } = paths["/api/memory_events"].post.requestBody.content["application/json"];
  expect(Object.keys(schema.properties)).toContain("after");
});
