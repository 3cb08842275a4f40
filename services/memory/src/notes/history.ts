import type { Memory } from "@shoal/contracts/memory/replies";
import { startOf } from "@shoal/contracts/time";
import type { Db } from "@shoal/event-store";
import type { MemoryRow } from "../catalogue/tables.ts";
import { attributionOf, isShared, type Viewer } from "../catalogue/visibility.ts";
import { fitting } from "../reading/budget.ts";
import { readHistory } from "../reading/messages.ts";
import { readPredecessors } from "./queries.ts";

type History = NonNullable<Memory["history"]>;

/**
 * What a note said before `revision`, oldest first: the latest texts that fit. A shared note's history goes on in the
 * notes that it replaced. Those are read now and never copied, so their authors can still take them back or erase them.
 */
export async function historyOf(
  db: Db,
  viewer: Viewer,
  note: MemoryRow,
  revision: number,
  maxChars: number,
): Promise<History> {
  const textsOf = async (id: string, before: number, author?: string): Promise<History> =>
    (await readHistory(db, viewer.space, { id, revision: before }, maxChars)).map(
      ({ text, timestamp, editor }) => ({
        text,
        timestamp,
        ...(author && { author: editor ?? author }),
      }),
    );
  const own = await textsOf(note.id, revision, attributionOf(note)?.author);
  if (!isShared(note) || revision < note.revision) return own;
  const predecessors = await readPredecessors(db, viewer, note.id);
  const theirs = await Promise.all(
    predecessors.map((each) => textsOf(each.id, each.revision + 1, each.author)),
  );
  const all = [...theirs.flat(), ...own].sort((a, b) => startOf(a.timestamp) - startOf(b.timestamp));
  return fitting(all.reverse(), maxChars).reverse();
}
