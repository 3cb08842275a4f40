// What each release stored, and what it wrote into its clients' configs, under today's Shoal.
import { execFileSync, execSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync, gzipSync } from "node:zlib";
import { majorOf, POSTGRES_MAJOR, settleUpgrade } from "@shoal/event-store/embedded/engine";
import getPort from "get-port";
import postgres from "postgres";
import { extract } from "tar";
import { describe, expect, onTestFinished, test } from "vitest";
import { SHOAL_BIN, shoalProcess } from "../../infra/local/cluster.ts";
import { testNats, testPostgres } from "../support/backends.ts";
import { launch } from "../support/launch.ts";
import { CLIENTS, DATA_FOLDER, releases } from "../support/releases.ts";
import { isolatedEnv, scratchFolder } from "../support/scratch.ts";
import { owner, runCli, type User, userWithToken } from "../support/user.ts";

function newFolder() {
  const scratch = scratchFolder();
  onTestFinished(scratch.remove);
  return scratch.path;
}

/** Every recorded reply comes back with all that it held, the logs replay the same, and writes go on. */
async function expectWhole(user: User, { answers, kept, erased }) {
  for (const { operation, input, as, reply } of answers) {
    expect(await userWithToken(user, as ?? user.token).api(operation, input), operation).toMatchObject(reply);
  }
  expect(JSON.stringify(await user.api("memory_search", { query: "mooring" }))).toContain(kept);
  await expect(user.api("memory_retrieve", { id: erased })).rejects.toThrow();
  // The stored member has been silent since it was recorded, so it may have left by now.
  await user.api("swarm_join", { name: "pilot" });
  await user.api("swarm_broadcast", { message: "Under way again." });
  await user.api("memory_remember", { text: "High water is at two.", key: "tide" });
  expect(await user.cli(["verify"])).toMatchObject({ code: 0 });
}

describe.each(releases())("from $version", ({ read }) => {
  const embedded = JSON.parse(read("embedded.json").toString());
  const cluster = JSON.parse(read("cluster.json").toString());

  test("a data folder opens whole, its clients keep working, and shoal setup brings them up to date", async () => {
    const home = newFolder();
    const port = await getPort({ host: "127.0.0.1" });
    const url = `http://127.0.0.1:${port}`;
    const places = { "@HOME@": home, "@NODE@": process.execPath, "@SHOAL@": SHOAL_BIN, [embedded.url]: url };
    const old = (name: string) =>
      Object.entries(places).reduce((text, [from, to]) => text.replaceAll(from, to), embedded.files[name]);
    for (const name of Object.keys(embedded.files)) {
      mkdirSync(join(home, name, ".."), { recursive: true });
      writeFileSync(join(home, name), old(name));
    }
    extract({ cwd: join(home, DATA_FOLDER), sync: true }).end(brotliDecompressSync(read("postgres.tar.br")));
    const env = isolatedEnv(home, { SHOAL_PORT: String(port) });
    const shoal = (...args: string[]) => runCli(args, { env, cwd: home });
    onTestFinished(async () => void (await shoal("stop")));

    expect(await shoal("list")).toMatchObject({ code: 0, stderr: "" });
    const [{ command }] = JSON.parse(old(".claude/settings.json")).hooks.SessionStart[0].hooks;
    expect(execSync(command, { env, cwd: home, input: "{}", encoding: "utf8" })).toContain(
      "High water is at one.",
    );
    const { headers } = JSON.parse(old(".claude.json")).mcpServers.shoal;
    const claude = userWithToken({ url }, headers.Authorization.replace("Bearer ", ""));
    expect((await claude.tool("memory_search", { query: "mooring" })).text).toContain(embedded.kept);
    await claude.close();
    await expectWhole(userWithToken({ url }, old(`${DATA_FOLDER}/token`).trim()), embedded);

    const setup = await shoal("setup", "--yes", "--json");
    expect(setup.code, setup.stderr).toBe(0);
    expect(JSON.parse(setup.stdout).connected).toEqual(expect.arrayContaining(CLIENTS));
    const { hooks } = JSON.parse(readFileSync(join(home, ".claude/settings.json"), "utf8"));
    for (const event of ["SessionStart", "UserPromptSubmit", "Stop"])
      expect(hooks[event], event).toMatchObject([
        { hooks: [{ command: expect.stringContaining(" hook ") }] },
      ]);
    // Nothing of the old release is left for a disconnect to miss.
    expect(await shoal("setup", "--undo")).toMatchObject({ code: 0 });
    const configs = Object.keys(embedded.files).filter((name) => !name.startsWith(".local/"));
    for (const name of configs.filter((each) => existsSync(join(home, each))))
      expect(readFileSync(join(home, name), "utf8"), name).not.toMatch(/shoal/i);
  });

  test("a cluster's database opens whole", async () => {
    const [database, nats] = await Promise.all([testPostgres(), testNats()]);
    onTestFinished(async () => void (await Promise.all([database.stop(), nats.stop()])));
    const session = postgres(database.url, { max: 1 });
    await session.unsafe(read("cluster.sql").toString());
    await session.end();
    const backends = { databaseUrl: database.url, natsUrl: nats.url };
    const server = await launch({ mode: "cluster", backends, env: { SHOAL_SECRET: cluster.secret } });
    onTestFinished(server.stop);
    await expectWhole(owner(server), cluster);
  });

  test("a backup opens whole", async () => {
    const file = join(newFolder(), "backup.gz");
    writeFileSync(file, gzipSync(read("backup.jsonl")));
    const server = await launch({ mode: "embedded" });
    onTestFinished(server.stop);
    expect(await owner(server).cli(["restore", file])).toMatchObject({ code: 0 });
    await expectWhole(owner(server), embedded);
  });
});

describe("to a new major version of Postgres", () => {
  test("a data folder moves whole, even if the move is killed", async () => {
    const { read } = releases()[0];
    const data = newFolder();
    const folder = join(data, "postgres");
    // In a process of its own, to keep this one small and V8 from optimising initdb.
    const script = `
      import { PGlite } from "pglite-postgres-18";
      import { pg_trgm } from "pglite-postgres-18/contrib/pg_trgm";
      import { readFileSync } from "node:fs";
      const old = await PGlite.create(process.argv[1], { extensions: { pg_trgm } });
      await old.exec(readFileSync(0, "utf8"));
      await old.close();`;
    execFileSync(process.execPath, ["--liftoff-only", "--input-type=module", "-e", script, folder], {
      input: read("cluster.sql"),
    });
    expect(majorOf(folder)).toBe(18);

    const cluster = JSON.parse(read("cluster.json").toString());
    const token = randomUUID();
    const env = isolatedEnv(data, { SHOAL_DATA: data, SHOAL_TOKEN: token, SHOAL_SECRET: cluster.secret });
    const { child, url } = shoalProcess("embedded", await getPort({ host: "127.0.0.1" }), { env });
    onTestFinished(() => child.stop());
    const cutOff = child.start().catch(() => "killed");
    const isCopying = () => existsSync(`${folder}.draft/base/pgsql_tmp`);
    await expect.poll(isCopying, { interval: 10, timeout: 50_000 }).toBe(true);
    await child.stop("SIGKILL");
    expect(await cutOff).toBe("killed");

    await child.start();
    expect(majorOf(folder)).toBe(POSTGRES_MAJOR);
    expect(readdirSync(data).filter((name) => name.startsWith("postgres"))).toEqual(["postgres"]);
    await expectWhole(userWithToken({ url }, token), cluster);
  }, 120_000);

  /** Stand-ins for data directories, by their name and major version. Returns what is left of them. */
  function settled(majors: Record<string, number>) {
    const data = newFolder();
    for (const [name, major] of Object.entries(majors)) {
      mkdirSync(join(data, name, "global"), { recursive: true });
      for (const file of ["PG_VERSION", "global/pg_control"])
        writeFileSync(join(data, name, file), `${major}\n`);
    }
    settleUpgrade(join(data, "postgres"));
    return Object.fromEntries(readdirSync(data).map((name) => [name, majorOf(join(data, name))]));
  }

  test.each([
    ["before the first rename", { postgres: 18, "postgres.draft": 19 }, 18],
    ["between the renames", { "postgres.superseded": 18, "postgres.draft": 19 }, 18],
    ["after the renames", { "postgres.superseded": 18, postgres: 19 }, 19],
    ["while the old one is deleted", { "postgres.draft": 18, postgres: 19 }, 19],
  ])("a kill %s leaves one whole database", (_, majors, kept) => {
    expect(settled(majors)).toEqual({ postgres: kept });
  });

  test("the old database is kept if an older Shoal has made an empty one in its place", () => {
    expect(() => settled({ "postgres.superseded": 18, postgres: 18 })).toThrow("Your data is in");
  });
});
