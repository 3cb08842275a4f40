// A Postgres as hosting companies offer it: behind PgBouncer, with its extensions in a schema of their own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openPostgres } from "@shoal/event-store";
import { sql } from "drizzle-orm";
import getPort from "get-port";
import { expect, onTestFinished, test } from "vitest";
import { locate } from "../../infra/local/binaries.ts";
import { Child } from "../../infra/local/child.ts";
import { testPostgres } from "../support/backends.ts";
import { launch } from "../support/launch.ts";
import { scratchFolder } from "../support/scratch.ts";
import { owner } from "../support/user.ts";

/** Returns the URL of the same database through the pooler. */
async function startPgBouncer({ folder, env }: ReturnType<typeof locate>, databaseUrl: string) {
  const url = new URL(databaseUrl);
  const scratch = scratchFolder();
  const [config, users] = [join(scratch.path, "pgbouncer.ini"), join(scratch.path, "users")];
  const port = await getPort({ host: "127.0.0.1" });
  writeFileSync(users, `"${url.username}" "${url.password}"\n`);
  writeFileSync(
    config,
    `[databases]\n* = host=${url.hostname} port=${url.port}\n[pgbouncer]\npool_mode = session\nlisten_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = ${users}\n`,
  );
  // It refuses to run as root.
  const args = [config, ...(process.getuid?.() === 0 ? ["--user=nobody"] : [])];
  const pooler = await new Child({
    command: join(folder, "pgbouncer"),
    args,
    ready: /process up/,
    env,
  }).start();
  onTestFinished(() => pooler.stop("SIGKILL").then(scratch.remove));
  url.host = `127.0.0.1:${port}`;
  return url.href;
}

test("Shoal works through PgBouncer in session mode, with pg_trgm off the search path", async ({ skip }) => {
  let pgBouncer: ReturnType<typeof locate>;
  try {
    pgBouncer = locate("pgbouncer");
  } catch (error) {
    return skip((error as Error).message);
  }
  const postgres = await testPostgres();
  onTestFinished(async () => void (await postgres.stop()));
  const url = await startPgBouncer(pgBouncer, postgres.url);

  const database = await openPostgres(url);
  await database.db.execute(sql`create schema extensions`);
  await database.db.execute(sql`create extension pg_trgm schema extensions`);
  await database.db.execute(sql`set synchronous_commit = off`);
  const settings = await database.transaction((tx) => tx.execute(sql`show synchronous_commit`));
  expect([...settings]).toEqual([{ synchronous_commit: "on" }]);
  await database.close();

  const server = await launch({ mode: "embedded", env: { SHOAL_DATABASE_URL: url } });
  onTestFinished(server.stop);
  const { api, cli } = owner(server);
  await api("record_save", { id: "heron", name: "Grey heron", tags: ["bird"] });
  expect(JSON.stringify(await api("query_search", { query: "hero" }))).toContain("Grey heron");
  expect(await cli(["rebuild", "queries"])).toMatchObject({ code: 0 });
});
