import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isObject } from "@shoal/contracts/json";
import { SUBAGENT, type Timeline, type TranscriptFormat } from "../format.ts";
import {
  embeddedObjectOf,
  type Json,
  joinedTextOf,
  listOf,
  objectOf,
  roleOf,
  stringOf,
  textsOf,
  timestampOf,
} from "../json.ts";
import { elementIn, withoutElements } from "../markup.ts";
import { answered, Recorder } from "../recorder.ts";
import { outcomeOfExit, type Result } from "../steps/actions.ts";

const NOT_TYPED = /^\s*(<session_context>|<hook_context>|\?|System: Please continue\.)/;
/** A prompt that opens with a path is none. */
const SLASH_COMMAND = /^\s*\/[\w:-]*(?=\s|$)/;
const OWN_COMMAND =
  /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```$/s;
const AFTER_SUMMARY = "Got it. Thanks for the additional context!";
const MAX_REPEATED = 400;
const REFERENCED_FILES = "--- Content from referenced files ---";

/** The newer form is a log of changes. The older, one object, reads as a log of one line. */
export const geminiCli: TranscriptFormat = {
  recognises: (line) => isObject(line) && "sessionId" in line && "projectHash" in line,

  async readAll(lines, file) {
    if (existsSync(`${file.path}l`)) return { leftOut: "the older copy of a resumed Gemini CLI session" };
    const session: Json = {};
    const log = new MessageLog();
    for await (const line of lines) {
      if ("$rewindTo" in line) log.rewindTo(line.$rewindTo);
      else if ("type" in line) log.put(line);
      // A patch trims what the model is sent, and what it drops was still said.
      else if (!line.$patch) {
        const { messages, ...changes } = objectOf(line.$set ?? line);
        Object.assign(session, changes);
        if (messages) log.replaceWith(listOf(messages).map(objectOf));
      }
    }
    if (session.kind === "subagent") return SUBAGENT;
    const folders = file.isForeign ? [] : await foldersOf(file.path, session.projectHash);
    const isInPlace = basename(dirname(file.path)) === "chats";
    return {
      source: "gemini-cli",
      thread: stringOf(session.sessionId),
      title: stringOf(session.summary),
      timestamp: timestampOf(session.startTime),
      folders,
      lostFolder: isInPlace && folders.length === 0 ? {} : undefined,
      timeline: log.timeline(),
    };
  },
};

class MessageLog {
  private readonly ids: unknown[] = [];
  private readonly messages = new Map<unknown, Timeline>();

  put(message: Json): void {
    const id = message.id ?? message;
    if (!this.messages.has(id)) this.ids.push(id);
    this.messages.set(id, eventsOf(message));
  }

  /** An unknown id drops them all. */
  rewindTo(id: unknown): void {
    for (const dropped of this.ids.splice(Math.max(0, this.ids.lastIndexOf(id))))
      this.messages.delete(dropped);
  }

  /** A list with a summary in it is the compressed history, which leaves the messages before it standing. */
  replaceWith(messages: Json[]): void {
    if (!messages.some(({ content }) => joinedTextOf(content).includes("<state_snapshot>")))
      this.rewindTo(undefined);
    for (const message of messages) if (!this.messages.has(message.id)) this.put(message);
  }

  /** After a summary, the newest messages are written once more, under new ids. */
  timeline(): Timeline {
    const events = [...this.messages.values()].flat();
    const said: string[] = [];
    let repeated = 0;
    return events.filter((event, at) => {
      if ("role" in event) return repeated-- <= 0 && said.push(event.text) > 0;
      if (event.type !== "summary") return true;
      const following = events
        .slice(at, at + MAX_REPEATED)
        .flatMap((each) => ("role" in each ? each.text : []));
      const recent = said.slice(-MAX_REPEATED);
      const start = recent.findIndex(
        (first, from) =>
          first === following[0] && recent.slice(from).every((text, next) => text === following[next]),
      );
      repeated = start < 0 ? 0 : recent.length - start;
      return true;
    });
  }
}

function eventsOf(message: Json): Timeline {
  const recorder = new Recorder();
  const timestamp = timestampOf(message.timestamp);
  const text = joinedTextOf(
    textsOf(message.displayContent).length > 0 ? message.displayContent : message.content,
  );
  const role = roleOf(message.type);
  if (role === "user") readPrompt(recorder, text, { id: stringOf(message.id), timestamp });
  if (role === "assistant" && text !== AFTER_SUMMARY) recorder.say({ role, text, timestamp });
  for (const call of listOf(message.toolCalls).map(objectOf)) readCall(recorder, call, timestamp);
  return recorder.timeline;
}

function readPrompt(recorder: Recorder, text: string, at: { id?: string; timestamp?: string }): void {
  // With -p, what a start-up hook printed comes before the prompt, in the same message.
  const [typed = ""] = withoutElements(text, ["hook_context"]).split(REFERENCED_FILES);
  const isSummary =
    /^\s*(```\w*\s*)?<(state_snapshot|scratchpad)>/.test(typed) ||
    /^\s*<\/state_snapshot>\W*$/m.test(typed.slice(-40));
  const summary = isSummary && elementIn(typed, "state_snapshot");
  const [, command, output] =
    (typed.startsWith("I ran the") && typed.endsWith("\n```") && OWN_COMMAND.exec(typed)) || [];
  if (summary) recorder.act({ type: "summary", text: summary, ...at });
  else if (command) recorder.act({ type: "command", command, output, purpose: "Run by the user", ...at });
  else if (/^User (steering update|hints):\n/.test(typed))
    recorder.recover("queued", elementIn(typed, "user_input"), at.timestamp);
  else if (SLASH_COMMAND.test(typed))
    recorder.recover("command", typed.replace(SLASH_COMMAND, "").trim() && typed, at.timestamp);
  else if (!NOT_TYPED.test(typed)) recorder.say({ role: "user", text: typed, timestamp: at.timestamp });
}

function readCall(recorder: Recorder, call: Json, messageTime?: string): void {
  const { name, args, status } = call;
  const [id, timestamp] = [stringOf(call.id), timestampOf(call.timestamp) ?? messageTime];
  const response = objectOf(objectOf(objectOf(listOf(call.result)[0]).functionResponse).response);
  const text = (stringOf(response.output) ?? stringOf(response.error) ?? "").replace(
    /^<untrusted_context>\n|\n<\/untrusted_context>$/g,
    "",
  );
  recorder.call(name, args, { id, timestamp });
  if (status === "cancelled") recorder.finish(id, { outcome: "rejected" });
  else if (status === "error") recorder.finish(id, { outcome: "failed", output: text });
  else if (status === "success")
    recorder.finish(id, name === "run_shell_command" ? shellResult(text) : { outcome: "ok", output: text });

  if (name === "exit_plan_mode")
    recorder.recover(
      "correction",
      /^Plan rejected\. User feedback: (.*)/s.exec(text)?.[1]?.split("\n\nThe plan is stored at")[0],
      timestamp,
    );
  if (name === "ask_user") {
    const questions = listOf(objectOf(args).questions).map((each) => objectOf(each).question);
    const answers = Object.entries(objectOf(embeddedObjectOf(text).answers));
    recorder.recover(
      "answer",
      answered(answers.map(([at, answer]) => [questions[Number(at)], answer])),
      timestamp,
    );
  }
}

/** Newer versions leave out an exit code of 0. */
function shellResult(text: string): Result {
  const code = [...text.matchAll(/^Exit Code: (\d+)$/gm)].at(-1)?.[1] ?? 0;
  const output = text
    .slice(Math.max(0, text.search(/^(Output|Stdout): /m)))
    .replace(
      /^(Output|Stdout|Stderr): (\((empty|none)\))?|^(Error: \(none\)|(Exit Code|Signal|Background PIDs|Process Group PGID): .*)$/gm,
      "",
    );
  return { outcome: outcomeOfExit(code), output };
}

/** A session holds only a hash of its folder. The project's marker file, or the list of projects, has the path. */
async function foldersOf(path: string, hash: unknown): Promise<string[]> {
  const project = join(path, "../..");
  const marked = await readFile(join(project, ".project_root"), "utf8").catch(() => "");
  if (marked.trim()) return [marked.trim()];
  const registry = await readFile(join(project, "../../projects.json"), "utf8")
    .then(JSON.parse)
    .catch(objectOf);
  return Object.entries(objectOf(objectOf(registry).projects))
    .filter(([folder, name]) => name === basename(project) || sha256(folder) === hash)
    .map(([folder]) => folder);
}

function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
