import { styleText } from "node:util";
import type { ToolCall, ToolMessage } from "@shoal/agent/messages";
import { clip } from "@shoal/contracts/text";
import { parseExact, stringifyExact } from "@shoal/mcp-transport/exact-json";
import { printable, printableJson } from "../../terminal/output.ts";

const PREVIEW_CHARS = 200;

export interface DisplayOptions {
  quiet: boolean;
  json: boolean;
  /** Who speaks is shown: only on a terminal. */
  labels: boolean;
  /** Takes what belongs on stdout. */
  write(text: string): void;
}

export function warn(text: string): void {
  process.stderr.write(`shoal: ${printable(text)}\n`);
}

export function styled(style: "dim" | "green" | "cyan", text: string, stream: NodeJS.WriteStream): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text) : text;
}

/** Replies go to stdout and all else to stderr. No text of a model's or a tool's can steer the terminal. */
export class Display {
  #openLine: "none" | "blank" | "text" = "none";

  constructor(private readonly options: DisplayOptions) {}

  echo(input: string): void {
    if (this.options.labels)
      this.options.write(`${styled("green", "You:", process.stdout)} ${printable(input)}\n`);
  }

  replyText(delta: string): void {
    const { json, labels, write } = this.options;
    const text = printable(delta);
    if (json || !text) return;
    if (labels && this.#openLine === "none") write(`${styled("cyan", "Assistant:", process.stdout)} `);
    write(text);
    this.#openLine = text.endsWith("\n") ? "blank" : "text";
  }

  endReply(): void {
    if (this.#openLine === "text") this.options.write("\n");
    this.#openLine = "none";
  }

  endTurn(result: object): void {
    if (this.options.json) this.options.write(`${printableJson(result)}\n`);
    else if (this.options.labels) this.options.write("\n");
  }

  /** What is to be approved is shown whole, also when quiet. */
  toolCall({ name, arguments: given }: ToolCall, toApprove: boolean): void {
    if (toApprove) process.stderr.write(`→ ${name} ${visibleJson(given)}\n`);
    else this.note(preview(`→ ${name} ${given}`));
  }

  toolResult({ content }: ToolMessage): void {
    this.note(`  ${preview(content)}`);
  }

  note(text: string): void {
    if (!this.options.quiet) process.stderr.write(`${styled("dim", printable(text), process.stderr)}\n`);
  }

  /** What a slash command answers. */
  answer(text: string): void {
    process.stderr.write(`${printable(text)}\n`);
  }
}

function preview(text: string): string {
  const start = clip(text, PREVIEW_CHARS).replace(/\s+/g, " ");
  return text.length > PREVIEW_CHARS ? `${start}…` : start;
}

/** Characters that would hide or reorder a part of the arguments are spelled out. */
function visibleJson(json: string): string {
  const spelled = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return stringifyExact(parseExact(json.trim() || "{}")).replace(/[\p{Cc}\p{Cf}]/gu, spelled);
}
