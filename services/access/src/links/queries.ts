import type { Database, Db } from "@shoal/event-store";
import { eq, lt } from "drizzle-orm";
import { links } from "./tables.ts";

export function putLink(database: Database, link: typeof links.$inferInsert, now: number): Promise<void> {
  return database.transaction(async (tx) => {
    await tx.delete(links).where(lt(links.expiresAt, now));
    // A call whose replica was lost comes twice.
    await tx.insert(links).values(link).onConflictDoNothing();
  });
}

export async function readLink(db: Db, hash: string): Promise<string | undefined> {
  const [link] = await db.select().from(links).where(eq(links.hash, hash));
  return link?.sealed;
}

/** One statement, so that of two who race for a link only one gets it. */
export function takeLink(database: Database, hash: string): Promise<string | undefined> {
  return database.transaction(async (tx) => {
    const [link] = await tx.delete(links).where(eq(links.hash, hash)).returning();
    return link?.sealed;
  });
}
