import type { Recorded } from "@shoal/contracts";
import type {
  MemoryErased,
  MemoryEvent,
  MessagesStored,
  RepoSharingChosen,
  StoredStep,
} from "@shoal/contracts/memory/events";
import { startOf } from "@shoal/contracts/time";
import { insertInto, isOneOf, type Projection, replacing, type Tx } from "@shoal/event-store";
import { and, eq, sql } from "drizzle-orm";
import { stepDigestOf } from "./identity.ts";
import { fileNameOf, rowOf } from "./rows.ts";
import {
  erasures,
  type MemoryRow,
  type MessageRow,
  memories,
  messages,
  type StepRow,
  sharedRepos,
  steps,
  tombstones,
} from "./tables.ts";
import { authorOf } from "./visibility.ts";

const NEWER_HEADER_WINS = replacing(memories, [memories.id, memories.space]);
const NEWER_STEP_WINS = replacing(steps, [steps.id, steps.space, steps.index]);

/** The net effect of a batch of events on one stream. */
interface StreamUpdate {
  id: string;
  /** Set if all that was stored before the batch is erased. */
  erasure?: MemoryErased["data"];
  row?: MemoryRow;
  /** Its newest header says when it was last active. Those of 0.2.1 do not. */
  hasLastTime?: boolean;
  messages: MessageRow[];
  /** By index. */
  steps: Map<number, StepRow>;
  forgottenAt?: number;
}

export const catalogue: Projection<MemoryEvent> = {
  name: "catalogue",
  version: 4,
  tables: [memories, messages, steps, tombstones, erasures, sharedRepos],
  apply(tx, space, events) {
    const byStream = new Map<string, StreamUpdate>();
    for (const event of events) {
      if (event.type === "RepoSharingChosen") chooseSharing(tx, space, event);
      else
        byStream.set(
          event.stream,
          evolve(byStream.get(event.stream) ?? noUpdate(event.stream), event, space),
        );
    }
    const updates = [...byStream.values()];
    erase(
      tx,
      space,
      updates.filter(({ erasure }) => erasure),
    );
    tx.send(
      insertInto(
        memories,
        updates.flatMap(({ row }) => row ?? []),
        NEWER_HEADER_WINS,
      ),
    );
    tx.send(
      insertInto(
        messages,
        updates.flatMap((update) => update.messages),
      ),
    );
    tx.send(
      insertInto(
        steps,
        updates.flatMap((update) => [...update.steps.values()]),
        NEWER_STEP_WINS,
      ),
    );
    deriveLastTime(
      tx,
      space,
      updates.filter((each) => !each.hasLastTime && (each.row || each.messages.length > 0)),
    );
    for (const { id, forgottenAt } of updates) {
      if (forgottenAt === undefined) continue;
      tx.send(
        tx
          .update(memories)
          .set({ forgottenAt })
          .where(and(eq(memories.id, id), eq(memories.space, space))),
      );
    }
  },
};

function noUpdate(id: string): StreamUpdate {
  return { id, messages: [], steps: new Map() };
}

function evolve(
  update: StreamUpdate,
  event: Recorded<Exclude<MemoryEvent, RepoSharingChosen>>,
  space: string,
): StreamUpdate {
  switch (event.type) {
    case "MemorySaved":
    case "MemoryRestored":
      update.row = rowOf(space, event.stream, event.data);
      update.hasLastTime = event.data.lastTime !== undefined;
      update.forgottenAt = undefined;
      return update;
    case "MessagesStored":
      for (const row of messageRows(space, event)) update.messages.push(row);
      return update;
    case "StepsStored":
      for (const step of event.data.steps) update.steps.set(step.index, stepRow(space, event.stream, step));
      return update;
    case "MemoryForgotten":
      return { ...update, forgottenAt: event.data.since ?? event.at };
    case "MemoryErased":
      return { ...noUpdate(event.stream), erasure: event.data };
  }
}

// `messageRows` and `stepRow` name each field, since a spread would take longer than all the rest of a replay.

function messageRows(space: string, { stream, at, data }: Recorded<MessagesStored>): MessageRow[] {
  return data.messages.map(({ role, name, kind, timestamp, text }, offset) => ({
    id: stream,
    space,
    place: data.from + offset,
    revision: data.revision,
    savedAt: at,
    endsSave: offset === data.messages.length - 1,
    digest: data.digests[offset] as string,
    role,
    name,
    kind,
    timestamp,
    time: timestamp ? startOf(timestamp) : undefined,
    text,
  }));
}

function stepRow(space: string, id: string, step: StoredStep): StepRow {
  const { index, kind, key, after, timestamp, text, purpose, outcome, output, files, ref, web } = step;
  const [digest, time] = [stepDigestOf(step), timestamp ? startOf(timestamp) : undefined];
  return {
    id,
    space,
    index,
    kind,
    key,
    digest,
    after,
    timestamp,
    time,
    text,
    purpose,
    outcome,
    output,
    files,
    fileNames: files?.map(fileNameOf),
    ref,
    web,
  };
}

function deriveLastTime(tx: Tx, space: string, updates: readonly StreamUpdate[]): void {
  if (updates.length === 0) return;
  tx.send(sql`
    update ${memories} set last_time = latest.time
    from (
      select id, max(time) as time from ${messages}
      where ${isOneOf(
        messages.id,
        updates.map(({ id }) => id),
      )} and space = ${space} group by id) latest
    where memories.id = latest.id and space = ${space} and kind = 'conversation' and last_time < latest.time`);
}

function erase(tx: Tx, space: string, erased: readonly StreamUpdate[]): void {
  if (erased.length === 0) return;
  const ids = erased.map(({ id }) => id);
  for (const table of [memories, messages, steps, tombstones, erasures])
    tx.send(tx.delete(table).where(and(isOneOf(table.id, ids), eq(table.space, space))));
  tx.send(
    insertInto(
      erasures,
      erased.map(({ id, erasure }) => ({
        id,
        space,
        author: authorOf(erasure ?? {}),
        repos: erasure?.repos,
        unmasked: erasure?.unmasked,
      })),
    ),
  );
  tx.send(
    insertInto(
      tombstones,
      erased.flatMap(({ id, erasure }) =>
        (erasure?.tombstones ?? []).map((digest) => ({ id, space, digest })),
      ),
    ),
  );
}

function chooseSharing(tx: Tx, space: string, { stream, data }: RepoSharingChosen): void {
  const { author, repo, visibility } = data;
  tx.send(tx.delete(sharedRepos).where(and(eq(sharedRepos.space, space), eq(sharedRepos.stream, stream))));
  if (visibility === "shared") tx.send(insertInto(sharedRepos, [{ space, stream, author, repo }]));
}
