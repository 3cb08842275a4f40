import type { Db } from "@shoal/event-store";
import { and, eq } from "drizzle-orm";
import type { Person } from "./person.ts";
import { invitations, people } from "./tables.ts";

type InvitationRow = typeof invitations.$inferSelect;

export async function findPerson(db: Db, space: string, name: string): Promise<Person | undefined> {
  const [person] = await db
    .select()
    .from(people)
    .where(and(eq(people.space, space), eq(people.name, name)));
  return person;
}

export async function findInvitation(db: Db, hash: string): Promise<InvitationRow | undefined> {
  const [invitation] = await db.select().from(invitations).where(eq(invitations.hash, hash));
  return invitation;
}

export async function listPeople(
  db: Db,
  space: string,
): Promise<{ person: typeof people.$inferSelect; invitation: InvitationRow | null }[]> {
  return db
    .select({ person: people, invitation: invitations })
    .from(people)
    .leftJoin(invitations, and(eq(invitations.space, people.space), eq(invitations.person, people.name)))
    .where(eq(people.space, space))
    .orderBy(people.name);
}

export async function anyoneHasJoined(db: Db, space: string, name?: string): Promise<boolean> {
  const joined = and(
    eq(people.space, space),
    eq(people.hasJoined, true),
    name === undefined ? undefined : eq(people.name, name),
  );
  return (await db.select({ name: people.name }).from(people).where(joined).limit(1)).length > 0;
}
