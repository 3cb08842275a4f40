import { fileOf, lifeCycleOf } from "@shoal/contracts/memory/notes";
import { type Db, isOneOf } from "@shoal/event-store";
import { and, desc, isNotNull, isNull, or, sql } from "drizzle-orm";
import { type Filters, isCurrent, isRemembered, matching } from "../catalogue/queries.ts";
import { type MemoryRow, memories, messages } from "../catalogue/tables.ts";
import { attributionOf, readableBy, type Viewer } from "../catalogue/visibility.ts";
import type { Note } from "./note.ts";

/** No list shows more of a note, and notes are compared by their start. */
const TEXT_CHARS = 1001;
const MAX_PREDECESSORS = 50;

export interface NoteChoice
  extends Pick<Filters, "project_id" | "source" | "author" | "mine" | "visibility"> {
  /** Notes that have no repository pass too. Without it, all do. */
  repos?: readonly string[];
  ids?: readonly string[];
  /** Leaves out the notes that are retired by then. */
  liveAt?: number;
  pinnedFirst?: boolean;
  limit: number;
  offset?: number;
}

/** The newest first. */
export async function readNotes(db: Db, viewer: Viewer, choice: NoteChoice): Promise<Note[]> {
  const { repos, ids, liveAt, pinnedFirst, limit, offset = 0, ...filters } = choice;
  const { id, time, source, repo, key, title, metadata, retiredAt, author, visibility } = memories;
  const latest = sql`from ${messages} m where m.id = memories.id and m.space = memories.space
    order by m.revision desc limit 1`;
  const text = sql<string>`(select left(text, ${TEXT_CHARS}) ${latest})`;
  // Only a later revision can be an admin's.
  const editor = sql<string | null>`case when memories.revision > 1 then (select name ${latest}) end`;
  const rows = await db
    .select({ id, time, source, repo, key, title, metadata, retiredAt, author, visibility, text, editor })
    .from(memories)
    .where(
      and(
        matching(viewer, filters),
        // Written as in the partial index, so that a prepared plan can use it.
        sql`kind = 'note'`,
        isRemembered,
        repos && or(isNull(repo), isOneOf(repo, repos)),
        ids && isOneOf(id, ids),
        liveAt === undefined ? undefined : isCurrent(liveAt),
      ),
    )
    .orderBy(...(pinnedFirst ? [sql`metadata->>'pinned' is null`] : []), desc(time), desc(id))
    .limit(limit)
    .offset(offset);
  return rows.map(({ metadata, author, visibility, editor, ...row }) => ({
    ...row,
    ...attributionOf({ author, visibility }),
    ...lifeCycleOf({ kind: "note", metadata }),
    edited_by: editor ?? undefined,
    repo: row.repo ?? undefined,
    key: row.key ?? undefined,
    title: row.title ?? undefined,
    retiredAt: row.retiredAt ?? undefined,
    file: fileOf({ kind: "note", metadata }),
  }));
}

/** The notes that one has replaced, and those that they replaced, as far as the viewer may read them. */
export async function readPredecessors(
  db: Db,
  viewer: Viewer,
  id: string,
): Promise<Pick<MemoryRow, "id" | "author" | "revision">[]> {
  const { author, revision, metadata, retiredAt } = memories;
  const retired = await db
    .select({
      id: memories.id,
      author,
      revision,
      successor: sql<string | null>`${metadata} ->> 'superseded_by'`,
    })
    .from(memories)
    .where(and(readableBy(viewer), sql`kind = 'note'`, isRemembered, isNotNull(retiredAt)));
  // The loop also visits the ids that it adds.
  const line = new Set([id]);
  for (const later of line) for (const note of retired) if (note.successor === later) line.add(note.id);
  return retired.filter((note) => note.id !== id && line.has(note.id)).slice(0, MAX_PREDECESSORS);
}
