import { expect, inject, test } from "vitest";
import { chat, memoryUser } from "../../support/memory.ts";
import { exportAll, imported, outcomes, texts } from "./shorthands.ts";

const server = inject("server");
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

/** A session whose nth message is on the nth day of April. */
function session(thread: string, said: string[], steps: object[] = [], header: object = {}) {
  const { messages } = chat(said);
  return {
    source: "app",
    repo: "example.com/acme/pier",
    metadata: { upstream_thread_id: thread, branch: "main" },
    messages: messages.map((message, n) => ({
      ...message,
      timestamp: `2026-04-${String(n + 1).padStart(2, "0")}T09:00:00Z`,
    })),
    steps,
    ...header,
  };
}
const run = (key: string, after: number, more = {}) => ({ kind: "command", key, after, text: key, ...more });
const edit = (path: string, after: number, more = {}) => ({
  kind: "edit",
  key: path,
  after,
  text: path,
  files: [path],
  ...more,
});
const SAID = ["Why does the winch jam?", "The rope is thick.", "Use the thin one", "Done."];

/** Messages by their text and steps by `$text`, in order. */
function told({ memory: { messages, steps = [] }, from }) {
  const entries = [
    ...steps.map(({ after, text }) => [after - 0.5, `$${text}`]),
    ...messages.map(({ text }, offset) => [from + offset, text]),
  ];
  return entries.sort(([a], [b]) => a - b).map(([, text]) => text);
}

test("steps are sanitized, exported, and erased with their conversation", async () => {
  const [user, other] = [memoryUser(server), memoryUser(server)];
  const output = `okapi ${TOKEN} <private>plans</private>`;
  const [{ id }] = await imported(user, [
    session("t", SAID, [run("test", 1, { outcome: "failed", output })], { repo_aliases: ["/code/pier"] }),
  ]);
  const items = await exportAll(user);
  expect(items[0].steps).toEqual([
    run("test", 1, { outcome: "failed", output: "okapi [masked:api-key] [private]" }),
  ]);
  await imported(other, items);
  expect((await exportAll(other))[0]).toMatchObject({ steps: items[0].steps, repo_aliases: ["/code/pier"] });

  await user.api("memory_erase", { id });
  expect(JSON.stringify(await user.api("memory_events", {}))).not.toContain("okapi");
});

test("a short id reads around a message or a step, and pages give each once", async () => {
  const user = memoryUser(server);
  const steps = [
    run("first", 0),
    run("a", 1),
    run("b", 1, { output: "x".repeat(5000) }),
    run("c", 3),
    run("d", 4),
  ];
  const [{ id }] = await imported(user, [session("t", SAID, steps)]);
  const read = (args: object) => user.api("memory_retrieve", { id: id.slice(0, 6), ...args });
  expect(told(await read({ around: 1, count: 1 }))).toEqual(["$b", SAID[1], SAID[2]]);
  expect(told(await read({ id: `${id.slice(0, 6)}#s3`, count: 2 }))).toEqual([
    SAID[1],
    SAID[2],
    "$c",
    SAID[3],
    "$d",
  ]);
  expect(told(await read({ from: 2, count: 1 }))).toEqual([SAID[2], "$c"]);
  expect(told(await read({ steps: false }))).toEqual(SAID);
  await expect(read({ step: 9 })).rejects.toThrow("no such step");

  const pages = [await read({ max_chars: 2000 })];
  while (pages.at(-1).cursor) pages.push(await read({ max_chars: 2000, cursor: pages.at(-1).cursor }));
  expect(pages.flatMap(told)).toEqual(told(await read({})));
  expect(Math.max(...pages.map((page) => JSON.stringify(page).length))).toBeLessThanOrEqual(2000);

  const twins = ["a", "b"].map((digit) =>
    chat([digit], { id: `0000000${digit}-0000-4000-8000-000000000000` }),
  );
  await imported(user, twins);
  await expect(read({ id: "0000000" })).rejects.toThrow(twins[1].id);
});

test.each([
  ["erased", "memory_erase"],
  ["forgotten", "memory_forget"],
])(
  "a resumed copy of a session that is %s is stored without its lines, steps and title",
  async (reason, removal) => {
    const user = memoryUser(server);
    const steps = [run("okapi", 1), run("okapi again", 2)];
    const [{ id }] = await imported(user, [session("old", SAID.slice(0, 2), steps)]);
    await user.api(removal, { id });

    const copy = session("new", SAID, [...steps, run("kept", 3)], { title: SAID[0] });
    const [first] = await imported(user, [{ ...copy, more: true }]);
    await imported(user, [{ cursor: first.cursor, ...chat(["Thanks"]), steps: [...steps, run("later", 5)] }]);
    expect(told(await user.api("memory_retrieve", { id: first.id }))).toEqual([
      SAID[2],
      "$kept",
      SAID[3],
      "Thanks",
      "$later",
    ]);
    expect(await outcomes(user, [copy, session("bare", SAID.slice(0, 2))])).toEqual(["unchanged", reason]);
    if (reason === "forgotten") await user.api("memory_erase", { id });
    expect(JSON.stringify(await user.api("memory_events", {}))).not.toMatch(/okapi|winch/);
  },
);

test("erasing a fork leaves whole the session that it came from, and names it", async () => {
  const user = memoryUser(server);
  const [parent, fork] = await imported(user, [session("parent", SAID.slice(0, 2)), session("fork", SAID)]);
  expect(await user.api("memory_erase", { id: fork.id })).toMatchObject({ copies: [parent.id] });
  await imported(user, [session("parent", [...SAID.slice(0, 2), "Go on"])]);
  expect(await texts(user, parent.id)).toEqual([...SAID.slice(0, 2), "Go on"]);
});

test("a list goes by the times of messages and steps, by file and by branch, and shows a resumed session once", async () => {
  const user = memoryUser(server);
  const changes = [
    edit("src/db/pool.ts", 1, { timestamp: "2026-05-20T09:00:00Z" }),
    edit("README.md", 1, { outcome: "rejected" }),
  ];
  const [, resumed, other] = await imported(user, [
    session("start", SAID.slice(0, 2)),
    session("resumed", SAID, changes),
    chat(["hi", "Hello!", "Paint the hull"], { timestamp: "2026-04-15" }),
  ]);
  const list = async (args = {}) => (await user.api("memory_list", args)).results;
  const ids = async (args: object) => (await list(args)).map(({ id }) => id);
  expect(await list()).toMatchObject([
    {
      id: resumed.id,
      title: SAID[0],
      last_timestamp: "2026-05-20T09:00:00.000Z",
      branch: "main",
      step_count: 2,
    },
    { id: other.id, title: "Paint the hull" },
  ]);
  expect(await list({ thread_id: "app:start" })).toHaveLength(1);
  for (const day of ["2026-04-03", "2026-05-20"])
    expect(await ids({ date_from: day, date_to: day })).toEqual([resumed.id]);
  expect(await ids({ date_from: "2026-04-10", date_to: "2026-04-20" })).toEqual([other.id]);
  for (const file of ["pool.ts", "./src/db/pool.ts", "/code/pier/src/db/pool.ts"])
    expect(await list({ file })).toMatchObject([{ id: resumed.id, changes: [{ index: 0, kind: "edit" }] }]);
  for (const args of [{ file: "ool.ts" }, { file: "README.md" }, { branch: "other" }])
    expect(await ids(args)).toEqual([]);
  expect(await ids({ branch: "main" })).toEqual([resumed.id]);
});

test("a guessed repository is the stored one, and an unknown one is an error that names the near ones", async () => {
  const user = memoryUser(server);
  await imported(user, [session("t", SAID, [], { repo_aliases: ["/code/pier"] })]);
  await user.api("memory_remember", { text: "Moor at pier 3", repo: "acme/pier" });
  for (const repo of ["pier", "/code/pier", "git@example.com:Acme/pier.git"])
    expect((await user.api("memory_list", { repo })).results).toMatchObject(
      Array(2).fill({ repo: "example.com/acme/pier" }),
    );
  await expect(user.api("memory_list", { repo: "acme/peir" })).rejects.toThrow("example.com/acme/pier");
  await expect(memoryUser(server).api("memory_list", { repo: "pier" })).rejects.toThrow(/^(?!.*acme)/);
});

test("a note that has gathered more tags than one call takes is exported and imported", async () => {
  const [user, other] = [memoryUser(server), memoryUser(server)];
  for (const round of ["a", "b"])
    await user.api("memory_remember", {
      text: "Moor here",
      tags: Array.from({ length: 600 }, (_, n) => round + n),
    });
  await imported(other, await exportAll(user));
  expect((await exportAll(other))[0].metadata.tags).toHaveLength(1200);
});

test.runIf(server.mode === "embedded")(
  "shoal blame leads to the step, and shoal show reads around it",
  async () => {
    const user = memoryUser(server);
    await imported(user, [session("t", SAID, [edit("src/winch.ts", 3, { output: "+thin" })])]);
    const [hit] = (await user.cli(["blame", "winch.ts"])).stdout.match(/\w{8}#s0/);
    expect((await user.cli(["show", hit, "-C", "1"])).stdout).toMatch(
      /\n\n#2 user.*\nUse the thin one\n\n#s0 edit\nsrc\/winch.ts\n\+thin\n\n#3 /,
    );
  },
);

test("a file's history names the commit that followed a session's last change of it", async () => {
  const user = memoryUser(server);
  const commit = (ref: string) => ({ kind: "commit", key: ref, after: 3, text: "Mend", ref });
  const steps = [
    commit("aaaaaaa"),
    edit("winch.ts", 3),
    commit("bbbbbbb"),
    commit("ccccccc"),
    edit("rope.ts", 3),
  ];
  await imported(user, [session("t", SAID, steps)]);
  const commitOf = async (file: string) => (await user.api("memory_list", { file })).results[0].next_commit;
  expect([await commitOf("winch.ts"), await commitOf("rope.ts")]).toEqual(["bbbbbbb", undefined]);
});

test("a note is not stored under a relative path, which names no repository", async () => {
  const user = memoryUser(server);
  for (const repo of [".", "./", "..", "../pier", ".\\pier"])
    await expect(user.api("memory_remember", { text: "Moor here", repo })).rejects.toThrow("absolute path");
  await user.api("memory_remember", { text: "Moor here", repo: ".dotfiles" });
  expect((await user.api("memory_list", {})).results).toMatchObject([{ repo: ".dotfiles" }]);
});

test("a change that forks share is listed once, and one that a fork made alone is not lost", async () => {
  const user = memoryUser(server);
  const shared = edit("pool.ts", 1, { timestamp: "2026-04-01T10:00:00Z" });
  const own = edit("pool.ts", 3, { key: "own", timestamp: "2026-04-03T10:00:00Z" });
  const [, second, third] = await imported(user, [
    session("a", [...SAID.slice(0, 2), "Try a lock"], [shared]),
    session("b", [...SAID.slice(0, 2), "Try a queue"], [shared, own]),
    session("c", [...SAID.slice(0, 2), "Try a retry", "It works", "Good"], [shared]),
  ]);
  const { results } = await user.api("memory_list", { file: "pool.ts" });
  expect(results.map(({ id }) => id)).toEqual([third.id, second.id]);
});

test("a file's history pages past any number of forks", async () => {
  const user = memoryUser(server);
  const onDay = (day: number) => ({ timestamp: `2026-04-${10 + day}T10:00:00Z` });
  const days = [0, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6];
  const saved = await imported(
    user,
    days.map((day, n) =>
      session(
        `t${n}`,
        [...SAID.slice(0, 2), `Try ${n}`],
        [edit("pool.ts", 1, { key: `day ${day}`, ...onDay(day) })],
        onDay(n),
      ),
    ),
  );
  const listed = [];
  for (let cursor: string | undefined, more = true; more; more = Boolean(cursor)) {
    const page = await user.api("memory_list", { file: "pool.ts", limit: 1, cursor });
    listed.push(...page.results.map(({ id }) => id));
    cursor = page.cursor;
  }
  expect(listed).toEqual([11, 10, 9, 8, 7, 6, 0].map((n) => saved[n].id));
});
