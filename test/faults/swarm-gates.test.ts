import { setTimeout } from "node:timers/promises";
import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../support/launch.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { scratchLedger, wholeLog } from "../support/swarm.ts";
import { newUser, owner } from "../support/user.ts";
import { SEED, sample, THOROUGH } from "./support/thorough.ts";

const KILLS = THOROUGH ? 20 : 2;
const REPO = "example.com/acme/api";
/** Each of these overlaps the others, so at most one member may hold any. */
const GLOBS = ["src/**", "src/*.ts", "**/a.ts"];

/** Replays the log, and checks each claim and reservation against those in force at the time. */
function expectOneHolder(log) {
  const leases = new Map<string, { by: string; until: number }>();
  for (const { type, stream, data, at } of log) {
    if (type === "TaskClaimed" || type === "FilesReserved") {
      const [what, by] = type === "TaskClaimed" ? [stream, data.by.id] : [REPO, stream];
      const held = leases.get(what);
      if (held && held.until > at) expect(by).toBe(held.by);
      leases.set(what, { by, until: data.until });
    } else if (type === "TaskReleased" || type === "TaskCompleted") leases.delete(stream);
    else if (type === "FilesReleased") leases.delete(REPO);
  }
}

test.each(THOROUGH ? (["embedded", "cluster"] as const) : (["embedded"] as const))(
  `%s: with kills at any moment, no gate opens without the commander, and nothing has two holders (seed ${SEED})`,
  async (mode) => {
    let marks = 0;
    const model = await scriptedModel(() => ({
      calls: [{ name: "ledger_append", args: { line: `mark ${++marks}` } }],
    }));
    const ledger = scratchLedger();
    const server = await launch({
      mode,
      quiet: true,
      replicas: mode === "cluster" ? { swarm: 2 } : undefined,
      config: {
        providers: { main: model.provider },
        swarm: { nudgeSeconds: 0, maxNudges: 1000, leaseSeconds: 1, heldTools: ["ledger_*"] },
        mcpServers: { ledger: { ...ledger.server, spaces: ["*"] } },
      },
    });
    let working = true;
    onTestFinished(async () => {
      working = false;
      await Promise.all([server.stop(), model.stop()]);
      ledger.remove();
    });
    const human = newUser(server, { tokenId: "human" });
    const { api } = newUser(server, { space: human.space, scopes: DEFAULT_SCOPES });
    await human.api("swarm_create", { name: "clerk", toolsets: ["ledger_append"] });
    await human.api("swarm_start", { mysis: "clerk" });

    const acknowledged: string[] = [];
    const reserved: string[] = [];
    const attempt = <Result>(call: Promise<Result>) => call.catch(() => undefined);
    const repeat = async (step: (round: number) => Promise<unknown>) => {
      for (let round = 0; working; round++) await step(round).catch(() => setTimeout(50));
    };
    const members = await Promise.all([..."abcd"].map((name) => api("swarm_join", { name })));
    const workers = members.map(({ id, member_key }, index) =>
      repeat(async (round) => {
        const gate = await api("swarm_post_task", { member_key, title: "gate", gate: true });
        await api("swarm_post_task", { member_key, title: "guarded", depends_on: [gate.id] });
        await attempt(
          api(round % 2 ? "swarm_cancel_task" : "swarm_complete_task", { member_key, task_id: gate.id }),
        );
        const files = { member_key, repo: REPO, lease_seconds: 1 };
        const lease = await attempt(api("swarm_reserve", { ...files, paths: [GLOBS[index % GLOBS.length]] }));
        if (lease) reserved.push(`${id} ${Date.parse(lease.reserved[0].until)}`);
        const task = await attempt(api("swarm_claim_task", { member_key, lease_seconds: 1 }));
        if (task) acknowledged.push(`${task.id} ${id}`);
        if (task && round % 3)
          await api(round % 3 > 1 ? "swarm_release_task" : "swarm_complete_task", {
            member_key,
            task_id: task.id,
          });
        await api("swarm_reserve", { ...files, release: true });
      }),
    );
    const commander = repeat(async () => {
      const { tasks } = await human.api("swarm_list_tasks", { gate: true });
      await Promise.all(
        tasks.map(({ id }) =>
          human.api(/[0-9ab]$/.test(id) ? "swarm_approve" : "swarm_refuse", { task_id: id }),
        ),
      );
    });

    const progress = async () => {
      const [claims, calls] = [acknowledged.length, ledger.lines().length];
      await expect
        .poll(() => acknowledged.length > claims + 3 && ledger.lines().length > calls, { timeout: 90_000 })
        .toBe(true);
    };
    for (const delayMs of sample(fc.nat(300), KILLS)) {
      await progress();
      await setTimeout(delayMs);
      await server.restart("swarm", "SIGKILL");
    }
    await progress();
    working = false;
    await Promise.all([...workers, commander]);
    await human.api("swarm_stop", { mysis: "clerk" });

    const effects = ledger.lines();
    const log = await wholeLog(human);
    const posted = new Map(
      log.flatMap(({ type, stream, data }) => (type === "TaskPosted" ? [[stream, data]] : [])),
    );
    const approved = new Set<string>();
    for (const { type, stream, actor } of log) {
      if (type === "TaskClaimed")
        for (const gate of posted.get(stream).dependsOn) expect(approved).toContain(gate);
      if (!posted.get(stream)?.gate || type === "TaskPosted" || type === "TaskRefused") continue;
      expect([type, actor]).toEqual(["TaskCompleted", "human"]);
      approved.add(stream);
    }
    const allowed = [...approved].flatMap((gate) =>
      posted.get(gate).gate === "call" ? JSON.parse(posted.get(gate).notes).line : [],
    );
    expect(allowed).toEqual(expect.arrayContaining(effects));
    expect(effects).toEqual([...new Set(effects)]);
    expectOneHolder(log);
    const claims = log.flatMap(({ type, stream, data }) =>
      type === "TaskClaimed" ? `${stream} ${data.by.id}` : [],
    );
    expect(claims).toEqual(expect.arrayContaining(acknowledged));
    const leases = log.flatMap(({ type, stream, data }) =>
      type === "FilesReserved" ? `${stream} ${data.until}` : [],
    );
    expect(reserved).not.toEqual([]);
    expect(leases).toEqual(expect.arrayContaining(reserved));
    expect(await owner(server).api("swarm_verify", {})).toEqual({ faults: [] });
  },
  900_000,
);
