import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { SHOAL_BIN } from "../../../infra/local/cluster.ts";
import { askedBy, calling, isNudge, memberOf, never, transcriptOf } from "../../support/swarm.ts";
import { newUser, userWithToken } from "../../support/user.ts";

import { create, model, scripts, server } from "./stage.ts";

export function states() {
  test("status counts them, and only idle and running myses take messages", async () => {
    const user = newUser(server);
    await create(user, "busy", () => never);
    const stopped = await create(user, "stopped");
    await user.api("swarm_start", { mysis: "busy" });
    await user.api("swarm_stop", { mysis: "stopped" });
    expect((await user.tool("zoea_swarm_status")).json).toEqual({
      total_myses: 2,
      max_myses: 16,
      states: { running: 1, idle: 0, stopped: 1, errored: 0 },
    });
    expect(await stopped.send("hi")).toMatchObject({
      isError: true,
      text: expect.stringMatching(/^failed to send message: /),
    });
    await expect(user.api("swarm_start", { mysis: "busy" })).rejects.toThrow("mysis already running");
    await user.api("swarm_delete", { mysis: "busy" });
  });

  test("queries of the workspace shoal follow them, until they are deleted", async () => {
    const user = newUser(server);
    const found = async (where: object) =>
      (await user.api("query", { find: "mysis", where, workspace: "shoal" })).results.map(({ name }) => name);
    await create(user, "busy", () => never);
    await create(user, "small", undefined, { provider: "small" });
    await expect.poll(() => found({ state: "idle", provider: "small" })).toEqual(["small"]);
    await user.api("swarm_start", { mysis: "busy" });
    await user.api("swarm_stop", { mysis: "small" });
    await expect.poll(() => found({ state: "stopped" })).toEqual(["small"]);
    expect(await found({ state: "running", provider: "main" })).toEqual(["busy"]);
    await user.api("swarm_delete", { mysis: "busy" });
    await expect.poll(() => found({})).toEqual(["small"]);
  });

  test("the tokens that they spend are counted in the metrics", async () => {
    await (await create(newUser(server), "spender")).send("hi");
    const { http } = userWithToken(server.playing("swarm")[0], server.ownerToken);
    await expect
      .poll(async () => (await http("/metrics")).text())
      .toMatch(/^shoal_model_tokens_total\{provider="main",direction="input"\} [1-9]/m);
  });

  test("one broadcast gives one real turn and three nudged ones, and the commander reads the answer", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", (request) =>
      isNudge(request) ? "" : { text: "On it", reasoning: "Think Hard" },
    );
    await user.tool("zoea_broadcast", { message: "Map the reef" });
    await mysis.becomes("idle");
    expect(mysis.requests().map(isNudge)).toEqual([false, true, true, true]);
    for (const { system } of mysis.requests()) expect(system).toContain("Map the reef");
    expect(await mysis.transcript("reply")).toEqual(["On it", ...Array(3).fill("(no response)")]);
    expect((await user.tool("zoea_inbox")).json.messages).toMatchObject([
      { from: { name: "a" }, text: "On it" },
    ]);
    expect(
      (await user.tool("zoea_search_reasoning", { mysis_id: mysis.id, query: "hard" })).json,
    ).toMatchObject([{ Role: "assistant", Source: "llm", Content: "On it", Reasoning: "Think Hard" }]);
    expect((await memberOf(user, "a")).usage).toEqual({ turns: 4, input_tokens: 40, output_tokens: 20 });
  });

  test("a turn ends after ten model calls, and is no error", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", (request) =>
      isNudge(request) ? "ok" : { calls: [{ name: "zoea_swarm_status" }] },
    );
    await mysis.send("go");
    await mysis.becomes("idle");
    const turn = mysis.requests().filter((request) => !isNudge(request));
    expect(turn).toHaveLength(10);
    expect(turn[9].messages.filter(({ content }) => content.includes("total_myses"))).toHaveLength(1);
  });

  test("a broadcast does not wait for a busy mysis, and skips its sender", async () => {
    const user = newUser(server);
    const [a, b, c] = [
      await create(user, "a", calling("zoea_broadcast", { message: "news\nfrom a" })),
      await create(user, "b", () => never),
      await create(user, "c"),
    ];
    await b.send("hang");
    await b.asked(1);
    await a.send("tell them");
    await Promise.all([a.becomes("idle"), c.asked(1)]);
    expect(c.requests()[0].prompt).toBe(`Broadcast from a (id ${a.id}):\n> news\n> from a`);
    expect([await a.transcript("message"), await b.transcript("message")]).toEqual([
      ["tell them"],
      ["hang", "news\nfrom a"],
    ]);
    await user.api("swarm_stop", { mysis: "b" });
    await b.requests()[0].closed;
    expect((await memberOf(user, "b")).state).toBe("stopped");
  });

  test("a silent outside member leaves, keeps its name, and comes back to its inbox", async () => {
    const user = newUser(server);
    const first = (await user.tool("zoea_join", { name: "ann" })).json;
    await user.api("swarm_send", { mysis: "ann", message: "kept" }).catch(() => {});
    await expect.poll(async () => (await user.tool("zoea_list_myses")).json).toEqual([]);
    const other = newUser(server, { space: user.space, tokenId: "other" });
    await expect(other.api("swarm_join", { name: "ann" })).rejects.toThrow("is taken");
    await expect(other.api("swarm_create", { name: "ann" })).rejects.toThrow("is taken");
    const { messages } = await user.api("swarm_inbox", { member_key: first.member_key });
    expect((await user.tool("zoea_join", { name: "ann" })).json.id).toBe(first.id);
    expect(messages.map(({ text }) => text)).toEqual(await transcriptOf(user, "ann", "message"));
  });

  test("the command line creates, sends and watches", async () => {
    const user = newUser(server);
    expect(await user.cli(["swarm", "create", "a", "--provider", "nope"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("main, small"),
    });
    const { id } = JSON.parse(
      (await user.cli(["swarm", "create", "a", "--model", "other", "--json"])).stdout,
    );
    scripts.set(id, calling("zoea_list_myses"));
    const watch = spawn(process.execPath, [SHOAL_BIN, "swarm", "watch"], {
      env: { SHOAL_URL: user.url, SHOAL_TOKEN: user.token },
    });
    let shown = "";
    watch.stdout.setEncoding("utf8").on("data", (text) => {
      shown += text;
    });
    try {
      await expect.poll(() => shown).toContain("[created]");
      await user.cli(["swarm", "send", "a", "who", "is\u001b[2J", "here?"]);
      await expect
        .poll(() => shown)
        .toMatch(/← commander: who is here\?.*→ zoea_list_myses.*✓ zoea_list_myses.*says: got.*\[idle]/s);
    } finally {
      watch.kill();
    }
    expect(model.requests.findLast((request) => askedBy(request).id === id).model).toBe("other");
  });
}
