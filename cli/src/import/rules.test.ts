import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { claudeCodeLine, jsonl } from "../../../test/support/histories.ts";
import { readFiles } from "../../../test/support/read-files.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { rulesOf } from "./rules.ts";

/** As /dev/stdin is when it is a pipe, whatever this test's own stdin is: it exists, and leads to no path. */
function namelessPipe() {
  const scratch = scratchFolder();
  const path = join(scratch.path, "pipe");
  execFileSync("mkfifo", [path]);
  const descriptor = openSync(path, constants.O_RDWR);
  scratch.remove();
  onTestFinished(() => closeSync(descriptor));
  return `/dev/fd/${descriptor}`;
}

test.runIf(process.platform === "linux")("an exclusion admits a session that names a pipe", async () => {
  const read = { type: "tool_use", id: "t", name: "Bash", input: { command: `cat ${namelessPipe()}` } };
  const session = jsonl(
    claudeCodeLine("s", 0, "Read what I pipe in"),
    claudeCodeLine("s", 1, [{ type: "text", text: "Reading" }, read]),
    claudeCodeLine("s", 2, [{ type: "tool_result", tool_use_id: "t", content: "Tides" }]),
  );
  const rules = rulesOf({ include: [], exclude: ["secret"] });
  const { said, warnings } = await readFiles({ "s.jsonl": session }, { rules });
  expect([said[0]?.[0], warnings]).toEqual(["user: Read what I pipe in", ""]);
});
