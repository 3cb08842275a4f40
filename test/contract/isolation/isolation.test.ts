// Generated from the contracts: a new operation, resource, prompt or route is tested here without being named.
import { randomUUID } from "node:crypto";
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import { hasScope, type Operation, operations, SERVICES } from "@shoal/contracts";
import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import { surfaces } from "@shoal/surfaces";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { owner, type User, userWithToken } from "../../support/user.ts";
import { fill, type Ids, IMPERSONAL, KEY, requestsFor, SECRET, variablesFor } from "./samples.ts";
import { watch } from "./watch.ts";

const server = inject("server");
const all = [...operations.values()];
const forTokens = all.filter(({ scope }) => hasScope({ scopes: ["admin"] }, scope));
const resources = surfaces.flatMap(({ service, resources = [] }) =>
  resources.map((each) => ({ ...each, service })),
);
const [home, abroad] = [randomUUID(), randomUUID()];
const users = new Map<string, Promise<User>>();
let ids: Ids;
let headsAtFirst: unknown;

/** A stored token, made once for each purpose. */
function holder(space: string, name: string, scopes = ["admin"]) {
  const make = async () =>
    userWithToken(server, (await owner(server).api("access_token_create", { name, space, scopes })).token);
  if (!users.has(name)) users.set(name, make());
  return users.get(name) as Promise<User>;
}

const writer = () => holder(home, "writer");
const reader = () => holder(home, "reader");
const stranger = () => holder(abroad, "stranger");
/** A token of the same space, with every scope that does not imply this one. */
const lacking = (scope: string) =>
  holder(
    home,
    `lacks ${scope}`,
    [...DEFAULT_SCOPES, "admin"].filter((each) => !hasScope({ scopes: [each] }, scope)),
  );

async function ask(user: User, { name, input }: Operation) {
  const request = requestsFor(ids)[name] ?? {};
  expect(input.safeParse(request).success, `samples.ts needs a valid request for ${name}`).toBe(true);
  const response = await user.post(`/api/${name}`, request);
  return { status: response.status, text: await response.text() };
}

const heads = async () =>
  Promise.all(SERVICES.map(async (service) => (await (await reader()).api(`${service}_events`, {})).head));
const isPersonal = (name: string) => !IMPERSONAL.some((pattern) => pattern.test(name));
const textOf = (reply: Promise<unknown>) => reply.then(JSON.stringify, String);

function uriOf(template: string) {
  const [uri, variables] = [new UriTemplate(template), variablesFor(ids)];
  expect(Object.keys(variables), "samples.ts needs a value for each variable").toEqual(
    expect.arrayContaining(uri.variableNames),
  );
  return uri.expand(variables);
}

beforeAll(async () => {
  await Promise.all([reader(), stranger()]);
  ids = await fill(await writer());
  headsAtFirst = await heads();
});
afterAll(() => Promise.all([...users.values()].map(async (user) => (await user).close())));

describe("another space", () => {
  // The feeds are among these: `<service>_events`, and the swarm's transcript and inbox.
  test.each(forTokens.filter(({ kind }) => kind === "read"))(
    "sees nothing through $name",
    async (operation) => {
      // A member's key works only with the token that joined.
      const own = await ask(await (operation.name === "swarm_inbox" ? writer() : reader()), operation);
      expect(own.status, own.text).toBe(200);
      expect(own.text.includes(SECRET), "what one token saves, another finds").toBe(
        isPersonal(operation.name),
      );
      const foreign = await ask(await stranger(), operation);
      expect(foreign.status).toBeLessThan(500);
      expect(foreign.text).not.toContain(SECRET);
    },
  );

  test("is told no version of what we hold", async () => {
    const versions = forTokens.find(({ name }) => name === "memory_versions");
    expect((await ask(await reader(), versions)).text).toContain('"version"');
    expect((await ask(await stranger(), versions)).text).toBe('{"versions":[]}');
  });

  test("counts nothing of ours, and is not told who called", async () => {
    const [ours, theirs] = [await reader(), await stranger()];
    expect(JSON.stringify(await ours.api("memory_stats", {}))).toContain(KEY);
    expect(JSON.stringify(await theirs.api("memory_stats", {}))).not.toContain(KEY);
    await expect.poll(() => textOf(ours.api("access_audit", {}))).toContain("writer");
    expect(await textOf(theirs.api("access_audit", {}))).not.toContain("writer");
  });

  test.each(resources)("sees nothing through $uri", async ({ uri, complete = {} }) => {
    const [ours, theirs] = [await (await reader()).mcp(), await (await stranger()).mcp()];
    const own = JSON.stringify(await ours.readResource({ uri: uriOf(uri) }));
    expect(own.includes(SECRET)).toBe(isPersonal(uri));
    expect(await textOf(theirs.readResource({ uri: uriOf(uri) }))).not.toContain(SECRET);
    for (const name of Object.keys(complete)) {
      const request = { ref: { type: "ref/resource" as const, uri }, argument: { name, value: KEY } };
      expect((await ours.complete(request)).completion.values).toContain(KEY);
      expect((await theirs.complete(request)).completion.values).toEqual([]);
    }
  });

  test("sees nothing through any prompt", async () => {
    const [ours, theirs] = [await (await reader()).mcp(), await (await stranger()).mcp()];
    const { prompts } = await ours.listPrompts();
    expect(JSON.stringify(prompts)).toContain(SECRET);
    expect(await textOf(theirs.listPrompts())).not.toContain(SECRET);
    for (const { name } of prompts)
      expect(await textOf(theirs.getPrompt({ name, arguments: variablesFor(ids) }))).not.toContain(SECRET);
  });

  test.each(forTokens.filter(({ kind }) => kind === "write"))(
    "changes nothing through $name",
    async (operation) => {
      // A space of its own each time, so that the ids name nothing but what is ours.
      const { status, text } = await ask(await holder(randomUUID(), operation.name), operation);
      expect(status, text).toBeLessThan(500);
      expect(text).not.toContain(SECRET);
      expect(await heads()).toEqual(headsAtFirst);
    },
  );

  test("hears of no change to a resource that it watches", async () => {
    const uri = `memory://search/${KEY}`;
    const [theirs, ours] = [await watch(await stranger(), uri), await watch(await reader(), uri)];
    await (await writer()).api("memory_remember", { text: `${KEY} news` });
    await expect.poll(() => ours).toContain(uri);
    expect(theirs).toEqual([]);
  });

  test("cannot go on with a session of ours", async () => {
    const session = (await (await reader()).mcp()).transport?.sessionId as string;
    const headers = { accept: "application/json, text/event-stream", "mcp-session-id": session };
    const theirs = await stranger();
    expect((await theirs.http("/mcp", { headers })).status).toBe(404);
    expect((await theirs.post("/mcp", { jsonrpc: "2.0", id: 1, method: "ping" }, headers)).status).toBe(404);
  });
});

describe("a token without the scope", () => {
  test.each(all.filter(({ scope }) => scope !== "any"))("is refused $name", async ({ name, scope }) => {
    const user = scope === "internal" ? owner(server) : await lacking(scope);
    const { error } = await (await user.post(`/api/${name}`, {})).json();
    expect(error.code).toBe(scope === "internal" ? "unknown_operation" : "insufficient_scope");
  });

  test.each(surfaces.flatMap(({ tools }) => tools))(
    "is not offered the tool $name",
    async ({ name, scope }) => {
      const names = async (user: User) =>
        (await (await user.mcp()).listTools()).tools.map((tool) => tool.name);
      expect(await names(await reader())).toContain(name);
      expect(await names(await lacking(scope))).not.toContain(name);
    },
  );

  test.each(resources.filter(({ uri }) => isPersonal(uri)))("is refused $uri", async ({ uri, service }) => {
    const client = await (await lacking(`${service}:read`)).mcp();
    await expect(client.readResource({ uri: uriOf(uri) })).rejects.toThrow(/lacks the scope|not found/);
    await expect(client.subscribeResource({ uri: uriOf(uri) })).rejects.toThrow(/lacks the scope|not found/);
  });

  test.each(surfaces.flatMap(({ routes = [] }) => routes))("is refused $path", async ({ path }) => {
    expect((await (await holder(home, "bystander", ["upstream:none"])).post(path, {})).status).toBe(403);
  });

  test.runIf(server.mode === "embedded").each(SERVICES)(
    "is refused the admin feed of %s",
    async (service) => {
      expect((await (await reader()).http(`/admin/${service}/events?space=${home}`)).status).toBe(401);
    },
  );
});
