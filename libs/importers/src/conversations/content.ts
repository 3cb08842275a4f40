import { MAX_MESSAGE_BYTES, MAX_TITLE_CHARS } from "@shoal/contracts/memory/limits";
import { withoutPrivate } from "@shoal/contracts/memory/private";
import type { Step } from "@shoal/contracts/memory/steps";
import { clip } from "@shoal/contracts/text";
import type { SourceConversation, Turn } from "./format.ts";
import { withoutShoalContext } from "./markup.ts";
import { absolute, MAX_CHARS, type StepContext } from "./steps/context.ts";
import { StepList } from "./steps/steps.ts";

/** Fits a message whatever its characters are, with room for the masks that the service may put in. */
const PIECE_CHARS = MAX_MESSAGE_BYTES / 4;
const OWN_TITLE_CHARS = 100;
/** A shorter prompt, such as "continue", makes a title only if the next few are no better. */
const TELLING_CHARS = 12;
const PROMPTS_TRIED = 3;

export interface ContentOptions extends Omit<StepContext, "clean"> {
  mask(text: string): string;
  keepsSteps: boolean;
}

/** What is stored of a draft. The service itself masks messages, and drops their private parts. */
export function contentOf(
  draft: SourceConversation,
  options: ContentOptions,
): { title?: string; messages: Turn[]; steps: Step[] } {
  const clean = (text: string): string => options.mask(withoutPrivate(withoutShoalContext(text)));
  const messages: Turn[] = [];
  const list = new StepList({ ...options, clean });
  let latest: string | undefined;
  for (const event of draft.timeline) {
    latest = event.timestamp ?? latest;
    if ("role" in event)
      for (const text of piecesOf(withoutShoalContext(event.text)))
        messages.push({ ...event, text, timestamp: latest });
    else if (options.keepsSteps)
      list.add(
        {
          ...event,
          timestamp: latest,
          folder: absolute(event.folder ?? "", draft.folders?.[0]).slice(0, MAX_CHARS.name),
        },
        messages.length,
      );
  }
  const title = clip(clean(draft.title ?? "").trim(), MAX_TITLE_CHARS) || titleOf(messages, clean);
  return { title, messages, steps: list.steps };
}

function titleOf(messages: Turn[], clean: (text: string) => string): string | undefined {
  const prompts = messages
    .filter(({ role, kind }) => role === "user" && (!kind || kind === "command"))
    .slice(0, PROMPTS_TRIED);
  let best = "";
  for (const { text } of prompts) {
    const topic = topicOf(clean(text));
    if (topic.length > best.length) best = topic;
    if (best.length >= TELLING_CHARS) break;
  }
  if (best.length <= OWN_TITLE_CHARS) return best || undefined;
  return `${clip(best, OWN_TITLE_CHARS).replace(/ \S{0,20}$/, "")}…`;
}

/** A line that only introduces a document, as "Implement the following plan:" does, gives way to its heading. */
function topicOf(prompt: string): string {
  const lines = clip(prompt, 2000)
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /\p{L}/u.test(line) && !/^(```|<\/?[\w-]+>$)/.test(line));
  const [first = "", ...rest] = lines;
  if (!/[:：]$/.test(first) && !first.startsWith("#")) return lines.join(" ");
  const headings = lines
    .filter((line) => /^#+ /.test(line))
    .map((line) => line.replace(/^#+ +(plan\b\W*)?/i, ""));
  const heading =
    /^#+ /.test(rest[0] ?? "") || first.startsWith("#")
      ? headings.find((each) => each.length >= TELLING_CHARS)
      : undefined;
  return heading ?? (/following plan:$/.test(first) ? rest : lines).join(" ");
}

/** A text that is too long for one message becomes several. Cuts prefer a paragraph's end, to keep a key whole. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  let rest = text;
  if (Buffer.byteLength(text) > MAX_MESSAGE_BYTES) {
    // The service sees one piece at a time, and would miss a tag that opened in another.
    rest = withoutPrivate(text);
    rest = withoutPrivate(text);
    while (rest.length > PIECE_CHARS) {
      const most = clip(rest, PIECE_CHARS);
      const gaps = ["\n\n", "\n", " "].map((gap) => most.lastIndexOf(gap));
      const end = gaps.find((at) => at > PIECE_CHARS / 2) ?? most.length;
      pieces.push(rest.slice(0, end));
      rest = rest.slice(end);
    }
  }
  return [...pieces, rest].map((piece) => piece.trim()).filter(Boolean);
}
