// What a client writes to a hook's stdin, and what it wants back. Most of them follow Claude Code's names.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { ClientName } from "../connect/names.ts";

/** The server reads no more of a prompt or an output than its two ends. */
const END_CHARS = 10_000;
/** Codex has just written the command's record, with an output that it caps well below this. */
const CODEX_TAIL_BYTES = 2 * 1024 * 1024;
/** As Gemini CLI, Copilot and VS Code word it, near the end of a command's result. */
const EXIT_CODE = /(?:^Exit Code: |completed with exit code |^Command exited with code )(-?\d+)/gm;
/** The lines of a patch that name a file. */
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
const EDITING_TOOL = /edit|write|create|replace|patch|delete/i;

type Fields = Record<string, unknown>;

export interface Payload {
  /** The client's own name for the event. */
  eventName?: string;
  session?: string;
  folder: string;
  transcript?: string;
  prompt?: string;
  /** Set if the event is about a shell command that failed. */
  failure?: { command: string; output: string };
  /** The shell command that the event is about. */
  command?: string;
  /** The reply of `zoea_join` as JSON, if the event is about that tool. */
  joined?: string;
  /** The files that the event's tool call edits. */
  files: string[];
  /** The turn is about to end, and no hook has held it open yet. */
  mayHoldTurn: boolean;
  /** The client says whether a hook has. */
  reportsHolds: boolean;
  /** Cursor runs Claude Code's hooks too, beside its own. */
  fromCursor: boolean;
}

/** Never throws: whatever is missing or of another type counts as not given. */
export function parsePayload(client: ClientName, input: string): Payload {
  const fields = fieldsOf(input);
  const [workspace] = Array.isArray(fields.workspace_roots) ? fields.workspace_roots : [];
  // Gemini CLI puts the start-up hook's text before the first prompt.
  const prompt = textOf(fields.prompt)?.replace(/^<hook_context>.*?<\/hook_context>\s*/s, "");
  const [tool, toolInput] = [textOf(fields.tool_name), fieldsOf(fields.tool_input)];
  const eventName = textOf(fields.hook_event_name);
  return {
    eventName,
    session: textOf(fields.conversation_id ?? fields.session_id)?.slice(0, 256),
    // Cursor runs a user's hooks in ~/.cursor.
    folder: textOf(fields.cwd) ?? textOf(workspace) ?? (process.env.CURSOR_PROJECT_DIR || process.cwd()),
    transcript: textOf(fields.transcript_path),
    prompt: textOf(prompt) && ends(prompt ?? ""),
    failure: failureIn(client, fields),
    command: textOf(toolInput.command ?? fields.command),
    joined: tool?.endsWith("zoea_join") ? JSON.stringify(resultIn(fields)) : undefined,
    // VS Code runs a hook for every tool, whatever its matcher.
    files: tool && !EDITING_TOOL.test(tool) ? [] : filesIn(toolInput, fields.tool_input),
    mayHoldTurn:
      eventName === "stop"
        ? fields.status === "completed"
        : (eventName === "Stop" || eventName === "AfterAgent") && !fields.stop_hook_active,
    reportsHolds: "stop_hook_active" in fields,
    fromCursor: "cursor_version" in fields,
  };
}

/** The JSON that makes the client show `context` to its model. */
export function replyFor(
  client: ClientName,
  { eventName = "SessionStart" }: Payload,
  context: string,
): object {
  if (client === "cursor") return { continue: true, additional_context: context };
  const hookSpecificOutput = { hookEventName: eventName, additionalContext: context };
  return sharesCopilotHooks(client)
    ? { additionalContext: context, hookSpecificOutput }
    : { hookSpecificOutput };
}

/** The JSON that makes the client go on with its turn, with `reason` as the next prompt. */
export function holdingReply(client: ClientName, reason: string): object {
  if (client === "cursor") return { followup_message: reason };
  const block = { decision: "block", reason };
  return sharesCopilotHooks(client)
    ? { ...block, hookSpecificOutput: { hookEventName: "Stop", ...block } }
    : block;
}

/** The JSON that stops a shell command. */
export function denyingReply(client: ClientName, reason: string): object {
  if (client === "cursor") return { permission: "deny", user_message: reason, agent_message: reason };
  const denial = { permissionDecision: "deny", permissionDecisionReason: reason };
  return { ...denial, hookSpecificOutput: { hookEventName: "PreToolUse", ...denial } };
}

/** Copilot CLI and VS Code share one file of hooks, and each reads a reply in another place. */
function sharesCopilotHooks(client: ClientName): boolean {
  return client === "copilot" || client === "vscode";
}

/** A file's text from `offset` on, which counts from its end if negative. An unreadable file is empty. */
export function readFrom(file: string, offset: number): { text: string; size: number } {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const { size } = fstatSync(descriptor);
    const start = offset < 0 ? Math.max(0, size + offset) : Math.min(offset, size);
    const bytes = Buffer.alloc(size - start);
    readSync(descriptor, bytes, { position: start });
    return { text: bytes.toString(), size };
  } catch {
    return { text: "", size: 0 };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Copilot CLI gives a patch as the whole input. */
function filesIn(input: Fields, whole: unknown): string[] {
  const replacements = Array.isArray(input.replacements) ? input.replacements : [];
  const named = [input, ...replacements.map(fieldsOf)].flatMap(
    (each) => each.file_path ?? each.filePath ?? each.notebook_path ?? each.path ?? each.files,
  );
  const patch = textOf(input.command ?? input.patchText ?? input.input ?? whole) ?? "";
  const patched = [...patch.matchAll(PATCHED_FILE)].map(([, path]) => path?.trim());
  return [...named, ...patched].flatMap((file) => textOf(file) ?? []);
}

function resultIn(fields: Fields): unknown {
  return fields.tool_response ?? fields.tool_result ?? fields.tool_output;
}

function failureIn(client: ClientName, fields: Fields): Payload["failure"] {
  const command = textOf(fieldsOf(fields.tool_input).command);
  if (!command || fields.is_interrupt) return undefined;
  const error = textOf(fields.error ?? fields.error_message);
  const { output, exitCode } = error ? { output: error, exitCode: 1 } : outcomeIn(client, fields);
  return Number(exitCode) ? { command: ends(command), output: ends(output) } : undefined;
}

function outcomeIn(client: ClientName, fields: Fields): { output: string; exitCode: unknown } {
  const result = resultIn(fields);
  if (client === "codex") return { output: textOf(result) ?? "", exitCode: codexExitCode(fields) };
  if (client === "cursor") {
    const { exitCode, output, stdout, stderr } = fieldsOf(result);
    return { output: [output, stdout, stderr].filter(textOf).join("\n"), exitCode };
  }
  const { llmContent, text_result_for_llm, returnDisplay } = fieldsOf(result);
  const forModel = textOf(llmContent ?? text_result_for_llm ?? result) ?? "";
  const exitCode = [...forModel.slice(-500).matchAll(EXIT_CODE)].at(-1)?.[1];
  return { output: textOf(returnDisplay) ?? forModel.replace(/\n<shellId: [^\n]*>$/, ""), exitCode };
}

/** Codex gives a hook the output alone. The exit code is in its transcript. */
function codexExitCode({ transcript_path, tool_use_id }: Fields): unknown {
  const [transcript, id] = [textOf(transcript_path), textOf(tool_use_id)];
  if (!transcript || !id) return undefined;
  const record = readFrom(transcript, -CODEX_TAIL_BYTES)
    .text.split("\n")
    .findLast((line) => line.includes(`"${id}"`) && line.includes('"exit_code":'));
  const payload = fieldsOf(fieldsOf(record).payload);
  return fieldsOf(payload.item ?? payload).exit_code;
}

/** Some clients give an object as JSON text. */
function fieldsOf(value: unknown): Fields {
  try {
    const parsed = typeof value === "string" ? JSON.parse(value.replace(/^\uFEFF/, "")) : value;
    return typeof parsed === "object" && parsed !== null ? parsed : {};
  } catch {
    return {};
  }
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() ? value : undefined;
}

function ends(text: string): string {
  const kept = text.length > 2 * END_CHARS ? `${text.slice(0, END_CHARS)}\n${text.slice(-END_CHARS)}` : text;
  return kept.replaceAll("\0", "").toWellFormed();
}
