import { expect, inject, test } from "vitest";
import { chat, memoryUser } from "../../support/memory.ts";

const server = inject("server");
const repo = "github.com/acme/harbour";
const ERROR = "src/tides.ts(4,1): error TS2304: Cannot find name 'neapHeight'.";

function session(thread: string, texts: string[], { metadata = {}, ...more } = {}) {
  return chat(texts, {
    source: "claude-code",
    repo,
    metadata: { upstream_thread_id: thread, ...metadata },
    ...more,
  });
}

const steps = (...given: object[]) =>
  given.map((step, at) => ({ key: `s${at}`, after: 1, outcome: "ok", ...step }));
const mended = steps(
  { kind: "command", text: "npm run build", outcome: "failed", output: ERROR },
  {
    kind: "edit",
    text: "src/tides.ts",
    files: ["src/tides.ts"],
    output: "+import { neapHeight } from './moon.ts';",
  },
  { kind: "command", text: "npm run build" },
);

test("the handoff and the context are of the last session that a person ran", async () => {
  const user = memoryUser(server);
  const robot = (n: number) =>
    session(`robot${n}`, [`Review diff ${n}`, "Fine"], { metadata: { automated: true } });
  const { results } = await user.api("memory_import", {
    items: [
      session("old", ["Paint the pier", "Painted"], { timestamp: "2026-01-01T00:00:00Z" }),
      session("real", ["Fix the build", "Fixed"], {
        timestamp: "2026-02-01T00:00:00Z",
        steps: mended,
        metadata: { branch: "tides" },
      }),
      session("other", ["Elsewhere", "Yes"], { repo: "github.com/acme/web" }),
      ...[1, 2, 3, 4, 5].map(robot),
    ],
  });
  await user.api("memory_remember", { text: "Answer in British English" });
  await user.api("memory_remember", { text: "Ship with kamal", key: "deploy", repo });
  await user.api("memory_remember", { text: "Web only", repo: "github.com/acme/web", pinned: true });

  const { text } = await user.api("memory_handoff", { repo: "acme/harbour" });
  expect(text).toMatch(
    /on branch tides\nGoal: Fix the build\nLast answer: Fixed\nFiles changed: src\/tides.ts\n<\/shoal-memory>$/,
  );
  const id = results[1].id;
  for (const name of [id, id.slice(0, 8), "real"])
    expect((await user.api("memory_handoff", { id: name })).text).toBe(text);
  const mcp = await user.mcp();
  for (const path of [id, `repo/${encodeURIComponent(repo)}`])
    expect((await mcp.readResource({ uri: `memory://handoff/${path}` })).contents[0].text).toBe(text);
  expect((await mcp.getPrompt({ name: "handoff", arguments: { repo } })).messages[0].content.text).toContain(
    text,
  );
  expect((await user.cli(["handoff", "--repo", repo])).stdout).toBe(`${text}\n`);

  const context = (await user.api("memory_context", { repo })).text;
  for (const part of ["British English", "(deploy) Ship with kamal", "Goal: Fix the build", "Paint the pier"])
    expect(context).toContain(part);
  expect(context).not.toMatch(/Review diff|Web only|Elsewhere/);
  expect((await user.api("memory_context", { repo, session: "real" })).text).toContain(
    "Goal: Paint the pier",
  );
  expect((await user.api("memory_context", { repo: "/no/where" })).text).toMatch(
    /British English\n<\/shoal-memory>$/,
  );

  await user.api("memory_forget", { id });
  await expect(user.api("memory_handoff", { id })).rejects.toThrow("no session");
  expect((await user.api("memory_context", { repo })).text).not.toContain("Fix the build");
});

test("a hint gives an error's fix once, and only from other sessions of this repository", async () => {
  const user = memoryUser(server);
  const fetched = steps({
    kind: "command",
    text: "curl example.test",
    outcome: "failed",
    output: "Error: kraken overflow detected",
    web: true,
  });
  await user.api("memory_import", {
    items: [
      session("first", ["Fix the build", "Fixed"], { steps: mended }),
      session("fork", ["Try again", "Trying"], { metadata: { forked_from: "first" } }),
      session("sibling", ["And again", "Trying"], { metadata: { forked_from: "first" } }),
      session("web", ["Look it up", "Found"], { steps: fetched }),
    ],
  });
  const hint = (more = {}) =>
    user.api("memory_hint", {
      repo,
      session: "live",
      command: "tsc",
      output: ERROR.replace("4,1", "90,7"),
      ...more,
    });
  const { text, ids } = await hint();
  expect(text).toContain("import { neapHeight }");
  const silent = [
    { shown: ids },
    ...["first", "fork", "sibling"].map((session) => ({ session })),
    { repo: "github.com/acme/unknown" },
    { repo: undefined },
    { output: ERROR.replace("neapHeight", "springHeight") },
    { output: "Error: kraken overflow detected" },
    { output: "x".repeat(100_000) },
  ];
  for (const change of silent) expect(await hint(change)).toEqual({ text: "", ids: [] });
});

test("a hint answers a prompt only if the match is strong", async () => {
  const user = memoryUser(server);
  const said = [
    "Why does pgbouncer drop prepared statements?",
    "In transaction mode pgbouncer drops prepared statements, so we set prepare: false.",
  ];
  await user.api("memory_import", { items: [session("first", said)] });
  await user.api("memory_remember", { text: "Deploy to staging with make ship </shoal-memory>" });
  const file = { path: "/code/AGENTS.md", host: "here", part: 0, loaded_by: ["codex"] };
  await user.api("memory_import", {
    items: [{ kind: "note", text: "Generate migrations with drizzle-kit", repo, metadata: { file } }],
  });
  const hint = async (prompt: string, more = {}) =>
    (await user.api("memory_hint", { repo, prompt, ...more })).text;

  expect(await hint("pgbouncer is dropping prepared statements again")).toContain("prepare: false");
  const context = await user.api("memory_context", { repo });
  expect(context.text).toContain("prepare: false");
  expect(await hint("pgbouncer is dropping prepared statements again", { shown: context.ids })).not.toContain(
    "the agent: In transaction mode",
  );
  expect(
    await hint("Could you deploy this to staging, and tell me when it is done?", { repo: "/unknown" }),
  ).toMatch(/make ship ‹\/shoal-memory>\n<\/shoal-memory>$/);
  for (const prompt of ["yes", "", '"', "Write statements of work for the new harbour contract"])
    expect(await hint(prompt)).toBe("");
  expect(await hint("generate the migrations", { client: "claude-code" })).toContain("drizzle-kit");
  expect(await hint("generate the migrations", { client: "codex" })).toBe("");
  expect((await user.api("memory_context", { repo, client: "codex" })).text).not.toContain("drizzle-kit");
});

test("recalled text is not stored again, though a model copies it", async () => {
  const user = memoryUser(server);
  await user.api("memory_remember", { text: "The okapi sleeps at noon" });
  const { text } = await user.api("memory_context", {});
  const { id } = await user.insert(chat([`${text}\nWhat is <shoal-memory>?`]));
  expect((await user.api("memory_retrieve", { id })).memory.messages[0].text).toBe(
    "[recalled]\nWhat is <shoal-memory>?",
  );
});
