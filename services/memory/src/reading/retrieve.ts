import { clipAsJson, failure, ShoalError } from "@shoal/contracts";
import type { Message, StoredStep } from "@shoal/contracts/memory/events";
import type { Memory, ShownStep } from "@shoal/contracts/memory/replies";
import type { Db } from "@shoal/event-store";
import { and, eq } from "drizzle-orm";
import { resolveId } from "../catalogue/ids.ts";
import { isRemembered } from "../catalogue/queries.ts";
import { type MemoryRow, memories } from "../catalogue/tables.ts";
import { attributionOf, NOT_FOUND, readableBy, type Viewer } from "../catalogue/visibility.ts";
import { historyOf } from "../notes/history.ts";
import type { Reply, Request } from "../types.ts";
import { ENVELOPE_CHARS, fitting, sizeOf } from "./budget.ts";
import { type MessageRange, rangeOf, readRanges } from "./messages.ts";
import { readSteps } from "./steps.ts";
import { cursorOf, parseWindow, type Window, windowOf } from "./window.ts";

const MAX_BYTES_PER_CHAR = 3;
const MIN_TEXT_CHARS = 100;

/** Where a page starts: a range, and how far into its first message. */
interface Bookmark extends MessageRange {
  offset: number;
}

export async function retrieve(
  db: Db,
  viewer: Viewer,
  given: Request<"retrieve">,
): Promise<Reply<"retrieve">> {
  const request = withHitFromId(given);
  const { project_id, any_project, memory_status, max_chars } = request;
  const id = await resolveId(db, viewer, request.id);
  const [row] = await db
    .select()
    .from(memories)
    .where(and(eq(memories.id, id), readableBy(viewer), isRemembered));
  if (!row || !showsActive(memory_status)) throw new ShoalError(NOT_FOUND.refused);
  if (row.project !== project_id && !any_project)
    throw failure("not_found", "not_found", "This id belongs to another project. Name it in project_id.");

  const resumed = request.cursor === undefined ? undefined : parseWindow(id, request.cursor);
  const whole = await revisionOf(db, row, resumed?.revision ?? request.revision ?? row.revision);
  const start = resumed
    ? { ...resumed, from: Math.min(resumed.from, whole.to), to: Math.min(resumed.to, whole.to) }
    : await windowOf(db, row, whole, request);

  const header = await headerOf(db, viewer, row, whole, max_chars);
  const { messages, steps, next } = await readWindow(
    db,
    viewer.space,
    start,
    max_chars - ENVELOPE_CHARS - sizeOf(header),
  );
  return {
    id,
    memory: { ...header, messages, ...(steps.length > 0 && { steps }) },
    revision: whole.revision,
    message_count: whole.to,
    ...(row.stepCount > 0 && { step_count: row.stepCount }),
    from: start.from,
    ...(start.offset > 0 && { continues: true }),
    cursor: next ? cursorOf(next) : null,
  };
}

/** A hit is cited as `ID#12`, or as `ID#s3` if it is a step. */
function withHitFromId(request: Request<"retrieve">): Request<"retrieve"> {
  const [, id = request.id, isStep, number] = /^(.+)#(s)?(\d{1,9})$/.exec(request.id) ?? [];
  const read = { ...request, id, ...(number && { [isStep ? "step" : "around"]: Number(number) }) };
  if ([read.from > 0, read.around !== undefined, read.step !== undefined].filter(Boolean).length > 1)
    throw failure("invalid", "invalid_input", "from, around, step: Give only one of them.");
  return read;
}

/** Messages and steps in the order in which they took place, while they fit. */
async function readWindow(
  db: Db,
  space: string,
  start: Window,
  maxChars: number,
): Promise<{ messages: Message[]; steps: ShownStep[]; next?: Window }> {
  let room = Math.max(maxChars, MIN_TEXT_CHARS);
  const stepRange = { id: start.id, from: start.stepsFrom, to: start.stepsTo, order: "asTold" } as const;
  const [page, stored] = await Promise.all([
    readPage(db, space, start, room),
    readSteps(db, space, stepRange, room * MAX_BYTES_PER_CHAR),
  ]);
  const [messages, steps] = [[] as Message[], [] as ShownStep[]];
  const next = { ...start };
  while (next.from < next.to || next.stepsFrom < next.stepsTo) {
    const [message, step] = [page.messages[messages.length], stored[steps.length]];
    const isFirst = messages.length + steps.length === 0;
    // A cursor may claim more than there is.
    if (isFirst && !message && !step) break;
    const isStepNext =
      next.stepsFrom < next.stepsTo && (next.from >= next.to || (step ? step.after <= next.from : !isFirst));
    const entry = isStepNext ? step && shownStep(step, isFirst ? room : Number.POSITIVE_INFINITY) : message;
    if (!entry || (!isFirst && sizeOf(entry) > room)) return { messages, steps, next };
    room -= sizeOf(entry);
    if ("role" in entry) {
      messages.push(entry);
      if (page.next?.offset) return { messages, steps, next: { ...next, offset: page.next.offset } };
      Object.assign(next, { from: next.from + 1, offset: 0 });
    } else {
      steps.push(entry);
      next.stepsFrom++;
    }
  }
  return { messages, steps };
}

/** Only a step that is larger than a whole page is cut. */
function shownStep({ key: _, ...step }: StoredStep, maxChars: number): ShownStep {
  if (sizeOf(step) <= maxChars) return step;
  const share = Math.max(Math.floor((maxChars - ENVELOPE_CHARS) / 10), 20);
  const cut = (text: string | undefined, shares: number): string | undefined =>
    text && clipAsJson(text, shares * share);
  return {
    ...step,
    text: cut(step.text, step.output ? 3 : 7) as string,
    output: cut(step.output, 4),
    purpose: cut(step.purpose, 1),
    ref: cut(step.ref, 1),
    files: step.files && fitting(step.files, share),
    truncated: true,
  };
}

/** Everything is active: nothing is ever held for review. */
export function showsActive(status: Request<"retrieve">["memory_status"]): boolean {
  return status === "active" || status === "all";
}

/** Whole messages while they fit; a message that fits on no page is cut. */
export async function readPage(
  db: Db,
  space: string,
  start: Bookmark,
  maxChars: number,
): Promise<{ messages: Message[]; next?: Bookmark }> {
  const room = Math.max(maxChars, MIN_TEXT_CHARS);
  const [[opening, ...others] = []] = await readRanges(
    db,
    space,
    [start],
    (room + start.offset) * MAX_BYTES_PER_CHAR,
  );
  if (!opening) return { messages: [] };
  const first = { ...opening, text: opening.text.slice(start.offset) };
  const messages = fitting([first, ...others], room);
  if (messages.length === 0) {
    const text = clipAsJson(first.text, Math.max(room - sizeOf({ ...first, text: "" }), MIN_TEXT_CHARS));
    if (text !== first.text)
      return { messages: [{ ...first, text }], next: { ...start, offset: start.offset + text.length } };
    messages.push(first);
  }
  const from = start.from + messages.length;
  return { messages, next: from < start.to ? { ...start, from, offset: 0 } : undefined };
}

async function revisionOf(db: Db, { id, space, ...row }: MemoryRow, revision: number): Promise<MessageRange> {
  if (revision === row.revision) return { id, revision, from: 0, to: row.messageCount };
  const range = revision < row.revision && (await rangeOf(db, space, id, { revision }));
  if (range) return range;
  throw failure("not_found", "not_found", `There is no such revision. The newest is ${row.revision}.`);
}

async function headerOf(
  db: Db,
  viewer: Viewer,
  row: MemoryRow,
  range: MessageRange,
  maxChars: number,
): Promise<Omit<Memory, "messages">> {
  const { id, source, timestamp, title, key } = row;
  const metadata = sizeOf(row.metadata) > maxChars / 2 ? (row.briefMetadata ?? row.metadata) : row.metadata;
  const header = { id, ...attributionOf(row), source, timestamp, ...(title && { title }), metadata };
  if (row.kind === "conversation") return header;
  return {
    ...header,
    kind: "note",
    ...(key && { key }),
    history: await historyOf(db, viewer, row, range.revision, maxChars / 3),
  };
}
