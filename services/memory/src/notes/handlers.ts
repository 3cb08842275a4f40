import { clip } from "@shoal/contracts";
import type { NoteRow } from "@shoal/contracts/memory/note-operations";
import { endOf, isoTime } from "@shoal/contracts/time";
import type { HandlersOf } from "@shoal/service";
import type { Teams } from "@shoal/service/teams";
import { resolveId } from "../catalogue/ids.ts";
import { inProjects } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { isShared, type Viewer, viewerOf } from "../catalogue/visibility.ts";
import type { Draft } from "../saving/draft.ts";
import { Sanitizer } from "../saving/sanitizer.ts";
import type { Searcher } from "../search/searcher.ts";
import type { MemoryStore } from "../types.ts";
import { edit, remember } from "./commands.ts";
import { noteDraft } from "./draft.ts";
import type { Note } from "./note.ts";
import { readNotes } from "./queries.ts";
import { nearNotes, review } from "./review.ts";

const ROW_CHARS = { listed: 1000, compared: 200 };
const MAX_NEAR = 3;
const NEAR_CANDIDATES = 10;
const NEAR_QUERY_CHARS = 1000;
const MAX_REVIEWED = 2000;
const MAX_FINDINGS = 50;
const SETTLE = "If this note replaces one of `near`, save it again with that id in `supersedes`.";

export function noteHandlers(
  store: MemoryStore,
  repositories: Repositories,
  searcher: Searcher,
  teams: Teams,
  secret: string,
): HandlersOf<`memory_${"remember" | "edit_note" | "notes" | "review_notes"}`> {
  const { db } = store;
  const wholeIds = (viewer: Viewer, ids: readonly string[] = []): Promise<string[]> =>
    Promise.all(ids.map((id) => resolveId(db, viewer, id)));
  const reposOf = async (viewer: Viewer, repo?: string): Promise<string[] | undefined> =>
    repo === undefined ? undefined : repositories.find(viewer, repo);

  /** The live notes that apply where the draft does, and are on its subject. */
  async function notesNear(viewer: Viewer, { header, repos, messages }: Draft): Promise<Note[]> {
    // They are only advice, and building a large index takes many seconds.
    if (!(await searcher.indexes.isNearlyCurrent(viewer.space))) return [];
    const text = clip(messages[0]?.text ?? "", NEAR_QUERY_CHARS);
    const filters = { project_id: header.project, kind: "note" as const, repos, withGlobalNotes: true };
    const { hits } = await searcher.find(viewer, {
      query: text.replaceAll('"', " "),
      filters,
      byConversation: true,
    });
    const ids = hits.slice(0, NEAR_CANDIDATES).map(({ entry }) => entry.id);
    if (ids.length === 0) return [];
    const notes = await readNotes(db, viewer, { ids, limit: ids.length });
    return nearNotes(
      text,
      notes.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)),
    );
  }

  return {
    async memory_remember(
      { project_id: project, repo, pinned, expires_at, supersedes: given, visibility, ...note },
      call,
    ) {
      const viewer = viewerOf(call);
      const [sanitizer, now] = [new Sanitizer(secret), store.now()];
      const repos = repo === undefined ? undefined : await repositories.forWrite(viewer, repo);
      const draft = noteDraft(
        { kind: "note", ...note },
        { project, author: viewer.person, owner: call.actor, now, sanitizer, repos },
      );
      // Before the write, so that a failed search cannot make a saved note look unsaved.
      const [supersedes, similar, isInTeam] = await Promise.all([
        wholeIds(viewer, given),
        notesNear(viewer, draft),
        repo !== undefined && visibility === undefined && teams.includes(viewer),
      ]);
      const { retired = [], ...saved } = await store.execute(
        remember,
        { draft, pinned, expiresAt: instantOf(expires_at), supersedes, visibility, isInTeam },
        call,
      );
      const near = similar
        .filter(({ id }) => id !== saved.id && !retired.includes(id))
        // A private note cannot replace a shared one.
        .filter((each) => isShared(saved) || !isShared(each))
        .slice(0, MAX_NEAR)
        .map((each) => noteRowOf(each, now, ROW_CHARS.compared));
      return { ...saved, masked: sanitizer.count, ...(near.length > 0 && { near, advice: SETTLE }) };
    },

    async memory_edit_note(
      { id: start, text, tags, pinned, expires_at, supersedes: given = [], revive },
      call,
    ) {
      const sanitizer = new Sanitizer(secret);
      const viewer = viewerOf(call);
      const [id = start, ...supersedes] = await wholeIds(viewer, [start, ...given]);
      const context = {
        project: "default",
        author: viewer.person,
        owner: call.actor,
        now: store.now(),
        sanitizer,
      };
      const draft = text === undefined ? undefined : noteDraft({ kind: "note", text }, context);
      const expiresAt = expires_at === "never" ? null : instantOf(expires_at);
      const command = {
        viewer,
        id,
        draft,
        tags: sanitizer.value(tags),
        pinned,
        expiresAt,
        supersedes,
        revive,
      };
      return { ...(await store.execute(edit, command, call)), masked: sanitizer.count };
    },

    async memory_notes({ repo, include_retired, limit, ...rest }, call) {
      const [viewer, now] = [viewerOf(call), store.now()];
      const choice = {
        ...inProjects(rest),
        repos: await reposOf(viewer, repo),
        liveAt: include_retired ? undefined : now,
      };
      const notes = await readNotes(store.database.adHocFor(call), viewer, { ...choice, limit: limit + 1 });
      return {
        notes: notes.slice(0, limit).map((note) => noteRowOf(note, now, ROW_CHARS.listed)),
        more: notes.length > limit,
      };
    },

    async memory_review_notes({ repo, ...rest }, call) {
      const [viewer, now] = [viewerOf(call), store.now()];
      const notes = await readNotes(store.database.adHocFor(call), viewer, {
        ...inProjects(rest),
        repos: await reposOf(viewer, repo),
        liveAt: now,
        limit: MAX_REVIEWED,
      });
      const { competing, expiring, old } = review(notes, now, MAX_FINDINGS);
      const row = (note: Note): NoteRow => noteRowOf(note, now, ROW_CHARS.compared);
      return {
        competing: competing.map(({ newer, older }) => ({ newer: row(newer), older: row(older) })),
        expiring: expiring.map(row),
        old: old.map(row),
        reviewed: notes.length,
      };
    },
  };
}

/** A bare date holds to its end. */
function instantOf(time?: string): string | undefined {
  return time && isoTime(endOf(time));
}

function noteRowOf(note: Note, now: number, maxChars: number): NoteRow {
  const {
    id,
    key,
    repo,
    file,
    pinned,
    expires_at,
    superseded_by,
    superseded_by_author,
    author,
    visibility,
    edited_by,
    retiredAt = Number.POSITIVE_INFINITY,
  } = note;
  const text = clip(note.text, maxChars);
  const [truncated, retired] = [text !== note.text || undefined, retiredAt <= now || undefined];
  return {
    id,
    author,
    visibility,
    edited_by,
    timestamp: isoTime(note.time),
    text,
    truncated,
    key,
    repo,
    file,
    pinned,
    expires_at,
    superseded_by,
    superseded_by_author,
    retired,
  };
}
