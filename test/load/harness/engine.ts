import assert from "node:assert";
import { join } from "node:path";
import { connectPostgres, openEmbedded } from "@shoal/event-store";
import type { Launched } from "../../support/launch.ts";

/** Stops a server, and opens the engine under it. */
export async function bareEngineOf({ processes, postgres, dataFolder }: Launched) {
  await Promise.all(processes.map(({ child }) => child.stop()));
  return postgres ? connectPostgres(postgres.url) : openEmbedded(join(dataFolder, "postgres"), assert.fail);
}
