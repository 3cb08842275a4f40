// Finds the notes that may no longer be true. Only a person or a model can tell, so nothing is changed here.
import { keyFormOf } from "@shoal/contracts/memory/notes";
import { DAY_MS } from "@shoal/contracts/time";
import { commonCount, type Note, subjectsOf } from "./note.ts";

const OLD_MS = 180 * DAY_MS;
const SOON_MS = 14 * DAY_MS;
/** Of the shorter note's words, the share that the other must hold. A save asks one reader; a review lists many pairs. */
const MIN_OVERLAP = { near: 0.4, competing: 0.5 };
/** A word that more notes hold is nobody's subject, and following it would compare every note with every other. */
const MAX_HOLDERS = 50;

export interface Review {
  competing: { newer: Note; older: Note }[];
  expiring: Note[];
  old: Note[];
}

/** Those of the candidates that a new text may replace, in their order. A file's note changes only with its file. */
export function nearNotes(text: string, candidates: readonly Note[]): Note[] {
  const own = subjectsOf(text);
  return candidates.filter((note) => !note.file && overlapOf(own, subjectsOf(note.text)) >= MIN_OVERLAP.near);
}

/** `notes` are live, and the newest first. */
export function review(notes: readonly Note[], now: number): Review {
  const written = notes.filter(({ file }) => !file);
  return {
    competing: competingPairs(written),
    expiring: notes.filter(({ retiredAt }) => retiredAt !== undefined && retiredAt < now + SOON_MS),
    old: written.filter(({ time }) => time < now - OLD_MS).toReversed(),
  };
}

/** Each note with the newer one that is most like it, if any is like it at all. */
function competingPairs(notes: readonly Note[]): Review["competing"] {
  const holders = new Map<string, { note: Note; subjects: Set<string>; key?: string }[]>();
  return notes.flatMap((older) => {
    const own = {
      note: older,
      subjects: subjectsOf(older.text),
      key: older.key && `key ${keyFormOf(older.key)}`,
    };
    const clues = [...own.subjects, ...(own.key ? [own.key] : [])];
    const newer = new Set(clues.flatMap((clue) => holders.get(clue) ?? []));
    for (const clue of clues) {
      const others = holders.get(clue) ?? [];
      if (others.length < MAX_HOLDERS) holders.set(clue, [...others, own]);
    }
    const [best] = [...newer]
      .filter(({ note }) => !note.repo || !older.repo || note.repo === older.repo)
      .map(({ note, subjects, key }) => ({
        note,
        overlap: key && key === own.key ? 1 : overlapOf(own.subjects, subjects),
      }))
      .sort((a, b) => b.overlap - a.overlap);
    return best && best.overlap >= MIN_OVERLAP.competing ? [{ newer: best.note, older }] : [];
  });
}

function overlapOf(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return commonCount(one, other) / Math.max(1, Math.min(one.size, other.size));
}
