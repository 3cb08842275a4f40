import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Script } from "../../support/scripted-model.ts";
import { calling, isNudge, memberOf, never } from "../../support/swarm.ts";
import { newUser, owner } from "../../support/user.ts";

import { create, heldCall, ledger, server } from "./stage.ts";

export function recovery() {
  test("after a kill, states and inboxes are as they were, and turns resume where they stood", async () => {
    const user = newUser(server);
    const calls = [
      { name: "ledger_append", args: { line: "killed", after: "hang" } },
      { name: "ledger_append", args: { line: "next" } },
    ];
    const script: Script = ({ last }) => (last.content === "go" ? { calls } : "ok");
    const working = await create(user, "working", script, { toolsets: ["ledger"] });
    const orphan = await create(user, "orphan", () => never, { provider: "small" });
    await create(user, "stopped");
    await user.api("swarm_stop", { mysis: "stopped" });
    await Promise.all([working.send("go"), orphan.send("go")]);
    await expect.poll(() => ledger.count("killed"), { timeout: 45_000 }).toBe(1);
    await working.send("accepted");
    const config = JSON.parse(readFileSync(server.configFile, "utf8"));
    const configure = (changes: object) =>
      writeFileSync(server.configFile, JSON.stringify({ ...config, ...changes }));
    // The held call's server is away at the restart, as one that is slow to start would be.
    const mountLate = async () => {
      configure({ mcpServers: { ...config.mcpServers, late: config.mcpServers.ledger } });
      await expect
        .poll(async () => JSON.stringify(await (await user.mcp()).listTools()))
        .toContain("late_append");
    };
    await mountLate();
    const heldSettings = { toolsets: ["late"], held_tools: ["late_append"] };
    const held = await create(user, "held", calling("late_append", { line: "held" }), heldSettings);
    await held.send("go");
    const gate = await heldCall(user);

    configure({ providers: { main: config.providers.main } });
    await server.restart("swarm", "SIGKILL");
    await Promise.all([working.becomes("idle"), orphan.becomes("errored")]);

    expect([ledger.count("killed"), ledger.count("next")]).toEqual([1, 1]);
    expect(await working.transcript("result")).toEqual([
      expect.stringMatching(/^Outcome unknown/),
      "appended",
    ]);
    const prompts = working.requests().filter((request) => request.last.role === "user" && !isNudge(request));
    expect(prompts.map(({ prompt }) => prompt)).toEqual(["go", "accepted"]);
    expect((await memberOf(user, "orphan")).last_error).toContain("no provider small");
    expect((await memberOf(user, "stopped")).state).toBe("stopped");

    expect([(await heldCall(user)).id, ledger.count("held")]).toEqual([gate.id, 0]);
    await mountLate();
    await user.api("swarm_approve", { task_id: gate.id });
    await held.becomes("idle");
    expect([await held.transcript("result"), ledger.count("held")]).toEqual([["appended"], 1]);
  }, 120_000);

  test("the read models match a replay", async () => {
    expect(await owner(server).api("swarm_verify", {})).toEqual({ faults: [] });
  });
}
