import { mkdirSync, renameSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { FileTracker } from "../../cli/src/import/watch/file-tracker.ts";
import { follow, followedFor, unfollow } from "../../cli/src/import/watch/followed.ts";
import { jobs } from "../../cli/src/import/watch/jobs.ts";
import { writeFiles } from "../support/histories.ts";
import { scratchFolder } from "../support/scratch.ts";
import { newUser } from "../support/user.ts";

function following(files: Record<string, string>, options = {}, paths = ["."]) {
  const [user, scratch] = [newUser(inject("server")), scratchFolder()];
  for (const name of ["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"]) vi.stubEnv(name, scratch.path);
  const root = join(scratch.path, "notes");
  writeFiles(root, files);
  const link = { calls: [], isDown: false };
  const call = (name, input) => {
    link.calls.push([name, input]);
    return link.isDown ? Promise.reject(new Error("down")) : user.api(name, input);
  };
  const outlet = { run: (name, job) => jobs[name](call, structuredClone(job)), warn() {}, announce() {} };
  const tracker = new FileTracker(
    paths.map((path) => [join(root, path)]),
    { data: scratch.path, watch: true, ...options },
    outlet,
  );
  onTestFinished(() => {
    tracker.close();
    vi.unstubAllEnvs();
    scratch.remove();
  });
  const ids = async (where = "") => {
    if (tracker.isDue) await tracker.look();
    return (await user.api("query", { text: `find * ${where} order by id` })).results.map(({ id }) => id);
  };
  const finds = (where: string, expected: string[], timeout = 20_000) =>
    expect.poll(() => ids(where), { timeout }).toEqual(expected);
  return { user, root, link, outlet, tracker, finds };
}

test("a followed vault sends only what an edit touches, and keeps up with renames and an outage", async () => {
  const { user, root, link, tracker, finds } = following({
    "A.md": "with:: [[New]]",
    "B.md": "b",
    "Old/C.md": "c",
  });
  await finds("", ["A.md", "B.md", "Old/C.md"]);

  link.calls.length = 0;
  writeFiles(root, { "Sub/New.md": "age:: 3" });
  await finds("where with.age = 3", ["A.md"]);
  expect(link.calls.map(([name]) => name)).not.toContain("record_digests");
  expect(link.calls.flatMap(([, { records = [] }]) => records.map(({ id }) => id)).sort()).toEqual([
    "A.md",
    "Sub/",
    "Sub/New.md",
  ]);

  renameSync(join(root, "Old"), join(root, "Moved"));
  rmSync(join(root, "B.md"));
  await finds("", ["A.md", "Moved/C.md", "Sub/New.md"]);
  writeFiles(root, { "Moved/C.md": "seen:: yes" });
  await finds("where seen = yes", ["Moved/C.md"]);
  expect((await user.api("query_node", { nodeId: "Moved/C.md", history: true })).history).toHaveLength(3);

  link.isDown = true;
  rmSync(join(root, "A.md"));
  await expect.poll(() => tracker.look().catch(String), { timeout: 20_000 }).toContain("down");
  link.isDown = false;
  await finds("", ["Moved/C.md", "Sub/New.md"]);

  renameSync(root, `${root}-away`);
  await setTimeout(150);
  await finds("", ["Moved/C.md", "Sub/New.md"]);
}, 60_000);

test("a note that is renamed and edited keeps its history, and its referrers follow", async () => {
  const { user, root, finds } = following({ "A.md": "n:: 1", "B.md": "to:: [[Z]]" });
  await finds("", ["A.md", "B.md"]);
  renameSync(join(root, "A.md"), join(root, "Z.md"));
  writeFiles(root, { "Z.md": "n:: 2" });
  await finds("where to.n = 2", ["B.md"]);
  expect((await user.api("query_node", { nodeId: "Z.md", history: true })).history).toHaveLength(2);

  writeFiles(root, { "C.md": "N:: 2", "D.md": "N:: 2" });
  await finds("where N = 2", ["C.md", "D.md", "Z.md"]);
}, 60_000);

test("a note that comes and goes while its vault is first read does not stay", async () => {
  const { root, outlet, finds } = following({ "A.md": "a" });
  vi.spyOn(outlet, "run").mockImplementationOnce(async (name, job) => {
    writeFiles(root, { "Untitled.md": "b" });
    const outcome = await outlet.run(name, job);
    renameSync(join(root, "Untitled.md"), join(root, "B.md"));
    return outcome;
  });
  await finds("", ["A.md", "B.md"]);
}, 60_000);

test("a link to one of the vault's folders neither doubles its notes nor takes them with it", async () => {
  const { root, tracker, finds } = following({ "Books/A.md": "a", "Work/B.md": "b" });
  await finds("", ["Books/A.md", "Work/B.md"]);
  // The first looks go through the whole vault.
  for (let look = 0; look < 2; look++) await setTimeout(150).then(() => tracker.look());
  const foundNext = async (change: () => void, expected: string[]) => {
    change();
    await setTimeout(200).then(() => tracker.look());
    await finds("", expected, 5000);
  };
  await foundNext(
    () => symlinkSync(join(root, "Work"), join(root, "Books/Now"), "junction"),
    ["Books/A.md", "Books/Now/B.md"],
  );
  await setTimeout(150).then(() => tracker.look());
  await foundNext(() => rmSync(join(root, "Books/Now")), ["Books/A.md", "Work/B.md"]);
}, 60_000);

test("a mount point whose drive is away deletes nothing, and a folder that was emptied does", async () => {
  const { root, finds } = following({ "A.md": "a", "Drive/B.md": "b", "Inbox/C.md": "c" });
  await finds("", ["A.md", "Drive/B.md", "Inbox/C.md"]);
  rmSync(join(root, "Inbox/C.md"));
  await finds("", ["A.md", "Drive/B.md"]);
  renameSync(join(root, "Drive"), `${root}-drive`);
  mkdirSync(join(root, "Drive"));
  writeFiles(root, { "D.md": "d" });
  await finds("", ["A.md", "D.md", "Drive/B.md"]);
}, 60_000);

test("followed tables are read together, so a change to one deletes nothing of another", async () => {
  const { root, finds } = following(
    { "a.csv": "name,age\nAda,1\nBo,2", "b.csv": "name,age\nCy,3" },
    { type: "p", workspace: "w" },
  );
  await finds("", ["p:Ada", "p:Bo", "p:Cy"]);
  writeFiles(root, { "a.csv": "name,age\nAda,4" });
  utimesSync(join(root, "a.csv"), 1e9, 1e9);
  await finds("", ["p:Ada", "p:Cy"]);
}, 60_000);

test("what is followed is remembered for its own server only, until it is ended", async () => {
  const { root } = following({});
  await follow([root], { data: "/one", dataTyped: true, workspace: "w" });
  expect(followedFor({ data: "/one", dataTyped: true })).toMatchObject([
    { paths: [root], options: { workspace: "w" } },
  ]);
  expect(followedFor({ data: "/two", dataTyped: true })).toEqual([]);
  await unfollow([root]);
  expect(followedFor({ data: "/one", dataTyped: true })).toEqual([]);
});

test("a followed path that is away loses nothing to the others of its workspace", async () => {
  const files = { "a.csv": "name\nAda\n", "b.csv": "name\nBo\n" };
  const { root, finds } = following(files, { type: "who", workspace: "all" }, Object.keys(files));
  await finds("", ["who:Ada", "who:Bo"]);
  rmSync(join(root, "a.csv"));
  writeFiles(root, { "b.csv": "name\nBo\nCy\n" });
  await finds("", ["who:Ada", "who:Bo", "who:Cy"]);
});
