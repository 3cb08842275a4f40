import type { Client } from "@shoal/contracts/client";
import type { Message } from "@shoal/contracts/memory/events";
import { titleOf } from "@shoal/contracts/memory/opening";
import type { OutputOf } from "@shoal/contracts/registry";

/** However long a conversation is, the page holds this many messages, and stops soon after this much text. */
export const WINDOW_MESSAGES = 50;
const WINDOW_CHARS = 500_000;
const BEFORE_HIT = 10;

/** A session without a title is named as in a list, from so many of its first messages. */
const OPENING = { count: 8, max_chars: 8000 };

export type Window = OutputOf<"memory_retrieve">;

interface Wanted {
  id: string;
  from?: number;
  hit?: number;
  step?: number;
}

/** From `from` on, or else around the message or step that is the hit. */
export async function readWindow(call: Client, wanted: Wanted, signal?: AbortSignal): Promise<Window> {
  const { id, from, step } = wanted;
  const read = (part: object): Promise<Window> =>
    call("memory_retrieve", { id, any_project: true, ...part }, { signal });
  const hit = wanted.hit ?? (step === undefined ? 0 : (await read({ step, count: 1, max_chars: 2000 })).from);
  let page = await readFrom(call, id, from ?? Math.max(0, hit - BEFORE_HIT), signal);
  const end = page.from + page.memory.messages.length;
  if (from === undefined && end <= hit && hit < page.message_count)
    page = await readFrom(call, id, hit, signal);
  if (page.memory.title) return page;
  const { messages } = (page.from === 0 ? page : await read({ ...OPENING, steps: false })).memory;
  page.memory.title = titleOf(messages.slice(0, OPENING.count) as Message[]);
  return page;
}

/** A reply may end early, even inside a message. The window never does. */
async function readFrom(call: Client, id: string, from: number, signal?: AbortSignal): Promise<Window> {
  const request = { id, any_project: true, max_chars: WINDOW_CHARS / 2 };
  const window = await call("memory_retrieve", { ...request, from, count: WINDOW_MESSAGES }, { signal });
  window.memory.steps ??= [];
  const { messages, steps } = window.memory;
  for (let { cursor } = window; cursor; ) {
    const next = await call("memory_retrieve", { ...request, cursor }, { signal });
    const last = messages.at(-1);
    if (next.continues && last) last.text += next.memory.messages.shift()?.text ?? "";
    const isFull =
      [...messages, ...steps].reduce((chars, { text }) => chars + text.length, 0) >= WINDOW_CHARS;
    steps.push(...(next.memory.steps ?? []));
    if (isFull && next.memory.messages.length > 0) break;
    messages.push(...next.memory.messages);
    cursor = next.cursor;
  }
  return window;
}
