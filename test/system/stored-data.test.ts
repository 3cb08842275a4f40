import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { SERVICES } from "@shoal/contracts";
import { openEmbedded } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { checkBackup } from "../../cli/src/backup/read.ts";
import { type Launched, launch } from "../support/launch.ts";
import { scratchFolder } from "../support/scratch.ts";
import { owner, userWithToken } from "../support/user.ts";

// Backups that earlier releases wrote, kept unzipped so that they can be read. They are never changed.
const FIXTURES = "test/fixtures/backups";
const scratch = scratchFolder();
const backups = readdirSync(FIXTURES).map((name) => {
  const file = join(scratch.path, `${name}.gz`);
  writeFileSync(file, gzipSync(readFileSync(join(FIXTURES, name))));
  return { name, file };
});
afterAll(scratch.remove);

async function startServer() {
  const server = await launch({ mode: "embedded", quiet: true });
  onTestFinished(server.stop);
  return server;
}

async function whileStopped<Result>(server: Launched, statement: string) {
  await server.processes[0].child.stop();
  const database = await openEmbedded(join(server.dataFolder, "postgres"), console.error);
  return database.db.execute(sql.raw(statement)).finally(database.close) as Promise<Result[]>;
}

test.each(backups)("the backup $name opens whole, and replays the same", async ({ name, file }) => {
  const server = await startServer();
  const { api, cli } = owner(server);
  expect(await cli(["restore", file])).toMatchObject({ code: 0 });
  expect(await cli(["verify"])).toMatchObject({ code: 0 });
  const heads = await Promise.all(SERVICES.map((service) => api(`${service}_positions`, {})));
  const stored = heads.flatMap(({ positions }) => positions).reduce((sum, { position }) => sum + position, 0);
  expect(stored).toBeGreaterThanOrEqual((await checkBackup(file)).events);

  const lines = readFileSync(join(FIXTURES, name), "utf8").trim().split("\n");
  const tallies = lines.flatMap((line) => JSON.parse(line).tallies ?? []);
  expect((await api("access_backup_trail", {})).tallies).toEqual(
    expect.arrayContaining(tallies.map((row) => expect.objectContaining(row))),
  );

  // None of it was shared, so an invitation exposes none of it, even to an admin.
  if (JSON.parse(lines[0]).shoal < "0.3") {
    const { token } = await api("access_token_create", { name: "laptop", person: "ana", scopes: ["admin"] });
    const ana = userWithToken(server, token).api;
    for (const service of ["models", "queries", "memory"] as const)
      expect((await ana(`${service}_events`, {})).events).toEqual([]);
    expect((await ana("memory_list", {})).results).toEqual([]);
    expect((await ana("think_list", {})).sessions).toEqual([]);
    expect((await ana("query_schema", {})).workspaces.filter(({ name }) => name !== "shoal")).toEqual([]);
    expect((await ana("swarm_transcript", {})).entries).toEqual([]);
  }

  const samples = await Promise.all(backups.map((each) => checkBackup(each.file)));
  for (const service of SERVICES) {
    for (const [type, version] of Object.entries((await api(`${service}_restore_state`, {})).eventVersions)) {
      const sampled = samples.some(({ types }) => types.get(service)?.get(type) === version);
      expect(sampled, `${FIXTURES} needs a sample of ${service}'s ${type}, version ${version}`).toBe(true);
    }
  }
});

test("a newer Shoal's schema is refused by name, before any other is migrated", async () => {
  const server = await startServer();
  await whileStopped(
    server,
    "do $$ begin drop schema models cascade; insert into swarm.migrations values (99, 'newer'); end $$",
  );
  await expect(server.processes[0].child.start()).rejects.toThrow(
    "The swarm schema was written by a newer Shoal",
  );
  expect(await whileStopped(server, "select from pg_namespace where nspname = 'models'")).toHaveLength(0);
});
