import assert from "node:assert";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Launched, launch, type Mode } from "../../support/launch.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { owner } from "../../support/user.ts";
import { batchesOf, importBatches, TURNS } from "../harness/data-set.ts";
import { median, secondsOf } from "../harness/measure.ts";
import { Prose } from "../harness/prose.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";
import { openLoadSession } from "../harness/session.ts";

const ROUNDS = 3;

const commandSeconds = (shoal: Launched, ...args: string[]) =>
  secondsOf(async () => assert.equal((await owner(shoal).cli(args)).code, 0));

/** From an erasure until its text has left the disk. That includes up to ten seconds before the scrub begins. */
async function scrubSeconds(shoal: Launched) {
  const { api, http } = owner(shoal);
  await api("memory_erase", { id: (await api("memory_remember", { text: "To be erased" })).id });
  return secondsOf(async () => {
    while ((await (await http("/readyz")).json()).pending_scrubs > 0) await setTimeout(100);
  });
}

/** Each round has new servers, as a user's first import or a restore has. */
async function round(mode: Mode, batches: object[][]) {
  const scratch = scratchFolder();
  const file = join(scratch.path, "backup");
  const [source, target] = [await launch({ mode }), await launch({ mode })];
  const session = await openLoadSession(source.url, source.ownerToken);
  // A space that has been searched is indexed as it grows.
  await session.api("memory_search", { query: "anything" });
  const seconds = {
    import: await secondsOf(() => importBatches(session, batches)),
    rebuild: await commandSeconds(source, "rebuild", "memory"),
    backup: await commandSeconds(source, "backup", file),
    restore: await commandSeconds(target, "restore", file),
    scrub: await scrubSeconds(source),
  };
  await Promise.all([source.stop(), target.stop()]);
  scratch.remove();
  return seconds;
}

export default {
  about:
    "Import, rebuild, backup, restore and the scrub after an erasure. A round takes about a minute. --size: messages.",
  async run({ mode, seed, size = 100_000 }) {
    const batches = [...batchesOf(new Prose(seed), 0, size / TURNS)];
    const rounds: Record<string, number>[] = [];
    while (rounds.length < ROUNDS) {
      const seconds = await round(mode, batches);
      rounds.push(seconds);
      const each = Object.entries(seconds).map(([work, took]) => `${work} ${took.toFixed(1)} s`);
      console.error(`Round ${rounds.length} of ${ROUNDS}: ${each.join(", ")}`);
    }
    printTable(
      Object.keys(rounds[0]).map((work) => {
        const rates = rounds.map((seconds) => size / seconds[work]);
        return { work, "messages/s": median(rates), least: Math.min(...rates), most: Math.max(...rates) };
      }),
    );
  },
} satisfies Scenario;
