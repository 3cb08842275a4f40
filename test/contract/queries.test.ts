import { beforeAll, describe, expect, inject, test } from "vitest";
import { sendSource } from "../../cli/src/import/records/send.ts";
import { newUser } from "../support/user.ts";

const server = inject("server");
const user = newUser(server);
const now = "2026-01-15T12:00:00Z";
const day = (date: string) => Date.parse(date);

const katja = { text: "Katja Müller", ref: "katja" };
const task = (id: string, name: string, created: string, fields: object, more = {}) => ({
  id,
  name,
  tags: ["task"],
  created: day(created),
  parentId: "harbour",
  fields: Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, [value].flat()])),
  ...more,
});

beforeAll(async () => {
  await sendSource(user.api, {
    workspace: "main",
    kind: "test",
    tags: [
      { name: "work", fields: { Status: "options" } },
      { name: "task", extends: ["work"], fields: { Effort: "any" } },
      { name: "bug", extends: ["task"] },
    ],
    records: [
      { id: "library", kind: "container", name: "Library" },
      { id: "katja", name: "Katja Müller", tags: ["person"], created: 3, fields: { Zip: ["01234"] } },
      { id: "katja2", name: "Katja", tags: ["person", "vip"], created: 2, fields: { Zip: ["1234"] } },
      { id: "jonas", name: "Jonas Muller", tags: ["person"], created: 1, parentId: "library" },
      { id: "harbour", name: "Harbour", tags: ["project"], created: 1, childOrder: ["t2", "t1"] },
      task("t1", "100% done", "2026-01-08T00:00:01Z", {
        Status: "Done",
        Effort: "13",
        Due: "2025-03-09",
        Owner: katja,
      }),
      task("t2", "100 done", "2026-01-08", { Status: "Done", Effort: "5.0", Due: "2025-W14" }),
      task("t3", "a_b today", "2025-06-01", { Status: "Open", Effort: "TBD", Size: "3d" }),
      task("t4", "a-b R&D", "2025-05-01", { Status: ["Open", "Done"], Effort: 8, Due: "2025-03-09T23:30Z" }),
      task("t5", "~special", "2025-04-01", { Effort: 0.5 }),
      task("b1", "Crash", "2025-03-01", { Status: "Open" }, { tags: ["bug"] }),
      {
        id: "aside",
        name: "Ask Katja about tides",
        description: "High water at noon",
        parentId: "t1",
        links: ["katja"],
        created: 1,
      },
    ],
  });
});

const query = async (args: object) => (await user.tool("query", { now, ...args })).json;
const ids = async (args: object) => (await query(args)).results.map(({ id }) => id);
const tasks = (where: object) => ids({ find: "task", where, orderBy: "id" });

describe("conditions", () => {
  test.each([
    ["~Katja", "~", "Katja"],
    [{ contains: "Katja" }, "~", "Katja"],
    ["\\~special", "=", "~special"],
    ["Katja", "=", "Katja"],
    [5, "=", 5],
    ["~~x", "~", "~x"],
    [{ eq: "~x" }, "=", "~x"],
    [">abc", "=", ">abc"],
    [">5", "=", ">5"],
  ])("%j is the clause %s %j", async (given, operator, value) => {
    const reply = await query({ find: "person", where: { name: given } });
    expect(reply.query.where).toEqual([{ field: "name", operator, value }]);
  });

  test("the upstream name answers with whole rows, newest first", async () => {
    const { json } = await user.tool("tana_query", {
      find: "person",
      where: { name: "~Katja" },
      limit: 10,
      workspace: null,
    });
    expect(json).toMatchObject({ count: 2, total: 2, hasMore: false, fieldNames: ["Zip"] });
    expect(json.results[0]).toEqual({
      id: "katja",
      name: "Katja Müller",
      parentId: null,
      nodeType: "node",
      created: 3,
      updated: 3,
      doneAt: null,
      fields: { Zip: "01234" },
    });
  });

  test.each([
    [{ name: "~100%" }, ["t1"]],
    [{ name: "~a_b" }, ["t3"]],
    [{ name: "~today" }, ["t3"]],
    [{ name: "~r&d" }, ["t4"]],
    [{ name: "\\~special" }, ["t5"]],
    [{ name: "100 DONE" }, []],
    [{ Status: "done" }, ["t1", "t2", "t4"]],
    [{ Status: { neq: "Done" } }, ["t3"]],
    [{ Status: { exists: false } }, ["t5"]],
    [{ Status: "Done", Effort: { gte: 8 } }, ["t1", "t4"]],
    [{ Effort: { lt: 2 } }, ["t5"]],
    [{ Effort: 5 }, ["t2"]],
    [{ Effort: "5" }, ["t2"]],
    [{ Size: "3d" }, ["t3"]],
    [{ created: ">7d" }, ["t1"]],
    [{ created: "<=7d" }, ["t2", "t3", "t4", "t5"]],
    [{ created: { after: "2026-01-08" } }, ["t1"]],
    [{ created: "<=2026-01-08" }, ["t1", "t2", "t3", "t4", "t5"]],
    [{ Due: { after: "2025-03-09T12:00Z", before: "2025-03-31" } }, ["t4"]],
    [{ Due: { after: "2025-03-09" } }, ["t2"]],
    [{ Due: "<=2025-03-09" }, ["t1", "t4"]],
    [{ Due: ">=2025-03-31" }, ["t2"]],
    [{ Due: "2025-03-09" }, ["t1", "t4"]],
    [{ Owner: "katja müller" }, ["t1"]],
    [{ "parent.name": "Harbour", "parent.tags": "~PROJ", "fields.Effort": 13 }, ["t1"]],
  ])("%j", async (where, expected) => expect(await tasks(where)).toEqual(expected));

  test("case folds beyond ASCII, accents count, and a zip code is not its number", async () => {
    expect(await ids({ find: "person", where: { name: "~MU\u0308LLER" } })).toEqual(["katja"]);
    expect(await ids({ text: "find person where Zip = 01234" })).toEqual(["katja"]);
    expect(await ids({ text: "find person where Zip = 1234" })).toEqual(["katja2"]);
  });

  test("a tag matches itself, and its subtags only on request", async () => {
    expect(await query({ find: "work" })).toMatchObject({
      total: 0,
      warnings: [expect.stringContaining("includeSubtags")],
    });
    expect((await query({ find: "work", includeSubtags: true })).total).toBe(6);
    expect(await ids({ text: "find person where tags = VIP" })).toEqual(["katja2"]);
  });

  test("a container is a parent, but no result", async () => {
    expect(await ids({ find: "*", where: { name: "Library" } })).toEqual([]);
    expect(await ids({ find: "*", where: { "parent.name": "Library" } })).toEqual(["jonas"]);
  });

  test("the text language has not and or", async () => {
    expect(await ids({ text: "find task where not Status = Done order by id" })).toEqual(["t3", "t5"]);
    expect(await ids({ text: "FIND task WHERE (Effort > 8 or Status is empty) order by -id" })).toEqual([
      "t5",
      "t1",
    ]);
    expect(await ids({ text: "find person where name ~ Müller" })).toEqual(["katja"]);
  });
});

describe("replies", () => {
  test("select keeps what it lists, in any case", async () => {
    const reply = await query({
      find: "task",
      where: { id: "t1" },
      select: ["id", "fields.status", "fields.Nope"],
    });
    expect(reply.results).toEqual([{ id: "t1", fields: { status: "Done", Nope: null } }]);
    expect(reply.warnings).toEqual([expect.stringContaining('"Nope"')]);
  });

  test("fields sort by type, with missing values last either way", async () => {
    expect(await ids({ find: "task", orderBy: "fields.Effort" })).toEqual(["t5", "t2", "t4", "t1", "t3"]);
    expect(await ids({ find: "task", orderBy: "-Due" })).toEqual(["t2", "t4", "t1", "t3", "t5"]);
  });

  test("a full last page has no more", async () => {
    expect(await query({ find: "task", limit: 2, offset: 2 })).toMatchObject({
      count: 2,
      total: 5,
      hasMore: true,
    });
    expect(await query({ find: "task", limit: 2, offset: 3 })).toMatchObject({
      count: 2,
      total: 5,
      hasMore: false,
    });
    expect(await query({ find: "task", offset: 9 })).toMatchObject({ count: 0, total: 5, hasMore: false });
  });

  test("an unknown tag or field gets the nearest names", async () => {
    expect((await query({ find: "Persn" })).warnings[0]).toMatch(/Nearest: "person"/);
    expect((await query({ find: "task", where: { status: "Done" } })).warnings[0]).toMatch(
      /Nearest: "Status"/,
    );
  });

  test.each([
    {},
    { find: "task", limit: 0 },
    { find: "task", limit: 1001 },
    { find: "task", limit: 1.5 },
    { find: "task", orderBy: "x;--" },
    { find: "nothing", orderBy: "x;--" },
    { find: "task", filter: { Status: "Done" } },
    { find: "task", where: { name: { startsWith: "a" } } },
    { find: "task", where: { name: {} } },
    { find: "task", where: { Status: null } },
    { find: "task", where: { created: { after: "2025-02-30" } } },
    { find: "task", where: { created: "soon" } },
    { find: "task", asOf: "last week" },
    { find: "task", where: Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`f${n}`, n])) },
  ])("%j is refused", async (args) => {
    const reply = await user.tool("query", args);
    expect([reply.isError, reply.json.error.code]).toEqual([true, "VALIDATION_ERROR"]);
  });

  test("a syntax error has its position, and an unknown workspace lists the known", async () => {
    await expect(user.api("query", { text: "find task where a = 1 xor b = 2" })).rejects.toMatchObject({
      problem: { kind: "invalid", details: { position: 22, length: 3 } },
    });
    const { error } = await query({ find: "task", workspace: "mian" });
    expect(error).toMatchObject({ code: "WORKSPACE_NOT_FOUND", details: { available: ["main", "shoal"] } });
  });

  test("long pages are cut at a row, and paging still yields each record once", async () => {
    const other = newUser(server);
    const records = Array.from({ length: 120 }, (_, n) => ({
      id: `r${n}`,
      name: "x".repeat(n === 60 ? 90_000 : 600),
      tags: ["row"],
      created: n,
    }));
    await sendSource(other.api, { workspace: "w", kind: "test", records });
    expect((await other.api("query", { find: "row" })).count).toBe(100);
    const seen = [];
    for (let hasMore = true; hasMore; ) {
      const { text, json } = await other.tool("query", { find: "row", offset: seen.length });
      expect(text.length).toBeLessThanOrEqual(40_000);
      seen.push(...json.results.map(({ id }) => id));
      hasMore = json.hasMore;
    }
    expect(seen).toEqual(records.map(({ id }) => id).reverse());
  });

  test("another space sees nothing", async () => {
    const stranger = newUser(server);
    expect((await stranger.api("query", { find: "*" })).total).toBe(0);
    expect(await stranger.api("query_node", { nodeId: "katja", history: true })).toBeNull();
    expect((await stranger.api("query_schema", {})).tags).toEqual([]);
  });
});

describe("the other tools", () => {
  const aggregate = async (args: object) =>
    (await user.tool("tana_aggregate", { find: "task", ...args })).json.result;

  test("aggregates honour where, and count a record in each of its groups", async () => {
    expect(await aggregate({ groupBy: ["Status"], where: { Effort: { gt: 0 } }, showPercent: true })).toEqual(
      {
        total: 4,
        groupCount: 3,
        groups: { Done: 3, Open: 1, "(none)": 1 },
        percentages: { Done: 75, Open: 25, "(none)": 25 },
      },
    );
  });

  test("aggregates sum what is a number, and group by periods", async () => {
    const measures = ["sum", "avg", "min", "max"].map((fn) => ({ fn, field: "Effort", alias: fn }));
    expect((await aggregate({ aggregate: measures })).groups).toEqual({
      "(all)": { sum: 26.5, avg: 6.625, min: 0.5, max: 13 },
    });
    expect((await aggregate({ groupBy: ["quarter", "Due:week"] })).groups).toEqual({
      "2025-Q2": { "2025-W10": 1, "(none)": 2 },
      "2026-Q1": { "2025-W10": 1, "2025-W14": 1 },
    });
    expect((await aggregate({ groupBy: [{ field: "Status" }], top: 1 })).groups).toEqual({ Done: 3 });
  });

  test("two groupings that would multiply without bound are refused", async () => {
    const other = newUser(server);
    const many = Array.from({ length: 500 }, (_, n) => n);
    await other.api("record_save", { name: "grid", fields: { x: many, y: many } });
    await expect(other.api("query_aggregate", { find: "*", groupBy: ["x", "y"] })).rejects.toThrow(
      "too many pairs",
    );
  });

  test("search wants every word, ranks the closest name first, and names the tagged ancestor", async () => {
    const found = async (args: object) => (await user.tool("tana_search", args)).json.results;
    expect((await found({ query: "katja" })).map(({ id }) => id)).toEqual(["katja2", "katja", "aside"]);
    expect(await found({ query: "tides KATJA" })).toMatchObject([
      { id: "aside", ancestor: { id: "t1" }, depthFromAncestor: 1 },
    ]);
    expect(await found({ query: "tides noon" })).toEqual([]);
    expect(await found({ query: "tides noon", includeDescription: true, select: ["id", "excerpt"] })).toEqual(
      [{ id: "aside", excerpt: "High water at noon" }],
    );
    expect(await found({ query: "done", createdAfter: "2026-01-08", select: ["id"] })).toEqual([
      { id: "t1" },
    ]);
  });

  test("a node has its children in their order", async () => {
    const { json } = await user.tool("tana_node", { nodeId: "harbour", depth: 2 });
    expect(json.children.map(({ id }) => id)).toEqual(["t2", "t1", "b1", "t5", "t4", "t3"]);
    expect(json.children[1].children).toMatchObject([{ id: "aside", description: "High water at noon" }]);
    expect(json.markdown).toContain("- Harbour #project\n  - 100 done #task\n    - Status:: Done");
    expect((await user.tool("query_node", { nodeId: "nope" })).json).toBeNull();
  });

  test("a link shows from both of its ends", async () => {
    const walk = async (args: object) =>
      (await user.tool("tana_related", args)).json.related.map(
        ({ id, relationship: { type, direction } }) => `${id} ${type} ${direction}`,
      );
    expect(await walk({ nodeId: "katja" })).toEqual(["t1 field in", "aside reference in"]);
    expect(await walk({ nodeId: "t1" })).toEqual(["harbour parent in", "katja field out", "aside child out"]);
    expect(
      await walk({ nodeId: "harbour", direction: "out", types: ["child", "field"], depth: 2 }),
    ).toContain("katja field out");
    expect((await user.api("query_related", { nodeId: "harbour", limit: 5 })).truncated).toBe(true);
    expect((await user.api("query_related", { nodeId: "harbour", limit: 6 })).truncated).toBe(false);
  });

  test("the schema has counts, types, samples and inheritance", async () => {
    const { workspaces, tags } = (await user.tool("query_schema")).json;
    expect(workspaces).toEqual([{ name: "main", count: 11 }]);
    expect(tags[0]).toMatchObject({ name: "task", count: 5, extends: ["work"] });
    expect(tags[0].fields.slice(0, 3)).toMatchObject([
      { name: "Effort", type: "number", count: 5 },
      { name: "Status", type: "options", count: 4, samples: ["Done", "Open"], origin: "work" },
      { name: "Due", type: "date", count: 3 },
    ]);
  });
});

describe("shoal query", () => {
  test("prints each format", async () => {
    const text = "find person where Zip exists select name, Zip";
    const [table, csv, jsonl, onlyIds] = await Promise.all(
      ["table", "csv", "jsonl", "ids"].map((format) => user.cli(["query", text, "--format", format])),
    );
    expect(table.stdout).toBe("NAME          ZIP\nKatja Müller  01234\nKatja         1234\n");
    expect(csv.stdout).toBe("name,Zip\r\nKatja Müller,01234\r\nKatja,1234\r\n");
    expect(jsonl.stdout.split("\n")[1]).toBe('{"name":"Katja","fields":{"Zip":"1234"}}');
    expect(onlyIds.stdout).toBe("katja\nkatja2\n");
  });

  test("the text's limit beats the flag, and a syntax error exits 1 and points at it", async () => {
    const [limited, broken] = await Promise.all([
      user.cli(["query", "find task limit 2", "--limit", "4", "--json"]),
      user.cli(["query", "find task wher x"]),
    ]);
    expect(JSON.parse(limited.stdout)).toMatchObject({ count: 2, total: 5 });
    expect(broken.code).toBe(1);
    expect(broken.stderr).toContain("  find task wher x\n            ^");
  });
});
