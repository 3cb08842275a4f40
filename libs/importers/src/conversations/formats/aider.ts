// aider appends every session to one file of Markdown. A person's lines start with `####`, its own notices are
// quoted and end in two spaces, and the rest is the model's. It records neither times nor the output of commands.
import { basename, dirname } from "node:path";
import type { SourceConversation, TextFormat } from "../format.ts";
import { timestampOf } from "../json.ts";
import { Recorder } from "../recorder.ts";
import { changeInBlocks, type FileChange } from "../steps/changes.ts";

const SESSION_START = /^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)[ \t]*$/m;
const PROMPT = /^####( |$)/;
/** These commands take a message. The others take files or settings. */
const CHAT_COMMAND = /^\/(ask|code|architect|context|help)\s+\S/;

export const aider: TextFormat = {
  paths: /aider[^/\\]*history[^/\\]*$|chat\.history\.md$/,
  opening: /^\s*# aider chat started at /,

  read(text, { path }) {
    const folders = basename(path) === ".aider.chat.history.md" ? [dirname(path)] : [];
    const [, ...pieces] = text.split(SESSION_START);
    return pieces.flatMap((started, at): SourceConversation[] => {
      if (at % 2 === 1) return [];
      const timeline = timelineOf(pieces[at + 1] ?? "");
      // Two projects' sessions may start in the same second. The time is local.
      const thread = `${basename(dirname(path))} ${started}`;
      return [{ source: "aider", thread, timestamp: timestampOf(Date.parse(started)), folders, timeline }];
    });
  },
};

function timelineOf(session: string): SourceConversation["timeline"] {
  const recorder = new Recorder();
  // An editor may have trimmed the two spaces, without which a heading of the model's looks like a prompt.
  const end = /^(>|####).* {2}$/m.test(session) ? "  " : "";
  const kindOf = (line: string) =>
    !line.endsWith(end) ? "reply" : PROMPT.test(line) ? "prompt" : /^>( |$)/.test(line) ? "notice" : "reply";
  const runs: { kind: string; lines: string[] }[] = [];
  for (const line of session.split("\n")) {
    const kind = kindOf(line);
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, lines: [] });
    runs.at(-1)?.lines.push(kind === "reply" ? line.trimEnd() : line.replace(/^(####|>) ?/, "").trimEnd());
  }

  let proposed = new Map<string, FileChange>();
  for (const { kind, lines } of runs) {
    const text = lines.join("\n");
    if (kind === "prompt") readPrompt(recorder, text);
    else if (kind === "notice") for (const line of lines) readNotice(recorder, line, proposed);
    else if (text.trim()) {
      const { prose, changes } = splitReply(lines);
      proposed = changes;
      recorder.say({ role: "assistant", text: prose });
    }
  }
  return recorder.timeline;
}

function readPrompt(recorder: Recorder, text: string): void {
  const command = /^(?:\/(?:run|test) |!|\/(?=git ))(.+)/s.exec(text)?.[1];
  if (command) recorder.act({ type: "command", command, purpose: "Run by the user" });
  else if (CHAT_COMMAND.test(text) || !/^(\/[\w-]+(\s|$)|<blank>$)/.test(text))
    recorder.say({ role: "user", text });
}

function readNotice(recorder: Recorder, line: string, proposed: Map<string, FileChange>): void {
  const [, verb, rest = ""] = /^(Applied edit to|Running|Commit(?= [\da-f]{7,} )) (.+)/.exec(line) ?? [];
  if (verb === "Running") recorder.act({ type: "command", command: rest });
  else if (verb === "Commit")
    recorder.act({ type: "commit", hash: rest.split(" ")[0] ?? "", subject: rest.replace(/^\w+ /, "") });
  else if (verb)
    recorder.act({
      type: "edit",
      changes: [proposed.get(rest) ?? { path: rest, before: "", after: "" }],
      outcome: "ok",
    });
}

/** An edit is a fenced block with its file's name just before or after the opening fence. It is kept as a step alone. */
function splitReply(lines: string[]): { prose: string; changes: Map<string, FileChange> } {
  const changes = new Map<string, FileChange>();
  const prose: string[] = [];
  const isPath = (line = ""): boolean => /^[\w./\\-]+$/.test(line) && /\.\w|\//.test(line);
  for (let at = 0; at < lines.length; at++) {
    const fence = /^`{3,}/.exec(lines[at] ?? "")?.[0];
    const close = fence ? lines.indexOf(fence, at + 1) : at;
    const block = lines.slice(at, close < 0 ? undefined : close + 1);
    const body = block.slice(1, -1).join("\n");
    const hasBlocks = /^<{5,} SEARCH/m.test(body);
    const isNamedInside = hasBlocks && !block[1]?.startsWith("<<<");
    const path = isNamedInside
      ? block[1]
      : fence && (hasBlocks || isPath(prose.at(-1)))
        ? prose.pop()
        : undefined;
    at += block.length - 1;
    if (!path) {
      prose.push(block.join("\n"));
      continue;
    }
    const change = hasBlocks ? changeInBlocks(body, path) : { path, before: "", after: body };
    const earlier = changes.get(path) ?? { before: "", after: "" };
    changes.set(path, { path, before: earlier.before + change.before, after: earlier.after + change.after });
  }
  return { prose: prose.join("\n"), changes };
}
