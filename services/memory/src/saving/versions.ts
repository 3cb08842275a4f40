import { and, inArray, isNull, sql } from "drizzle-orm";
import { memories } from "../catalogue/tables.ts";
import { type Viewer, writtenBy } from "../catalogue/visibility.ts";
import type { MemoryStore } from "../types.ts";

/** Only of the viewer's own things: that another person has imported a file says nothing of this one's import. */
export function versionsOf(
  store: MemoryStore,
  viewer: Viewer,
  ids: string[],
): Promise<{ id: string; version: string }[]> {
  const { id, digest, stepCount, updatedAt, forgottenAt } = memories;
  return store.db
    .select({ id, version: sql<string>`concat_ws(' ', ${updatedAt}, ${stepCount}, ${digest})` })
    .from(memories)
    .where(and(writtenBy(viewer), inArray(id, ids), isNull(forgottenAt)));
}
