import { describe, expect, test } from "vitest";
import { chatgptChat, chatgptMessage, jsonl } from "../../../../test/support/histories.ts";
import { readFiles } from "../../../../test/support/read-files.ts";

const readJson = (value: unknown) => readFiles({ "conversations.json": JSON.stringify(value) });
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
