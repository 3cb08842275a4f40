import { failure } from "@shoal/contracts";
import type { Db } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { resolveId } from "../catalogue/ids.ts";
import { inProjects } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { type Viewer, viewerOf } from "../catalogue/visibility.ts";
import { isLoadedBy } from "../notes/note.ts";
import { readNotes } from "../notes/queries.ts";
import type { Searcher } from "../search/searcher.ts";
import type { MemoryStore } from "../types.ts";
import { block } from "./block.ts";
import { renderContext } from "./context.ts";
import { handoffLines } from "./handoff.ts";
import { Hints } from "./hints.ts";
import {
  latestSessions,
  readSession,
  type SessionHeader,
  sessionOfThread,
  sessionWithId,
} from "./sessions.ts";

const MAX_CONTEXT_NOTES = 1000;
const CONTEXT_SESSIONS = 4;
const HANDOFF = "Where a session stopped, from Shoal's memory. memory_retrieve reads its [id] in full.";

export function briefingHandlers(
  store: MemoryStore,
  repositories: Repositories,
  searcher: Searcher,
): HandlersOf<`memory_${"handoff" | "context" | "hint"}`> {
  const namesOf = async (viewer: Viewer, repo?: string): Promise<string[]> =>
    repo === undefined ? [] : repositories.find(viewer, repo);

  async function sessionNamed(db: Db, viewer: Viewer, id: string): Promise<SessionHeader> {
    const session =
      (await sessionWithId(db, viewer, await resolveId(db, viewer, id.toLowerCase()))) ??
      (await sessionOfThread(db, viewer, id));
    if (session) return session;
    throw failure(
      "not_found",
      "not_found",
      "Memory holds no session with this id. Leave it out for the latest.",
    );
  }

  return {
    async memory_handoff({ id, repo, session: except, max_chars, ...rest }, call) {
      const { project_id } = inProjects(rest);
      const [db, viewer] = [store.database.adHocFor(call), viewerOf(call)];
      const repos = repo === undefined ? undefined : await namesOf(viewer, repo);
      const [header] = id
        ? [await sessionNamed(db, viewer, id)]
        : await latestSessions(db, viewer, { project_id, repos, except, now: store.now() }, 1);
      if (!header) return { text: "", ids: [] };
      const lines = handoffLines(
        await readSession(db, viewer.space, header),
        max_chars - block(HANDOFF, []).length,
      );
      return { text: block(HANDOFF, lines), ids: [header.id] };
    },

    async memory_context({ repo, session: except, client, project_id, max_chars }, call) {
      const [db, viewer] = [store.database.adHocFor(call), viewerOf(call)];
      const repos = await namesOf(viewer, repo);
      const [notes, [latest, ...earlier]] = await Promise.all([
        readNotes(db, viewer, {
          project_id,
          repos,
          liveAt: store.now(),
          pinnedFirst: true,
          limit: MAX_CONTEXT_NOTES,
        }),
        repos.length > 0
          ? latestSessions(db, viewer, { project_id, repos, except, now: store.now() }, CONTEXT_SESSIONS)
          : [],
      ]);
      const last = latest && (await readSession(db, viewer.space, latest));
      return renderContext(
        {
          repo: repos[0],
          notes: notes.filter((note) => !isLoadedBy(note, viewer.person, client)),
          last,
          earlier,
        },
        max_chars,
      );
    },

    async memory_hint({ repo, session, client, project_id: project, prompt, output = "", shown }, call) {
      const [db, viewer] = [store.database.adHocFor(call), viewerOf(call)];
      const repos = await namesOf(viewer, repo);
      const hints = new Hints(db, searcher, {
        viewer,
        project,
        repos,
        session,
        client,
        shown: new Set(shown),
      });
      return prompt === undefined ? hints.forFailure(output) : hints.forPrompt(prompt);
    },
  };
}
