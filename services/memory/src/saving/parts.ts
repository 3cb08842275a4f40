import { failure } from "@shoal/contracts";
import type { Message } from "@shoal/contracts/memory/events";
import type { ImportOutcome } from "@shoal/contracts/memory/replies";
import type { Step } from "@shoal/contracts/memory/steps";
import type { Origin } from "@shoal/event-store";
import { z } from "zod";
import type { MemoryStore } from "../types.ts";
import { append } from "./commands.ts";
import { MAX_RANGES } from "./erased-copies.ts";
import { loadKnownSteps } from "./queries.ts";
import { changedSteps } from "./steps.ts";

/** Storing a row takes about as long as storing this many characters. */
export const ROW_COST = 600;

/** Where a conversation's next part goes. The client holds it, so any replica can take the part. */
const continuation = z.object({
  id: z.guid(),
  /** How many stored messages precede the part. */
  after: z
    .number()
    .int()
    .min(0)
    .max(2 ** 30),
  erased: z.object({ ranges: z.array(z.tuple([z.int(), z.int()])).max(MAX_RANGES), areKept: z.boolean() }),
});
export type Continuation = z.output<typeof continuation>;

export function cursorOf(next: Continuation): string {
  return Buffer.from(JSON.stringify(next)).toString("base64url");
}

export function continuationOf(cursor: string): Continuation {
  try {
    return continuation.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw failure(
      "invalid",
      "invalid_input",
      "cursor: must be the cursor that the part before was answered with",
    );
  }
}

/** In characters of text. */
export function costOf(row: Message | Step): number {
  return ROW_COST + row.text.length + (("output" in row && row.output?.length) || 0);
}

export interface Rest {
  id: string;
  person: string;
  after: number;
  messages: readonly Message[];
  steps: readonly Step[];
}

/**
 * Appends messages and then steps, a commit for each part, so that other callers never wait long. Whatever a crash
 * leaves is the start of the conversation, which the next import completes.
 */
export async function appendInParts(
  store: MemoryStore,
  { id, person, after, messages, steps }: Rest,
  origin: Origin,
): Promise<ImportOutcome> {
  const results: ImportOutcome[] = [];
  const appendPart = async (part: { messages: Message[]; steps: Step[] }): Promise<void> => {
    results.push(await store.execute(append, { id, person, after, ...part, keepsNewer: true }, origin));
    after += part.messages.length;
  };
  const { scheduler } = store.database;
  await scheduler.bulk(messages, costOf, (part) => appendPart({ messages: part, steps: [] }));
  const news =
    steps.length === 0 ? [] : changedSteps(steps, await loadKnownSteps(store.db, origin.space, id));
  await scheduler.bulk(news, costOf, (part) => appendPart({ messages: [], steps: part }));
  // An empty part still learns whether the conversation is there.
  if (results.length === 0) await appendPart({ messages: [], steps: [] });
  const outcome = results.some((result) => result.outcome === "updated") ? "updated" : "unchanged";
  return { ...results.at(-1), outcome };
}
