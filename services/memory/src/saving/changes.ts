import { isDeepStrictEqual } from "node:util";
import type { Header, MemoryEvent, Message } from "@shoal/contracts/memory/events";
import { writesOf } from "@shoal/contracts/memory/revisions";
import type { Step } from "@shoal/contracts/memory/steps";
import { isoTime, startOf } from "@shoal/contracts/time";
import { chainOf } from "../catalogue/identity.ts";
import type { Stored } from "../catalogue/rows.ts";
import type { Draft } from "./draft.ts";
import { changedSteps, indexedSteps, type KnownSteps } from "./steps.ts";

/** What a save does to one conversation or note. */
export interface Change {
  id: string;
  outcome: "added" | "updated" | "unchanged";
  header: Header;
  /** How many messages are written. */
  written: number;
  /** If there are any events, the first one saves `header`. */
  events: MemoryEvent[];
}

/** Messages, with their digests, for the places from `from` on. */
export interface Segment {
  from: number;
  messages: Message[];
  digests: string[];
}

/** The draft's messages from `from` on, or the next `limit` of them. */
export function segmentOf({ messages, digests }: Draft, from: number, limit = messages.length): Segment {
  return { from, messages: messages.slice(from, from + limit), digests: digests.slice(from, from + limit) };
}

/** With a `limit`, only that many of its messages are stored. */
export function create(draft: Draft, limit?: number): Change {
  const { id } = draft;
  const segments = draft.history.length > 0 ? revisionsOf(draft) : [segmentOf(draft, 0, limit)];
  const last = segments.at(-1) as Segment;
  const header = {
    ...draft.header,
    title: draft.header.title ?? draft.fallbackTitle,
    lastTime: lastTimeOf(
      draft.header,
      segments.flatMap(({ messages }) => messages),
    ),
    messageCount: last.from + last.messages.length,
    revision: segments.length,
    digest: last.digests.at(-1) as string,
  };
  const stored = segments.map((segment, index) => messagesStored(id, segment, index + 1));
  return {
    id,
    outcome: "added",
    header,
    written: header.messageCount,
    events: [saved(id, header), ...stored],
  };
}

function revisionsOf({ messages: newest, history }: Draft): Segment[] {
  const chain: string[] = [];
  return writesOf(newest, history).map(({ from, messages }) => {
    const digests = chainOf(messages, chain[from - 1]);
    for (const [offset, digest] of digests.entries()) chain[from + offset] = digest;
    return { from, messages, digests };
  });
}

/** Stores a segment. If it takes the place of any message, it makes a new revision. */
export function write({ id }: Stored, before: Header, segment: Segment, now: number): Change {
  const header = {
    ...touched(before, now),
    lastTime: lastTimeOf(before, segment.messages),
    messageCount: segment.from + segment.messages.length,
    revision: before.revision + (segment.from < before.messageCount ? 1 : 0),
    digest: segment.digests.at(-1) as string,
  };
  const events = [saved(id, header), messagesStored(id, segment, header.revision)];
  return { id, outcome: "updated", header, written: segment.messages.length, events };
}

/** Leaves the messages alone, and saves the header if it differs. */
export function relabel({ id, header: before }: Stored, after: Header, now: number): Change {
  if (isDeepStrictEqual(before, after))
    return { id, outcome: "unchanged", header: before, written: 0, events: [] };
  const header = touched(after, now);
  return { id, outcome: "updated", header, written: 0, events: [saved(id, header)] };
}

/** Adds to a change the steps that are news. They make no revision. */
export function withSteps(
  change: Change,
  offered: readonly Step[],
  known: KnownSteps | undefined,
  now: number,
): Change {
  const { id, outcome, header: before, events } = change;
  const steps = indexedSteps(changedSteps(offered, known), before.stepCount ?? 0, known);
  if (steps.length === 0) return change;
  const header = {
    ...(outcome === "unchanged" ? touched(before, now) : before),
    lastTime: lastTimeOf(before, steps),
    stepCount: steps.reduce((count, { index }) => Math.max(count, index + 1), before.stepCount ?? 0),
  };
  return {
    ...change,
    outcome: outcome === "added" ? "added" : "updated",
    header,
    events: [saved(id, header), ...events.slice(1), { type: "StepsStored", stream: id, data: { steps } }],
  };
}

function lastTimeOf({ time, lastTime = time }: Header, dated: readonly { timestamp?: string }[]): number {
  return dated.reduce(
    (latest, { timestamp }) => (timestamp ? Math.max(latest, startOf(timestamp)) : latest),
    Math.max(time, lastTime),
  );
}

function touched(header: Header, now: number): Header {
  return { ...header, metadata: { ...header.metadata, updated_at: isoTime(now) } };
}

function saved(stream: string, data: Header): MemoryEvent {
  return { type: "MemorySaved", stream, data };
}

function messagesStored(stream: string, segment: Segment, revision: number): MemoryEvent {
  return { type: "MessagesStored", stream, data: { ...segment, revision } };
}
