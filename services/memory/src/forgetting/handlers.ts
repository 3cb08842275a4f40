import { randomUUID } from "node:crypto";
import { requireScope, ShoalError } from "@shoal/contracts";
import { type Origin, withoutReceipt } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { lte, sql } from "drizzle-orm";
import { resolveId } from "../catalogue/ids.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { memories } from "../catalogue/tables.ts";
import { isShared, NOT_FOUND, type Viewer, viewerOf, writtenBy } from "../catalogue/visibility.ts";
import type { MemoryStore } from "../types.ts";
import { erase, forget, restore } from "./commands.ts";
import { type EraseOrder, RESTORE_MS } from "./decide.ts";
import { findCopies, idsMatching } from "./queries.ts";

/** Erasing a conversation takes about as long as storing this many characters. */
const ERASE_COST = 16_000;
/** A shorter id is more likely a slip than the start of one. Erasing takes only a whole id. */
const MIN_ID_CHARS = 8;
const ID_CHARS = 36;

export function forgettingHandlers(
  store: MemoryStore,
  repositories: Repositories,
): HandlersOf<`memory_${"forget" | "restore" | "erase" | "erase_person"}`> {
  const wholeId = async (id: string, viewer: Viewer): Promise<string> =>
    id.length < MIN_ID_CHARS ? id : resolveId(store.db, viewer, id, sql`true`);
  const copiesOf = async (id: string, viewer: Viewer): Promise<{ copies?: string[] }> => {
    const copies = await findCopies(store.db, viewer, id);
    return copies.length > 0 ? { copies } : {};
  };
  return {
    async memory_forget({ id: given }, call) {
      const viewer = viewerOf(call);
      const id = await wholeId(given, viewer);
      return { ...(await store.execute(forget, { viewer, id }, call)), ...(await copiesOf(id, viewer)) };
    },
    async memory_restore({ id }, call) {
      requireScope(call.caller, "memory:write");
      const viewer = viewerOf(call);
      return store.execute(restore, { viewer, id: await wholeId(id, viewer) }, call);
    },
    async memory_erase({ id: named, dry_run, ...given }, call) {
      requireScope(call.caller, "memory:write");
      const viewer = viewerOf(call);
      const id = named?.length === ID_CHARS ? await wholeId(named, viewer) : named;
      const filters = await repositories.filtersOf(
        viewer,
        { ...given, mine: !viewer.isAdmin },
        { guess: false },
      );
      // An admin may erase another person's private thing by its id alone. Filters and counts would tell of it.
      const isById = id !== undefined && !dry_run && Object.keys(given).length === 0;
      const ids = isById ? [id] : await idsMatching(store.database.adHocFor(call), viewer, filters, id);
      if (id === undefined || dry_run) {
        const erased = dry_run ? 0 : await eraseAll(store, { ids, viewer }, withoutReceipt(call));
        return { matched: ids.length, erased };
      }
      const copies = await copiesOf(id, viewer);
      // The command runs even with nothing to erase, so that a repeated request gets the first one's result.
      const erased = await store.execute(erase, { ids, viewer }, call);
      if (erased === 0) throw new ShoalError(NOT_FOUND.refused);
      return { matched: erased, erased, ...copies };
    },
    async memory_erase_person({ name: person, keep_shared, dry_run }, call) {
      const rows = await store.database
        .adHocFor(call)
        .select({ id: memories.id, visibility: memories.visibility })
        .from(memories)
        .where(writtenBy({ space: call.space, person }));
      const ids = rows.filter((row) => !(keep_shared && isShared(row))).map(({ id }) => id);
      return { count: dry_run ? ids.length : await eraseAll(store, { ids }, withoutReceipt(call)) };
    },
  };
}

/** Erases, in every space, what has been forgotten for longer than it can be restored. */
export async function eraseOverdue(store: MemoryStore, now: number, signal?: AbortSignal): Promise<void> {
  const forgottenBy = now - RESTORE_MS;
  const due = await store.db
    .select({ id: memories.id, space: memories.space })
    .from(memories)
    .where(lte(memories.forgottenAt, forgottenBy));
  for (const space of new Set(due.map((row) => row.space))) {
    const ids = due.filter((row) => row.space === space).map(({ id }) => id);
    await eraseAll(store, { ids, forgottenBy }, { space, actor: "system", traceId: randomUUID(), signal });
  }
}

async function eraseAll(store: MemoryStore, { ids, ...order }: EraseOrder, origin: Origin): Promise<number> {
  let erased = 0;
  await store.database.scheduler.bulk(
    ids,
    () => ERASE_COST,
    async (batch) => {
      erased += await store.execute(erase, { ids: batch, ...order }, origin);
    },
  );
  return erased;
}
