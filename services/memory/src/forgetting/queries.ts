import type { UnmaskedDigest } from "@shoal/contracts/memory/events";
import { MAX_MESSAGE_BYTES } from "@shoal/contracts/memory/limits";
import { isTrivial } from "@shoal/contracts/memory/opening";
import { type Db, isOneOf, statement } from "@shoal/event-store";
import { and, eq, sql } from "drizzle-orm";
import { identityOf } from "../catalogue/identity.ts";
import { anyOf, type Filters, isRemembered, loadStored, matching } from "../catalogue/queries.ts";
import type { Stored } from "../catalogue/rows.ts";
import { erasures, memories, messages, steps, tombstones } from "../catalogue/tables.ts";
import { authorOf, readableBy, type Viewer, writtenBy } from "../catalogue/visibility.ts";
import { readRanges } from "../reading/messages.ts";
import { type Erasable, type Erasure, erasedEventOf } from "./tombstones.ts";

const MAX_COPIES = 20;

const erasuresWith = statement<[space: string, person: string, traces: string]>(
  (space, person, traces) => sql`
    select tombstones, repos, unmasked
    from (
      select id, array_agg(digest) as tombstones from ${tombstones}
      where digest = ${anyOf(traces)} and space = ${space} group by id) hit
    join ${erasures} on erasures.id = hit.id and erasures.space = ${space} and erasures.author = ${person}`,
);

/** The erasures of a person's things that left any of these traces as a tombstone. */
export async function loadErasures(
  db: Db,
  { space, person }: Pick<Viewer, "space" | "person">,
  traces: readonly string[],
): Promise<Erasure[]> {
  const rows = await db.execute<{
    tombstones: string[];
    repos: string[] | null;
    unmasked: UnmaskedDigest | null;
  }>(erasuresWith(space, person, traces.join()));
  return rows.map((row) => ({
    tombstones: new Set(row.tombstones),
    repos: row.repos ?? undefined,
    unmasked: row.unmasked ?? undefined,
  }));
}

/** Whether anything of the viewer's is forgotten or erased. */
export async function hasRemovals(db: Db, viewer: Viewer): Promise<boolean> {
  const [row] = await db.execute<{ any: boolean }>(sql`
    select exists (select from ${erasures} where space = ${viewer.space} and author = ${viewer.person})
      or exists (select from ${memories} where forgotten_at is not null and ${writtenBy(viewer)}) as any`);
  return row?.any === true;
}

/** What erasing would leave of the viewer's forgotten conversations whose second message has one of these digests. */
export async function loadPendingErasures(
  db: Db,
  viewer: Viewer,
  openings: readonly string[],
): Promise<Erasure[]> {
  const rows = await db.execute<{ id: string }>(sql`
    select distinct id from ${messages} join ${memories} using (id, space)
    where place = 1 and ${isOneOf(messages.digest, openings)} and ${writtenBy(viewer)} and forgotten_at is not null
    limit ${MAX_COPIES}`);
  if (rows.length === 0) return [];
  const forgotten = await loadErasable(
    db,
    viewer.space,
    rows.map(({ id }) => id),
  );
  return forgotten.map(erasedEventOf).map(({ data }) => ({ ...data, tombstones: new Set(data.tombstones) }));
}

/** Whichever of its author's things has taken over a forgotten thing's key or thread. */
export async function loadSuccessor(tx: Db, space: string, stored?: Stored): Promise<string | undefined> {
  const identity = stored && identityOf(stored.header);
  if (!identity) return undefined;
  const [row] = await tx
    .select({ id: memories.id })
    .from(memories)
    .where(
      and(
        eq(memories.identity, identity),
        writtenBy({ space, person: authorOf(stored.header) }),
        isRemembered,
      ),
    );
  return row?.id;
}

export async function loadErasable(tx: Db, space: string, ids: readonly string[]): Promise<Erasable[]> {
  const chosen = (table: typeof messages | typeof steps | typeof tombstones) =>
    and(isOneOf(table.id, ids), eq(table.space, space));
  const { role, text, timestamp, digest, endsSave } = messages;
  const [found, messageRows, stepRows, tombstoneRows] = await Promise.all([
    loadStored(tx, space, ids),
    tx
      .select({ id: messages.id, role, text, timestamp, digest, endsSave })
      .from(messages)
      .where(chosen(messages)),
    tx
      .select({ id: steps.id, key: steps.key, text: steps.text, timestamp: steps.timestamp })
      .from(steps)
      .where(chosen(steps)),
    tx.select({ id: tombstones.id, digest: tombstones.digest }).from(tombstones).where(chosen(tombstones)),
  ]);
  return found.flatMap((stored) => {
    if (!stored) return [];
    const isOwn = ({ id }: { id: string }): boolean => id === stored.id;
    return {
      ...stored,
      messages: messageRows.filter(isOwn),
      steps: stepRows.filter(isOwn),
      tombstones: tombstoneRows.filter(isOwn).map((row) => row.digest),
    };
  });
}

/** Its author's other conversations that hold a conversation's opening too: those that it resumed, and its copies. */
export async function findCopies(
  db: Db,
  viewer: Viewer,
  id: string,
  filters: Filters = {},
): Promise<string[]> {
  const { space } = viewer;
  const [opening = []] = await readRanges(
    db,
    space,
    [{ id, revision: 1, from: 0, to: 2 }],
    MAX_MESSAGE_BYTES,
  );
  if (isTrivial(opening)) return [];
  const rows = await db.execute<{ id: string }>(sql`
    select distinct theirs.id from ${messages} own
    join ${messages} theirs on theirs.digest = own.digest and theirs.space = own.space and theirs.place = 1 and theirs.id <> own.id
    join ${memories} on memories.id = theirs.id and memories.space = theirs.space
    where own.id = ${id} and own.space = ${space} and own.place = 1 and ${isRemembered} and ${matching(viewer, filters)}
      and memories.author = (select author from ${memories} where id = ${id} and ${readableBy(viewer)})
    order by theirs.id limit ${MAX_COPIES}`);
  return rows.map((row) => row.id);
}

/** Forgotten or not. */
export async function idsMatching(db: Db, viewer: Viewer, filters: Filters, id?: string): Promise<string[]> {
  const rows = await db
    .select({ id: memories.id })
    .from(memories)
    .where(and(matching(viewer, filters), id === undefined ? undefined : eq(memories.id, id)));
  return rows.map((row) => row.id);
}
