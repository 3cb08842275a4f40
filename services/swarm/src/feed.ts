import { type Caller, OWNER_PERSON, personOf, type Recorded } from "@shoal/contracts";
import type { SwarmEvent } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import type { Db } from "@shoal/event-store";
import { commanderOf, isCommander } from "./members/commanders.ts";
import { memberRows } from "./members/queries.ts";
import { tasksById } from "./tasks/queries.ts";

/** The events of the board, and of the reader's own members and commander. */
export async function readableEvents(
  db: Db,
  events: Recorded<SwarmEvent>[],
  reader: Caller,
): Promise<Recorded<SwarmEvent>[]> {
  const person = personOf(reader);
  const streams = [...new Set(events.map(({ stream }) => stream))];
  const [members, tasks] = await Promise.all([
    memberRows.byId(db, reader.space, streams),
    tasksById(db, reader.space, streams),
  ]);
  const readers = new Map([
    ...members.map((member) => [member.id, member.person] as const),
    ...tasks.map(({ id, gate, scopes }) => [id, gate === "call" ? writerOf(scopes) : person] as const),
  ]);
  return events.filter(({ stream }) =>
    isCommander(stream)
      ? stream === commanderOf(person).id
      : (readers.get(stream) ?? OWNER_PERSON) === person,
  );
}
