import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Child } from "../../../infra/local/child.ts";
import { copyEmptyDatabase } from "../../support/empty-database.ts";
import { launch } from "../../support/launch.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { median, residentMegabytes, secondsOf } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";

export default {
  about: "An embedded server's start and idle memory, beside bare PGlite's. --size: rounds.",
  async run({ size: rounds = 11 }) {
    const scratch = scratchFolder();
    const shoal = await launch({ mode: "embedded" });
    await copyEmptyDatabase(scratch.path);
    const script = fileURLToPath(new URL("../peers/bare-pglite.mjs", import.meta.url));
    const bare = new Child({
      command: process.execPath,
      args: [script, join(scratch.path, "postgres")],
      ready: /ready/,
    });
    const contenders = Object.entries({ Shoal: shoal.processes[0].child, "bare PGlite": bare }).map(
      ([name, child]) => ({ name, child, starts: [] as number[] }),
    );
    for (let round = 0; round < rounds; round++)
      for (const { child, starts } of contenders)
        starts.push(
          await child
            .stop()
            .then(() => secondsOf(() => child.start()))
            .finally(() => child.stop()),
        );
    for (const { child } of contenders) await child.start();
    await setTimeout(12_000);
    printTable(
      contenders.map(({ name, child, starts }) => ({
        name,
        "start, s": median(starts),
        "times bare": median(starts.map((seconds, round) => seconds / contenders[1].starts[round])),
        "idle MB": residentMegabytes(child.pid),
      })),
    );
    await bare.stop();
    await shoal.stop();
    scratch.remove();
  },
} satisfies Scenario;
