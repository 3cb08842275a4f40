// Generated from the contracts, as isolation.test.ts is: what holds between spaces holds between the people of one.
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { hasScope, type Operation, operations } from "@shoal/contracts";
import { surfaces } from "@shoal/surfaces";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { newPerson, newUser, type User } from "../../support/user.ts";
import {
  argumentsFor,
  COMMON,
  fill,
  type Ids,
  IMPERSONAL,
  KEY,
  requestsFor,
  SECRET,
  variablesFor,
} from "./samples.ts";
import { watch } from "./watch.ts";

const server = inject("server");
const forTokens = [...operations.values()].filter(({ scope }) => hasScope({ scopes: ["admin"] }, scope));
const reads = forTokens.filter(({ kind }) => kind === "read");
const isDestructive = ({ name }: Operation) => Number(/forget|erase|delete|retire|revoke|remove/.test(name));
const writes = forTokens
  .filter(({ kind }) => kind === "write")
  .sort((a, b) => isDestructive(a) - isDestructive(b));
const resources = surfaces.flatMap(({ resources = [] }) => resources);
const tools = surfaces.flatMap(({ tools }) => tools);

const isPrivate = (name: string) => !COMMON.test(name) && !IMPERSONAL.some((pattern) => pattern.test(name));
const textOf = (reply: Promise<unknown>) => reply.then(JSON.stringify, String);

/** All people of a space write to one log, so its length is no secret. Nor is it that there are people. */
const comparable = (text: string) =>
  text.replace(/"(position|head|lag|\w*_ms|\w+Ms)":[\d.]+|,"(in_team|may_change_others)":true/g, "");

const KINDS = {
  "the owner": (space) => newUser(server, { space, scopes: ["owner"] }),
  "an admin": (space) => newPerson(server, { space }, "ben", { scopes: ["admin"] }),
  "a person": (space) => newPerson(server, { space }, "cleo"),
};

describe.each([
  { whose: "a person's", person: "ana", readers: ["a person", "an admin", "the owner"] },
  { whose: "the owner's", person: undefined, readers: ["a person", "an admin"] },
])("$whose private data", ({ person, readers }) => {
  const author = newUser(server, { person });
  const others: User[] = readers.map((kind) => KINDS[kind](author.space));
  const emptySpace = newUser(server).space;
  /** The same people where nothing was stored. */
  const twins: User[] = readers.map((kind) => KINDS[kind](emptySpace));
  let ids: Ids;
  let listed: Tool[];

  const ask = async (user: User, { name }: Operation) =>
    (await user.post(`/api/${name}`, requestsFor(ids)[name] ?? {})).text();
  const activityOf = (user: User) =>
    Promise.all(
      ["conversation", "note", "thinking"].map((find) =>
        textOf(user.api("query", { find, workspace: "shoal" })),
      ),
    );

  /** Calls a tool with each of its operations, if it has several. */
  async function useTool(user: User, name: string) {
    const { properties = {} } = listed.find((tool) => tool.name === name).inputSchema;
    const given = Object.entries(argumentsFor(ids)).filter(([each]) => each in properties);
    // An operation refuses the arguments of the others, so it is tried with none and with each alone.
    const requests = properties.operation?.enum?.flatMap((operation) => [
      { operation },
      ...given.map(([argument, value]) => ({ operation, [argument]: value })),
    ]) ?? [Object.fromEntries(given)];
    const results = await Promise.all(requests.map((request) => user.tool(name, request)));
    return results.map(({ text }) => text).join("\n");
  }

  beforeAll(async () => {
    ids = await fill(author, "plum");
    listed = (await (await author.mcp()).listTools()).tools;
  });
  afterAll(() => Promise.all([author, ...others, ...twins].map((user) => user.close())));

  test.each(reads)("is not shown or counted by $name", async (operation) => {
    const { name } = operation;
    expect((await ask(author, operation)).includes(SECRET), "its author finds it").toBe(isPrivate(name));
    for (const [index, other] of others.entries()) {
      const reply = await ask(other, operation);
      expect(reply, readers[index]).not.toContain(SECRET);
      // `recall` finds tasks too, and the swarm's replies name its members.
      if (/^(access_|swarm_|recall$)/.test(name)) continue;
      expect(comparable(reply), readers[index]).toBe(comparable(await ask(twins[index], operation)));
    }
  });

  test("is not in the workspace shoal", async () => {
    await expect
      .poll(async () => (await activityOf(author)).map((text) => text.includes('"count":0')))
      .toEqual([false, false, false]);
    for (const other of others) {
      for (const text of await activityOf(other)) expect(text).toContain('"count":0');
      const inActivity = reads.filter(({ name }) => /^query(_(search|schema|node|related))?$/.test(name));
      for (const { name } of inActivity)
        for (const nodeId of [ids.conversation, ids.sessionId]) {
          const request = {
            ...requestsFor(ids)[name],
            ...(/node|related/.test(name) && { nodeId, history: undefined }),
            workspace: "shoal",
          };
          expect(await (await other.post(`/api/${name}`, request)).text()).not.toMatch(
            new RegExp(`${SECRET}|"thinking"|"conversation"`),
          );
        }
    }
  });

  test.each(tools.filter(({ annotations }) => annotations.readOnlyHint))(
    "is not shown by the tool $name",
    async ({ name }) => {
      const own = await useTool(author, name);
      expect(own.includes(SECRET), `samples.ts needs arguments that find it: ${own}`).toBe(isPrivate(name));
      for (const other of others) expect(await useTool(other, name)).not.toContain(SECRET);
    },
  );

  test.each(resources)(
    "is not shown by $uri, or its completions",
    async ({ uri: template, complete = {} }) => {
      const uri = new UriTemplate(template).expand(variablesFor(ids));
      expect((await textOf((await author.mcp()).readResource({ uri }))).includes(SECRET)).toBe(
        isPrivate(template),
      );
      for (const other of others) {
        const client = await other.mcp();
        expect(await textOf(client.readResource({ uri }))).not.toContain(SECRET);
        for (const name of Object.keys(complete)) {
          const request = {
            ref: { type: "ref/resource" as const, uri: template },
            argument: { name, value: KEY },
          };
          expect((await client.complete(request)).completion.values).toEqual([]);
        }
      }
    },
  );

  test("is in no prompt, and no list of resources", async () => {
    const { prompts } = await (await author.mcp()).listPrompts();
    expect(JSON.stringify(prompts)).toContain(SECRET);
    for (const [index, other] of others.entries()) {
      const [client, twin] = [await other.mcp(), await twins[index].mcp()];
      expect(await client.listPrompts()).toEqual(await twin.listPrompts());
      expect(await client.listResources()).toEqual(await twin.listResources());
      for (const { name } of prompts)
        expect(await textOf(client.getPrompt({ name, arguments: variablesFor(ids) }))).not.toContain(SECRET);
    }
  });

  test("is not announced to one who watches a resource", async () => {
    const uri = `memory://search/${KEY}`;
    const [theirs, ours] = [await watch(others[1], uri), await watch(author, uri)];
    await author.api("memory_remember", { text: `${KEY} news` });
    await expect.poll(() => ours).toContain(uri);
    expect(theirs).toEqual([]);
  });

  test("is changed by no write of a person's, though they use the same ids and names", async () => {
    // Another person may send mail and post tasks.
    const own = reads.filter(({ name }) => isPrivate(name) && !/^(swarm_|recall$)/.test(name));
    const snapshot = () =>
      Promise.all(own.map(async (read) => `${read.name} ${comparable(await ask(author, read))}`));
    const before = await snapshot();
    const [person] = others;
    const sharing = writes.filter(({ name }) => name.includes("_share"));
    for (const write of sharing) expect(await ask(person, write), write.name).not.toContain(SECRET);
    // Or what they save from here on would be shared with the author.
    await person.api("memory_share_repo", { repo: variablesFor(ids).repo, visibility: "private" });
    for (const write of writes.filter((each) => !sharing.includes(each)))
      expect(await ask(person, write), write.name).not.toContain(SECRET);
    expect(await snapshot()).toEqual(before);
  });

  // Last, since an admin may change what they can name.
  test("is shown by no tool that may write", async () => {
    expect(await useTool(author, "think_sessions"), "its author finds it").toContain(SECRET);
    for (const { name } of tools.filter(({ annotations }) => !annotations.readOnlyHint))
      expect(await useTool(others[1], name), name).not.toContain(SECRET);
  });

  test("is shown by no write of an admin's, nor by a read after it", async () => {
    for (const write of writes) expect(await ask(others[1], write), write.name).not.toContain(SECRET);
    for (const read of reads) expect(await ask(others[1], read), read.name).not.toContain(SECRET);
  });
});
