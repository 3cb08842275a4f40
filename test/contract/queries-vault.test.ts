import { mkdirSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { list } from "@shoal/importers/files/walk";
import { Report } from "@shoal/importers/report";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { toServer } from "../../cli/src/import/destination.ts";
import { Importer } from "../../cli/src/import/importer.ts";
import { sendSource } from "../../cli/src/import/records/send.ts";
import { KnownRepositories } from "../../cli/src/import/repositories.ts";
import { rulesOf } from "../../cli/src/import/rules.ts";
import { writeFiles } from "../support/histories.ts";
import { scratchFolder } from "../support/scratch.ts";
import { newUser } from "../support/user.ts";

const scratch = scratchFolder();
afterAll(scratch.remove);
const now = "2026-05-15T12:00:00Z";

function vaultOf(name: string, files: Record<string, string>) {
  const user = newUser(inject("server"));
  const root = join(scratch.path, name);
  writeFiles(root, files);
  const query = (text: string) => user.api("query", { text, now });
  return {
    user,
    root,
    query,
    names: async (text: string) => (await query(text)).results.map(({ name }) => name),
    async import() {
      const report = new Report();
      const settings = {
        rules: rulesOf({ include: [], exclude: [] }),
        repositories: new KnownRepositories(),
        report,
      };
      await new Importer({ ...settings, destination: toServer(user.api, report, {}) }).run([list(root)]);
      return report;
    },
  };
}

describe("a vault answers what people ask of it", () => {
  const vault = vaultOf("library", {
    "Books/Tides.md": `---\ntags: [BOAT]\ncategories: ["[[Books]]"]\nauthor: "[[Ada]]"\ndate: 2015-12-24\nyear: 1999\nprice: 0.1\ncopies: 3\npublisher: Keel\ndeveloper: keel\nreview: 2026-05-17T00:00:00+02:00\n---\nOn neap tides. See [[Unwritten]].`,
    "Books/Knots.md": `---\ncategories: ["[[Books]]", "[[Crafts]]"]\nauthor: "[[Bo]]"\ndate: 2016-01-01\nyear: 2001\nprice: 12\ncopies: 2\npublisher: Keel\ndeveloper: Mast\nreview: 2026-05-16\n---\n#Boat, after [[Tides]]`,
    "Books/Sails.md": "#boat\n\ndate:: 2015-06-01\nyear:: 2001",
    "Topics/Books.md": "",
    "Ada.md": "---\nborn: 1950\nname: Ada King\naliases: [Skipper]\n---\n#person",
    "Bo.md": "#person/crew born in [born:: 1980]",
    "2026-05-14.md":
      "praying:: yes\n\n## Jobs\n- [ ] Paint #hull for [[Ada]] [due:: 2026-05-17]\n- [x] Scrub ✅ 2026-05-14\n- [ ] Rig 📅 2026-06-30",
  });
  beforeAll(() => vault.import());

  test.each([
    ["find boat", "Knots Sails Tides"],
    ["find #Boat", "Knots Sails Tides"],
    ["find * where praying = yes and day = yesterday", "2026-05-14"],
    ['find * where categories = "[[Books]]"', "Knots Tides"],
    ["find * where categories = [[Topics/Books|all]] and categories != [[Crafts]]", "Tides"],
    ["find * where review = 2026-05-17", "Tides"],
    ["find * where review < 2026-05-17", "Knots"],
    ["find * where review = 2026-05-16T22:00Z", "Tides"],
    ["find * where date = 2015-12", "Tides"],
    ["find * where date = 2015", "Sails Tides"],
    ["find * where date > 2015", "Knots"],
    ["find * where date <= 2015-12", "Sails Tides"],
    ["find * where publisher = @developer", "Tides"],
    ["find * where publisher != @developer", "Knots"],
    ["find * where price > @copies", "Knots"],
    ["find * where date < @review", "Knots Tides"],
    ["find * where body ~ NEAP", "Tides"],
    ["find * where links = [[Tides]]", "Knots"],
    ["find * where links = unwritten", "Tides"],
    ["find * where backlinks = Knots", "Bo Books Tides"],
    ["find boat where not backlinks exists", "Knots Sails"],
    ["find * where author.born > 1960", "Knots"],
    ["find boat where author.tags = person", "Tides"],
    ["find checkbox where done = true and doneAt = 2026-05-14", "Scrub"],
    ["find checkbox where due <= +7d and tags = hull and parent.praying = yes", "Paint #hull for [[Ada]]"],
    ["find checkbox where section = Jobs and due > tomorrow and not links exists", "Rig"],
    ["find hull", "2026-05-14"],
    ["find * where (year = 2001 and price > 1) or born < 1960", "Ada Knots"],
    ["find * where born < 1960 or year = 2001 and price is empty", "Ada Sails"],
    ["find boat where not (year > 1990 and year < 2000 or price = 12)", "Sails"],
    ["find boat where not price = 12 and (copies = 2 or (not copies exists and (year = 2001)))", "Sails"],
    ["find boat where not (not categories exists)", "Knots Tides"],
    ['find * where file.tags ~ "#person/"', "Bo"],
    ['find * where tags ~ "#crew"', ""],
    ["find * where note.born > 1960", "Bo"],
    ["find checkbox where file.name = 2026-05-14 and file.day = yesterday and completed = true", "Scrub"],
  ])("%s", async (text, names) => {
    expect((await vault.names(`${text} order by name`)).join(" ")).toBe(names);
  });

  test("several sort keys, also of a referenced record", async () => {
    expect(await vault.names("find boat order by year desc, -name")).toEqual(["Sails", "Knots", "Tides"]);
    expect(await vault.names("find boat order by -author.born")).toEqual(["Knots", "Tides", "Sails"]);
    const { results } = await vault.user.api("query", { find: "boat", orderBy: ["-year", "date"] });
    expect(results.map(({ name }) => name)).toEqual(["Sails", "Knots", "Tides"]);
  });

  test("groups keep their rows, and page through them", async () => {
    const text = "find boat group by categories order by name select name limit 3";
    expect(await vault.query(text)).toMatchObject({
      total: 3,
      hasMore: true,
      groups: [
        { group: "Books", total: 2 },
        { group: "Crafts", total: 1 },
      ],
      results: [
        { group: "Books", name: "Knots" },
        { group: "Books", name: "Tides" },
        { group: "Crafts", name: "Knots" },
      ],
    });
    expect(await vault.query(`${text} offset 3`)).toMatchObject({
      hasMore: false,
      results: [{ group: "(none)", name: "Sails" }],
    });
  });

  test("a column wins over a period, and a day is the one that was written", async () => {
    const groups = async (by: string) =>
      (await vault.user.api("query_aggregate", { text: `find boat group by ${by}` })).result.groups;
    expect(await groups("year")).toEqual({ 1999: 1, 2001: 2 });
    expect(await groups("review:day")).toEqual({ "2026-05-16": 1, "2026-05-17": 1, "(none)": 1 });
  });

  test("select computes, and reads other records", async () => {
    const { results, warnings } = await vault.query(
      "find boat where name = Tides select price * copies, (copies + 1) / 2 as half, review - today as left, date + 8 as next, copies / 0 as none, author.born, links, backlinks",
    );
    expect(warnings).toBeUndefined();
    expect(results[0].fields).toEqual({
      "price * copies": "0.3",
      half: "2",
      left: "2",
      next: "2016-01-01",
      none: null,
      "author.born": "1950",
      links: "Books, Ada, Unwritten",
      backlinks: "Knots",
    });
  });

  test.each([
    ["find * where publisher = developer", "write @"],
    ["find * where not publisher = null", "is empty"],
    ['find * where name = "Ada King"', "fields.name"],
    ["find * where links = this.file", "lies in no note"],
    ["find * where publisher > 2015-01-01", "is a date"],
    ["find * where publisher.born = 1", "refers to no record"],
    ["find * where author.bron = 1", "No record has the field"],
    ["find boat select prize * 2", '"price"'],
  ])("%s warns", async (text, warning) => {
    expect((await vault.query(text)).warnings.join()).toContain(warning);
  });

  test("the schema lists a tag once, and a search finds an alias", async () => {
    const { tags } = await vault.user.api("query_schema", {});
    expect(tags.filter(({ name }) => /boat/i.test(name))).toMatchObject([{ name: "boat", count: 3 }]);
    expect((await vault.user.api("query_search", { query: "skip" })).results).toMatchObject([
      { name: "Ada" },
    ]);
    expect((await vault.user.api("query", { find: "Person", includeSubtags: true })).total).toBe(2);
  });

  test("a change that the next import would undo is refused with the file's path", async () => {
    const id = "Books/Tides.md";
    await expect(vault.user.api("record_save", { id, fields: { price: 2 } })).rejects.toThrow(`file ${id}`);
    await expect(vault.user.api("record_delete", { id })).rejects.toThrow(`file ${id}`);
  });
});

describe("a vault answers in Dataview's words", () => {
  const vault = vaultOf("dataview", {
    "Books/Long.md": "#book #genre/sea\nPages:: 400\nread:: 100\nDue Date:: 2026-05-15T17:00\n[[Short]]",
    "Books/Old/Short.md": "#book\nPages:: 30\nread:: 20\nDue Date:: 2026-05-16\n- [x] Lend a/b\n- [ ] Bind",
    "2026-05-14.md": "Pages:: 0\nread:: 1",
  });
  beforeAll(() => vault.import());

  test.each([
    ["find book where file.folder = books", ["Long"]],
    ['find * where file.folder = "Books/Old" order by file.name', ["Bind", "Lend a/b", "Short"]],
    ['find checkbox where file.path = "Books/Old/Short.md" and completed = true', ["Lend a/b"]],
    ["find * where file.day = yesterday", ["2026-05-14"]],
    ["find book where file.inFolder = books/ order by name", ["Long", "Short"]],
    ["find * where file.inFolder = Old or file.inFolder = Book", []],
    ["find checkbox where file.tags = #book and file.inlinks = Long order by name", ["Bind", "Lend a/b"]],
    ["find book where file.inlinks is empty and file.outlinks exists", ["Long"]],
    ["find * where file.tags = #genre", ["Long"]],
    ["find book where pages > 100", ["Long"]],
    ["find book where due-date <= today", ["Long"]],
    ["find book where due-date <= 2026-05-15", ["Long"]],
    ["find book where due-date > today", ["Short"]],
    ["find book order by -share select name, read / Pages as share", ["Short", "Long"]],
    ["find * where share = 67 select name, round(read / Pages * 100) as share", ["Short"]],
    ["find * where left >= 1 select name, due-date - today as left", ["Short"]],
    ["find * where grace = 2026-05-18 select name, due-date + 3 as grace", ["Long"]],
  ])("%s", async (text, names) => {
    const { results, warnings } = await vault.query(text);
    expect([results.map(({ name }) => name), warnings]).toEqual([names, undefined]);
  });

  test("select gives them under the words that were asked for", async () => {
    const { results } = await vault.query(
      "find book where pages = 30 select file.name, file.folder, due-date, round(read / Pages, 2) as r",
    );
    expect(results[0].fields).toEqual({
      "file.name": "Short",
      "file.folder": "Books/Old",
      "due-date": "2026-05-16",
      r: "0.67",
    });
  });

  test("a record's own keys can be renamed, and another record's times are dates", async () => {
    const { results } = await vault.query(
      "find checkbox where name = Bind select tags as t, parentId as p, version + 1 as v, file.mtime - updated as d, parent.created",
    );
    expect(results[0].fields).toEqual({
      t: "checkbox",
      p: "Books/Old/Short.md",
      v: "2",
      d: "0",
      "parent.created": expect.stringMatching(/^\d{4}-.*Z$/),
    });
  });

  test("a checkbox's file is its note", async () => {
    const { groups, results } = await vault.query("find checkbox group by file.link select file.name");
    expect(groups).toEqual([{ group: "Short", total: 2 }]);
    expect(results[0].fields).toEqual({ "file.name": "Short" });
  });

  test("today is the caller's day", async () => {
    const names = async (text: string, now: string) =>
      (await vault.user.api("query", { text, now })).results.map(({ name }) => name);
    expect(await names("find * where due-date = today", "2026-05-15T20:00-07:00")).toEqual(["Long"]);
    expect(await names("find * where due-date = today", "2026-05-16T06:00+09:00")).toEqual(["Short"]);
    writeFiles(vault.root, { "Late.md": "created:: 2026-05-16T01:00Z", "Day.md": "created:: 2026-05-15" });
    await vault.import();
    expect(await names("find * where created = today", "2026-05-15T20:00-07:00")).toEqual(["Late", "Day"]);
  });
});

test("what is changed by hand in an export's records outlasts its next imports", async () => {
  const user = newUser(inject("server"));
  const record = (id: string, fields = {}) => ({ id, name: id, tags: ["t"], fields });
  const send = (records, options = {}) =>
    sendSource(user.api, { workspace: "w", kind: "tana", records }, options);
  const all = async () =>
    (await user.api("query", { text: "find t order by id" })).results.map(({ name, fields }) => [
      name,
      fields,
    ]);
  const friend = (stage: number) => record("b", { of: [{ text: "a", ref: "a" }], stage: [stage] });
  const first = [record("a", { own: [1], theirs: [1], cut: [1] }), friend(1), record("c"), record("d")];
  await send(first);
  await user.api("record_save", { id: "a", name: "Ada", fields: { own: 2, cut: null } });
  await user.api("record_delete", { id: "c" });
  await user.api("record_save", { id: "d", fields: { added: 1 } });
  const edited = await all();
  expect((await send(first)).warnings).toEqual([
    expect.stringContaining("3 were changed or deleted in Shoal"),
  ]);
  expect(await all()).toEqual(edited);

  const second = [record("a", { own: [3], theirs: [3], cut: [3] }), friend(3), record("c", { new: [1] })];
  await send(second);
  expect(await all()).toEqual([
    ["Ada", { own: "2", theirs: "3" }],
    ["b", { of: "Ada", stage: "3" }],
    ["d", { added: "1" }],
  ]);
  expect(await send(second)).toMatchObject({ added: 0, updated: 0, deleted: 0 });
  expect(await send(second, { includeErased: true })).toMatchObject({ added: 1 });
});

test("a note keeps its time of creation and its history through an edit and a rename, until it is erased", async () => {
  const vault = vaultOf("moving", { "Plan.md": "stage:: zebra\n- [ ] Feed the zebra", "Other.md": "" });
  utimesSync(join(vault.root, "Plan.md"), 1e9, 1e9);
  await vault.import();
  writeFiles(vault.root, { "Plan.md": "stage:: two\n- [x] Feed the zebra" });
  expect(await vault.import()).toMatchObject({ added: 0, updated: 2, deleted: 0 });
  mkdirSync(join(vault.root, "Done"));
  renameSync(join(vault.root, "Plan.md"), join(vault.root, "Done/Trip.md"));
  await vault.import();
  expect(await vault.import()).toMatchObject({ added: 0, updated: 0, unchanged: 3 });

  const note = await vault.user.api("query_node", { nodeId: "Done/Trip.md", history: true });
  expect(note).toMatchObject({ created: 1e12, version: 3 });
  expect(note.history.map(({ change }) => change)).toEqual(["updated", "updated", "added"]);
  expect(note.history[0].changes.name).toEqual({ from: "Plan", to: "Trip" });
  expect((await vault.query("find checkbox")).results).toMatchObject([{ created: 1e12 }]);

  await vault.user.api("record_erase", { id: "Done/Trip.md" });
  writeFiles(vault.root, { "Done/Trip.md": "- [ ] Another zebra" });
  await vault.import();
  expect(JSON.stringify(await vault.user.api("queries_events", {}))).not.toMatch(/zebra/);
  rmSync(vault.root, { recursive: true });
});

test("a property named links hides the note's own only until file. is put before it", async () => {
  const vault = vaultOf("shadow", { "A.md": "links:: none\n#p", "B.md": "[[A]] #p/q" });
  await vault.import();
  expect((await vault.query("find * where links = A")).warnings.join()).toContain("file.links");
  expect((await vault.query("find * where file.links = A select file.tags")).results).toEqual([
    { fields: { "file.tags": "p/q" } },
  ]);
  expect((await vault.query("find p")).warnings.join()).toContain("includeSubtags");
});

test("a column named id is tested and sorted, and the record's own id still finds it", async () => {
  const user = newUser(inject("server"));
  const records = ["1", "2", "10"].map((id) => ({
    id: `row:${id}`,
    name: id,
    tags: ["row"],
    fields: { id: [id] },
  }));
  await sendSource(user.api, { workspace: "w", kind: "table:row", records });
  const ids = async (text: string) => (await user.api("query", { text })).results.map(({ id }) => id);
  expect(await ids("find row where id = 1")).toEqual(["row:1"]);
  expect(await ids("find row where id = row:2")).toEqual(["row:2"]);
  expect(await ids("find row where id > 1 order by id select id")).toEqual(["row:2", "row:10"]);
});
