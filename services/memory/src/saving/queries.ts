import { type Db, fieldsOf, statement } from "@shoal/event-store";
import { and, inArray, isNull, sql } from "drizzle-orm";
import { anyOf, loadStored } from "../catalogue/queries.ts";
import { storedOf } from "../catalogue/rows.ts";
import { type MemoryRow, memories, messages, steps } from "../catalogue/tables.ts";
import { authorOf, isShared, type Viewer, writtenBy } from "../catalogue/visibility.ts";
import { loadErasures } from "../forgetting/queries.ts";
import { ownTracesOf, wasErased } from "../forgetting/tombstones.ts";
import type { Append, ImportState } from "./decide.ts";
import type { Draft } from "./draft.ts";
import {
  areOtherThreads,
  type Candidate,
  chainsOf,
  contentDigests,
  isAnonymous,
  type MessageDigest,
} from "./matches.ts";
import type { KnownSteps } from "./steps.ts";

const related = statement<[space: string, ids: string, identities: string, digests: string]>(
  (space, ids, identities, digests) => sql`
    select ${fieldsOf(memories)} from ${memories}
    where space = ${space} and (id = ${anyOf(ids)} or identity = ${anyOf(identities)} or digest = ${anyOf(digests)})`,
);

const onceEndedIn = statement<[space: string, digests: string]>(
  (space, digests) => sql`
    select id, digest from ${messages} where ends_save and digest = ${anyOf(digests)} and space = ${space}`,
);

const passingThrough = statement<[space: string, openings: string, place: number, digests: string]>(
  (space, openings, place, digests) => sql`
    select id, later.digest from ${messages} opening join ${messages} later using (id, space)
    where opening.place = 1 and opening.digest = ${anyOf(openings)} and space = ${space}
      and later.place = ${place} and later.digest = ${anyOf(digests)}`,
);

const digestsBetween = statement<[space: string, id: string, first: number, last: number]>(
  (space, id, first, last) => sql`
    select digest, place, revision from ${messages}
    where id = ${id} and space = ${space} and place between ${first} and ${last}`,
);

const stepsOf = statement<[space: string, id: string]>(
  (space, id) => sql`
    select key, index, digest, outcome is not null as "hasOutcome" from ${steps} where id = ${id} and space = ${space}`,
);

/**
 * For each draft, all of its author's things that it could be a repeat, a continuation or a revision of.
 * `withSharedNotes` adds the notes that others have shared under its key.
 */
export async function loadCandidates(
  tx: Db,
  space: string,
  drafts: readonly Draft[],
  { withSharedNotes = false } = {},
): Promise<Candidate[][]> {
  const ids = drafts.filter(({ hasOwnId }) => hasOwnId).map(({ id }) => id);
  const identities = drafts.flatMap((draft) => draft.identities);
  const rows = await tx.execute<MemoryRow>(
    related(space, ids.join(), identities.join(), drafts.flatMap(contentDigests).join()),
  );
  if (rows.length === 0) return drafts.map(() => []);

  const candidatesOf = (draft: Draft): Promise<Candidate[]> => {
    const digests = new Set(contentDigests(draft));
    const isNamed = ({ id, identity }: MemoryRow): boolean =>
      id === draft.id || draft.identities.includes(identity ?? "");
    const counts = (row: MemoryRow): boolean =>
      row.author === authorOf(draft.header) || (withSharedNotes && isShared(row) && isNamed(row));
    // A scheduled job may have a great many sessions with the same messages, none of which is this one.
    const found = rows
      .filter(counts)
      .filter((row) => isNamed(row) || (digests.has(row.digest) && !areOtherThreads(row, draft.header)))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
    return Promise.all(
      found.map(async (row) => {
        const isSettled = row.kind === "note" || draft.digests[row.messageCount - 1] === row.digest;
        const digests = isSettled
          ? undefined
          : await loadDigests(tx, space, row.id, 0, draft.messages.length);
        return withKnownSteps(tx, space, { ...storedOf(row), digests }, draft);
      }),
    );
  };
  return Promise.all(drafts.map(candidatesOf));
}

export async function loadImportStates(
  tx: Db,
  space: string,
  person: string,
  drafts: readonly Draft[],
): Promise<ImportState[]> {
  const [candidates, outgrown, erasures] = await Promise.all([
    loadCandidates(tx, space, drafts),
    loadOutgrown(tx, space, drafts.filter(isAnonymous)),
    loadErasures(tx, { space, person }, drafts.flatMap(ownTracesOf)),
  ]);
  return drafts.map((draft, index) => ({
    candidates: [...(candidates[index] ?? []), ...(outgrown.get(draft) ?? [])],
    wasErased: wasErased(erasures, draft),
  }));
}

export async function loadAppendTarget(
  tx: Db,
  space: string,
  append: Append,
): Promise<Candidate | undefined> {
  const { id, after } = append;
  const [[stored], digests] = await Promise.all([
    loadStored(tx, space, [id]),
    loadDigests(tx, space, id, after - 1, after + append.messages.length),
  ]);
  return stored && withKnownSteps(tx, space, { ...stored, digests }, append);
}

export async function loadKnownSteps(db: Db, space: string, id: string): Promise<KnownSteps> {
  const rows = await db.execute<{ key: string; index: number; digest: string; hasOutcome: boolean }>(
    stepsOf(space, id),
  );
  return new Map(rows.map((row) => [row.key, row]));
}

async function withKnownSteps(
  tx: Db,
  space: string,
  candidate: Candidate,
  offered: Pick<Draft, "steps">,
): Promise<Candidate> {
  if (offered.steps.length === 0 || !candidate.header.stepCount) return candidate;
  return { ...candidate, steps: await loadKnownSteps(tx, space, candidate.id) };
}

/** The conversations that once were exactly a draft, and have grown since. */
async function loadOutgrown(
  tx: Db,
  space: string,
  drafts: readonly Draft[],
): Promise<Map<Draft, Candidate[]>> {
  const outgrown = new Map<Draft, Candidate[]>();
  if (drafts.length === 0) return outgrown;
  const digestsAt = (draft: Draft, place: number): string[] =>
    chainsOf(draft).flatMap((chain) => chain.at(place) ?? []);
  const statements = [
    onceEndedIn(space, drafts.flatMap((draft) => digestsAt(draft, -1)).join()),
    // The first part of a long conversation ends at an arbitrary message, so it may match in the middle of a save.
    ...drafts
      .filter(({ isUnfinished }) => isUnfinished)
      .map((draft) =>
        passingThrough(
          space,
          digestsAt(draft, 1).join(),
          draft.messages.length - 1,
          digestsAt(draft, -1).join(),
        ),
      ),
  ];
  const saves = (
    await Promise.all(statements.map((each) => tx.execute<{ id: string; digest: string }>(each)))
  ).flat();
  if (saves.length === 0) return outgrown;
  const found = await loadStored(
    tx,
    space,
    saves.map(({ id }) => id),
  );
  for (const draft of drafts) {
    const ends = digestsAt(draft, -1);
    const matches = found.flatMap((stored, at) =>
      stored?.header.kind === "conversation" &&
      stored.header.author === draft.header.author &&
      ends.includes(saves[at]?.digest ?? "")
        ? { ...stored, hadContent: true }
        : [],
    );
    outgrown.set(draft, await Promise.all(matches.map((each) => withKnownSteps(tx, space, each, draft))));
  }
  return outgrown;
}

function loadDigests(
  tx: Db,
  space: string,
  id: string,
  first: number,
  last: number,
): Promise<MessageDigest[]> {
  return tx.execute<MessageDigest>(digestsBetween(space, id, first, last));
}

/** Only of the viewer's own things: that another person has imported a file says nothing of this one's import. */
export function versionsOf(
  db: Db,
  viewer: Viewer,
  ids: string[],
): Promise<{ id: string; version: string }[]> {
  const { id, digest, stepCount, updatedAt, forgottenAt } = memories;
  return db
    .select({ id, version: sql<string>`concat_ws(' ', ${updatedAt}, ${stepCount}, ${digest})` })
    .from(memories)
    .where(and(writtenBy(viewer), inArray(id, ids), isNull(forgottenAt)));
}
