import { isObject } from "@shoal/contracts/json";
import { HOUR_MS } from "@shoal/contracts/time";
import { type SourceConversation, SUBAGENT, type TranscriptFormat, type Turn } from "../format.ts";
import { type Json, joinedTextOf, listOf, objectOf, stringOf, textsOf, timestampOf } from "../json.ts";
import { elementIn, withoutElements } from "../markup.ts";
import { answered, Recorder } from "../recorder.ts";
import type { Occasion, Todo } from "../steps/actions.ts";
import { actionOf } from "../steps/tools.ts";
import { linesOfSubagent, subagentLineIn } from "./claude-code-subagents.ts";

const INJECTED_ELEMENTS = ["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"];
const NOT_TYPED =
  /^\s*(<(command-|local-command-|bash-(input|stdout|stderr)>|(task|agent)-notification>|teammate-message|user-prompt-submit-hook>)|\[Request interrupted)/;
const REFUSED =
  /^(The user doesn't want to|Permission (for this|to use)|The agent proposed a plan that was rejected|User rejected|\[Request interrupted)/;
/** How many queued prompts a prompt is compared with. */
const MAX_QUEUED = 100;
/** `claude -p` is `sdk-cli`, and people type that too. */
const AUTOMATED = /^(sdk-(?!cli)|mcp$|.*github-action)/;

export const claudeCode: TranscriptFormat = {
  recognises: (line) => isObject(line) && "sessionId" in line && "uuid" in line && "type" in line,

  async readAll(lines, file) {
    if (/[/\\](subagents[/\\].+|agent-[\da-f]+\.jsonl)$/.test(file.path)) return SUBAGENT;
    const session = new SessionReader();
    for await (const line of lines) {
      const agent = stringOf(objectOf(line.toolUseResult).agentId);
      if (agent) for await (const own of linesOfSubagent(agent, file)) session.readSubagent(own);
      session.read(line);
    }
    return session.draft();
  },
};

class SessionReader {
  private readonly recorder = new Recorder();
  private readonly queue = new PromptQueue();
  private readonly seen = new Set<unknown>();
  private readonly folders = new Set<string>();
  private readonly branches: string[] = [];
  private readonly titles: { custom?: unknown; generated?: unknown; summaries: Json[] } = { summaries: [] };
  private readonly tasks = new Map<unknown, Todo>();
  private thread?: string;
  private forkedFrom?: string;
  private automated = false;
  /** The id of the last command that the person ran with `!`. */
  private ownCommand?: string;

  read(line: Json): void {
    if (typeof line.cwd === "string") this.folders.add(line.cwd);
    const ofSubagent = subagentLineIn(line);
    if (ofSubagent) this.readSubagent(ofSubagent);
    if (line.isSidechain || (line.uuid !== undefined && this.seen.has(line.uuid))) return;
    this.seen.add(line.uuid);
    if (line.type === "custom-title") this.titles.custom = line.customTitle;
    else if (line.type === "ai-title") this.titles.generated = line.aiTitle;
    else if (line.type === "summary") this.titles.summaries.push(line);
    else if (line.type !== "progress" && !line.isApiErrorMessage) this.readEvent(line);
  }

  /** Takes only its edits. One may be read twice, from a progress report and from the subagent's file. */
  readSubagent(line: Json): void {
    const [timestamp, folder] = [timestampOf(line.timestamp), stringOf(line.cwd)];
    for (const block of listOf(objectOf(line.message).content).map(objectOf)) {
      if (block.type === "tool_use" && !this.recorder.actionOf(block.id)) {
        const action = actionOf(block.name, block.input, { id: stringOf(block.id), timestamp, folder });
        if (action?.type !== "edit") continue;
        this.recorder.act(action);
        if (folder) this.folders.add(folder);
      } else if (block.type === "tool_result" && this.recorder.actionOf(block.tool_use_id)?.type === "edit") {
        const output = outputIn(joinedTextOf(block.content));
        const outcome = !block.is_error ? "ok" : REFUSED.test(output) ? "rejected" : "failed";
        this.recorder.finish(block.tool_use_id, { outcome, output });
      }
    }
  }

  draft(): SourceConversation {
    const { custom, generated, summaries } = this.titles;
    // A file may open with the summaries of other sessions.
    const summary = summaries.findLast(({ leafUuid }) => !leafUuid || this.seen.has(leafUuid))?.summary;
    const { abandoned, provisional } = this.queue.end();
    return {
      source: "claude-code",
      thread: this.thread,
      forkedFrom: this.forkedFrom,
      title: stringOf(custom) ?? stringOf(generated) ?? stringOf(summary),
      folders: [...this.folders],
      branches: this.branches,
      automated: this.automated,
      provisional,
      timeline: [...this.recorder.timeline.filter((event) => !this.queue.delivered.has(event)), ...abandoned],
    };
  }

  private readEvent(line: Json): void {
    const at = {
      id: stringOf(line.uuid),
      timestamp: timestampOf(line.timestamp),
      folder: stringOf(line.cwd),
    };
    const { content, model } = objectOf(line.message);
    const attachment = objectOf(line.attachment);
    if (line.type === "assistant" && model !== "<synthetic>") this.readReply(line, content, at);
    else if (line.isCompactSummary)
      this.recorder.act({ type: "summary", text: summaryIn(joinedTextOf(content)), ...at });
    else if (line.type === "user") this.readPrompt(line, content, at);
    else if (line.subtype === "local_command") this.readMarkup(stringOf(line.content) ?? "", at);
    else if (line.type === "pr-link")
      this.recorder.act({ type: "pull_request", outcome: "ok", output: stringOf(line.prUrl), ...at });
    else if (line.type === "queue-operation") {
      const text = joinedTextOf(line.content);
      this.readNotification(text);
      for (const turn of this.queue.apply(line.operation, text, at.timestamp)) this.recorder.say(turn);
    } else if (
      attachment.type === "queued_command" &&
      attachment.commandMode === "prompt" &&
      isFromPerson(attachment)
    )
      this.sayTyped(typed(attachment.prompt), at);
  }

  private noteSession(line: Json): void {
    const [session, branch] = [stringOf(line.sessionId), stringOf(line.gitBranch)];
    // A resumed session opens with lines that carry the id of the one before.
    if (this.thread && session && session !== this.thread) this.forkedFrom = this.thread;
    this.forkedFrom = stringOf(objectOf(line.forkedFrom).sessionId) ?? this.forkedFrom;
    this.thread = session ?? this.thread;
    if (branch) this.branches.push(branch);
    this.automated = AUTOMATED.test(stringOf(line.entrypoint) ?? "");
  }

  private readReply(line: Json, content: unknown, at: Occasion): void {
    this.noteSession(line);
    this.queue.noteReply();
    this.recorder.say({ role: "assistant", text: joinedTextOf(content), timestamp: at.timestamp });
    for (const { type, id, name, input } of listOf(content).map(objectOf)) {
      if (type !== "tool_use") continue;
      this.recorder.call(name, input, { ...at, id: stringOf(id) });
      const { taskId, status } = objectOf(input);
      const task = name === "TaskUpdate" && status ? this.tasks.get(taskId) : undefined;
      if (task) this.setTask(taskId, { ...task, done: status === "completed" || status === "deleted" }, at);
    }
  }

  private readPrompt(line: Json, content: unknown, at: Occasion): void {
    for (const block of listOf(content).map(objectOf))
      if (block.type === "tool_result") this.readResult(block, objectOf(line.toolUseResult), at);
    for (const text of textsOf(content)) this.readNotification(text);
    if (!isFromPerson(line)) return;
    this.noteSession(line);
    for (const text of textsOf(content)) this.readMarkup(text, at);
    this.sayTyped(typed(content), at);
  }

  private sayTyped(text: string, { timestamp }: Occasion, kind?: Turn["kind"]): void {
    if (text.trim()) this.queue.noteDelivery(text);
    this.recorder.say({ role: "user", text, timestamp, ...(kind && { kind }) });
  }

  /** A slash command, or a shell command after `!`. */
  private readMarkup(text: string, at: Occasion): void {
    if (!NOT_TYPED.test(text)) return;
    const [args, command] = [elementIn(text, "command-args")?.trim(), elementIn(text, "bash-input")];
    if (args) this.sayTyped(`${elementIn(text, "command-name") ?? ""} ${args}`, at, "command");
    if (command) {
      this.queue.noteDelivery(command);
      this.ownCommand = at.id;
      this.recorder.act({ type: "command", command, purpose: "Run by the user", ...at });
    }
    const streams = ["bash-stdout", "bash-stderr"].flatMap((tag) => elementIn(text, tag) ?? []);
    if (streams.length > 0) this.recorder.finish(this.ownCommand, { output: streams.join("\n") });
  }

  /** Work in the background has ended. */
  private readNotification(text: string): void {
    if (!/^\s*<(task|agent)-notification>/.test(text)) return;
    const id = elementIn(text, "task-id") ?? elementIn(text, "agent-id");
    const isOk =
      elementIn(text, "status") === "completed" && !/exit code [1-9]/.test(elementIn(text, "summary") ?? "");
    const output = elementIn(text, "result") ?? this.recorder.actionOf(id)?.output;
    this.recorder.finish(id, { outcome: isOk ? "ok" : "failed", output });
  }

  private readResult({ tool_use_id: id, content, is_error }: Json, details: Json, at: Occasion): void {
    const tool = this.recorder.toolOf(id);
    const text = joinedTextOf(content);
    const task = objectOf(details.task);
    const background = details.backgroundTaskId ?? (details.isAsync ? details.agentId : undefined);
    if (is_error && REFUSED.test(text)) {
      this.recorder.finish(id, { outcome: "rejected" });
      this.recorder.recover("correction", feedbackIn(text), at.timestamp);
    } else if (tool === "AskUserQuestion" || details.answers)
      this.recorder.recover("answer", answersIn(details, text), at.timestamp);
    else if (tool === "TaskCreate")
      this.setTask(task.id, { text: stringOf(task.subject) ?? "", done: false }, at);
    else if (background) this.recorder.alias(background, id);
    else if (task.status === "completed" || task.status === "failed") {
      const outcome = task.exitCode || task.status === "failed" ? "failed" : "ok";
      this.recorder.finish(task.task_id, { outcome, output: stringOf(task.result) ?? stringOf(task.output) });
    } else if (text.startsWith("<tool_use_error>Sibling tool call")) this.recorder.cancel(id);
    else if (this.recorder.actionOf(id))
      this.recorder.finish(id, { outcome: is_error ? "failed" : "ok", output: outputIn(text) });
    // Newer versions keep a plan in a file, and give it only once it is approved.
    if (tool === "ExitPlanMode" && typeof details.plan === "string")
      this.recorder.act({ type: "plan", text: details.plan, outcome: "ok", ...at });
  }

  /** Tasks are made one at a time. Together they are the to-do list, which starts anew when all are done. */
  private setTask(id: unknown, task: Todo, at: Occasion): void {
    if (!task.text) return;
    if (!this.tasks.has(id) && [...this.tasks.values()].every(({ done }) => done)) this.tasks.clear();
    this.tasks.set(id, task);
    this.recorder.act({ type: "todos", todos: [...this.tasks.values()].slice(-100), ...at });
  }
}

/**
 * What a person types while the model works goes into a queue. Some of it is later written as a prompt, and some
 * reaches the model with no other trace. A prompt takes its place in the timeline when it leaves the queue, so
 * that a session that is still running only grows at its end.
 */
class PromptQueue {
  /** Those that were also written as prompts. */
  readonly delivered = new Set<unknown>();
  private waiting: Turn[] = [];
  private justLeft: Turn[] = [];
  /** Taken back into the editor, and perhaps sent from there. */
  private recalled: Turn[] = [];

  /** Returns the prompts that leave the queue. */
  apply(operation: unknown, text: string, timestamp?: string): Turn[] {
    if (operation === "enqueue") {
      const isTyped = !/^(\/[\w:-]+\s*$|\{"task_id")/.test(text);
      this.waiting.push({ role: "user", kind: "queued", text: isTyped ? typed(text).trim() : "", timestamp });
      return [];
    }
    const named = text ? this.waiting.findIndex((turn) => turn.text === typed(text).trim()) : -1;
    const left = this.waiting.splice(Math.max(named, 0), named >= 0 || !text ? 1 : 0);
    (operation === "popAll" ? this.recalled : this.justLeft).push(...left);
    return left;
  }

  noteReply(): void {
    this.justLeft = [];
  }

  noteDelivery(prompt: string): void {
    const isIn = ({ text }: Turn): boolean => text !== "" && `\n${prompt.trim()}\n`.includes(`\n${text}\n`);
    const copies = [...this.justLeft.slice(-MAX_QUEUED), ...this.recalled.splice(0)].filter(isIn);
    for (const turn of copies) this.delivered.add(turn);
    if (copies.length > 0) return;
    this.waiting.unshift(...this.waiting.splice(0, MAX_QUEUED).filter((turn) => !isIn(turn)));
  }

  /** A prompt that has waited for an hour will never be delivered. */
  end(): { abandoned: Turn[]; provisional: boolean } {
    const prompts = this.waiting.filter(({ text }) => text);
    const abandoned = prompts.filter(
      ({ timestamp = "" }) => !(Math.abs(Date.now() - Date.parse(timestamp)) < HOUR_MS),
    );
    return { abandoned, provisional: abandoned.length < prompts.length };
  }
}

function isFromPerson({ isMeta, origin }: Json): boolean {
  return !isMeta && (objectOf(origin).kind ?? "human") === "human";
}

function typed(content: unknown): string {
  return textsOf(content)
    .map((text) => withoutElements(text, INJECTED_ELEMENTS))
    .filter((text) => !NOT_TYPED.test(text))
    .join("\n");
}

function feedbackIn(refusal: string): string | undefined {
  const said = /(?:the user said|reason for the rejection):\s*(.*)/is.exec(typed(refusal))?.[1];
  return said?.startsWith("The user wants to clarify")
    ? undefined
    : said?.split("\n\nNote: The user's next message")[0];
}

function answersIn({ answers, annotations }: Json, text: string): string {
  const noteOn = (question: string): unknown => objectOf(objectOf(annotations)[question]).notes;
  if (isObject(answers))
    return answered(
      Object.entries(answers).map(([question, answer]) => [question, [answer, noteOn(question)].flat()]),
    );
  return answered(
    [...text.slice(0, 20_000).matchAll(/"([^"]{1,2000})"="(.{1,9999}?)"(?=, "|\. |\.?$)/gs)].map(
      ([, question, answer]) => [question, answer],
    ),
  );
}

function outputIn(result: string): string {
  return withoutElements(result, ["system-reminder", "usage"]).replace(
    /^Exit code \d+\n|<\/?tool_use_error>|^(Shell cwd was reset to|agentId: \w+ \().*/gm,
    "",
  );
}

/** Without the client's own words around it, and the model's notes before it. */
function summaryIn(text: string): string {
  const start = /\n(Summary:|<summary>)\n|^This session is being continued.*\n(?![\s\S]*\nSummary:\n)/.exec(
    text,
  );
  const summary = start ? text.slice(start.index + start[0].length) : text;
  return (
    summary.split(
      /\n(?:If you need specific details from before|Please continue the conversation from)/,
    )[0] ?? ""
  );
}
