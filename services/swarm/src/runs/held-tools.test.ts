import { expect, test } from "vitest";
import { heldBy } from "./held-tools.ts";

const [READ, WRITE, NEAR] = ["files_read_file", "files_write_file", "files_write_files"];

test.each([
  ["files_write_file", [WRITE]],
  ["files_write*", [WRITE, NEAR]],
  ["write_file", [WRITE]],
  ["mcp__files__write_file", [WRITE]],
  ["mcp__shoal__files_write_file", [WRITE]],
  ["files", [READ, WRITE, NEAR]],
  ["files/*", [READ, WRITE, NEAR]],
  ["Files_raed_file", [READ]],
  ["files_delete_file", []],
  ["fs_*", []],
])("%s holds %j", (pattern, held) => {
  expect(heldBy(pattern, [READ, WRITE, NEAR, "memory_search"])).toEqual(held);
});
