import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import getPort from "get-port";
import { SHOAL_BIN, shoalProcess } from "../../../infra/local/cluster.ts";
import { isolatedEnv, scratchFolder } from "../../support/scratch.ts";
import { runCli } from "../../support/user.ts";
import { embedAll, MODEL_ENV } from "../harness/embeddings.ts";
import { secondsOf } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";
import { transcriptsOf } from "../harness/transcripts.ts";
import { childrenOf, usageOf } from "../harness/usage.ts";

const SETTLE_SECONDS = 30;
const SEARCHES = ["failing test", "why did we revert it", "permission denied", "rename the config"];

/** Lets a process come to rest, and watches it for `seconds`. */
async function atRest(what: string, pid: number, seconds: number) {
  await setTimeout(SETTLE_SECONDS * 1000);
  const before = usageOf(pid);
  const took = await secondsOf(() => setTimeout(seconds * 1000));
  const { residentMb, peakMb, cpuSeconds } = usageOf(pid);
  const load = (cpuSeconds - before.cpuSeconds) / took;
  return { what, "idle MB": residentMb, "peak MB": peakMb, "% of a core": 100 * load };
}

export default {
  about:
    "The server's and the watcher's memory and CPU at rest, with their child processes, on Linux. --size: seconds to watch each.",
  needs: "DIR",
  async run({ args: [folder], meaning, size: seconds = 60 }) {
    const scratch = scratchFolder();
    const data = join(scratch.path, "data");
    const env = isolatedEnv(scratch.path, { SHOAL_DATA: data, ...MODEL_ENV });
    const transcripts = join(scratch.path, ".claude", "projects", "work");
    cpSync(transcriptsOf(resolve(folder), scratch.path), transcripts, {
      recursive: true,
      filter: (path) => !/\.(json|md|xz)$/.test(path),
    });
    const { child, url } = shoalProcess("embedded", await getPort({ host: "127.0.0.1" }), { env });
    const pid = () => child.pid as number;
    const rows: Record<string, string | number>[] = [];

    await child.start();
    rows.push({ what: "first start", "peak MB": usageOf(pid()).peakMb });
    const ownerToken = readFileSync(join(data, "token"), "utf8").trim();
    const session = await openLoadSession(url, ownerToken);
    const search = async () => {
      for (const query of SEARCHES) await session.tool("recall", { query });
    };
    assert.match((await runCli(["import", "--local"], { env })).stdout, /[1-9]\d* added/);
    await search();
    rows.push(await atRest("after the import", pid(), seconds));

    if (meaning) {
      await embedAll({ url, ownerToken, mode: "embedded", secret: "" }, session);
      await search();
      rows.push({ what: "with the model loaded", "idle MB": usageOf(pid()).residentMb });
      while (childrenOf(pid()).length > 0) await setTimeout(1000);
      rows.push(await atRest("with the model at rest", pid(), seconds));
      await session.api("memory_embeddings_set", { enabled: false });
    }

    await child.stop();
    await child.start();
    await search();
    const watcher = spawn(process.execPath, [SHOAL_BIN, "import", "--local", "--watch"], {
      env,
      stdio: "ignore",
    });
    rows.push(
      ...(await Promise.all([
        atRest("a later start, beside the watcher", pid(), seconds),
        atRest("the watcher", watcher.pid as number, seconds),
      ])),
    );
    console.log(`\nNode ${process.version}`);
    printTable(rows);
    watcher.kill();
    await Promise.all([once(watcher, "exit"), session.close(), child.stop()]);
    scratch.remove();
  },
} satisfies Scenario;
