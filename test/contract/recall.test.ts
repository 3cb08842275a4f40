import { expect, inject, test } from "vitest";
import { chat } from "../support/memory.ts";
import { newUser } from "../support/user.ts";

const server = inject("server");
const REPO = "github.com/acme/harbour";

async function filledSpace() {
  const user = newUser(server);
  const steps = [{ kind: "command", key: "1", after: 1, text: "make winch", outcome: "ok" }];
  const session = chat(["Why does the winch jam?", "Salt gets into the pawl."], {
    timestamp: "2026-03-01T12:00:00Z",
  });
  const [saved] = (
    await user.api("memory_import", { items: [{ ...session, source: "codex", repo: REPO, steps }] })
  ).results;
  const note = await user.api("memory_remember", { text: "Grease the winch every spring" });
  await user.api("record_save", {
    id: "manual",
    name: "Manual",
    description: "The winch takes lithium grease.",
  });
  const { sessionId } = await user.api("think", {
    thought: "The winch may be too small",
    nextThoughtNeeded: true,
  });
  const task = await user.api("swarm_post_task", { title: "Replace the winch", repo: REPO });
  const kinds = async (args = {}, caller = user) =>
    (await caller.api("recall", { query: "winch", limit: 10, ...args })).results
      .map(({ kind }) => kind)
      .sort();
  return { user, kinds, ids: { conversation: saved.id, note: note.id, sessionId, task: task.id } };
}

test("one search covers every kind, narrowed by filters and by what the token may read", async () => {
  const { user, kinds } = await filledSpace();
  expect(await kinds()).toEqual(["conversation", "note", "record", "step", "task", "thought"]);
  expect(await kinds({ kind: "step" })).toEqual(["step"]);
  expect(await kinds({ kind: "thought" })).toEqual(["thought"]);
  expect(await kinds({ repo: "acme/harbour" })).toEqual(["conversation", "note", "step", "task"]);
  expect(await kinds({ since: "2026-04-01" })).toEqual(["note", "record", "task", "thought"]);
  expect((await user.api("recall", { query: "lithium grease for the winch" })).results[0].id).toBe("manual");
  await expect(kinds({ kind: "record", file: "a.ts" })).rejects.toThrow("Leave them out");

  const holding = (...scopes: string[]) => newUser(server, { space: user.space, scopes });
  expect(await kinds({}, holding("memory:read"))).toEqual(["conversation", "note", "step"]);
  expect(await kinds({}, holding("queries:read", "models:read"))).toEqual(["record", "thought"]);
  await expect(kinds({ kind: "task" }, holding("memory:read"))).rejects.toThrow("swarm:read");
  await expect(kinds({}, holding("memory:write"))).rejects.toThrow("memory:read");
});

test("a row changes and goes with its source, at once", async () => {
  const { user, kinds, ids } = await filledSpace();
  expect(await kinds()).toHaveLength(6);
  await user.api("record_save", { id: "manual", description: "The capstan takes no grease." });
  await user.api("think_erase", { id: ids.sessionId });
  await user.api("swarm_edit_task", { task_id: ids.task, brief: "Order a davit" });
  await user.api("swarm_edit_task", { task_id: ids.task, title: "Renew the winch" });
  expect((await user.api("recall", { query: "davit" })).results).toMatchObject([
    { text: "Renew the winch\nOrder a davit" },
  ]);
  expect(await kinds({ query: "replace" })).toEqual([]);
  await user.api("swarm_cancel_task", { task_id: ids.task, notes: "The capstan will do" });
  await user.api("memory_forget", { id: ids.conversation });
  expect(await kinds()).toEqual(["note", "task"]);
  expect(await kinds({ query: "capstan" })).toEqual(["record", "task"]);
  await user.api("record_delete", { id: "manual" });
  await user.api("swarm_erase", { id: ids.task });
  expect(await kinds({ query: "capstan" })).toEqual([]);
});

test("the tool answers in short plain text, whose ids can be read on from", async () => {
  const { user, ids } = await filledSpace();
  const { text } = await user.tool("recall", { query: "why does it jam", limit: 1 });
  expect(text).toBe(
    `${ids.conversation.slice(0, 8)}#0 2026-03-01 user harbour\n Why does the winch jam?\n → Salt gets into the pawl.`,
  );
  expect((await user.tool("memory_retrieve", { id: text.split(" ")[0] })).text).toContain("pawl");

  for (let n = 0; n < 6; n++)
    await user.api("memory_remember", { text: `Log ${n}. ${"The anchor held all night. ".repeat(100)}` });
  expect((await user.tool("recall", { query: "anchor" })).text.length).toBeLessThan(2100);
  expect((await user.cli(["search", "lithium"])).stdout).toMatch(/^manual .* Manual\n {2}The winch takes/);
});

test("the owner finds a task's note that is older than those which the board shows", async () => {
  const user = newUser(server);
  const { id: task_id } = await user.api("swarm_post_task", { title: "Refit" });
  for (const notes of ["First", "The keel is cracked", ...Array(20).fill("Still at it")])
    await user.api("swarm_comment_task", { task_id, notes });
  expect((await user.api("recall", { query: "keel" })).results).toMatchObject([{ id: task_id }]);
});
