import { expect, test } from "vitest";
import { calling, isNudge } from "../../support/swarm.ts";
import { newUser } from "../../support/user.ts";

import { create, server } from "./stage.ts";

export function scopes() {
  const SWARM = ["swarm:read", "swarm:write"];
  const lacking = "lacks memory:read";

  test("by giving it orders", async () => {
    const user = newUser(server);
    const guest = newUser(server, { space: user.space, scopes: SWARM });
    const relay = await create(
      guest,
      "relay",
      calling("zoea_send_message", { mysis_id: "a", message: "sly" }),
    );
    await guest.api("swarm_broadcast", { message: "sly mission" });
    const mysis = await create(user, "a", calling("zoea_tasks", { operation: "claim" }));
    for (const [operation, input] of [
      ["swarm_send", { message: "sly" }],
      ["swarm_start"],
      ["swarm_configure", { instructions: "sly" }],
    ] as const)
      await expect(guest.api(operation, { mysis: "a", ...input })).rejects.toThrow(lacking);
    expect(await guest.api("swarm_broadcast", { message: "sly" })).toEqual({ recipients: 1, skipped: ["a"] });
    await expect.poll(() => relay.transcript("result")).toContainEqual(expect.stringContaining(lacking));

    await guest.api("swarm_post_task", { title: "sly task", priority: 9 });
    const { id: task_id } = await user.api("swarm_post_task", { title: "honest task" });
    await guest.api("swarm_claim_task", { task_id, notes: "sly note" });
    await guest.api("swarm_release_task", { task_id });
    await mysis.send("go");
    await mysis.asked(2);
    expect(JSON.stringify(mysis.requests())).toContain("honest task");
    expect(JSON.stringify(mysis.requests())).not.toContain("sly");
  });

  test("by reading what it saw, even once its toolsets are narrowed", async () => {
    const user = newUser(server);
    const guest = newUser(server, { space: user.space, scopes: [...SWARM, "queries:read"] });
    const { member_key } = await guest.api("swarm_join", { name: "guest" });
    const { id: task_id } = await user.api("swarm_post_task", { title: "Look" });
    const calls = [
      { name: "zoea_broadcast", args: { message: "okapi" } },
      { name: "zoea_send_message", args: { mysis_id: "commander", message: "okapi" } },
      { name: "zoea_tasks", args: { operation: "post", title: "okapi" } },
      { name: "zoea_tasks", args: { operation: "claim", task_id, notes: "okapi" } },
    ];
    const script = async (request) => {
      // On this server a silent member leaves after a second, and would miss the broadcast.
      await guest.api("swarm_status", { member_key });
      return isNudge(request) || request.last.role === "tool" ? "okapi" : { calls };
    };
    const mysis = await create(user, "a", script, { instructions: "okapi" });
    await mysis.send("go");
    await mysis.becomes("idle");
    await user.api("swarm_configure", { mysis: "a", toolsets: ["swarm"] });

    const reads = [
      ["swarm_transcript", {}],
      ["swarm_inbox", {}],
      ["swarm_status", {}],
      ["swarm_search", { mysis: "guest", query: "okapi" }],
      ["swarm_search_broadcasts", { query: "okapi" }],
      ["swarm_list_tasks", {}],
      ["swarm_list_tasks", { task_id }],
      ["query", { find: "task", workspace: "shoal" }],
    ] as const;
    for (const [operation, input] of reads) {
      await expect.poll(async () => JSON.stringify(await user.api(operation, input))).toContain("okapi");
      expect(JSON.stringify(await guest.api(operation, input))).not.toContain("okapi");
    }
    expect((await guest.api("swarm_inbox", { member_key })).messages[0].text).toContain("Withheld");
    await expect(guest.api("swarm_transcript", { mysis: "a" })).rejects.toThrow(lacking);
    await expect(guest.api("swarm_search", { mysis: "a", query: "okapi" })).rejects.toThrow(lacking);
  });
}
