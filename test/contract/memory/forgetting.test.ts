import { randomUUID } from "node:crypto";
import { expect, inject, test } from "vitest";
import { chat, memoryUser } from "../../support/memory.ts";
import { exportAll, imported, moment, outcomes, texts, threaded } from "./shorthands.ts";

const server = inject("server");
test("forget hides everywhere, and only an operator can undo it", async () => {
  const user = memoryUser(server);
  const agent = memoryUser(server, { space: user.space, scopes: ["memory:read", "memory:write"] });
  const item = threaded("t", ["zebra", "b"], { timestamp: "2026-01-01" });
  const { id } = await agent.insert(item);
  const as_of = await moment();
  expect(await agent.call("memory_forget", { id })).toMatchObject({ status: "ok", id });

  expect([await user.ids("zebra"), await user.ids("zebra", { as_of }), await exportAll(user)]).toEqual([
    [],
    [],
    [],
  ]);
  expect((await user.call("memory_list")).results).toEqual([]);
  expect((await user.api("memory_timeline", { day: "2026-01-01" })).results).toEqual([]);
  expect((await user.call("memory_retrieve", { id })).status).toBe("not_found");
  expect(await outcomes(user, [item, threaded("t", ["edited"])], { include_erased: true })).toEqual([
    "forgotten",
    "forgotten",
  ]);
  for (const operation of ["memory_restore", "memory_erase"])
    await expect(agent.api(operation, { id })).rejects.toThrow("admin");

  expect((await user.api("memory_forgotten", {})).results).toMatchObject([{ id, text: "zebra" }]);
  await user.api("memory_restore", { id });
  expect(await user.ids("zebra")).toEqual([id]);
});

test("a restored note leaves its key to the note that took it", async () => {
  const user = memoryUser(server);
  const note = (text: string) => user.call("memory_remember", { text, key: "k" });
  const old = await note("one");
  await user.call("memory_forget", { id: old.id });
  const newer = await note("two");
  await user.api("memory_restore", { id: old.id });
  expect((await note("three")).id).toBe(newer.id);
  expect(await texts(user, old.id)).toEqual(["one"]);
});

test("erased text is in no feed, and no import brings it back unasked", async () => {
  const user = memoryUser(server);
  const items = [
    threaded("t", ["okapi 1"]),
    chat(["okapi 2", "b"], { source: "app" }),
    chat(["okapi 3"], { id: randomUUID(), source: "app" }),
  ];
  await imported(user, [...items, chat(["okapi 2", "b", "c"], { source: "app" }), chat(["kept"])]);
  const as_of = await moment();
  expect(await user.api("memory_erase", { source: "app", dry_run: true })).toEqual({
    matched: 3,
    erased: 0,
  });
  expect(await user.api("memory_erase", { source: "app" })).toEqual({ matched: 3, erased: 3 });
  await expect(user.api("memory_erase", {})).rejects.toThrow("Say what to erase");

  expect(await user.ids("okapi", { as_of })).toEqual([]);
  expect(JSON.stringify(await user.api("memory_events", {}))).not.toContain("okapi");
  const changed = [
    threaded("t", ["edited"]),
    chat(["okapi 2", "b", "grown"], { source: "app" }),
    { ...items[2], ...chat(["edited"]) },
  ];
  expect(new Set(await outcomes(user, [...items, ...changed]))).toEqual(new Set(["erased"]));
  expect(await outcomes(user, items, { include_erased: true })).toEqual(["added", "added", "added"]);
  expect(await user.ids("okapi")).toHaveLength(3);
});

test.runIf(server.mode === "embedded")("the command line remembers, finds, forgets and erases", async () => {
  const user = memoryUser(server);
  const id = (
    await user.cli(["remember", "The \u001b[31mgannet deploys on Fridays", "--tag", "ops", "--repo", "."])
  ).stdout.trim();
  const reads = [
    ["search", "gannet"],
    ["ask", "When does the gannet deploy?"],
    ["list", "--tag", "ops"],
    ["show", `${id}#0`],
    ["export", "--repo", "."],
  ];
  for (const { stdout } of await Promise.all(reads.map((args) => user.cli(args))))
    expect(stdout).toMatch(/The (\\u001b\[31m)?gannet deploys/);

  await user.cli(["forget", id]);
  expect((await user.cli(["list", "--forgotten"])).stdout).toContain(id);
  await user.cli(["undo-forget", id]);
  expect(await user.cli(["erase", "--source", "note"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/match: 1[\s\S]*--yes/),
  });
  expect((await user.cli(["erase", id.slice(0, 8), "--yes"])).stderr).toContain("takes a whole id");
  expect(await user.ids("gannet")).toEqual([id]);

  const thought = { thought: "private", thoughtNumber: 1, totalThoughts: 2, nextThoughtNeeded: true };
  const { sessionId } = (await user.tool("think", thought)).json;
  const mysis = await user.api("swarm_join", { name: "ann" });
  const erasures = await Promise.all(
    [id, sessionId, mysis.id, randomUUID()].map((each) => user.cli(["erase", each, "--yes"])),
  );
  expect(erasures.map(({ code }) => code)).toEqual([0, 0, 0, 1]);
  expect(erasures[3].stderr).toContain("No conversation");
  expect(await user.ids("gannet")).toEqual([]);
});
