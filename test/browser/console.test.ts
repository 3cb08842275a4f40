// One file, so that one server and one browser do for all of them.
import { describe } from "vitest";
import { setUpStage } from "./stage.ts";
import { accessibility } from "./suites/accessibility.ts";
import { expiry } from "./suites/expiry.ts";
import { memory } from "./suites/memory.ts";
import { navigation } from "./suites/navigation.ts";
import { people } from "./suites/people.ts";
import { query } from "./suites/query.ts";
import { session } from "./suites/session.ts";
import { swarm } from "./suites/swarm.ts";
import { system } from "./suites/system.ts";
import { thinking } from "./suites/thinking.ts";
import { work } from "./suites/work.ts";

setUpStage();

for (const [name, suite] of Object.entries({
  system,
  memory,
  work,
  query,
  thinking,
  swarm,
  people,
  navigation,
  accessibility,
  session,
  expiry,
}))
  describe(name, { timeout: 180_000 }, suite);
