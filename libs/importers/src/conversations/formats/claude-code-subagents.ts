// A subagent's edits are steps of the session that started it, or nothing would tell who changed those files.
// Claude Code has kept a subagent's lines in the session's own file, as progress reports there, and in a file apart.
import { statSync } from "node:fs";
import { join } from "node:path";
import { diskFile, type InputFile } from "../../files/input-file.ts";
import { jsonValues } from "../../files/json-values.ts";
import { type Json, objectOf } from "../json.ts";

/** The subagent's line that a line of a session's file is, or reports. */
export function subagentLineIn(line: Json): Json | undefined {
  if (line.isSidechain) return line;
  const { type, message } = objectOf(line.data);
  return type === "agent_progress" ? { cwd: line.cwd, ...objectOf(message) } : undefined;
}

/** A subagent's lines, if its file lies beside the session's on this machine. */
export async function* linesOfSubagent(id: string, session: InputFile): AsyncGenerator<Json> {
  if (!/^[\w-]{1,100}$/.test(id) || session.isForeign || session.depth > 0) return;
  if (!session.path.endsWith(".jsonl")) return;
  const path = join(session.path.slice(0, -".jsonl".length), "subagents", `agent-${id}.jsonl`);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  for await (const entry of jsonValues(diskFile(path, stats).open(), "lines"))
    if ("value" in entry) yield objectOf(entry.value);
}
