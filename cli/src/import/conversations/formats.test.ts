import { importedConversation } from "@shoal/contracts/memory/conversation";
import { readConversations } from "@shoal/importers/conversations/read";
import { diskFile } from "@shoal/importers/files/input-file";
import { formatOf, TEXT_FORMATS } from "@shoal/importers/registry";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  chatgptChat,
  chatgptMessage,
  claudeCodeLine,
  codexLine,
  jsonl,
} from "../../../../test/support/histories.ts";
import { collected, readFiles } from "../../../../test/support/read-files.ts";
import { KnownRepositories } from "../repositories.ts";
import { rulesOf } from "../rules.ts";
import { itemOf } from "./item.ts";

const readJson = (value: unknown) => readFiles({ "conversations.json": JSON.stringify(value) });
const readLines = (...lines: unknown[]) => readFiles({ "session.jsonl": jsonl(...lines) });
const block = (text: string) => ({ type: "text", text });

describe("ChatGPT", () => {
  test("a chat needs neither a title nor a time", async () => {
    const { items, said } = await readJson([
      chatgptChat("a", ["Tide?", "High."], { title: null }),
      chatgptChat("b", ["Wind?"], { create_time: null }),
      chatgptChat("c", ["Rain?"], { create_time: undefined }),
    ]);
    expect(said).toEqual([["user: Tide?", "assistant: High."], ["user: Wind?"], ["user: Rain?"]]);
    expect(items[0]).toMatchObject({
      timestamp: "2025-06-15T15:06:40.500Z",
      metadata: { upstream_thread_id: "a" },
    });
    expect(Date.parse(items[2].timestamp)).toBeGreaterThan(0);
  });

  test.each([
    ["n2", "First try"],
    ["gone", "Second try"],
    [undefined, "Second try"],
  ])("with the current node %s it follows one branch, to %s", async (current_node, reply) => {
    const chat = chatgptChat("a", ["Go", chatgptMessage("assistant", "First try", { create_time: 10 })], {
      current_node,
    });
    const again = { parent: "n1", message: chatgptMessage("assistant", "Second try", { create_time: 20 }) };
    const { said } = await readJson({ ...chat, mapping: { again, ...chat.mapping } });
    expect(said).toEqual([["user: Go", `assistant: ${reply}`]]);
  });

  test("a cycle of parents ends", async () => {
    const chat = chatgptChat("a", ["Round", "And round"]);
    chat.mapping.n0.parent = "n2";
    expect((await readJson([chat])).said).toEqual([["user: Round", "assistant: And round"]]);
  });

  test("only what was said is kept", async () => {
    const parts = [
      { content_type: "image_asset_pointer" },
      { content_type: "audio_transcription", text: "Spoken" },
    ];
    const { said, warnings } = await readJson({
      version: 2,
      conversations: [
        chatgptChat("a", [
          chatgptMessage("user", "Profile", { metadata: { is_visually_hidden_from_conversation: true } }),
          chatgptMessage("user", "", { content: { content_type: "multimodal_text", parts } }),
          chatgptMessage("assistant", "Likes boats", { recipient: "bio" }),
          chatgptMessage("tool", "Saved"),
          chatgptMessage(
            "assistant",
            'See \uE200entity\uE202["city","Oslo"]\uE201.\uE200cite\uE202t0\uE201【1†source】\uE206',
          ),
        ]),
        chatgptChat("b", ["Private"], { is_do_not_remember: true }),
      ],
    });
    expect(said).toEqual([["user: Spoken", "assistant: See Oslo."]]);
    expect(warnings).toContain("Skipped 1: marked in ChatGPT");
  });
});

describe("Claude.ai", () => {
  const message = (uuid: string, sender: string, content: object[], extra = {}) => ({
    uuid,
    sender,
    text: "",
    content,
    ...extra,
  });

  test("blocks beat the flat text, and uploads are kept", async () => {
    const chat_messages = [
      message("1", "human", [{ type: "injected_prompt_block", text: "Today is" }, block("hi")], {
        attachments: [{ extracted_content: "a pasted log" }],
      }),
      message("2", "assistant", [{ type: "thinking", thinking: "hm" }], {
        text: "This block is not supported",
      }),
      message("3", "assistant", [], { text: "<antThinking>plan</antThinking>Hello" }),
    ];
    const { said } = await readJson([{ uuid: "c", name: "", chat_messages }]);
    expect(said).toEqual([["user: hi\n\na pasted log", "assistant: Hello"]]);
  });

  test.each([
    ["old", "Old"],
    [undefined, "New"],
  ])("a tree is followed to its leaf %s", async (current_leaf_message_uuid, reply) => {
    const chat_messages = [
      message("q", "human", [block("Ask")], { parent_message_uuid: "placeholder" }),
      message("new", "assistant", [block("New")], {
        parent_message_uuid: "q",
        created_at: "2026-01-02T00:00:00Z",
      }),
      message("old", "assistant", [block("Old")], {
        parent_message_uuid: "q",
        created_at: "2026-01-01T00:00:00Z",
      }),
    ];
    const { said } = await readJson([{ uuid: "c", chat_messages, current_leaf_message_uuid }]);
    expect(said).toEqual([["user: Ask", `assistant: ${reply}`]]);
  });

  test("a list of downloads says what to do", async () => {
    const { warnings } = await readJson({ files: [{ url: "https://example.com/conversations-000.zip" }] });
    expect(warnings).toContain("Download the zips");
  });
});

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

describe("OpenAI-style messages", () => {
  const messages = [
    { role: "system", content: "Be brief" },
    { role: "user", content: [block("Sum?"), { type: "image_url" }] },
    { role: "assistant", content: null, tool_calls: [] },
    { role: "tool", content: "5" },
    { role: "assistant", content: "Five" },
  ];
  const chat = ["user: Sum?", "assistant: Five"];

  test.each([
    ["a list of messages", JSON.stringify(messages), 1],
    ["an object", JSON.stringify({ messages }, null, 2), 1],
    ["a list of lists", JSON.stringify([messages, messages]), 2],
    ["a message a line", jsonl(...messages), 1],
    ["a chat a line", jsonl({ messages }, { messages }), 2],
    ["a dialogue a line", jsonl({ conversations: messages }, { conversations: messages }), 2],
    ["a list a line", jsonl(messages, messages), 2],
  ])("%s", async (_name, text, count) => {
    expect((await readFiles({ "chat.txt": text })).said).toEqual(Array(count).fill(chat));
  });

  test("cycod's header gives the title", async () => {
    const { items } = await readFiles({
      "chat.jsonl": `\uFEFF${jsonl({ _meta: { title: "Sums" } }, ...messages)}`,
    });
    expect(items).toMatchObject([{ source: "cycod", title: "Sums" }]);
  });
});

test("a text past the limit of a message becomes several, and loses nothing", async () => {
  const text = "🐟".repeat(300_000);
  const [{ messages }] = (await readJson([chatgptChat("a", [text])])).items;
  expect(messages.map((message) => message.text).join("")).toBe(text);
  expect(
    messages.every((message) => message.text.isWellFormed() && Buffer.byteLength(message.text) < 1e6),
  ).toBe(true);
});

test("no reader throws, whatever stands where it expects something else", () => {
  const file = diskFile("/no/such/file.json", { size: 1, mtimeMs: 1 });
  const samples = [
    chatgptChat("a", ["x", "y"]),
    { uuid: "c", chat_messages: [{ uuid: "1", sender: "human", content: [block("x")], attachments: [{}] }] },
    claudeCodeLine("s", 0, [block("x")], { cwd: "/no/such" }),
    codexLine("event_msg", {
      type: "item_completed",
      cwd: "/",
      item: { type: "UserMessage", content: [block("x")] },
    }),
    { sessionId: "g", projectHash: "h", startTime: "", messages: [{ id: "1", type: "user", content: "x" }] },
    { role: "user", message: { content: [block("x")] } },
    claudeCodeLine("s", 1, [{ type: "tool_use", id: "1", name: "Bash", input: { command: "x" } }]),
    codexLine("event_msg", { type: "patch_apply_end", call_id: "1", changes: { a: { unified_diff: "+x" } } }),
    {
      type: "session.start",
      data: { sessionId: "s", context: { cwd: "/no", hostType: "github", repository: "a/b" } },
    },
    {
      info: { id: "ses_1" },
      messages: [
        {
          info: { role: "user" },
          parts: [{ type: "tool", tool: "question", state: { input: { questions: [{}] } } }],
        },
      ],
    },
    {
      sessionId: "s",
      agent: "lead",
      messages: [
        {
          role: "assistant",
          content: [{ type: "tool_use", name: "run_commands", input: { commands: ["x"] } }],
        },
      ],
    },
    { title: "t", messages: [{ role: "user", content: "x", timestamp: 1 }] },
  ];
  const property = fc.asyncProperty(
    fc.constantFrom(...samples),
    fc.nat(30),
    fc.jsonValue(),
    async (sample, place, junk) => {
      let seen = 0;
      const value = JSON.parse(JSON.stringify(sample), (_key, each) => (seen++ === place ? junk : each));
      const entries = (async function* () {
        yield { where: "", value };
      })();
      for (const finding of await collected(readConversations(formatOf(sample), entries, file))) {
        const messages =
          ("timeline" in finding &&
            itemOf(finding, file, rulesOf({ include: [], exclude: [] }), new KnownRepositories()).item
              ?.messages) ||
          [];
        expect(messages.every(({ text }) => /\S/.test(text))).toBe(true);
      }
    },
  );
  return fc.assert(property, { seed: 5, numRuns: 800 });
});

test("no reader of Markdown throws, whatever its marks' order", () => {
  const file = diskFile("/no/such/file.md", { size: 1, mtimeMs: 1 });
  const marks = fc.constantFrom(
    ...[
      "# aider chat started at 2026-03-01 09:00:00",
      "#### x  ",
      "> Applied edit to a.ts  ",
      "a.ts",
      "```",
      "```diff",
    ],
    ...[
      "<<<<<<< SEARCH",
      "=======",
      "_**User**_",
      "_**Agent (2026-13-01 09:00Z)**_",
      "<details>",
      "</details>",
      "---",
      "",
    ],
    ...['<tool-use data-tool-type="shell">', "</tool-use>", "Edit file: a.ts", "`x`"],
  );
  const property = fc.property(fc.array(marks, { maxLength: 40, size: "max" }), (lines) => {
    for (const draft of TEXT_FORMATS.flatMap(({ read }) => read(lines.join("\n"), file))) {
      const { item } = itemOf(draft, file, rulesOf({ include: [], exclude: [] }), new KnownRepositories());
      if (item) expect(importedConversation.safeParse(item).error).toBeUndefined();
    }
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});
