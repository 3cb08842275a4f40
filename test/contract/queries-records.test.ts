import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { sendSource } from "../../cli/src/import/records/send.ts";
import { scratchFolder } from "../support/scratch.ts";
import { newUser, owner, type User } from "../support/user.ts";

const server = inject("server");
const names = async (user: User, args = {}) =>
  (await user.api("query", { find: "*", orderBy: "name", ...args })).results.map(({ name }) => name);

describe("saving", () => {
  test("changes only what is given, and keeps the past", async () => {
    const user = newUser(server);
    const save = async (args: object) => (await user.tool("record_save", { id: "net", ...args })).json;
    await save({ name: "Mend net", tags: ["task"], fields: { Effort: 3, Status: "Open" } });
    const { position } = await user.api("query", { find: "task" });
    expect(await save({ fields: { Effort: 3 } })).toMatchObject({ outcome: "unchanged", version: 1 });
    expect(await save({ fields: { Effort: 5, Status: null } })).toMatchObject({
      outcome: "updated",
      version: 2,
    });
    expect((await user.api("query", { find: "task" })).results[0].fields).toEqual({ Effort: "5" });
    await user.tool("record_delete", { id: "net" });

    expect(await names(user)).toEqual([]);
    expect(await names(user, { asOf: position, where: { Effort: 3 } })).toEqual(["Mend net"]);
    expect(
      (await user.api("query_aggregate", { find: "task", groupBy: "Status", asOf: position })).result.groups,
    ).toEqual({ Open: 1 });
    expect(await user.api("query_node", { nodeId: "net" })).toBeNull();
    const { history, deleted } = await user.api("query_node", { nodeId: "net", history: true });
    expect([deleted, history.map(({ change }) => change)]).toEqual([true, ["deleted", "updated", "added"]]);
    expect(history[1].changes).toEqual({
      "fields.Effort": { from: "3", to: "5" },
      "fields.Status": { from: "Open", to: null },
    });
    expect(await names(user, { asOf: new Date(history[2].at - 1).toISOString() })).toEqual([]);
    if (history[1].at < history[0].at)
      expect(await names(user, { asOf: new Date(history[1].at).toISOString() })).toEqual(["Mend net"]);
    expect(await save({ name: "Again", expectedVersion: 0 })).toMatchObject({ outcome: "added", version: 3 });
  });

  test("credentials are masked, however a record arrives", async () => {
    const user = newUser(server);
    const secret = "aB3dE6gH9k".repeat(4);
    const key = `sk-${secret}`;
    const given = {
      id: "a",
      name: key,
      description: `Use ${key}`,
      tags: [key],
      fields: { API_KEY: secret, [key]: 1 },
    };
    expect(await user.api("record_save", given)).toMatchObject({ outcome: "added", masked: 5 });
    expect(await user.api("record_save", given)).toMatchObject({ outcome: "unchanged" });
    const record = {
      id: "b",
      name: "b",
      tags: [],
      fields: [["TOKEN", [{ text: secret, type: "text" }]]],
      digest: "1",
    };
    expect(
      await user.api("record_import", { workspace: "w", source: "test", records: [record] }),
    ).toMatchObject({ added: 1, masked: 1 });
    await expect(user.api("record_save", { id: key, name: "c" })).rejects.toThrow("credential");
    const log = JSON.stringify(await user.api("queries_events", {}));
    expect(log).toContain("[masked:api-key]");
    expect(log).not.toContain(secret);
  });

  test("shoal erase destroys every version of a record, and no other", async () => {
    const user = newUser(server);
    const id = "diary/".repeat(40);
    await user.api("record_save", { id: "kept", name: "Kept", tags: ["note"], fields: { Mood: "calm" } });
    await user.api("record_save", { id, name: "Zebra", tags: ["zebra"], fields: { Mood: "zebra" } });
    const { position } = await user.api("query", { find: "zebra" });
    await user.api("record_save", { id, tags: ["note"] });
    await user.api("record_delete", { id });

    expect(await user.cli(["erase", id, "--yes"])).toMatchObject({ code: 0 });
    expect(JSON.stringify(await user.api("queries_events", {}))).not.toMatch(/zebra/i);
    expect(await names(user, { asOf: position })).toEqual(["Kept"]);
    expect((await user.api("query", { find: "zebra", asOf: position })).warnings).toHaveLength(1);
    expect(await user.api("query_node", { nodeId: id, history: true })).toBeNull();
    await user.api("record_save", { id, name: "New" });
    expect((await user.api("query_node", { nodeId: id, history: true })).history).toMatchObject([
      { change: "added", version: 1 },
    ]);
  });

  test("a repeated query sees the tags that were saved since", async () => {
    const user = newUser(server);
    const tasks = () => names(user, { find: "task", includeSubtags: true });
    await user.api("record_save", { name: "a", tags: ["bug"] });
    expect(await tasks()).toEqual([]);
    await user.api("record_save", { name: "b", tags: ["task", "urgent"] });
    expect(await tasks()).toEqual(["b"]);
    await user.api("record_save", { kind: "tag", name: "bug", tags: ["task"] });
    expect(await tasks()).toEqual(["a", "b"]);
  });

  test("of those who expect the same version, one wins", async () => {
    const user = newUser(server);
    await user.api("record_save", { id: "x", name: "x" });
    const replies = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((n) => user.tool("record_save", { id: "x", fields: { n }, expectedVersion: 1 })),
    );
    expect(replies.filter(({ isError }) => isError).map(({ json }) => json.error.code)).toEqual(
      Array(5).fill("VERSION_CONFLICT"),
    );
  });

  test("parallel saves of different fields all land, and a retry adds nothing", async () => {
    const user = newUser(server);
    const create = () => user.api("record_save", { name: "x" }, { idempotencyKey: "once" });
    const { id } = await create();
    expect((await create()).id).toBe(id);
    await Promise.all(
      [..."abcdefgh"].map((field) => user.api("record_save", { id, fields: { [field]: 1 } })),
    );
    expect(
      Object.keys((await user.api("query_node", { nodeId: id })).fields)
        .sort()
        .join(""),
    ).toBe("abcdefgh");
  });

  test("a reference follows its target's name, across workspaces and imports", async () => {
    const user = newUser(server);
    const people = (name: string) =>
      sendSource(user.api, { workspace: "crm", kind: "test", records: [{ id: "k", name }] });
    await people("Katja Berg");
    await user.api("record_save", { id: "call", name: "Call", fields: { With: { ref: "k" } } });
    await people("Katja Rossi");
    expect(await names(user, { where: { With: "~Rossi" } })).toEqual(["Call"]);
    await user.api("record_save", { id: "k", name: "Katja Okafor" });
    expect(await user.api("query_node", { nodeId: "call" })).toMatchObject({
      version: 1,
      fields: { With: "Katja Okafor" },
    });
    expect(await names(user, { where: { With: "~Rossi" } })).toEqual([]);
    expect((await user.api("query_related", { nodeId: "k" })).related).toMatchObject([
      { id: "call", workspace: "default" },
    ]);
  });

  test("a new name reaches many referrers in several commits, before the reply", async () => {
    const user = newUser(server);
    const calls = Array.from({ length: 250 }, (_, n) => ({
      id: `c${n}`,
      name: "Call",
      fields: { With: [{ text: "Berg", ref: "k" }] },
    }));
    const source = { workspace: "crm", kind: "test", records: [{ id: "k", name: "Berg" }, ...calls] };
    const callsWith = async (With: string) => (await user.api("query", { find: "*", where: { With } })).total;
    await sendSource(user.api, source);
    expect(await user.api("record_save", { id: "k", name: "Rossi" })).toEqual({
      id: "k",
      workspace: "crm",
      version: 2,
      outcome: "updated",
    });
    expect(await callsWith("Rossi")).toBe(250);
    await sendSource(user.api, source);
    expect(await callsWith("Berg")).toBe(250);
    expect(await sendSource(user.api, source)).toMatchObject({ unchanged: 251 });
  });

  test("any text is stored and found as it is", async () => {
    const user = newUser(server);
    const long = "長".repeat(3000);
    const [id, label] = ["識".repeat(400), "欄".repeat(200)];
    const fields = { [label]: [long, `${long.slice(0, 150)}!`], constructor: "'); --", NULL: "a\u0000b" };
    await user.api("record_save", {
      id,
      workspace: "場".repeat(100),
      name: "odd",
      tags: [label, "NULL", '{"\\'],
      fields,
    });
    await user.api("record_save", { name: "link", fields: { to: { ref: id } } });
    for (const find of [label, "NULL", '{"\\'])
      expect(
        await names(user, {
          find,
          where: { constructor: "'); --", [label]: `${long.slice(0, 150)}!`, NULL: "~b" },
        }),
      ).toEqual(["odd"]);
    expect(await names(user, { where: { [label]: long.slice(0, 150) } })).toEqual([]);
    await expect(names(user, { where: JSON.parse('{"__proto__": "x"}') })).rejects.toThrow("cannot be a key");
  });

  test.each([
    [{ fields: { a: 1 } }, "VALIDATION_ERROR"],
    [{ name: "x", fields: { a: { b: 1 } } }, "VALIDATION_ERROR"],
    [{ name: "x", workspace: "shoal" }, "VALIDATION_ERROR"],
    [{ name: "x", fields: { a: { ref: "nobody" } } }, "RECORD_NOT_FOUND"],
    [{ name: "x", parentId: "nobody" }, "RECORD_NOT_FOUND"],
    [{ name: "x", fields: { a: Array(5001).fill(1) } }, "RECORD_TOO_LARGE"],
  ])("refusal %#", async (args, code) => {
    expect((await newUser(server).tool("record_save", args)).json.error.code).toBe(code);
  });

  test("a page holds large records whole and in order, and ends early rather than grow too large", async () => {
    const user = newUser(server);
    const sizes = [10, 600_000, 10, 600_000, 10];
    for (const [at, size] of sizes.entries())
      await user.api("record_save", { name: `${at}`, tags: ["t"], fields: { text: "a ".repeat(size / 2) } });
    const pageFrom = (offset: number) => user.api("query", { find: "t", orderBy: "name", offset });
    const { results, ...first } = await pageFrom(0);
    expect(results.map(({ fields }) => fields.text.length)).toEqual(sizes.slice(0, 4));
    expect(first).toMatchObject({ total: 5, hasMore: true });
    expect(await pageFrom(9)).toMatchObject({ total: 5, count: 0, hasMore: false });
  });

  test("a condition sees the second value that a field has gained since the last query", async () => {
    const user = newUser(server);
    const within = async (size: number[]) => {
      await user.api("record_save", { id: "a", name: "a", tags: ["t"], fields: { size } });
      return (await user.api("query", { find: "t", where: { size: { gt: 1, lt: 9 } } })).total;
    };
    expect([await within([2]), await within([2, 3])]).toEqual([1, 1]);
  });

  test("a reader cannot write", async () => {
    const reader = newUser(server, { scopes: ["queries:read"] });
    expect((await reader.tool("record_save", { name: "x" })).json.error.code).toBe("INSUFFICIENT_SCOPE");
  });
});

describe("importing", () => {
  const rows = (...list: string[]) => list.map((name) => ({ id: name[0], name }));
  const send = (user: User, records: Iterable<object>, more = {}) =>
    sendSource(user.api, { workspace: "w", kind: "test", records, ...more });

  test("a second import appends only the differences", async () => {
    const user = newUser(server);
    expect(await send(user, rows("a", "b", "c"))).toMatchObject({ added: 3 });
    expect(await send(user, rows("a", "b2", "d"))).toMatchObject({
      added: 1,
      updated: 1,
      unchanged: 1,
      deleted: 1,
    });
    expect(await send(user, rows("a", "b2", "d"))).toMatchObject({ unchanged: 3 });
    expect((await user.api("queries_events", {})).head).toBe(6);
    expect(await names(user)).toEqual(["a", "b2", "d"]);
  });

  test("nothing is deleted by a failure, an empty source, a skipped record or another source", async () => {
    const user = newUser(server);
    await send(user, rows("a", "b"));
    await user.api("record_save", { workspace: "w", name: "mine" });
    function* failing() {
      yield* rows("a");
      throw new Error("disk");
    }
    await expect(send(user, failing())).rejects.toThrow("disk");
    await send(user, [], { tags: [{ name: "t" }] });
    expect(await send(user, [...rows("a"), { id: "b", name: "b".repeat(1_100_000) }])).toMatchObject({
      skipped: 1,
      deleted: 0,
    });
    await send(user, rows("z"), { kind: "other" });
    expect(await names(user)).toEqual(["a", "b", "mine", "z"]);
  });

  test("more small records than a batch may hold are sent in several", async () => {
    const records = Array.from({ length: 1100 }, (_, n) => ({ id: `r${n}`, name: `r${n}` }));
    expect(await send(newUser(server), records)).toMatchObject({ added: 1100 });
  });

  test("a source does not replace another that only shares its name", async () => {
    const user = newUser(server);
    const sendFrom = (path: string, ...list: string[]) =>
      send(user, rows(...list), { namedAfter: { path, holds: (id) => list.includes(id) } });
    await sendFrom("/team/notes", "a", "b", "c");
    await expect(sendFrom("/private/notes", "a", "x")).rejects.toThrow("--workspace");
    expect(await sendFrom("/moved/notes", "a", "b")).toMatchObject({ unchanged: 2, deleted: 1 });
    expect(await sendFrom("/team/notes", "z")).toMatchObject({ added: 1, deleted: 2 });
  });

  test("an erased record's name leaves its referrers, and only includeErased brings it back", async () => {
    const user = newUser(server);
    const records = [
      { id: "z", name: "Zebra" },
      { id: "call", name: "Call", fields: { With: [{ text: "Zebra", ref: "z" }] } },
    ];
    const source = { workspace: "w", kind: "test", records };
    const everything = async () => JSON.stringify(await user.api("query", { find: "*", select: ["*"] }));
    await sendSource(user.api, source);
    await user.api("record_save", { name: "Visit", fields: { With: { ref: "z" } } });
    await user.api("record_save", { id: "left", name: "Left", fields: { With: { ref: "z" } } });
    const { position } = await user.api("query", { find: "*" });
    await user.api("record_delete", { id: "left" });
    await user.api("record_erase", { id: "z" });
    expect(await everything()).not.toMatch(/zebra/i);
    expect(await names(user, { where: { With: "[erased]" }, asOf: position })).toEqual([
      "Call",
      "Left",
      "Visit",
    ]);
    for (const nodeId of ["call", "left"])
      expect(JSON.stringify(await user.api("query_node", { nodeId, history: true }))).not.toMatch(/zebra/i);
    const log = JSON.stringify(await user.api("queries_events", { after: 0 }));
    expect(log).toContain("Visit");
    expect(log).not.toMatch(/zebra/i);
    expect(await names(user, { where: { With: "[erased]" } })).toEqual(["Call", "Visit"]);
    await expect(user.api("record_erase", { id: "z" })).rejects.toThrow("no record");

    expect(await sendSource(user.api, source)).toMatchObject({ added: 0, erased: 1 });
    expect(await sendSource(user.api, source)).toMatchObject({ unchanged: 1, erased: 1 });
    expect(await everything()).not.toMatch(/zebra/i);
    expect(await sendSource(user.api, source, { includeErased: true })).toMatchObject({
      added: 1,
      updated: 1,
    });
    expect(await sendSource(user.api, source)).toMatchObject({ unchanged: 2, erased: 0 });
    expect(await names(user, { where: { With: "Zebra" } })).toEqual(["Call"]);
  });

  test("a search whose text repeats itself is refused past a stated limit", async () => {
    const user = newUser(server);
    await user.api("record_save", { name: "Rule", fields: { Line: "-".repeat(100_000) } });
    expect(await names(user, { where: { Line: `~${"-".repeat(80)}` } })).toEqual(["Rule"]);
    await expect(names(user, { where: { Line: `~${"-".repeat(1999)}x` } })).rejects.toThrow("at most 24");
    await expect(user.api("query_search", { query: `x${"-".repeat(499)}` })).rejects.toThrow("at most 12");
  });

  test("a query covers every workspace unless it names one", async () => {
    const user = newUser(server);
    await Promise.all([send(user, rows("a1")), send(user, rows("a2"), { workspace: "v" })]);
    expect((await user.api("query", { find: "*", orderBy: "name" })).results).toMatchObject([
      { workspace: "w" },
      { workspace: "v" },
    ]);
    expect(await names(user, { workspace: "v" })).toEqual(["a2"]);
    await expect(user.api("record_delete", { id: "a" })).rejects.toThrow("v, w");
    await expect(user.api("query_node", { nodeId: "a" })).rejects.toThrow("v, w");
  });
});

test("shoal import reads a Tana export, and a later one changes what differs", async ({ onTestFinished }) => {
  const user = newUser(server);
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const importWith = async (date: string, depth: string) => {
    const docs = [
      { id: "tag", props: { _docType: "tagDef", name: "mooring" } },
      { id: "field", props: { _docType: "attrDef", name: "Depth" } },
      { id: "buoy", props: { name: "North buoy", _metaNodeId: "meta" }, children: ["pair"] },
      { id: "meta", props: { _docType: "metanode", _ownerId: "buoy" }, children: ["tags"] },
      { id: "tags", props: { _docType: "tuple", _ownerId: "meta" }, children: ["SYS_A13", "tag"] },
      { id: "pair", props: { _docType: "tuple", _ownerId: "buoy" }, children: ["field", "value"] },
      { id: "value", props: { _ownerId: "pair", name: depth } },
    ];
    const path = join(folder.path, `harbour@${date}.json`);
    writeFileSync(path, JSON.stringify({ storeData: { docs } }));
    return JSON.parse((await user.cli(["import", path, "--json"], { env: { HOME: folder.path } })).stdout);
  };
  expect(await importWith("2026-01-05", "3")).toMatchObject({ added: 1 });
  expect(await importWith("2026-01-12", "4")).toMatchObject({ added: 0, updated: 1 });
  const { results } = await user.api("query", { find: "mooring", workspace: "harbour" });
  expect(results).toMatchObject([{ name: "North buoy", fields: { Depth: "4" } }]);
});

test("a replay of all that gives the same tables", async () => {
  expect(await owner(server).api("queries_verify", {})).toEqual({ faults: [] });
});
