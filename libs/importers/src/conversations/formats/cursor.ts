import { basename, sep } from "node:path";
import { isObject } from "@shoal/contracts/json";
import { SUBAGENT, type TranscriptFormat } from "../format.ts";
import { joinedTextOf, listOf, objectOf, stringOf, timestampOf } from "../json.ts";
import { foldersNamed } from "../lost-folder.ts";
import { elementIn, withoutElements } from "../markup.ts";
import { Recorder } from "../recorder.ts";

const INJECTED_ELEMENTS = [
  "timestamp",
  "attached_files",
  "user_info",
  "system_reminder",
  "system_notification",
];

export const cursor: TranscriptFormat = {
  recognises: (line) => isObject(line) && "role" in line && "content" in objectOf(line.message),

  async readAll(lines, { path, isForeign }) {
    if (path.includes(`${sep}subagents${sep}`)) return SUBAGENT;
    const recorder = new Recorder();
    for await (const { role, message } of lines) {
      const text = joinedTextOf(objectOf(message).content);
      if (role === "user") recorder.say({ role, text: typed(text), timestamp: timeIn(text) });
      // Cursor leaves this word where the model thought.
      if (role === "assistant") recorder.say({ role, text: text.replace(/^\[REDACTED\]$/gm, "") });
      // It records a tool's call, but not its result.
      for (const { type, id, name, input } of listOf(objectOf(message).content).map(objectOf))
        if (type === "tool_use") recorder.call(name, input, { id: stringOf(id) });
    }
    const project = /([^/\\]+)[/\\]agent-transcripts[/\\]/.exec(path)?.[1];
    const name = basename(path, ".jsonl");
    return {
      source: "cursor",
      // Elsewhere a file's name may be anything, so its content has to identify it.
      thread: project || /^[\da-f-]{36}$/.test(name) ? name : undefined,
      ...(project && (isForeign ? { lostFolder: { dashed: project } } : await foldersNamed(project))),
      timeline: recorder.timeline,
    };
  },
};

/** Newer versions tell the model the time of each prompt: `Friday, Jul 31, 2026, 5:10 PM (UTC-5)`. */
function timeIn(text: string): string | undefined {
  const [, local, sign = "+", hours = "0", minutes = "00"] =
    /^\w+, (.{10,30}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)$/.exec(elementIn(text, "timestamp") ?? "") ?? [];
  return timestampOf(Date.parse(`${local} GMT${sign}${hours.padStart(2, "0")}${minutes}`));
}

function typed(text: string): string {
  const [start, end] = [text.indexOf("<user_query>"), text.lastIndexOf("</user_query>")];
  if (start < 0 || end < start) return withoutElements(text, INJECTED_ELEMENTS);
  return text.slice(start + "<user_query>".length, end);
}
