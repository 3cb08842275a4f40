// A history is JSON Lines: an optional `{"_meta":…}` line, then one OpenAI-style message on each line.
import { isObject } from "@shoal/contracts/json";
import { linesOf } from "../arguments/words.ts";

const ROLES = ["system", "user", "assistant", "tool"] as const;

/** `/clear` leaves this line: what stands before it stays in the file, but is not sent again. */
export const CLEARED_LINE = '{"_cleared":true}';

export interface StoredCall {
  id: string;
  function: { name: string; arguments: string };
  type: "function";
  signature?: string;
}

export interface StoredMessage {
  role: (typeof ROLES)[number];
  /** Text, or parts such as `{"type":"text","text":"hi"}`. */
  content?: unknown;
  tool_calls?: StoredCall[];
  tool_call_id?: string;
  /** Providers want these two back in later turns. */
  reasoning_content?: string;
  signature?: string;
}

export interface ChatHistory {
  /** Every line as it was written, understood or not, so that a save loses nothing. */
  lines: string[];
  title?: string;
  messages: StoredMessage[];
  /** The numbers of the lines that hold no message. */
  skipped: number[];
}

export function parseHistory(text: string): ChatHistory {
  const history: ChatHistory = { lines: [], messages: [], skipped: [] };
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    // This also drops the byte order mark in the middle of two joined files.
    const line = written.trim();
    if (!line) continue;
    const meta = history.lines.length === 0 ? metaIn(line) : undefined;
    history.lines.push(line);
    if (meta) history.title = typeof meta.title === "string" ? meta.title : undefined;
    else if (line === CLEARED_LINE)
      history.messages = history.messages.filter(({ role }) => role === "system");
    else {
      const message = messageIn(line);
      if (message) history.messages.push(message);
      else history.skipped.push(index + 1);
    }
  }
  return history;
}

export function linesIn(text: string): string[] {
  return linesOf(text).map((line) => line.trim());
}

export function messageIn(line: string): StoredMessage | undefined {
  const object = objectIn(line);
  const role = ROLES.find((known) => known === String(object?.role).toLowerCase());
  if (!object || !role) return undefined;
  const calls = Array.isArray(object.tool_calls) ? object.tool_calls.filter(isCall) : [];
  return {
    role,
    content: object.content,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(typeof object.tool_call_id === "string" && { tool_call_id: object.tool_call_id }),
    ...(typeof object.reasoning_content === "string" && { reasoning_content: object.reasoning_content }),
    ...(typeof object.signature === "string" && { signature: object.signature }),
  };
}

export function textOf({ content }: StoredMessage): string {
  const partText = (part: unknown): string => {
    if (!isObject(part)) return String(part ?? "");
    return typeof part.text === "string" ? part.text : `[${part.type ?? "content"} left out]`;
  };
  return [content].flat().map(partText).join("\n");
}

/** The same lines under another title. Keys of `_meta` that other programs wrote are kept. */
export function withTitle(lines: string[], title: string): string[] {
  const meta = metaIn(lines[0] ?? "");
  return [JSON.stringify({ _meta: { ...meta, title, titleLocked: true } }), ...lines.slice(meta ? 1 : 0)];
}

export function metaIn(line: string): Record<string, unknown> | undefined {
  const meta = /^\{\s*"_meta"/.test(line) ? objectIn(line)?._meta : undefined;
  return isObject(meta) ? meta : undefined;
}

export function objectIn(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function isCall(call: unknown): call is StoredCall {
  return (
    isObject(call) &&
    typeof call.id === "string" &&
    isObject(call.function) &&
    typeof call.function.name === "string"
  );
}
