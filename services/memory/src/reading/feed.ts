import type { Recorded } from "@shoal/contracts";
import type { MemoryEvent } from "@shoal/contracts/memory/events";
import { type Db, isOneOf } from "@shoal/event-store";
import { and } from "drizzle-orm";
import { memories } from "../catalogue/tables.ts";
import { authorOf, readableBy, type Viewer } from "../catalogue/visibility.ts";

/** The events of what the viewer may read now. Those that have no row in the catalogue are their author's alone. */
export async function readableEvents(
  db: Db,
  viewer: Viewer,
  events: readonly Recorded<MemoryEvent>[],
): Promise<Recorded<MemoryEvent>[]> {
  if (events.length === 0) return [];
  const rows = await db
    .select({ id: memories.id })
    .from(memories)
    .where(and(isOneOf(memories.id, [...new Set(events.map(({ stream }) => stream))]), readableBy(viewer)));
  const readable = new Set(rows.map(({ id }) => id));
  return events.filter(({ type, stream, data }) =>
    type === "MemoryErased" || type === "RepoSharingChosen"
      ? authorOf(data) === viewer.person
      : readable.has(stream),
  );
}
