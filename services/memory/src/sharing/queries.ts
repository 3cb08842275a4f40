import { type Db, statement } from "@shoal/event-store";
import { and, eq, sql } from "drizzle-orm";
import { memories, messages, sharedRepos } from "../catalogue/tables.ts";
import { authorOf } from "../catalogue/visibility.ts";
import type { Draft } from "../saving/draft.ts";
import { chainsOf } from "../saving/matches.ts";

const sharedIn = statement<[space: string]>(
  (space) => sql`select author, repo from ${sharedRepos} where space = ${space}`,
);

const withheldOpenings = statement<[space: string, person: string]>(
  (space, person) => sql`
    select messages.digest from ${memories} join ${messages} using (id, space)
    where space = ${space} and author = ${person} and visibility = 'private' and memories.kind = 'conversation'
      and place = least(1, message_count - 1)`,
);

/**
 * The drafts that their authors' choice of repositories shares. It is read in the transaction that saves them, so that
 * nothing is shared after its repository was taken back.
 */
export async function loadDraftsToShare(
  tx: Db,
  space: string,
  drafts: readonly Draft[],
): Promise<Set<Draft>> {
  const sessions = drafts.filter(({ header }) => header.kind === "conversation" && header.repo !== undefined);
  const chosen =
    sessions.length === 0 ? [] : await tx.execute<{ author: string; repo: string }>(sharedIn(space));
  const toShare = new Set<Draft>();
  for (const person of new Set(chosen.map(({ author }) => author))) {
    const theirs = sessions.filter(
      ({ header }) =>
        authorOf(header) === person &&
        chosen.some(({ author, repo }) => author === person && repo === header.repo),
    );
    const withheld = theirs.length === 0 ? [] : await readWithheldOpenings(tx, space, person);
    const repeatsWithheld = (chain: string[]): boolean =>
      chain.slice(0, 2).some((digest) => withheld.includes(digest));
    for (const draft of theirs) if (!chainsOf(draft).some(repeatsWithheld)) toShare.add(draft);
  }
  return toShare;
}

/**
 * The digests of how the conversations open that a person chose to keep private. A resumed or forked session repeats
 * such a conversation, so sharing a repository must spare it too.
 */
export async function readWithheldOpenings(db: Db, space: string, person: string): Promise<string[]> {
  const rows = await db.execute<{ digest: string }>(withheldOpenings(space, person));
  return rows.map(({ digest }) => digest);
}

export async function readReposSharedBy(db: Db, space: string, person: string): Promise<string[]> {
  const rows = await db
    .select({ repo: sharedRepos.repo })
    .from(sharedRepos)
    .where(and(eq(sharedRepos.space, space), eq(sharedRepos.author, person)))
    .orderBy(sharedRepos.repo);
  return rows.map(({ repo }) => repo);
}
