import { expect, test } from "vitest";
import type { Script } from "../../support/scripted-model.ts";
import { untilState } from "../../support/swarm.ts";
import { newUser } from "../../support/user.ts";

import { create, scripts, server } from "./stage.ts";

export function budgets() {
  test("what is spent stays spent when a mysis is started, deleted or erased, until all are renewed", async () => {
    const user = newUser(server);
    const spentTurns = async () => (await user.api("swarm_status", {})).spent.turns;
    const mysis = await create(user, "a");
    await mysis.send("go");
    await mysis.becomes("idle");
    await user.api("swarm_start", { mysis: "a" });
    await mysis.becomes("idle");
    await user.api("swarm_delete", { mysis: "a" });
    expect(await spentTurns()).toBe(7);
    await user.api("swarm_erase", { id: mysis.id });
    expect(await spentTurns()).toBe(7);
    await user.api("swarm_renew", {});
    expect(await spentTurns()).toBe(0);
  });

  test("two myses that keep waking each other are parked by the swarm's", async () => {
    const user = newUser(server);
    const poke =
      (mysis_id: string): Script =>
      ({ last }) =>
        last.role === "tool"
          ? "sent"
          : { calls: [{ name: "zoea_send_message", args: { mysis_id, message: "you" } }] };
    const [a, b] = [await create(user, "a", poke("b")), await create(user, "b", poke("a"))];
    await a.send("go");
    const members = async () => (await user.api("swarm_status", {})).members;
    await expect
      .poll(async () => (await members()).map(({ state }) => state), { timeout: 45_000 })
      .not.toContain("running");
    expect((await user.api("swarm_status", {})).spent.turns).toBe(20);
    const { name } = (await members()).find(({ parked }) => parked);
    await expect(user.api("swarm_send", { mysis: name, message: "more" })).rejects.toThrow(
      "The swarm's budget of 20 turns is spent",
    );
    for (const { id } of [a, b]) scripts.set(id, () => "ok");
    expect((await user.api("swarm_renew", {})).started).toContain(name);
    await untilState(user, name, "idle");
  });

  test("a mysis's own parks it in the middle of a turn", async () => {
    const user = newUser(server);
    const script = () => ({ calls: [{ name: "zoea_list_myses" }], usage: { input: 400, output: 0 } });
    const mysis = await create(user, "a", script, { budget: { tokens: 1000 } });
    await mysis.send("go");
    await mysis.becomes("stopped");
    expect(mysis.requests()).toHaveLength(3);
    expect((await user.cli(["swarm", "status"])).stdout).toContain(
      "a is parked. Its budget of 1000 tokens is spent",
    );
  });

  test("a small context holds the mission and the prompt, however long the history", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", () => "word ".repeat(1500), { provider: "small" });
    await user.api("swarm_broadcast", { message: "The mission" });
    await mysis.becomes("idle");
    await mysis.send("last question");
    await mysis.becomes("idle");
    const asked = mysis.requests().find(({ prompt }) => prompt === "last question");
    expect(asked.system).toContain("The mission");
    for (const { body } of mysis.requests())
      expect(JSON.stringify(body).length / 3 + body.max_tokens).toBeLessThan(8192 * 1.1);
  });
}
