import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { INVITATION_PATH, PAGE_KEY_HEADER, SIGN_IN_PATH } from "@shoal/contracts/console";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { joinSwarm, texts } from "../support/swarm.ts";
import { newPerson, newUser, runCli, type User, userWithToken } from "../support/user.ts";

const server = inject("server");

const postWithoutToken = (path: string, body: object, headers = {}) =>
  fetch(server.url + path, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
const accept = async (code: string) => (await postWithoutToken(INVITATION_PATH, { code })).json();
const refusalOf = (reply: Promise<unknown>) =>
  reply.then(
    () => "none",
    (error) => error.problem.code,
  );
const isRefused = (user: User) =>
  expect.poll(() => refusalOf(user.api("access_whoami", {}))).toBe("invalid_token");

async function join(inviter: User, name: string, rest = {}) {
  const { code } = await inviter.api("access_person_invite", { name, ...rest });
  return userWithToken(server, (await accept(code)).token);
}

async function clientOf(user: User, name: string, rest = {}) {
  return userWithToken(server, (await user.api("access_token_create", { name, ...rest })).token);
}

describe("an invitation", () => {
  test("signs one machine in, from the command line", async () => {
    const boss = newUser(server);
    const { stdout: link } = await boss.cli(["invite", "Ana", "--upstream", "files"]);
    const home = scratchFolder();
    onTestFinished(home.remove);
    const shoal = (...args: string[]) => runCli(args, { env: { HOME: home.path } });
    expect((await shoal("login", link)).stdout).toContain(`as ana, in the space ${boss.space}`);
    expect((await shoal("login", link)).stderr).toContain("used already");
    expect(JSON.parse((await shoal("call", "access_whoami")).stdout)).toMatchObject({
      person: "ana",
      scopes: [...PERSON_SCOPES, "upstream:files"],
    });
  });

  test("goes to one of several who race for it, and is no token", async () => {
    const { code } = await newUser(server).api("access_person_invite", { name: "ana" });
    await isRefused(userWithToken(server, code));
    const replies = await Promise.all([1, 2, 3, 4].map(() => accept(code)));
    expect(replies.filter(({ token }) => token)).toHaveLength(1);
  });

  test("ends when it is replaced, its person is removed, or its maker is", async () => {
    const boss = newUser(server);
    const ben = await join(boss, "ben", { scopes: ["admin"] });
    const invite = async (by: User, name: string) => (await by.api("access_person_invite", { name })).code;
    const codes = [
      await invite(boss, "ana"),
      await invite(boss, "ana"),
      await invite(ben, "cleo"),
      await invite(ben, "ben"),
    ];
    expect(await accept(codes[0])).toMatchObject({ error: { code: "invalid_invitation" } });
    for (const name of ["ana", "ben"]) await boss.api("access_person_remove", { name });
    for (const code of codes)
      expect(await accept(code)).toMatchObject({ error: { code: "invalid_invitation" } });
    expect((await boss.api("access_person_list", {})).people).toMatchObject([
      { name: "ben", state: "removed" },
      { name: "cleo", state: "invited" },
    ]);
  });

  test("that an admin kept does not open what the person stores later", async () => {
    const boss = newUser(server);
    const ben = await join(boss, "ben", { scopes: ["admin"] });
    const { code } = await ben.api("access_person_invite", { name: "ana" });
    await clientOf(boss, "laptop", { person: "ana" });
    expect(await accept(code)).toMatchObject({ error: { code: "invalid_invitation" } });
  });
});

describe("a person", () => {
  test("makes, lists and revokes the tokens of their own clients, and only those", async () => {
    const boss = newUser(server);
    const [ana, ben] = [await join(boss, "ana"), await join(boss, "ben")];
    const { id } = await ben.api("access_token_create", { name: "codex" });
    const client = await clientOf(ana, "codex");
    expect(await client.api("access_whoami", {})).toMatchObject({ person: "ana" });
    expect((await ana.api("access_token_list", {})).tokens.map(({ name }) => name)).toEqual([
      "codex",
      "sign-in",
    ]);

    for (const wish of [
      { scopes: ["admin"] },
      { scopes: ["upstream:*"] },
      { person: "ben" },
      { person: "owner" },
      { person: "zoe" },
    ])
      expect(await refusalOf(ana.api("access_token_create", { name: "more", ...wish }))).toBe(
        "insufficient_scope",
      );
    expect(await refusalOf(client.api("access_token_create", { name: "more" }))).toBe("insufficient_scope");
    expect(await refusalOf(client.api("access_person_invite", { name: "ana" }))).toBe("insufficient_scope");
    expect(await refusalOf(ana.api("access_token_revoke", { name: id }))).toBe("unknown_token");
    expect(await refusalOf(boss.api("access_token_revoke", { name: "codex" }))).toBe("ambiguous_token");
    expect(await ana.api("access_token_revoke", { name: "codex" })).toMatchObject({ person: "ana" });
    await isRefused(client);
  });

  test("cannot be impersonated by an admin, and sees a token that the owner made in their name", async () => {
    const boss = newUser(server, { name: "desk" });
    const [ana, ben] = [await join(boss, "ana"), await join(boss, "ben", { scopes: ["admin"] })];
    for (const person of ["ana", "ANA", "owner"])
      expect(await refusalOf(ben.api("access_token_create", { name: "sly", person }))).toBe("other_person");
    expect(await (await clientOf(ben, "plain")).api("access_whoami", {})).toMatchObject({ person: "ben" });
    await clientOf(boss, "spare", { person: "ana" });
    expect((await ana.api("access_token_list", {})).tokens).toContainEqual(
      expect.objectContaining({ name: "spare", created_by: "owner/desk" }),
    );
    await ben.api("access_person_remove", { name: "ana" });
    expect(await refusalOf(ben.api("access_person_invite", { name: "ana", again: true }))).toBe(
      "other_person",
    );
  });

  test("who is removed loses every token and session, and their name is kept for them", async () => {
    const boss = newUser(server);
    const ana = await join(boss, "ana");
    const client = await clientOf(ana, "codex");
    await client.api("record_save", { id: "plan", name: "Hers" });
    const { code } = await ana.api("access_person_invite", { name: "ana" });
    const signedIn = await postWithoutToken(SIGN_IN_PATH, { code, invitation: true });
    const session = {
      cookie: signedIn.headers.get("set-cookie").split(";")[0],
      [PAGE_KEY_HEADER]: (await signedIn.json()).page_key,
    };
    const inBrowser = async () => (await postWithoutToken("/api/access_whoami", {}, session)).json();
    expect(await inBrowser()).toMatchObject({ person: "ana" });

    expect(await boss.api("access_person_remove", { name: "ana" })).toEqual({ name: "ana", revoked: 3 });
    await Promise.all([isRefused(ana), isRefused(client)]);
    expect(await inBrowser()).toMatchObject({ error: { code: "invalid_token" } });
    expect(await refusalOf(boss.api("access_person_invite", { name: "ana" }))).toBe("person_exists");
    expect(await refusalOf(boss.api("access_token_create", { name: "x", person: "ana" }))).toBe(
      "person_removed",
    );
    const back = await join(boss, "ana", { again: true });
    expect(await back.api("query_node", { nodeId: "plan" })).toMatchObject({ name: "Hers" });
  });
});

describe("records", () => {
  test("of two people with one workspace and id have their own names, history and erasure", async () => {
    const boss = newUser(server);
    const ana = newPerson(server, boss, "ana");
    const both = Object.entries({ boss, ana });
    const workspace = "notes";
    await Promise.all(both.map(([name, { api }]) => api("record_save", { id: "boat", workspace, name })));
    for (const [, { api }] of both)
      await api("record_save", { id: "trip", workspace, name: "Trip", fields: { by: { ref: "boat" } } });
    const shown = async ({ api }: User, nodeId: string) =>
      JSON.stringify(await api("query_node", { nodeId, history: true }));

    await ana.api("record_save", { id: "boat", name: "Kestrel" });
    expect(await shown(ana, "trip")).toContain("Kestrel");
    expect(await shown(ana, "boat")).not.toContain("boss");
    expect((await shown(boss, "trip")) + (await shown(boss, "boat"))).not.toContain("Kestrel");

    expect(await refusalOf(ana.api("record_erase", { id: "boat", person: "owner" }))).toBe(
      "insufficient_scope",
    );
    expect(await ana.cli(["erase", "boat", "--yes"])).toMatchObject({ code: 0 });
    expect(await shown(ana, "trip")).not.toContain("Kestrel");
    expect(await boss.api("query_node", { nodeId: "boat" })).toMatchObject({ name: "boss" });
    await boss.api("record_erase", { id: "trip", person: "ana" });
    expect(await ana.api("query_node", { nodeId: "trip" })).toBeNull();
    expect(await shown(boss, "trip")).toContain("boss");
  });

  test("in the workspace shoal follow a conversation as it is shared and taken back", async () => {
    const boss = newUser(server);
    const ana = newPerson(server, boss, "ana");
    const conversation_json = {
      source: "codex",
      timestamp: "2026-03-01T12:00:00Z",
      messages: [{ role: "user" as const, text: "Hello" }],
    };
    const { id } = await ana.api("memory_insert", { conversation_json });
    const count = async () =>
      (await boss.api("query", { find: "conversation", where: { author: "ana" }, workspace: "shoal" })).count;
    await ana.api("memory_share", { id });
    await expect.poll(count).toBe(1);
    await ana.api("memory_share", { id, visibility: "private" });
    await expect.poll(count).toBe(0);
  });
});

describe("in the swarm", () => {
  test("mail passes between people, and says whose commander wrote", async () => {
    const boss = newUser(server);
    const ana = newPerson(server, boss, "ana");
    const member = await joinSwarm(ana, "helper");
    await boss.api("swarm_send", { mysis: "helper", message: "from the owner" });
    await ana.api("swarm_send", { mysis: "helper", message: "from ana" });
    const senders = (await member.inbox()).messages.map(({ from }) => from.name ?? from);
    expect(senders).toEqual(["commander (owner)", "commander"]);
    await member.tool("zoea_send_message", { mysis_id: "commander (owner)", message: "to the owner" });
    await member.tool("zoea_send_message", { mysis_id: "commander", message: "to ana" });
    expect(texts(await boss.api("swarm_inbox", {}))).toEqual(["to the owner"]);
    expect(texts(await ana.api("swarm_inbox", {}))).toEqual(["to ana"]);
    await expect(ana.api("swarm_send", { mysis: "commander (zoe)", message: "lost" })).rejects.toThrow(
      "not found",
    );
    await expect(ana.api("swarm_join", { name: "Commander (ben)" })).rejects.toThrow("taken");
  });

  test("nobody takes a name that would pass for another person's client", async () => {
    const boss = newUser(server);
    const ana = userWithToken(
      server,
      (await boss.api("access_token_create", { name: "a", person: "ana" })).token,
    );
    const ben = newPerson(server, boss, "ben");
    await expect(ben.api("swarm_join", { name: "codex (Ana)" })).rejects.toThrow("are that person's");
    await ben.api("swarm_join", { name: "codex (frontend)" });
    await ana.api("swarm_join", { name: "codex (ana)" });
  });

  test("a credential on the board opens only for the person who wrote it", async () => {
    const boss = newUser(server);
    const ana = newPerson(server, boss, "ana");
    const key = `ghp_${"a1B2c3".repeat(6)}`;
    const { id: task_id } = await boss.api("swarm_post_task", { title: `Use ${key}`, notes: key });
    expect(JSON.stringify(await boss.api("swarm_list_tasks", { task_id }))).toContain(key);
    expect(JSON.stringify(await ana.api("swarm_claim_task", { task_id }))).not.toContain(key);
  });
});
