import { type Db, statement } from "@shoal/event-store";
import { and, eq, sql } from "drizzle-orm";
import { sharedRepos } from "../catalogue/tables.ts";
import type { Draft } from "../saving/draft.ts";
import type { SharedRepo } from "./decide.ts";

const sharedIn = statement<[space: string]>(
  (space) => sql`select author, repo from ${sharedRepos} where space = ${space}`,
);

/** Read in the transaction that saves the drafts, so that nothing is shared after its repository was taken back. */
export async function loadSharedRepos(
  tx: Db,
  space: string,
  drafts: readonly Draft[],
): Promise<SharedRepo[]> {
  const mayMatter = drafts.some(({ header }) => header.kind === "conversation" && header.repo !== undefined);
  return mayMatter ? tx.execute<Pick<SharedRepo, keyof SharedRepo>>(sharedIn(space)) : [];
}

export async function readReposSharedBy(db: Db, space: string, person: string): Promise<string[]> {
  const rows = await db
    .select({ repo: sharedRepos.repo })
    .from(sharedRepos)
    .where(and(eq(sharedRepos.space, space), eq(sharedRepos.author, person)))
    .orderBy(sharedRepos.repo);
  return rows.map(({ repo }) => repo);
}
