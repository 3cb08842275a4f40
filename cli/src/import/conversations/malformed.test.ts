import { importedConversation } from "@shoal/contracts/memory/conversation";
import { readConversations } from "@shoal/importers/conversations/read";
import { diskFile } from "@shoal/importers/files/input-file";
import { formatOf, TEXT_FORMATS } from "@shoal/importers/registry";
import fc from "fast-check";
import { expect, test } from "vitest";
import { chatgptChat, claudeCodeLine, codexLine } from "../../../../test/support/histories.ts";
import { collected } from "../../../../test/support/read-files.ts";
import { KnownRepositories } from "../repositories.ts";
import { rulesOf } from "../rules.ts";
import { itemOf } from "./item.ts";

const block = (text: string) => ({ type: "text", text });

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
