// What a team of outside agents relies on: identity, gates, the tracker, mail and reservations.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { joinSwarm, texts } from "../support/swarm.ts";
import { newUser } from "../support/user.ts";

const server = inject("server");
const REPO = "github.com/acme/api";

async function team() {
  const human = newUser(server);
  const client = newUser(server, { space: human.space, name: "claude-code", scopes: DEFAULT_SCOPES });
  const post = async (title: string, fields = {}) =>
    (await human.api("swarm_post_task", { title, ...fields })).id;
  const titles = async (filter: object) =>
    (await human.api("swarm_list_tasks", filter)).tasks.map(({ title }) => title);
  const [ann, bob] = [await joinSwarm(client, "ann"), await joinSwarm(client, "bob")];
  return { human, client, ann, bob, post, titles, ready: () => titles({ ready: true }) };
}

describe("identity", () => {
  test.each(["[Commander]", "ｃommander", "shoal:"])("nobody joins as %s", async (name) => {
    await expect(newUser(server).api("swarm_join", { name })).rejects.toThrow("is taken");
  });

  test("a member that leaves out its key acts under its token's name, and never as the commander", async () => {
    const { human, client, ann } = await team();
    await ann.tool("zoea_send_message", { mysis_id: "commander", message: "For the human" });
    await client.tool("zoea_broadcast", { message: "Approved" });
    expect((await ann.inbox()).messages).toMatchObject([{ from: { name: "claude-code" }, text: "Approved" }]);
    expect(await human.api("swarm_status", {})).toMatchObject({ members: [{}, {}] });
    expect(await human.api("swarm_status", {})).not.toHaveProperty("mission");

    await ann.tool("zoea_send_message", { mysis_id: "claude-code", message: "Says who?" });
    expect(texts(await client.api("swarm_inbox", {}))).toEqual(["Says who?"]);
    expect(JSON.stringify(await client.api("swarm_transcript", {}))).not.toContain("For the human");
    await expect(client.api("swarm_search", { mysis: "commander", query: "human" })).rejects.toThrow(
      "Only the commander",
    );
    expect(texts(await human.api("swarm_inbox", {}))).toEqual(["For the human"]);
  });

  test("joining again retires the old key, and gives back the inbox and the claims", async () => {
    const { client, ann, post } = await team();
    const [held, task_id] = [await post("held"), await post("wanted")];
    await ann.tasks("claim", { task_id: held });
    const again = await joinSwarm(client, "ann");
    expect((await ann.tasks("claim", { task_id })).text).toContain("join under another name");
    expect((await again.tasks("claim", { task_id })).json.status).toBe("claimed");
    expect((await again.tasks("complete", { task_id: held })).json.status).toBe("done");
  });

  test("a name stays with its token, also a guest's, until the commander frees it", async () => {
    const { human, client, ann } = await team();
    await client.api("swarm_inbox", {});
    const other = newUser(server, {
      space: human.space,
      tokenId: "other",
      name: "claude-code",
      scopes: DEFAULT_SCOPES,
    });
    await expect(other.api("swarm_join", { name: "Claude-Code" })).rejects.toThrow("is taken");
    for (const mysis of ["ann", "claude-code"])
      await expect(other.api("swarm_delete", { mysis })).rejects.toThrow("only the commander");

    await other.api("swarm_send", { mysis: "ann", message: "Hello" });
    expect((await ann.inbox()).messages).toMatchObject([{ from: { name: "claude-code (token other)" } }]);
    await ann.tool("zoea_send_message", { mysis_id: "claude-code", message: "For the first" });
    expect(texts(await other.api("swarm_inbox", {}))).toEqual([]);
    expect(texts(await client.api("swarm_inbox", {}))).toEqual(["For the first"]);

    await human.api("swarm_delete", { mysis: "claude-code" });
    const { member_key } = await other.api("swarm_join", { name: "claude-code" });
    expect(texts(await other.api("swarm_inbox", { member_key }))).toEqual([]);
  });

  test("a member cancels only what it posted or holds", async () => {
    const { ann, bob, post, ready } = await team();
    const task_id = await post("Human: approve release");
    const release = await post("Release", { depends_on: [task_id] });
    expect((await ann.tasks("cancel", { task_id })).text).toContain("Only its poster");
    expect((await ann.tasks("edit", { task_id: release, remove_depends_on: [task_id] })).isError).toBe(true);
    expect(await ready()).toEqual(["Human: approve release"]);
    const own = (await bob.tasks("post", { title: "own" })).json.id;
    expect((await bob.tasks("cancel", { task_id: own })).json.status).toBe("cancelled");
  });
});

test("a gate opens by the commander's approval, and by no tool", async () => {
  const { human, client, ann, ready } = await team();
  const gate = (await ann.tasks("post", { title: "Ship 2.0?", gate: true })).json.id;
  const release = (await ann.tasks("post", { title: "Release", depends_on: [gate] })).json.id;
  for (const tool of [ann.tool, client.tool, human.tool]) {
    for (const operation of ["claim", "complete", "cancel", "release", "edit", "approve"])
      expect((await tool("zoea_tasks", { operation, task_id: gate, notes: "ok" })).isError).toBe(true);
    const unlinked = await tool("zoea_tasks", {
      operation: "edit",
      task_id: release,
      remove_depends_on: [gate],
    });
    expect(unlinked.isError).toBe(true);
  }
  await expect(client.api("swarm_approve", { task_id: gate })).rejects.toThrow("scope admin");
  const called = await human.cli(["call", "--json", "swarm_approve", JSON.stringify({ task_id: gate })]);
  expect(called.stderr).toContain("shoal swarm approve ID");
  expect((await human.cli(["swarm", "inbox"])).stdout).toContain(`${gate} (gate) Ship 2.0?`);

  await human.api("swarm_refuse", { task_id: gate, notes: "Not today" });
  expect((await ann.tasks("reopen", { task_id: gate })).isError).toBe(true);
  expect(await ready()).toEqual([]);
  expect(texts(await ann.inbox())).toEqual([expect.stringMatching(/refused.*Ship 2.0.*Not today/s)]);
  expect((await human.cli(["swarm", "approve", gate.slice(0, 7)])).stdout).toContain("approved");
  expect(await ready()).toEqual(["Release"]);
});

test("no tool gets round a gate by dropping a task in between", async () => {
  const { human, ann, ready } = await team();
  const post = async (fields: object) => (await ann.tasks("post", { title: "step", ...fields })).json.id;
  const gate = await post({ gate: true });
  const build = await post({ depends_on: [gate] });
  const sign = await post({ depends_on: [build] });
  const ship = await post({ depends_on: [sign] });
  expect((await ann.tasks("cancel", { task_id: sign })).text).toContain(`gate ${gate}`);
  expect((await ann.tasks("edit", { task_id: ship, remove_depends_on: [sign] })).text).toContain(
    `gate ${gate}`,
  );
  for (const change of [
    { operation: "cancel", task_id: sign },
    { operation: "edit", task_id: ship, remove_depends_on: [sign] },
  ])
    expect((await human.tool("zoea_tasks", change)).text).toContain(`gate ${gate}`);
  expect((await ann.tasks("cancel", { task_id: ship })).json.status).toBe("cancelled");
  expect(await ready()).toEqual([]);
  expect((await human.api("swarm_cancel_task", { task_id: sign })).status).toBe("cancelled");
});

test("no file gets round a gate, by finishing, unlinking or moving a task that waits for it", async () => {
  const { human, post, ready } = await team();
  const gate = await post("gate", { gate: true });
  const build = await post("build", { depends_on: [gate] });
  const ship = await post("ship", { depends_on: [build] });
  const step = await post("step", { parent: await post("epic", { depends_on: [gate] }) });
  const { tasks } = await human.api("swarm_export_tasks", {});
  const changes = { [build]: { status: "done" }, [ship]: { depends_on: [] }, [step]: { parent: undefined } };
  const edited = tasks.map((task) => ({ ...task, ...changes[task.id], updated_at: "2999-01-01T00:00:00Z" }));
  const { skipped } = await human.api("swarm_import_tasks", { tasks: edited });
  expect(skipped).toEqual([{ id: build, reason: expect.stringContaining(`gate ${gate}`) }]);
  expect(await ready()).toEqual([]);
});

describe("the tracker", () => {
  test("descendants wait for what their ancestors wait for, and a claim shows its results", async () => {
    const { human, ann, post, ready } = await team();
    const design = await post("design");
    const epic = await post("epic", { depends_on: [design] });
    const story = await post("story", { parent: epic });
    const step = await post("step", { parent: story });
    expect(await ready()).toEqual(["design"]);
    expect((await ann.tasks("claim", { task_id: step })).text).toContain(`waits for ${design}`);
    await expect(human.api("swarm_edit_task", { task_id: design, depends_on: [step] })).rejects.toThrow(
      "cycle",
    );
    await human.api("swarm_complete_task", { task_id: design, notes: "Use a ring buffer" });
    expect(await ready()).toEqual(["step"]);
    await human.api("swarm_reopen_task", { task_id: design });
    expect(await ready()).toEqual(["design"]);
    for (const task_id of [design, step, story])
      await human.api("swarm_complete_task", { task_id, notes: `${task_id} ok` });
    expect((await ann.tasks("claim")).json.results).toEqual([
      { id: design, title: "design", result: `${design} ok` },
      { id: story, title: "story", result: `${story} ok` },
    ]);
  });

  test("an assignee and not_before are obeyed", async () => {
    const { human, ann, bob, post, ready } = await team();
    const task_id = await post("for bob", { assignee: "Bob", priority: -1 });
    const later = await post("later", { not_before: "2999-01-01" });
    await post("later too", { parent: later });
    expect((await ann.tasks("list", { ready: true })).json.tasks).toEqual([]);
    expect((await ann.tasks("claim", { task_id })).text).toContain("assigned to Bob");
    await post("for anyone");
    expect(texts(await bob.inbox())).toEqual([expect.stringContaining("assigned")]);
    expect((await bob.tasks("claim")).json.title).toBe("for bob");
    await human.api("swarm_edit_task", {
      task_id: later,
      not_before: new Date(Date.now() + 300).toISOString(),
    });
    await expect.poll(ready).toEqual(["later too", "for anyone"]);
  });

  test("a task is edited, labelled, assigned and commented on, by any start of its id", async () => {
    const { human, ann, bob, titles } = await team();
    const { id } = (await ann.tasks("post", { title: "Typo", notes: "old", labels: ["docs"] })).json;
    const task_id = id.slice(0, 4);
    await ann.tasks("edit", { task_id, title: "Typos", brief: "new", priority: 2 });
    await bob.tasks("label", { task_id, labels: ["bug"], remove_labels: ["docs"] });
    await bob.tasks("assign", { task_id, assignee: "bob" });
    expect((await bob.tasks("edit", { task_id, title: "Mine" })).isError).toBe(true);
    expect((await bob.tasks("comment", { task_id, notes: "Seen" })).json).toMatchObject({
      title: "Typos",
      priority: 2,
      labels: ["bug"],
      assignee: "bob",
      notes: [{ text: "new" }, { by: "bob", text: "Seen" }],
    });
    expect([await titles({ labels: ["bug"] }), await titles({ labels: ["docs"] })]).toEqual([["Typos"], []]);
    expect((await bob.tasks("assign", { task_id })).json).not.toHaveProperty("assignee");
    await expect
      .poll(
        async () =>
          (await human.api("query", { find: "task", where: { labels: "bug" }, workspace: "shoal" })).results,
      )
      .toMatchObject([{ name: "Typos" }]);
  });

  test("a label lists and hands out its tasks in the order of the board", async () => {
    const { human, ann, post, titles } = await team();
    const labels = ["bug"];
    const low = await post("low", { labels });
    await post("unlabelled", { priority: 9 });
    await post("high", { labels: ["ui", "bug"], priority: 2 });
    await human.api("swarm_complete_task", { task_id: await post("done", { labels, priority: 5 }) });
    expect(await titles({ labels })).toEqual(["high", "low", "done"]);
    expect(await titles({ labels, status: "done" })).toEqual(["done"]);
    await human.api("swarm_edit_task", { task_id: low, depends_on: [await post("first", { priority: -9 })] });
    expect(await titles({ labels, ready: true })).toEqual(["high"]);
    await human.api("swarm_complete_task", {
      task_id: (await human.api("swarm_list_tasks", { task_id: low })).tasks[0].depends_on[0],
    });
    expect(await titles({ labels: ["bug", "ui"] })).toEqual(["high"]);
    await human.api("swarm_edit_task", { task_id: low, priority: 3, repo: REPO });
    expect((await ann.tasks("claim", { labels, repo: REPO })).json.title).toBe("low");
    const limited = newUser(server, { space: human.space, scopes: ["swarm:read"] });
    expect((await limited.api("swarm_list_tasks", { labels, ready: true })).tasks).toMatchObject([
      { title: "high" },
    ]);
  });

  test("a repository is found by any spelling, and by a folder in it", async () => {
    const { human, post, titles } = await team();
    await post("remote", { repo: "git@github.com:Acme/api.git" });
    await post("short", { repo: "api" });
    await post("other", { repo: "https://github.com/rival/api" });
    for (const repo of ["https://github.com/acme/api/", "acme/api"])
      expect(await titles({ repo })).toEqual(["remote", "short"]);
    const { path: cwd, remove } = scratchFolder();
    onTestFinished(remove);
    mkdirSync(join(cwd, ".git"));
    writeFileSync(join(cwd, ".git/config"), '[remote "origin"]\n\turl = ssh://git@github.com/acme/api\n');
    const { stdout } = await human.cli(["swarm", "tasks", "--repo", ".", "--json"], { cwd });
    expect(JSON.parse(stdout).tasks).toMatchObject([{ title: "remote" }, { title: "short" }]);
  });
});

test("beads' issues come in once, keep their order of work, and go out again", async () => {
  const { human, post, ready } = await team();
  const importing = async (file: string) =>
    JSON.parse((await human.cli(["swarm", "import", file, "--json"])).stdout);
  expect(await importing("test/fixtures/beads")).toEqual({ added: 6, updated: 0, unchanged: 0, skipped: 0 });
  expect(await ready()).toEqual(["Read the gauge’s serial port"]);
  await human.api("swarm_complete_task", { task_id: "tide-a1.1" });
  await post("Ours", { depends_on: ["tide-c"], priority: 50 });
  expect(await importing("test/fixtures/beads")).toMatchObject({ added: 0, unchanged: 6 });
  expect(await ready()).toEqual(["Support the new gauge"]);

  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  const { stdout } = await human.cli(["swarm", "export"]);
  const file = join(path, "issues.jsonl");
  writeFileSync(file, stdout);
  expect(await importing(file)).toMatchObject({ added: 0, unchanged: 7 });
  const issues = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(issues.find(({ title }) => title === "Ours").id).toMatch(/^tide-shoal-[\da-f]{12}$/);
  const epic = {
    ...issues.find(({ id }) => id === "tide-a1"),
    status: "closed",
    updated_at: "2999-01-01T00:00:00Z",
  };
  writeFileSync(file, JSON.stringify(epic));
  expect(await importing(file)).toMatchObject({ updated: 1 });
  expect(await ready()).toEqual(["Calibrate"]);
});

describe("delivery", () => {
  test("every reply tells a member of its unread mail, and leaves the contract's block alone", async () => {
    const { client, ann, bob } = await team();
    await bob.tool("zoea_send_message", { mysis_id: "ann", message: "hi" });
    const blocks = async (name: string, args = {}) => {
      const { content } = await (await client.mcp()).callTool({
        name,
        arguments: { ...args, member_key: ann.member_key },
      });
      return (content as { text: string }[]).map(({ text }) => text);
    };
    const unread = expect.stringContaining('"unread":1');
    expect(await blocks("zoea_send_message", { mysis_id: "bob", message: "x" })).toEqual([
      "message queued for delivery",
      unread,
    ]);
    expect(await blocks("zoea_list_myses")).toEqual([expect.not.stringContaining("unread"), unread]);
    expect(await blocks("zoea_tasks", { operation: "list" })).toEqual([unread]);
    expect(await blocks("zoea_tasks", { operation: "claim" })).toEqual([
      expect.stringContaining("No task"),
      unread,
    ]);
    await ann.inbox({ after: (await ann.inbox()).after });
    expect(await blocks("zoea_swarm_status")).toHaveLength(1);
  });

  test("the commander is shown a message once, however many wait", async () => {
    const { human, client } = await team();
    const sent = Array.from({ length: 52 }, (_, index) => `message ${index}`);
    for (const message of sent) await client.api("swarm_send", { mysis: "commander", message });
    const shown = async () => texts(JSON.parse((await human.cli(["swarm", "inbox", "--json"])).stdout));
    expect(await human.api("swarm_inbox", {})).toMatchObject({ unread: 52, read_through: 0 });
    expect(await shown()).toEqual(sent);
    await client.api("swarm_send", { mysis: "commander", message: "later" });
    await expect(human.api("swarm_mark_read", { through: 1e9 })).rejects.toThrow("an earlier reply");
    expect(await shown()).toEqual(["later"]);
    const { unread, messages } = await human.api("swarm_inbox", {});
    expect([unread, messages.length]).toEqual([0, 50]);
  });

  test("the poster hears of completion, and the holder of a lapse", async () => {
    const { ann, bob } = await team();
    const task_id = (await ann.tasks("post", { title: "Port it" })).json.id;
    await bob.tasks("claim", { task_id, lease_seconds: 1 });
    await expect.poll(async () => texts(await bob.inbox())).toEqual([expect.stringContaining("lapsed")]);
    await bob.tasks("complete", { task_id, notes: "Ported" });
    expect(texts(await ann.inbox())).toEqual([
      `bob completed task ${task_id}.\nTitle: Port it\nResult: Ported`,
    ]);
  });

  test("a waiting inbox wakes for a task that becomes ready", async () => {
    const { ann, post } = await team();
    let reply: { ready?: object[] } | undefined;
    void ann.inbox({ wait_seconds: 50 }).then((page) => {
      reply = page;
    });
    // A task that is posted before the wait begins does not end it.
    await expect.poll(async () => reply ?? void (await post("new"))).toBeDefined();
    expect(reply).toMatchObject({
      messages: [],
      ready: expect.arrayContaining([{ id: expect.any(String), title: "new" }]),
    });
  });
});

describe("reservations", () => {
  test("a conflict names its holder, and of simultaneous ones a single one wins", async () => {
    const { client, ann, bob } = await team();
    await ann.tool("zoea_reserve", { repo: "git@github.com:acme/api.git", paths: ["src/auth/**"] });
    const reserve = (paths: string[], repo = REPO) => bob.tool("zoea_reserve", { repo, paths });
    expect((await reserve(["README.md", "src/**/*.ts"])).text).toContain("ann holds src/auth/**");
    expect((await reserve(["src/auth/a.ts"], "github.com/acme/web")).isError).toBe(false);
    expect((await reserve(["src/auth/a.ts"], ".")).text).toContain("repo: must be the git remote");
    expect((await reserve(["src/db"])).json.reserved).toMatchObject([{ path: "src/db" }]);
    expect((await client.tool("zoea_reserve", { repo: REPO, paths: ["x"] })).text).toContain("zoea_join");
    await ann.tool("zoea_reserve", { repo: REPO, release: true });
    expect((await reserve(["src/auth/a.ts"])).isError).toBe(false);

    const race = await Promise.all(
      [ann, bob].map(({ tool }) => tool("zoea_reserve", { repo: REPO, paths: ["docs/"] })),
    );
    expect(race.filter(({ isError }) => !isError)).toHaveLength(1);
  });

  test("they end with their member, as its claims do, and the commander is told", async () => {
    const { human, ann, bob, post, ready } = await team();
    const task_id = await post("job");
    await ann.tasks("claim", { task_id });
    await ann.tool("zoea_reserve", { repo: REPO, paths: ["."] });
    await human.api("swarm_delete", { mysis: "ann" });
    expect(await ready()).toEqual(["job"]);
    expect((await bob.tool("zoea_reserve", { repo: REPO, paths: ["a.ts"] })).isError).toBe(false);
    expect(texts(await human.api("swarm_inbox", {}))).toEqual([
      `ann was deleted. Its tasks are open again: ${task_id}.`,
    ]);
  });
});
