import type { Recorded } from "@shoal/contracts";
import type { Projection } from "@shoal/event-store";
import { and, eq, exists, type SQL } from "drizzle-orm";
import type { AccessEvent } from "../events.ts";
import { invitations, people } from "./tables.ts";

type Tx = Parameters<Projection<AccessEvent>["apply"]>[0];

export const peopleProjection: Projection<AccessEvent> = {
  name: "people",
  version: 1,
  tables: [people, invitations],
  apply(tx, space, events) {
    for (const event of events) project(tx, space, event);
  },
};

function project(tx: Tx, space: string, event: Recorded<AccessEvent>): void {
  const endInvitations = (which: SQL): void =>
    tx.send(tx.delete(invitations).where(and(eq(invitations.space, space), which)));
  const named = (name: string): SQL | undefined => and(eq(people.space, space), eq(people.name, name));

  function admit(name: string, addedBy: string, change: { hasJoined?: true; isRemoved: false }): void {
    const row = { space, name, addedAt: event.at, addedBy, hasJoined: false, ...change };
    tx.send(
      tx
        .insert(people)
        .values(row)
        .onConflictDoUpdate({ target: [people.space, people.name], set: change }),
    );
  }

  switch (event.type) {
    case "PersonInvited": {
      const { person, invitedBy } = event.data;
      admit(person, invitedBy, { isRemoved: false });
      endInvitations(eq(invitations.person, person));
      tx.send(tx.insert(invitations).values({ ...event.data, space, invitingToken: event.actor }));
      break;
    }
    case "TokenCreated": {
      const { person, createdBy } = event.data;
      if (person === undefined) break;
      // An admin could invite this name while it held nothing, and must not keep that code for later.
      tx.send(
        tx.delete(invitations).where(
          and(
            eq(invitations.space, space),
            eq(invitations.person, person),
            exists(
              tx
                .select()
                .from(people)
                .where(and(named(person), eq(people.hasJoined, false))),
            ),
          ),
        ),
      );
      admit(person, createdBy, { hasJoined: true, isRemoved: false });
      break;
    }
    case "InvitationAccepted":
      endInvitations(eq(invitations.person, event.data.person));
      break;
    case "TokenRevoked":
      endInvitations(eq(invitations.invitingToken, event.stream));
      break;
    case "PersonRemoved": {
      const { person } = event.data;
      endInvitations(eq(invitations.person, person));
      // The name of one who never joined holds nothing, and is free again.
      tx.send(tx.delete(people).where(and(named(person), eq(people.hasJoined, false))));
      tx.send(tx.update(people).set({ isRemoved: true }).where(named(person)));
    }
  }
}
