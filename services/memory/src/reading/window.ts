import { failure } from "@shoal/contracts";
import type { Db } from "@shoal/event-store";
import type { MemoryRow } from "../catalogue/tables.ts";
import type { Request } from "../types.ts";
import { fitting } from "./budget.ts";
import { type MessageRange, readMessageSizes } from "./messages.ts";
import { readOutline } from "./steps.ts";

/** How many messages and steps are shown on each side of a hit. */
const NEIGHBOURS = 5;

/** What is left to read: messages, and steps by their rank in `readOutline`. */
export interface Window extends MessageRange {
  /** How far into the first message. */
  offset: number;
  stepsFrom: number;
  stepsTo: number;
}

type Outline = Awaited<ReturnType<typeof readOutline>>;

/** What a request without a cursor asks for, of the revision `whole`. */
export async function windowOf(
  db: Db,
  row: MemoryRow,
  whole: MessageRange,
  request: Request<"retrieve">,
): Promise<Window> {
  const { around, step, count } = request;
  // Steps stand among the messages of the newest revision.
  const hasSteps =
    row.stepCount > 0 && (request.steps || step !== undefined) && whole.revision === row.revision;
  const outline = hasSteps ? await readOutline(db, row.space, row.id) : [];
  for (const each of outline) each.after = Math.min(each.after, whole.to);
  const stepsBefore = (place: number): number => outline.findLastIndex(({ after }) => after <= place) + 1;

  if (around === undefined && step === undefined) {
    const from = Math.min(request.from, whole.to);
    const to = Math.min(from + (count ?? whole.to), whole.to);
    // Each message brings the steps that follow it.
    return {
      ...whole,
      from,
      to,
      offset: 0,
      stepsFrom: from === 0 ? 0 : stepsBefore(from),
      stepsTo: stepsBefore(to),
    };
  }

  // In the sequence of messages and steps together.
  const hit =
    step === undefined ? (around as number) + stepsBefore(around as number) : positionOfStep(outline, step);
  if (step === undefined && (around as number) >= whole.to)
    throw failure("not_found", "not_found", `There is no such message. The last is ${whole.to - 1}.`);
  const cutAt = (position: number): { place: number; rank: number } => {
    const rank = outline.findLastIndex(({ after }, at) => after + at < position) + 1;
    return { place: Math.min(position - rank, whole.to), rank };
  };

  const reach = count ?? NEIGHBOURS;
  const [earliest, afterHit] = [cutAt(Math.max(0, hit - reach)), cutAt(hit + 1)];
  const sizes = await readMessageSizes(db, row.space, { ...whole, from: earliest.place, to: afterHit.place });
  for (const [offset, { after, bytes }] of outline.slice(earliest.rank, afterHit.rank).entries())
    sizes.splice(after - earliest.place + offset, 0, bytes);
  // What leads up to the hit must not push it off the first page.
  const room = Math.min(request.max_chars / 4, request.max_chars * 0.7 - (sizes.pop() ?? 0));
  const start = cutAt(hit - fitting(sizes.reverse(), room, (bytes) => bytes).length);
  const end = cutAt(hit + 1 + reach);
  return { ...whole, from: start.place, to: end.place, offset: 0, stepsFrom: start.rank, stepsTo: end.rank };
}

export function cursorOf({ revision, from, offset, to, stepsFrom, stepsTo }: Window): string {
  return [revision, from, offset, to, stepsFrom, stepsTo].join(":");
}

export function parseWindow(id: string, cursor: string): Window {
  const [revision = 0, from = 0, offset = 0, to = 0, stepsFrom = 0, stepsTo = 0] = cursor
    .split(":")
    .map(Number);
  return { id, revision, from, offset, to, stepsFrom, stepsTo };
}

function positionOfStep(outline: Outline, index: number): number {
  const rank = outline.findIndex((each) => each.index === index);
  if (rank === -1)
    throw failure("not_found", "not_found", `There is no such step. It has ${outline.length}.`);
  return rank + (outline[rank] as Outline[number]).after;
}
