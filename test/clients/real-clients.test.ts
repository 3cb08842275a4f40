import { execFile, execFileSync, spawn } from "node:child_process";
import { promisify } from "node:util";
import getPort from "get-port";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CLIENTS } from "../../cli/src/connect/names.ts";
import { type Home, newHome } from "../support/home.ts";
import { type Launched, launch } from "../support/launch.ts";
import { chat } from "../support/memory.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { newUser, type User } from "../support/user.ts";
import { type RealClient, realClients } from "./clients.ts";
import { type Script, scriptedModel } from "./model.ts";

const REPO = "example.com/acme/api";
const NOTE = "Releases are cut on Thursdays.";
const QUESTION = "Why does pgbouncer drop prepared statements in staging?";
const ANSWER = "Pgbouncer drops prepared statements in staging because its pool runs in transaction mode.";
const ERROR = "ledgerd: cannot open tariff cache: checksum mismatch in segment header";
const FIX = "ledgerd rebuild-tariffs --from-scratch";
const FACT = "The canary fleet lives in Reykjavik.";
const CAPTURED = { timeout: 60_000, interval: 500 };
let server: Launched;

beforeAll(async () => {
  server = await launch({ mode: "embedded" });
});
afterAll(() => server.stop());

/** Something for each way into a session. Nothing but the note is recent enough for the start-up context. */
async function fillMemory({ api }: User) {
  const save = (day: string, asked: string, said: string, more = {}) =>
    api("memory_import", {
      items: [
        {
          source: "codex",
          timestamp: `2026-03-${day}T10:00:00Z`,
          metadata: { repo: REPO },
          messages: [
            { role: "user", text: asked },
            { role: "assistant", text: said },
          ],
          ...more,
        },
      ],
    });
  const steps = [
    { kind: "command", key: "1", after: 0, text: "ledgerd check", outcome: "failed", output: ERROR },
    { kind: "command", key: "2", after: 0, text: FIX, outcome: "ok" },
    { kind: "command", key: "3", after: 0, text: "ledgerd check", outcome: "ok" },
  ];
  await save("01", QUESTION, ANSWER);
  await save("02", "Get the nightly job going.", "It runs again.", { steps });
  await save("03", "Where is the canary fleet?", FACT);
  for (let day = 10; day < 20; day++) await save(String(day), `Tidy up chapter ${day}.`, `Tidied ${day}.`);
  await api("memory_remember", { text: NOTE, repo: REPO });
}

function homeWithCheckout(env = {}) {
  const home = newHome(env);
  execFileSync("git", ["init", "--quiet", "--initial-branch", "fix-refunds", home.at("api")]);
  execFileSync("git", ["remote", "add", "origin", "git@example.com:acme/api.git"], { cwd: home.at("api") });
  return home;
}

/** Runs one prompt, after the `shoal` commands in `before`. Returns all that the model was sent. */
async function run(
  client: RealClient,
  home: Home,
  prompt: string,
  script: Script & { resumes?: boolean; isServed?: boolean },
  ...before: string[][]
) {
  const model = await scriptedModel(script);
  onTestFinished(model.stop);
  const { command, env } = realClients[client].start(home, model.url, prompt);
  // Only the client under test is to be found, whatever else this machine has.
  for (const args of before) expect(await home.shoal(args, { env: { PATH: "" } })).toMatchObject({ code: 0 });

  const fence = { HTTP_PROXY: model.url, HTTPS_PROXY: model.url, NO_PROXY: "127.0.0.1" };
  const options = {
    cwd: home.at("api"),
    env: isolatedEnv(home.path, { ...env, ...fence, PATH: `${home.at("bin")}:${process.env.PATH}` }),
    timeout: 180_000,
  };
  // `opencode run` exits as its turn ends, while the session of its terminal interface lives on in a server.
  const served = script.isServed ? ["--attach", await serveOpenCode(command[0], options)] : [];
  const running = promisify(execFile)(
    command[0],
    [...command.slice(1), ...served, ...(script.resumes ? ["--resume", "latest"] : [])],
    options,
  );
  running.child.stdin?.end();
  const { stdout } = await running;
  if (!script.isServed) expect(stdout).toContain(script.answer ?? "done");
  if (script.isServed)
    await expect.poll(() => model.requests.at(-1), CAPTURED).toContain("Mail from the swarm");
  expect(model.turnedAway).toEqual([]);
  // The requests of the conversation itself, and not those for a title.
  return model.requests.filter((request) => JSON.parse(request).tools?.length > 0);
}

async function serveOpenCode(program: string, options: object) {
  const port = await getPort({ host: "127.0.0.1" });
  const child = spawn(program, ["serve", "--hostname", "127.0.0.1", "--port", String(port)], options);
  onTestFinished(() => void child.kill());
  let said = "";
  child.stdout.on("data", (text) => {
    said += text;
  });
  await expect.poll(() => said, CAPTURED).toContain("listening");
  return `http://127.0.0.1:${port}`;
}

const count = (text: string, part: string) => text.split(part).length - 1;

describe.each(Object.keys(realClients) as RealClient[])("%s", (client) => {
  const { shell } = realClients[client];
  const connect = ["connect", client, "--yes", "--capture"];

  async function connected() {
    const user = newUser(server);
    await fillMemory(user);
    return { user, home: homeWithCheckout({ SHOAL_URL: server.url, SHOAL_TOKEN: user.token }) };
  }

  test("memory reaches the model at each moment, once, and the turn is captured without it", async () => {
    const { user, home } = await connected();
    home.write("api/ledgerd", `#!/bin/sh\necho "${ERROR}" >&2\nexit 3\n`, 0o755);
    const calls = [
      shell("./ledgerd check"),
      shell("./ledgerd check --verbose"),
      { tool: "recall", args: { query: "canary fleet" } },
    ];
    const sent = await run(client, home, QUESTION, { calls, answer: "Mended at last." }, connect);

    const [first, afterFailure] = sent;
    const { tools } = await (await user.openSession({ path: "/mcp?tools=daily" })).listTools();
    // Unattended, Gemini CLI withholds the tools that it would have to ask for.
    const offered = tools.filter(({ annotations }) => client !== "gemini" || annotations?.readOnlyHint);
    expect(offered.map(({ name }) => name).filter((name) => !first.includes(`${name}"`))).toEqual([]);
    expect(first).not.toContain('memory_validate"');
    expect([NOTE, "transaction mode", FIX, FACT].map((text) => count(first, text))).toEqual([1, 1, 0, 0]);
    expect(afterFailure).toContain(FIX);
    // Nobody was there to allow the search.
    expect([NOTE, FIX, FACT].map((text) => count(sent.at(-1), text))).toEqual([1, 1, 1]);

    const captured = async () => {
      const filter = { source: CLIENTS[client].source, date_from: "2026-04-01" };
      const [row] = (await user.api("memory_list", filter)).results;
      return row && JSON.stringify(await user.api("memory_retrieve", { id: row.id }));
    };
    await expect.poll(captured, CAPTURED).toContain("Mended at last.");
    expect(await captured()).toContain(QUESTION);
    for (const recalled of [NOTE, "transaction mode", FIX, "shoal-memory"])
      expect(await captured()).not.toContain(recalled);
    expect(await home.shoal(["disconnect", client])).toMatchObject({ code: 0 });
  });

  test("the model may not open a gate from its shell", async () => {
    const { home } = await connected();
    home.write("bin/shoal", '#!/bin/sh\necho "ran-$2"\n', 0o755);
    // A login shell sets its own PATH.
    home.write(".profile", 'PATH="$HOME/bin:$PATH"\n');
    const calls = [shell("shoal swarm approve 3fa8"), shell("shoal swarm status")];
    const sent = await run(client, home, "Go.", { calls }, ["connect", client, "--yes"]);
    expect(["ran-approve", "ran-status"].map((text) => sent.at(-1).includes(text))).toEqual([false, true]);
  });

  test("a member gets its mail and a warning without asking", async () => {
    const { user, home } = await connected();
    const { member_key } = await user.api("swarm_join", { name: "ann" });
    await user.api("swarm_reserve", { member_key, repo: REPO, paths: ["src/**"] });
    const send = (message: string) => user.api("swarm_send", { member_key, mysis: "bob", message });
    home.write("api/src/b.ts", "");
    const edit = realClients[client].write(home.at("api/src/a.ts"));
    const calls = [
      { tool: "zoea_join", args: { name: "bob" } },
      { ...edit, meanwhile: () => send("Is the lock free?") },
    ];
    const sent = await run(client, home, "Join.", { calls, isServed: client === "opencode" }, [
      "connect",
      client,
      "--yes",
    ]);
    expect(sent.map((request) => count(request, "Is the lock free?") > 0)).toEqual([
      false,
      false,
      false,
      true,
    ]);
    expect(sent[2]).toContain("ann has reserved src/**");
  });

  // OpenCode asks for no tool unless it is told to.
  test.skipIf(client === "opencode")("a write is not allowed beforehand", async () => {
    const { user, home } = await connected();
    const calls = [{ tool: "memory_remember", args: { text: "Unasked for." } }];
    const sent = await run(client, home, "Note that.", { calls }, ["connect", client, "--yes"]);
    expect(sent.at(-1).includes("Unasked for.")).toBe(client !== "gemini");
    expect((await user.api("memory_list", { kind: "note" })).results).toHaveLength(1);
  });

  test.skipIf(client === "gemini")("the start-up context comes again after a compaction", async () => {
    const { home } = await connected();
    const calls = ["one", "two", "three", "four"].map((word) => shell(`seq -f "${word} %g" 600`));
    const sent = await run(client, home, "Count.", { calls, fullAfter: 2 }, ["connect", client, "--yes"]);
    const last = sent.at(-1);
    expect(last).toContain("Summed up.");
    expect(last).not.toContain("one 300");
    expect(last.lastIndexOf(NOTE)).toBeGreaterThan(last.indexOf("Summed up."));
  });

  // It compacts only what came before the last prompt.
  test.runIf(client === "gemini")(
    "the start-up context comes again after a later turn's compaction",
    async () => {
      const { home } = await connected();
      const connect = ["connect", client, "--yes"];
      await run(client, home, "Count.", { calls: [shell('seq -f "one %g" 3000')] }, connect);
      const calls = ["true", "true", "true"].map(shell);
      const sent = await run(client, home, "Again.", { calls, fullAfter: 1, resumes: true }, connect);
      const compacted = sent.filter((request) => request.includes("Summed up."));
      expect(compacted.map((request) => count(request, NOTE))).toEqual([1, 2, 2]);
    },
  );
});

test("after shoal setup, Codex goes on where Claude Code stopped, though the server was down for both", async () => {
  const home = homeWithCheckout({ SHOAL_PORT: "0" });
  onTestFinished(async () => void (await home.shoal(["stop"])));
  home.write(".claude/settings.json", "{}");
  const [goal, stoppedAt] = ["Make refunds idempotent.", "The retry test still fails; the key is next."];
  const calls = [realClients["claude-code"].shell("node --test refunds.test.js")];
  expect(await home.shoal(["setup", "--yes"], { env: { PATH: "" } })).toMatchObject({ code: 0 });
  await run("claude-code", home, goal, { calls, answer: stoppedAt }, ["stop"]);
  const handoff = async () => (await home.shoal(["handoff"], { cwd: home.at("api") })).stdout;
  await expect.poll(handoff, CAPTURED).toContain(stoppedAt);

  // Codex does not hold its first request for a server that is still starting, so the search comes second.
  const search = [
    realClients.codex.shell("sleep 2"),
    { tool: "recall", args: { query: "refunds idempotent" } },
  ];
  const [first, , afterSearch] = await run(
    "codex",
    home,
    "go on",
    { calls: search },
    ["setup", "--yes"],
    ["stop"],
  );
  for (const part of [goal, stoppedAt, "fix-refunds", "node --test refunds.test.js"])
    expect(first).toContain(part);
  expect(count(afterSearch, goal)).toBeGreaterThan(count(first, goal));
  expect(await home.shoal(["setup", "--undo"])).toMatchObject({ code: 0 });
});

test("two people are invited and run shoal setup, and one's Codex finds the other's session only while it is shared", async () => {
  const boss = newUser(server);
  await boss.api("memory_insert", { conversation_json: chat(["Are refunds idempotent?", FACT]), repo: REPO });
  async function invited(name: string, settings: string) {
    const home = homeWithCheckout();
    home.write(settings, settings.endsWith(".json") ? "{}" : "");
    const { stdout: link } = await boss.cli(["invite", name]);
    expect(await home.shoal(["login", link])).toMatchObject({ code: 0 });
    return home;
  }
  const ana = await invited("ana", ".claude/settings.json");
  const ben = await invited("ben", ".codex/config.toml");
  const setup = ["setup", "--yes"];
  const answer = "Refunds are idempotent now, by a key in the ledger.";
  await run("claude-code", ana, "Make refunds idempotent.", { calls: [], answer }, setup);
  await expect
    .poll(async () => (await ana.shoal(["handoff"], { cwd: ana.at("api") })).stdout, CAPTURED)
    .toContain(answer);

  /** All that Ben's model is sent: the start-up context, the hints and the result of its search. */
  async function shownToBen() {
    const calls = [{ tool: "recall", args: { query: "refunds idempotent" } }];
    const sent = await run("codex", ben, "Are refunds idempotent?", { calls }, setup);
    const result = JSON.parse(sent.at(-1)).input.findLast(({ type }) => type === "function_call_output");
    return { all: sent.join(), found: JSON.stringify(result.output) };
  }
  expect((await shownToBen()).all).not.toContain("ledger");
  const share = (...args: string[]) => ana.shoal(["share", "--repo", ".", ...args], { cwd: ana.at("api") });
  expect(await share()).toMatchObject({ code: 0 });
  const shared = await shownToBen();
  expect(shared.found).toContain(answer);
  expect(shared.found).toMatch(/\bana\b/);
  expect(shared.all).not.toContain(FACT);
  expect(await share("--undo")).toMatchObject({ code: 0 });
  expect((await shownToBen()).all).not.toContain("ledger");
});
