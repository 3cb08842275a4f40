import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { openEmbedded } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test, vi } from "vitest";
import { copyEmptyDatabase } from "../support/empty-database.ts";
import { scratchFolder } from "../support/scratch.ts";

test("under Windows's rules for syncs, the database recovers from a crash and makes a checkpoint", async () => {
  const scratch = scratchFolder();
  vi.stubEnv("NODE_OPTIONS", `--require ${JSON.stringify(resolve("test/support/windows-syncs.cjs"))}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  onTestFinished(scratch.remove);
  const open = (name: string) =>
    openEmbedded(join(scratch.path, name), (error) => expect.unreachable(error.message));
  await copyEmptyDatabase(scratch.path);

  const first = await open("postgres");
  await first.db.execute(sql`create table tides as select 'noon' as high`);
  // A copy of an open database is what a crash leaves.
  cpSync(join(scratch.path, "postgres"), join(scratch.path, "crashed"), { recursive: true });
  await first.close();

  const recovered = await open("crashed");
  await recovered.db.execute(sql`checkpoint`);
  expect([...(await recovered.db.execute(sql`select high from tides`))]).toEqual([{ high: "noon" }]);
  await recovered.close();
});
