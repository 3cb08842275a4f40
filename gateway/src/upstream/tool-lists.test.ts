import { serverEntry } from "@shoal/config";
import { expect, test } from "vitest";
import { hashedName } from "./names.ts";
import { screenTools } from "./tool-lists.ts";

const files = { name: "files", prefix: "files" };
const TOOLS = ["read_file", "write_file", "list.folder"];
const screen = (lists: object) =>
  screenTools({ ...files, config: serverEntry.parse({ command: "x", ...lists }) }, TOOLS);

test.each(["wirte_file", "writeFile", "write-files", "files_writ_file", "mcp__files__wirte_file", "wirte_*"])(
  "%s in disabledTools withholds write_file, and says so",
  (name) => {
    expect(screen({ disabledTools: [name] })).toEqual({
      served: new Set(["read_file", "list.folder"]),
      withheld: [{ name: "write_file", reason: expect.stringContaining(name) }],
      warnings: [expect.stringContaining(name)],
    });
  },
);

test("a tool is disabled by the shortened name that clients see", () => {
  const { served, warnings } = screen({ disabledTools: [hashedName(files, "list.folder")] });
  expect([[...served], warnings]).toEqual([["read_file", "write_file"], []]);
});

test("a name like no tool's is reported, and withholds nothing", () => {
  expect(screen({ disabledTools: ["format_disk"], allowedTools: ["*_file", "stat"] })).toEqual({
    served: new Set(["read_file", "write_file"]),
    withheld: [],
    warnings: [expect.stringContaining("format_disk"), expect.stringContaining("stat")],
  });
});
