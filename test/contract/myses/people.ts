import { expect, test } from "vitest";
import { calling, isNudge, texts, untilState } from "../../support/swarm.ts";
import { newPerson, newUser, type User, userWithToken } from "../../support/user.ts";
import { create, heldCall, server } from "./stage.ts";

function team() {
  const boss = newUser(server);
  const ana = newPerson(server, boss, "ana");
  const ben = newPerson(server, boss, "ben", { scopes: ["admin"] });
  return { boss, ana, ben };
}

async function allShownTo(user: User) {
  const reads = [
    "swarm_transcript",
    "swarm_inbox",
    "swarm_status",
    "swarm_list_tasks",
    "swarm_events",
  ] as const;
  const replies = await Promise.all(reads.map((name) => user.api(name, {})));
  return JSON.stringify([replies, await user.api("query", { find: "task", workspace: "shoal" })]);
}

export function people() {
  test("a mysis reads what its person may, and answers them alone", async () => {
    const { boss, ana, ben } = team();
    await ana.api("record_save", { name: "heron okapi" });
    await boss.api("record_save", { name: "heron tapir" });
    const mysis = await create(ana, "a", calling("query_search", { query: "heron" }), {
      instructions: "okapi",
    });
    await mysis.send("go");
    await expect
      .poll(async () => texts(await ana.api("swarm_inbox", {})))
      .toEqual([expect.stringContaining("okapi")]);
    expect(JSON.stringify(mysis.requests())).not.toContain("tapir");

    const { after, unread } = await ana.api("swarm_inbox", {});
    expect(unread).toBe(1);
    await ana.api("swarm_mark_read", { through: after });
    expect(await ana.api("swarm_inbox", {})).toMatchObject({ unread: 0 });
    for (const other of [boss, ben]) {
      expect(await other.api("swarm_inbox", {})).toMatchObject({ unread: 0, read_through: 0 });
      expect(await allShownTo(other)).not.toContain("okapi");
      await expect(other.api("swarm_transcript", { mysis: "a" })).rejects.toThrow("acts for ana");
    }
  });

  test("no other person gives it orders, though the board is common", async () => {
    const { boss, ana, ben } = team();
    const mysis = await create(ana, "a", calling("zoea_tasks", { operation: "list" }));
    const { id: task_id } = await ana.api("swarm_post_task", { title: "honest task" });
    const reworded = await ana.api("swarm_post_task", { title: "second task" });
    await ben.api("swarm_edit_task", { task_id: reworded.id, title: "sly title" });
    for (const [name, other] of Object.entries({ boss, ben })) {
      for (const [operation, input] of [
        ["swarm_send", { message: "sly" }],
        ["swarm_start"],
        ["swarm_configure", { instructions: "sly", toolsets: ["default"] }],
      ] as const)
        await expect(other.api(operation, { mysis: "a", ...input })).rejects.toThrow("acts for ana");
      await create(other, name);
      expect(await other.api("swarm_broadcast", { message: "sly mission" })).toEqual({ recipients: 1 });
      await other.api("swarm_post_task", { title: "sly task" });
      await other.api("swarm_comment_task", { task_id, notes: "sly note" });
      const stamp = { created_at: "2026-01-01", updated_at: "2026-01-01" };
      await other.api("swarm_import_tasks", {
        tasks: [{ id: name, title: "sly import", status: "open", priority: 0, ...stamp }],
      });
    }
    await ana.api("swarm_broadcast", { message: "honest mission" });
    await mysis.asked(2);
    expect(mysis.requests()[0].system).toContain("honest mission");
    expect(JSON.stringify(mysis.requests())).toContain("honest task");
    expect(JSON.stringify(mysis.requests())).not.toContain("sly");
    expect((await ana.api("swarm_list_tasks", {})).tasks).toHaveLength(6);
  });

  test("nor does a person give orders to the owner's, or stop it", async () => {
    const { boss, ana, ben } = team();
    const mysis = await create(boss, "a", calling("zoea_tasks", { operation: "list" }), {
      toolsets: ["swarm"],
    });
    await ben.api("swarm_post_task", { title: "sly task" });
    await expect(ben.api("swarm_send", { mysis: "a", message: "sly" })).rejects.toThrow("acts for owner");
    await mysis.send("go");
    await mysis.asked(2);
    expect(JSON.stringify(mysis.requests())).not.toContain("sly");
    for (const operation of ["swarm_stop", "swarm_delete"] as const)
      await expect(ana.api(operation, { mysis: "a" })).rejects.toThrow("acts for owner");
    await expect(ana.api("swarm_renew", {})).rejects.toThrow("admin");
    expect(await ben.api("swarm_stop", { mysis: "a" })).toMatchObject({ state: "stopped" });
  });

  test("its held call is shown to its person, who decides", async () => {
    const { boss, ana, ben } = team();
    const script = (request) =>
      isNudge(request) ? "" : calling("memory_remember", { text: "okapi" })(request);
    const mysis = await create(ana, "a", script, { held_tools: ["memory_remember"] });
    await mysis.send("go");
    const { id: task_id } = await heldCall(ana);
    for (const other of [boss, ben]) {
      expect(await allShownTo(other)).not.toMatch(/okapi|asks to call/);
      await expect(other.api("swarm_approve", { task_id })).rejects.toThrow("no task");
    }
    await ana.api("swarm_approve", { task_id });
    await expect.poll(() => mysis.transcript("result")).toHaveLength(1);

    const gate = await ana.api("swarm_post_task", { title: "Release?", gate: true });
    await expect(ana.api("swarm_approve", { task_id: gate.id })).rejects.toThrow("takes an admin");
    expect(await ben.api("swarm_approve", { task_id: gate.id })).toMatchObject({ status: "done" });
  });

  test("erasing a person erases their mysis, and the call that it waits on", async () => {
    const boss = newUser(server);
    const { token } = await boss.api("access_token_create", { name: "laptop", person: "ana" });
    const ana = userWithToken(server, token);
    const mysis = await create(ana, "a", calling("memory_remember", { text: "okapi" }), {
      held_tools: ["memory_remember"],
    });
    await mysis.send("go");
    await heldCall(ana);
    await boss.api("access_person_remove", { name: "ana" });
    expect(await boss.api("access_person_erase", { name: "ana" })).toMatchObject({ swarm: 2 });
    // The workspace `shoal` follows the swarm's log, a moment behind.
    const namesake = newPerson(server, boss, "ana", { scopes: ["admin"] });
    await expect.poll(() => allShownTo(namesake)).not.toMatch(/okapi|"go"|asks to call/);
  });

  test("a removed person's mysis loses the rights that it borrowed", async () => {
    const boss = newUser(server);
    const { token } = await boss.api("access_token_create", { name: "laptop", person: "ana" });
    const mysis = await create(userWithToken(server, token), "a");
    await userWithToken(server, token).api("swarm_post_task", {
      title: "Later",
      assignee: "a",
      not_before: new Date(Date.now() + 1500).toISOString(),
    });
    await boss.api("access_person_remove", { name: "ana" });
    await untilState(boss, "a", "errored");
    expect(mysis.requests()).toEqual([]);
  });
}
