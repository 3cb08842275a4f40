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

/** `notes` are live, and the newest first. `limit` is for each kind of finding. */
export function review(notes: readonly Note[], now: number, limit: number): Review {
  const written = notes.filter(({ file }) => !file);
  return {
    competing: competingPairs(written, limit),
    expiring: notes
      .filter(({ retiredAt }) => retiredAt !== undefined && retiredAt < now + SOON_MS)
      .slice(0, limit),
    old: written
      .filter(({ time }) => time < now - OLD_MS)
      .toReversed()
      .slice(0, limit),
  };
}

interface Compared {
  note: Note;
  subjects: Set<string>;
  key?: string;
  /** The older note that it was last compared with, and how many rare words they share. */
  comparedWith?: Note;
  count: number;
}

/** Each note with the newer one that is most like it, if any is like it at all. */
function competingPairs(notes: readonly Note[], limit: number): Review["competing"] {
  const holders = new Map<string, Compared[]>();
  const pairs: Review["competing"] = [];
  for (const older of notes) {
    if (pairs.length === limit) break;
    const own: Compared = {
      note: older,
      subjects: subjectsOf(older.text),
      key: older.key && `key ${keyFormOf(older.key)}`,
      comparedWith: undefined,
      count: 0,
    };
    const candidates: Compared[] = [];
    const common: string[] = [];
    for (const clue of own.key ? [...own.subjects, own.key] : own.subjects) {
      const others = holders.get(clue) ?? [];
      const isCommon = others.length === MAX_HOLDERS;
      const counts = !isCommon && clue !== own.key;
      for (const other of others) {
        if (other.comparedWith !== older) {
          other.comparedWith = older;
          other.count = 0;
          candidates.push(other);
        }
        if (counts) other.count++;
      }
      if (isCommon) common.push(clue);
      else holders.set(clue, [...others, own]);
    }
    let best = { newer: older, overlap: 0 };
    for (const { note, subjects, key, count } of candidates) {
      if (note.repo && older.repo && note.repo !== older.repo) continue;
      const size = Math.max(1, Math.min(own.subjects.size, subjects.size));
      const hasSameKey = key && key === own.key;
      // Only the common words are not counted yet, and most notes would fall short even with all of them.
      if (!hasSameKey && (count + common.length) / size < MIN_OVERLAP.competing) continue;
      const overlap = hasSameKey ? 1 : (count + common.filter((word) => subjects.has(word)).length) / size;
      if (overlap > best.overlap) best = { newer: note, overlap };
    }
    if (best.overlap >= MIN_OVERLAP.competing) pairs.push({ newer: best.newer, older });
  }
  return pairs;
}

function overlapOf(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return commonCount(one, other) / Math.max(1, Math.min(one.size, other.size));
}
