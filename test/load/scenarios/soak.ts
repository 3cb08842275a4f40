import assert from "node:assert";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { launch } from "../../support/launch.ts";
import { median, residentMegabytes } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";

const CALLERS = 8;
const CALLS_PER_ROUND = 4;
const SAMPLES = 10;
const READINGS_PER_SAMPLE = 12;
/** Memory is level if the last third of the run lies within this share of the third before it. */
const LEVEL = 0.03;

export default {
  about:
    "Embedded, a steady load of saves, searches and thoughts whose live data does not grow. Memory and the WAL should level off. --size: calls a minute.",
  needs: "MINUTES",
  async run({ args: [minutes], size: callsPerMinute = 6000 }) {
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
    };

    const totalMs = Number(minutes) * 60_000;
    const endAt = performance.now() + totalMs;
    const gapMs = (60_000 * CALLS_PER_ROUND * CALLERS) / callsPerMinute;
    const callers = Array.from({ length: CALLERS }, async (_, place) => {
      for (
        let at = performance.now() + (place * gapMs) / CALLERS;
        Math.max(at, performance.now()) < endAt;
        at += gapMs
      ) {
        await setTimeout(Math.max(0, at - performance.now()));
        await round();
      }
    });

    // Memory rises and falls with each collection, so a figure is the median of many readings.
    const readings: number[] = [];
    const rows = [];
    const watch = async () => {
      for (let sample = 1; sample <= SAMPLES; sample++) {
        while (readings.length < sample * READINGS_PER_SAMPLE) {
          await setTimeout(totalMs / SAMPLES / READINGS_PER_SAMPLE);
          readings.push(residentMegabytes(shoal.processes[0].child.pid));
        }
        rows.push({
          minute: (sample * Number(minutes)) / SAMPLES,
          calls: rounds * CALLS_PER_ROUND,
          residentMb: median(readings.slice(-READINGS_PER_SAMPLE)),
          walMb: walMegabytes(),
        });
      }
    };
    await Promise.all([watch(), ...callers]);
    printTable(rows);

    const third = readings.length / 3;
    const [middle, last] = [median(readings.slice(third, -third)), median(readings.slice(-third))];
    const verdict = last <= middle * (1 + LEVEL) ? "levels off" : "is still growing";
    console.log(
      `\nMemory ${verdict}: ${middle.toFixed(0)} MB in the middle third, ${last.toFixed(0)} MB in the last.`,
    );
    await shoal.stop();
  },
} satisfies Scenario;
