import assert from "node:assert";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { launch } from "../../support/launch.ts";
import { measure, residentMegabytes } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";

const CALLERS = 8;
const PAUSE_MS = 250;
const SAMPLES = 10;

export default {
  about:
    "Embedded, a steady load of saves, searches and thoughts whose live data does not grow. Memory and the WAL should level off.",
  needs: "MINUTES",
  async run({ args: [minutes] }) {
    const shoal = await launch({ mode: "embedded" });
    const session = await openLoadSession(shoal.url, shoal.ownerToken);
    const wal = join(shoal.dataFolder, "postgres", "pg_wal");
    const walMegabytes = () =>
      readdirSync(wal).reduce(
        (sum, name) => sum + (statSync(join(wal, name), { throwIfNoEntry: false })?.size ?? 0),
        0,
      ) /
      2 ** 20;

    let rounds = 0;
    const round = async () => {
      const text = `marker${rounds++} ${"The tide turns at the harbour mouth. ".repeat(30)}`;
      const { id } = JSON.parse(
        await session.tool("memory_insert", { conversation_json: { messages: [{ role: "user", text }] } }),
      );
      assert((await session.tool("memory_search", { query: text.split(" ")[0] })).includes(id));
      await session.tool("think", { thought: text, nextThoughtNeeded: true });
      await session.api("memory_erase", { id });
      await setTimeout(PAUSE_MS);
    };

    const rows = [];
    for (let sample = 1; sample <= SAMPLES; sample++) {
      await measure(round, { callers: CALLERS, seconds: (Number(minutes) * 60) / SAMPLES });
      const residentMb = residentMegabytes(shoal.processes[0].child.pid);
      rows.push({
        minute: (sample * Number(minutes)) / SAMPLES,
        calls: rounds * 4,
        residentMb,
        walMb: walMegabytes(),
      });
    }
    printTable(rows);
    await shoal.stop();
  },
} satisfies Scenario;
