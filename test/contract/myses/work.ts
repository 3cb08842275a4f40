import { expect, test } from "vitest";
import type { Script } from "../../support/scripted-model.ts";
import { calling, joinSwarm, texts } from "../../support/swarm.ts";
import { newUser } from "../../support/user.ts";

import { create, heldCall, ledger, server } from "./stage.ts";

export function work() {
  const claiming: Script = ({ last }) => {
    if (last.role !== "tool") return { calls: [{ name: "zoea_tasks", args: { operation: "claim" } }] };
    if (!last.content.includes('"status":"claimed"')) return "no more";
    return {
      calls: [{ name: "zoea_tasks", args: { operation: "complete", task_id: JSON.parse(last.content).id } }],
    };
  };

  test("a mysis rests at an empty board, and wakes for a task", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", claiming);
    await mysis.send("Work through the board");
    await mysis.becomes("idle");
    expect(mysis.requests()).toHaveLength(2);
    await user.api("swarm_post_task", { title: "new" });
    await expect
      .poll(async () => (await user.api("swarm_list_tasks", {})).tasks)
      .toMatchObject([{ status: "done" }]);
    await mysis.becomes("idle");
  });

  test("its answer goes to whoever asked, and is not answered in turn", async () => {
    const user = newUser(server);
    const ask = calling("zoea_send_message", { mysis_id: "b", message: "Depth?" });
    const a = await create(user, "a", (request) =>
      request.prompt.includes("Ask b") ? ask(request) : "noted",
    );
    const b = await create(user, "b", () => "40 m");
    const ann = await joinSwarm(user, "ann");
    await ann.tool("zoea_send_message", { mysis_id: "b", message: "Depth?" });
    await expect.poll(async () => texts(await ann.inbox())).toEqual(["40 m"]);
    expect(texts(await user.api("swarm_inbox", {}))).toEqual([]);
    await a.send("Ask b");
    await expect
      .poll(() => a.requests().map(({ prompt }) => prompt))
      .toContain(`Answer from b (id ${b.id}):\n> 40 m`);
    await Promise.all([a.becomes("idle"), b.becomes("idle")]);
    expect(await b.transcript("message")).toEqual(["Depth?", "Depth?"]);
  });

  test("an error frees its claims, and the commander is told", async () => {
    const user = newUser(server);
    const { id } = await user.api("swarm_post_task", { title: "job" });
    const mysis = await create(user, "a", (request) =>
      request.last.role === "tool" ? { status: 400 } : claiming(request),
    );
    await mysis.send("go");
    await mysis.becomes("errored");
    expect((await user.api("swarm_list_tasks", {})).tasks).toMatchObject([{ ready: true }]);
    expect(texts(await user.api("swarm_inbox", {}))).toEqual([
      expect.stringContaining("a failed"),
      expect.stringContaining(id),
    ]);
  });

  test("a hold that names none of the mysis's tools is refused", async () => {
    const user = newUser(server);
    const held_tools = ["ledger_append"];
    await expect(create(user, "a", undefined, { held_tools })).rejects.toThrow("ledger_append names none");
    await create(user, "a");
    await expect(user.api("swarm_configure", { mysis: "a", held_tools })).rejects.toThrow("names none");
    expect(await user.api("swarm_configure", { mysis: "a", held_tools, toolsets: ["ledger"] })).toMatchObject(
      { held_tools },
    );
  });

  test("a held call that is refused, or whose mysis is stopped, never runs", async () => {
    const user = newUser(server);
    const settings = { toolsets: ["ledger"], held_tools: ["ledger_app*"] };
    const mysis = await create(user, "a", calling("ledger_append", { line: "unwanted" }), settings);
    await mysis.send("go");
    const gate = await heldCall(user);
    expect(gate).toMatchObject({
      title: "a asks to call ledger_append",
      notes: [{ text: '{"line":"unwanted"}' }],
    });
    await user.api("swarm_refuse", { task_id: gate.id, notes: "Too risky" });
    await mysis.becomes("idle");
    expect(await mysis.transcript("result")).toEqual([expect.stringMatching(/refused.*Too risky/)]);

    await mysis.send("again");
    const { id: task_id } = await heldCall(user);
    await user.api("swarm_stop", { mysis: "a" });
    await expect(user.api("swarm_approve", { task_id })).rejects.toThrow("already refused");
    expect(ledger.count("unwanted")).toBe(0);
  });
}
