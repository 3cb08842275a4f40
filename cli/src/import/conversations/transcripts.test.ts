import { describe, expect, test } from "vitest";
import { claudeCodeLine, codexLine, jsonl } from "../../../../test/support/histories.ts";
import { readFiles } from "../../../../test/support/read-files.ts";

const readLines = (...lines: unknown[]) => readFiles({ "session.jsonl": jsonl(...lines) });
const block = (text: string) => ({ type: "text", text });

describe("Claude Code", () => {
  test("only what a person typed and the model said is kept", async () => {
    const user = (place: number, content: unknown, extra = {}) =>
      claudeCodeLine("s", place * 2, content, extra);
    const { said, items } = await readLines(
      { type: "file-history-snapshot" },
      user(0, [block("<system-reminder>Be good</system-reminder>"), block("Fix the pump")], {
        cwd: "/no/such/pier",
      }),
      user(1, "<command-name>/clear</command-name>"),
      user(2, [{ type: "tool_result", content: "ok" }]),
      user(3, "Skill text", { isMeta: true }),
      user(4, "Summary", { isCompactSummary: true }),
      user(5, "Task", { isSidechain: true }),
      user(6, "Finished", { origin: { kind: "task-notification" } }),
      user(7, "[Request interrupted by user]"),
      user(8, "<shoal-context>\nEarlier work\n</shoal-context>\nAnd the valve"),
      user(9, "<shoal-context>\nCut off"),
      claudeCodeLine("s", 21, [block("Fixed")]),
      claudeCodeLine("s", 21, [block("Fixed")]),
      { type: "attachment", attachment: { type: "queued_command", commandMode: "prompt", prompt: "Thanks" } },
      { type: "custom-title", customTitle: "Pump" },
      { type: "ai-title", aiTitle: "Fixing things" },
    );
    expect(said).toEqual([["user: Fix the pump", "user: And the valve", "assistant: Fixed", "user: Thanks"]]);
    expect(items[0]).toMatchObject({ source: "claude-code", title: "Pump", repo: "/no/such/pier" });
  });

  test("a subagent's file does not replace its parent", async () => {
    const { said } = await readFiles({
      "s.jsonl": jsonl(claudeCodeLine("s", 0, "Parent")),
      "s/subagents/agent-1.jsonl": jsonl(claudeCodeLine("s", 0, "Child")),
    });
    expect(said).toEqual([["user: Parent"]]);
  });

  test("a subagent's edits are steps of its parent, once each, wherever they are recorded", async () => {
    const write = (id: string, failed = false) => [
      claudeCodeLine("a", 1, [
        { type: "tool_use", id, name: "Write", input: { file_path: `${id}.ts`, content: "x" } },
      ]),
      claudeCodeLine("a", 2, [{ type: "tool_result", tool_use_id: id, content: "Done", is_error: failed }]),
    ];
    const look = claudeCodeLine("a", 1, [
      { type: "tool_use", id: "ls", name: "Bash", input: { command: "make" } },
    ]);
    const { items, said } = await readFiles({
      "s.jsonl": jsonl(
        claudeCodeLine("s", 0, "Parent"),
        ...write("inline").map((line) => ({ ...line, isSidechain: true })),
        ...write("reported").map((message) => ({
          type: "progress",
          data: { type: "agent_progress", message },
        })),
        claudeCodeLine("s", 2, [{ type: "tool_result", tool_use_id: "task" }], {
          toolUseResult: { agentId: "a1" },
        }),
      ),
      "s/subagents/agent-a1.jsonl": jsonl(
        look,
        ...write("reported"),
        ...write("apart"),
        ...write("undone", true),
      ),
    });
    expect(said).toEqual([["user: Parent"]]);
    expect(items[0].steps.map(({ text, outcome }) => `${text} ${outcome}`)).toEqual([
      "inline.ts ok",
      "reported.ts ok",
      "apart.ts ok",
      "undone.ts failed",
    ]);
  });
});

describe("Codex", () => {
  const meta = (id: string, extra = {}) => codexLine("session_meta", { id, ...extra });
  const event = (type: string, extra = {}) => codexLine("event_msg", { type, ...extra });
  const item = (role: string, text: string) => ({
    type: "message",
    role,
    content: [{ type: "input_text", text }],
  });
  const mirrored = (prompt: string, reply: string) => [
    codexLine("response_item", item("user", prompt)),
    event("user_message", { message: prompt }),
    event("agent_message", { message: reply }),
    codexLine("response_item", item("assistant", reply)),
  ];

  test("each turn is read once, from whichever layer has it, and a rollback undoes it", async () => {
    const { said, items } = await readLines(
      meta("fork", { git: { repository_url: "https://ada:secret@example.com/acme/pier.git" } }),
      meta("parent"),
      codexLine("response_item", item("user", "# AGENTS.md instructions for /pier")),
      ...mirrored("Again", "One"),
      ...mirrored("Oops", "Undone"),
      event("thread_rolled_back", { num_turns: 1 }),
      ...mirrored("Again", "Two"),
      event("task_started"),
      event("item_completed", { item: { type: "UserMessage", content: [block("More")] } }),
      codexLine("response_item", item("assistant", "Three")),
    );
    expect(said[0].join()).toBe(
      "user: Again,assistant: One,user: Again,assistant: Two,user: More,assistant: Three",
    );
    expect(items[0]).toMatchObject({
      repo: "example.com/acme/pier",
      metadata: { upstream_thread_id: "fork" },
    });
  });

  test("an early file has no envelope", async () => {
    const { items, said } = await readLines(
      { id: "early", timestamp: "2025-05-01T00:00:00Z", instructions: null },
      item("user", "<environment_context>\n  <cwd>/no/such/pier</cwd>\n</environment_context>"),
      item("user", "Hello"),
    );
    expect(said).toEqual([["user: Hello"]]);
    expect(items[0]).toMatchObject({ source: "codex", repo: "/no/such/pier" });
  });

  test("the files of one thread do not replace each other, and a packed one is read", async () => {
    const text = Buffer.from(jsonl(meta("t"), ...mirrored("First", "A")));
    // A Zstandard frame of one raw block.
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x50, 0, 0, 0]);
    header.writeUIntLE((text.length << 3) | 1, 6, 3);
    const { items } = await readFiles({
      "rollout-1-t.jsonl.zst": Buffer.concat([header, text]),
      "rollout-2-t_next.jsonl": jsonl(meta("t"), ...mirrored("Second", "B")),
      "rollout-3-u.jsonl": jsonl(meta("u", { source: { subagent: "review" } }), ...mirrored("Review", "C")),
    });
    expect(items.map((each) => each.metadata.upstream_thread_id)).toEqual(["t", "t_next"]);
  });
});

describe("Gemini CLI", () => {
  const header = { sessionId: "g", projectHash: "h" };
  const message = (id: string, type: string, text: string) => ({ id, type, content: [{ text }] });

  test("the log is replayed", async () => {
    const { said } = await readLines(
      header,
      message("0", "user", "Replaced"),
      {
        $set: {
          messages: [message("1", "user", "/etc/hosts is wrong\n--- Content from referenced files ---\nx")],
        },
      },
      message("2", "gemini", ""),
      message("3", "user", "/help"),
      message("2", "gemini", "Mended"),
      message("4", "info", "Saved"),
      message("5", "user", "Taken back"),
      { $rewindTo: "4" },
      { ...message("6", "user", "Expanded"), displayContent: "Typed" },
    );
    expect(said).toEqual([["user: /etc/hosts is wrong", "assistant: Mended", "user: Typed"]]);
  });

  test("a start-up hook's context is dropped, and the prompt after it kept", async () => {
    const context = "<hook_context>&lt;shoal-context&gt;Recalled</hook_context>";
    const { said } = await readLines(
      header,
      message("0", "user", context),
      message("1", "user", `${context}\n\nTyped`),
    );
    expect(said).toEqual([["user: Typed"]]);
  });

  test("the log beats the older file, and the list of projects gives the folder", async () => {
    const { items, said } = await readFiles({
      "projects.json": JSON.stringify({ projects: { "/no/such/pier": "pier" } }),
      "tmp/pier/chats/session-1.json": JSON.stringify(
        { ...header, messages: [message("1", "user", "Old")] },
        null,
        2,
      ),
      "tmp/pier/chats/session-1.jsonl": jsonl(header, message("1", "user", "New")),
    });
    expect(said).toEqual([["user: New"]]);
    expect(items[0].repo).toBe("/no/such/pier");
  });
});

test("Cursor: the query is unwrapped, and the project's name leads to its folder", async () => {
  const line = (role: string, text: string) => ({ role, message: { content: [block(text)] } });
  const { items, said } = await readFiles((root) => ({
    "my-pier.v2/readme.txt": "",
    [`${`${root}/my-pier-v2`.slice(1).replace(/[^a-z\d]+/gi, "-")}/agent-transcripts/c1/c1.jsonl`]: jsonl(
      line("user", "<attached_files>x</attached_files>\n<user_query>\nPaint it\n</user_query>"),
      line("assistant", "Painted\n\n[REDACTED]"),
      { type: "turn_ended" },
    ),
  }));
  expect(said).toEqual([["user: Paint it", "assistant: Painted"]]);
  expect(items[0]).toMatchObject({ source: "cursor", metadata: { upstream_thread_id: "c1" } });
  expect(items[0].repo).toMatch(/\/files\/my-pier\.v2$/);
});
