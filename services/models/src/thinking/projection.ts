import { OWNER_PERSON, type Recorded } from "@shoal/contracts";
import type { ModelsEvent } from "@shoal/contracts/models/events";
import type { Thought } from "@shoal/contracts/models/thinking";
import { insertInto, isOneOf, type Projection, replacing, type Tx } from "@shoal/event-store";
import { and, eq } from "drizzle-orm";
import { lastOfEachStream, ofType } from "../picking.ts";
import { fold } from "./search.ts";
import { branches, currentSessions, lookup, sessions, thoughts } from "./tables.ts";

type Events = readonly Recorded<ModelsEvent>[];

export const thinkingProjection: Projection<ModelsEvent> = {
  name: "thinking",
  version: 2,
  tables: [sessions, thoughts, branches, currentSessions],
  apply(tx, space, events) {
    storeSessions(tx, space, events);
    storeThoughts(tx, space, events);
    storeBranches(tx, space, events);
    storeCurrentSessions(tx, space, events);
    dropErased(tx, space, events);
  },
};

function storeSessions(tx: Tx, space: string, events: Events): void {
  const rows = lastOfEachStream(ofType(events, "ThoughtRecorded", "SessionResumed")).map(
    ({ position, data: { session, numbering } }) => ({
      space,
      sessionId: session.id,
      author: session.author ?? OWNER_PERSON,
      position,
      session,
      numbering,
      tags: session.tags,
      folded: fold([session.title, ...session.tags, ...session.models].join(" ")),
    }),
  );
  tx.send(insertInto(sessions, rows, replacing(sessions, [sessions.sessionId, sessions.space])));
}

function storeThoughts(tx: Tx, space: string, events: Events): void {
  const rows = ofType(events, "ThoughtRecorded").map(({ stream, data }) =>
    thoughtRow(space, stream, data.thought),
  );
  tx.send(insertInto(thoughts, rows));
}

function thoughtRow(space: string, sessionId: string, thought: Thought): typeof thoughts.$inferInsert {
  return {
    space,
    sessionId,
    step: thought.step,
    id: thought.id,
    numberKey: lookup(sessionId, thought.thoughtNumber),
    prevKey: thought.prev && lookup(sessionId, thought.prev),
    revisesKey: thought.revises && lookup(sessionId, thought.revises),
    bytes: Buffer.byteLength(JSON.stringify(thought)),
    thought,
    folded: fold(thought.thought),
  };
}

function storeBranches(tx: Tx, space: string, events: Events): void {
  const rows = ofType(events, "ThoughtRecorded").flatMap(({ stream: sessionId, data: { branch } }) =>
    branch ? [{ space, sessionId, id: branch.id, branch }] : [],
  );
  const latest = [...new Map(rows.map((row) => [lookup(row.sessionId, row.id), row])).values()];
  tx.send(
    insertInto(branches, latest, replacing(branches, [branches.sessionId, branches.space, branches.id])),
  );
}

function storeCurrentSessions(tx: Tx, space: string, events: Events): void {
  const rows = lastOfEachStream(ofType(events, "ClientSeated")).map(({ stream, data }) => ({
    space,
    client: stream,
    sessionId: data.sessionId,
    finished: data.finished,
  }));
  tx.send(
    insertInto(
      currentSessions,
      rows,
      replacing(currentSessions, [currentSessions.client, currentSessions.space]),
    ),
  );
}

/** Nothing follows an erasure in its stream, so this can come last. */
function dropErased(tx: Tx, space: string, events: Events): void {
  const erased = ofType(events, "SessionErased").map(({ stream }) => stream);
  if (erased.length === 0) return;
  for (const table of [sessions, thoughts, branches])
    tx.send(tx.delete(table).where(and(isOneOf(table.sessionId, erased), eq(table.space, space))));
}
