import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { test } from "vitest";
import { launch, MODES } from "../support/launch.ts";
import { newUser, owner } from "../support/user.ts";
import { sample, THOROUGH } from "./support/thorough.ts";
import { Workload } from "./support/workload.ts";

const KILLS = THOROUGH ? 20 : 8;
const VICTIMS = ["memory", "models", "queries", "gateway"] as const;

// The modes run side by side, since a cluster's writers spend much of the time waiting.
test.concurrent.for(MODES)(
  `%s: kill -9 amid 32 writers, ${KILLS} times, loses no write and doubles none`,
  { timeout: 480_000 },
  async (mode, { expect, onTestFinished }) => {
    const server = await launch({ mode });
    onTestFinished(server.stop);
    const workload = new Workload([server.url], newUser(server).token, 32);
    await workload.start();

    for (const [round, delayMs] of sample(fc.nat(150), KILLS).entries()) {
      await setTimeout(delayMs);
      await server.restart(VICTIMS[round % VICTIMS.length], "SIGKILL");
      // In a cluster, the writers whose calls died learn of it in a few seconds; the others go on at once.
      const before = workload.acknowledged;
      await expect.poll(() => workload.acknowledged, { timeout: 30_000 }).toBeGreaterThan(before + 32);
    }

    expect(await workload.finish()).toEqual([]);
    expect(await owner(server).cli(["verify"])).toMatchObject({ code: 0 });
  },
);
