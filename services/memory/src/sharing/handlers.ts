import type { Visibility } from "@shoal/contracts/memory/events";
import { isOneOf, withoutReceipt } from "@shoal/event-store";
import type { Call, HandlersOf } from "@shoal/service";
import type { Teams } from "@shoal/service/teams";
import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import { resolveId } from "../catalogue/ids.ts";
import { isCurrent, isRemembered } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { memories, messages } from "../catalogue/tables.ts";
import { isShared, type Viewer, viewerOf, writtenBy } from "../catalogue/visibility.ts";
import { findCopies } from "../forgetting/queries.ts";
import { Sanitizer } from "../saving/sanitizer.ts";
import type { MemoryStore, Reply } from "../types.ts";
import { chooseRepoSharing, share, shareMany } from "./commands.ts";
import { readReposSharedBy, readWithheldOpenings } from "./queries.ts";

/** Sharing a conversation or a note takes about as long as storing this many characters. */
const SHARE_COST = 2000;

export function sharingHandlers(
  store: MemoryStore,
  repositories: Repositories,
  teams: Teams,
): HandlersOf<`memory_${"share" | "share_repo" | "share_notes" | "shared_repos"}`> {
  /** Shares or takes back those of the caller's own things that are `chosen`. */
  async function shareAll(
    call: Call,
    chosen: SQL | undefined,
    { visibility, dry_run }: { visibility: Visibility; dry_run: boolean },
  ): Promise<Reply<"share_notes">> {
    const viewer = viewerOf(call);
    const isSharing = visibility === "shared";
    const openings = isSharing ? await readWithheldOpenings(store.db, viewer.space, viewer.person) : [];
    const isWithheld = sql<boolean>`memories.visibility is not distinct from 'private' or exists (
      select from ${messages} opening where opening.id = memories.id and opening.space = memories.space
        and place < 2 and opening.digest = any(${sql.param(openings)}::text[]))`;
    const rows = await store.database
      .adHocFor(call)
      .select({ id: memories.id, visibility: memories.visibility, isWithheld })
      .from(memories)
      // What is forgotten or retired is taken back too, since it may return.
      .where(
        and(writtenBy(viewer), chosen, isSharing ? and(isRemembered, isCurrent(store.now())) : undefined),
      );
    const unlike = rows.filter((row) => isShared(row) !== isSharing);
    const due = unlike.filter((row) => !(isSharing && row.isWithheld)).map(({ id }) => id);
    const withheld = unlike.length - due.length;
    if (dry_run) return { changed: due.length, withheld };
    const origin = withoutReceipt(call);
    let changed = 0;
    await store.database.scheduler.bulk(
      due,
      () => SHARE_COST,
      async (ids) => {
        changed += await store.execute(shareMany, { person: viewer.person, ids, visibility }, origin);
      },
    );
    return { changed, withheld };
  }

  /** With the names that it was shared under, which it may have lost since. */
  async function namesToTakeBack(viewer: Viewer, given: string): Promise<string[]> {
    const shared = await readReposSharedBy(store.db, viewer.space, viewer.person);
    const current = await (shared.includes(given)
      ? repositories.forWrite(viewer, given)
      : repositories.ownNames(viewer, given));
    const today = await Promise.all(shared.map((name) => repositories.forWrite(viewer, name)));
    const former = shared.filter((_, at) => today[at]?.some((name) => current.includes(name)));
    return [...new Set([...current, ...former])];
  }

  return {
    async memory_share({ id: given, visibility }, call) {
      const viewer = viewerOf(call);
      const id = await resolveId(store.db, viewer, given);
      const reply = await store.execute(share, { viewer, id, visibility }, call);
      const copies =
        visibility === "private" ? await findCopies(store.db, viewer, id, { visibility: "shared" }) : [];
      return copies.length > 0 ? { ...reply, copies } : reply;
    },

    async memory_share_repo({ repo: given, ...request }, call) {
      const [viewer, repo] = [viewerOf(call), new Sanitizer().text(given)];
      const repos = await (request.visibility === "shared"
        ? repositories.ownNames(viewer, repo)
        : namesToTakeBack(viewer, repo));
      // The choice comes first, so that a session which is saved meanwhile either follows it or is found below.
      if (!request.dry_run) {
        const choice = { person: viewer.person, repos, visibility: request.visibility };
        await store.execute(chooseRepoSharing, choice, withoutReceipt(call));
      }
      const sessions = and(eq(memories.kind, "conversation"), isOneOf(memories.repo, repos));
      return { repo: repos[0] ?? repo, ...(await shareAll(call, sessions, request)) };
    },

    async memory_share_notes({ repo, ...request }, call) {
      const repos = repo === undefined ? undefined : await repositories.ownNames(viewerOf(call), repo);
      const notes = and(
        eq(memories.kind, "note"),
        repos ? isOneOf(memories.repo, repos) : isNotNull(memories.repo),
        request.visibility === "shared" ? sql`${memories.metadata} -> 'file' is null` : undefined,
      );
      return shareAll(call, notes, request);
    },

    async memory_shared_repos(_, call) {
      const viewer = viewerOf(call);
      const stored = await readReposSharedBy(store.db, viewer.space, viewer.person);
      // A repository that has had several names is listed under its latest.
      const latest = await Promise.all(stored.map((name) => repositories.forWrite(viewer, name)));
      return {
        repos: stored.filter(
          (name, at) => name === latest[at]?.[0] || !stored.includes(latest[at]?.[0] ?? ""),
        ),
        ...((await teams.includes(viewer)) && {
          in_team: true,
          may_change_others: viewer.isAdmin || undefined,
        }),
      };
    },
  };
}
