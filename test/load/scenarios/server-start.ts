import { launch } from "../../support/launch.ts";
import { median, secondsOf } from "../harness/measure.ts";
import { printTable, type Scenario } from "../harness/scenario.ts";

export default {
  about: "An embedded server's start. --size: rounds.",
  async run({ size: rounds = 11 }) {
    const shoal = await launch({ mode: "embedded" });
    const [{ child }] = shoal.processes;
    const starts: number[] = [];
    while (starts.length < rounds) {
      await child.stop();
      starts.push(await secondsOf(() => child.start()));
    }
    printTable([{ "start, s": median(starts) }]);
    await shoal.stop();
  },
} satisfies Scenario;
