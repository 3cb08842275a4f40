import { hash } from "node:crypto";
import type { ImportItem, LaterPart } from "@shoal/contracts/memory/conversation";

/** The latest steps may still get their results, so they are always sent again. */
const UNSETTLED_STEPS = 20;

/** What was last stored of each thread, so that only what follows need be sent. */
export type Sent = Map<string, { cursor: string; messages: number; steps: number; digest: string }>;

type Lists = { messages?: unknown[]; steps?: unknown[] };

/** Nothing for an item that has no thread. */
export function threadKeyOf(item: ImportItem): string | undefined {
  const thread = (item.metadata as { upstream_thread_id?: unknown } | undefined)?.upstream_thread_id;
  return thread && Array.isArray((item as Lists).messages)
    ? JSON.stringify([item.source, thread])
    : undefined;
}

export function noteSent(sent: Sent, item: ImportItem, cursor: string): void {
  const { messages = [], steps = [] } = item as Lists;
  const counts = { messages: messages.length, steps: Math.max(0, steps.length - UNSETTLED_STEPS) };
  const key = threadKeyOf(item) as string;
  // The latest comes last.
  sent.delete(key);
  sent.set(key, { cursor, ...counts, digest: digestOfStart(item, counts) });
}

/** What the item has gained since it was sent. Nothing if it was not, or if anything before that has changed. */
export function laterPartOf(sent: Sent, item: ImportItem): LaterPart | undefined {
  const known = sent.get(threadKeyOf(item) ?? "");
  if (!known || known.digest !== digestOfStart(item, known)) return undefined;
  const { messages = [], steps = [] } = item as Lists;
  return {
    cursor: known.cursor,
    messages: messages.slice(known.messages),
    steps: steps.slice(known.steps),
    more: true,
  } as LaterPart;
}

function digestOfStart(item: ImportItem, counts: { messages: number; steps: number }): string {
  const { messages = [], steps = [] } = item as Lists;
  return hash(
    "sha256",
    JSON.stringify({
      ...item,
      messages: messages.slice(0, counts.messages),
      steps: steps.slice(0, counts.steps),
    }),
  );
}
