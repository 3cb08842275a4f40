import { describe, expect, test } from "vitest";
import type { Script } from "../../support/scripted-model.ts";
import { calling, memberOf } from "../../support/swarm.ts";
import { newUser, owner, userWithToken } from "../../support/user.ts";

import { create, heldCall, ledger, scripts, server } from "./stage.ts";

export function tools() {
  test("by default a mysis reads, remembers and talks, and nothing else", async () => {
    const user = newUser(server);
    const mysis = await create(user, "a", calling("memory_remember", { text: "The reef is north" }));
    await mysis.send("go");
    await mysis.becomes("idle");
    const { tools } = mysis.requests()[0];
    expect(tools).toEqual(expect.arrayContaining(["memory_search", "mental_models", "zoea_tasks"]));
    for (const tool of ["memory_forget", "memory_insert", "record_delete", "zoea_join"])
      expect(tools).not.toContain(tool);
    expect((await user.tool("memory_search", { query: "reef" })).text).toContain("north");
  });

  test("it gets no more than its creator has, and no longer", async () => {
    const admin = owner(server);
    const { token } = await admin.api("access_token_create", {
      name: "maker",
      scopes: ["swarm:read", "swarm:write"],
    });
    const maker = userWithToken(server, token);
    await expect(maker.api("swarm_create", { name: "b", toolsets: ["memory"] })).rejects.toThrow(
      "cannot grant",
    );
    const mysis = await create(maker, "a");
    await mysis.send("go");
    await mysis.becomes("idle");
    expect(mysis.requests()[0].tools.filter((tool) => !tool.startsWith("zoea_"))).toEqual([]);
    await admin.api("access_token_revoke", { name: "maker" });
    scripts.set(mysis.id, () => ({ calls: [{ name: "zoea_list_myses" }] }));
    // A revocation may take a second to bite, and a whole turn can end within that.
    const stateAfterPrompt = async () => {
      const { state } = await memberOf(admin, "a");
      if (state === "idle") await admin.api("swarm_send", { mysis: "a", message: "go" });
      return state;
    };
    await expect.poll(stateAfterPrompt, { timeout: 45_000, interval: 250 }).toBe("errored");
    expect((await memberOf(admin, "a")).last_error).toContain("revoked");
  });

  test("a mysis cannot manage myses", async () => {
    const mysis = newUser(server, { tokenId: "mysis:1", scopes: ["swarm:write"] });
    await expect(mysis.api("swarm_create", { name: "copy" })).rejects.toThrow("Only the operator");
  });

  describe("a mounted server", () => {
    const toolsets = ["ledger"];

    test("gets a long id with all its digits, as the commander saw it", async () => {
      const user = newUser(server);
      const args = '{"id":1917043659912705297}';
      const settings = { toolsets: ["mirror"], held_tools: ["show"] };
      const mysis = await create(user, "a", calling("mirror_show", args), settings);
      await mysis.send("go");
      const gate = await heldCall(user);
      expect(gate.notes).toMatchObject([{ text: args }]);
      await user.api("swarm_approve", { task_id: gate.id });
      await mysis.becomes("idle");
      expect(await mysis.transcript("result")).toEqual([args]);
    });

    test("sees one session for each mysis, and the same one after a rest", async () => {
      const user = newUser(server);
      const script = calling("ledger_session");
      const [a, b] = [
        await create(user, "a", script, { toolsets }),
        await create(user, "b", script, { toolsets: ["ledger_session"] }),
      ];
      for (const mysis of [a, b, a]) {
        await mysis.send("go");
        await mysis.becomes("idle");
      }
      const [[first, again], [other]] = [await a.transcript("result"), await b.transcript("result")];
      expect(first).toMatch(/^[\w-]{36}$/);
      expect([again === first, other === first]).toEqual([true, false]);
      expect(b.requests()[0].tools).toEqual(["ledger_session"]);
    });

    test("gets the credentials that a mysis was given, also after a rest, though none is stored or shown", async () => {
      const user = newUser(server);
      const [told, ordered] = ["aB3", "cD4"].map((part) => `ghp_${part.repeat(12)}`);
      const use: Script = (request) =>
        calling("ledger_append", {
          line: JSON.stringify([request.system, request.messages])
            .match(/ghp_\w+/g)
            .join(),
        })(request);
      const mysis = await create(user, "a", use, { toolsets, instructions: `Your key is ${told}` });
      for (const message of [`Use ${ordered}`, "Again"]) {
        await mysis.send(message);
        await mysis.becomes("idle");
      }
      expect(ledger.count([told, ordered].join())).toBe(1);
      expect(ledger.count([told, ordered, told, ordered].join())).toBe(1);
      const kept = await Promise.all(
        ["swarm_events", "swarm_transcript", "swarm_status"].map((name) => user.api(name, {})),
      );
      expect(JSON.stringify(kept)).not.toContain("ghp_");
    });

    test("may answer with 3 MB: the model gets an excerpt, and search finds the end", async () => {
      const user = newUser(server);
      const mysis = await create(user, "a", calling("ledger_dump"), { toolsets });
      await mysis.send("go");
      await mysis.becomes("idle");
      const { content } = mysis.requests()[1].last;
      expect([content.length < 32_768, content.endsWith("too long to show.]")]).toEqual([true, true]);
      expect(
        (await user.tool("zoea_search_messages", { mysis_id: "a", query: "THE END" })).json,
      ).toMatchObject([{ Role: "tool", Content: expect.stringContaining("the end") }]);
    });

    test("a stop cancels its call, and a start goes on with the turn", async () => {
      const user = newUser(server);
      const mysis = await create(user, "a", calling("ledger_append", { line: "stopped", after: "hang" }), {
        toolsets,
      });
      await mysis.send("go");
      await expect.poll(() => ledger.count("stopped"), { timeout: 45_000 }).toBe(1);
      await user.api("swarm_stop", { mysis: "a" });
      await user.api("swarm_start", { mysis: "a" });
      await mysis.becomes("idle");
      expect(await mysis.transcript("result")).toEqual([expect.stringContaining("cancelled")]);
      expect(await mysis.transcript("state")).toEqual(["created", "running", "stopped", "running", "idle"]);
      expect([mysis.requests().length, ledger.count("stopped")]).toEqual([5, 1]);
    });

    test("a call whose connection drops is not sent again", async () => {
      const user = newUser(server);
      const mysis = await create(user, "a", calling("ledger_append", { line: "dropped", after: "exit" }), {
        toolsets,
      });
      await mysis.send("go");
      await mysis.becomes("idle");
      expect(await mysis.transcript("result")).toEqual([expect.stringMatching(/^Outcome unknown/)]);
      expect(ledger.count("dropped")).toBe(1);
    });
  });
}
