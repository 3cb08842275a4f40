import type { Source, SourceRecord } from "@shoal/contracts/queries/source";
import { type Fingerprint, partsOf, resemblance } from "@shoal/importers/records/fingerprint";
import { fingerprintIn } from "./digests.ts";

const MIN_RESEMBLANCE = 0.5;
/** Notes from one template resemble each other too, so a pair must stand out from all others by this much. */
const MIN_LEAD = 0.15;
/** About a second's work. */
const MAX_COMPARISONS = 4_000_000;

type Identity = Pick<SourceRecord, "id" | "fingerprint" | "parentId">;
type Note = Fingerprint & { id: string };

/** New id -> former id, for the notes that were renamed and for their checkboxes. */
export function renamesIn(
  { records, removed, partial }: Source,
  stored: ReadonlyMap<string, string | null>,
): Map<string, string> {
  const renames = new Map<string, string>();
  if (!Array.isArray(records) || partial) return renames;
  const all: readonly Identity[] = records;
  const ids = new Set(all.map(({ id }) => id));
  const gone = new Set(
    notesAmong(
      removed ??
        [...stored].flatMap(([id, digest]) =>
          ids.has(id) ? [] : { id, fingerprint: fingerprintIn(digest) },
        ),
    ),
  );
  if (gone.size === 0) return renames;
  const notes = notesAmong(all);
  const come = new Set(notes.filter(({ id }) => !stored.has(id)));
  const pair = (former: Note, note: Note): void => {
    renames.set(note.id, former.id);
    gone.delete(former);
    come.delete(note);
  };

  for (const part of ["file", "text"] as const) {
    const formers = uniqueBy(part, gone);
    for (const [value, note] of uniqueBy(part, come)) {
      const former = formers.get(value);
      if (former && note) pair(former, note);
    }
  }
  const rivals = [...notes, ...gone];
  if (come.size > 0 && gone.size * rivals.length <= MAX_COMPARISONS)
    for (const former of gone) {
      const note = closestTo(former, rivals);
      if (note && come.has(note) && closestTo(note, rivals) === former) pair(former, note);
    }

  for (const { id, parentId = "" } of all)
    if (renames.has(parentId) && id.startsWith(parentId))
      renames.set(id, renames.get(parentId) + id.slice(parentId.length));
  return renames;
}

function notesAmong(records: readonly Identity[]): Note[] {
  return records.flatMap(({ id, fingerprint }) => (fingerprint ? { id, ...partsOf(fingerprint) } : []));
}

/** Null where several share a value, as empty notes share their text. */
function uniqueBy(part: keyof Fingerprint, notes: Iterable<Note>): Map<string, Note | null> {
  const byValue = new Map<string, Note | null>();
  for (const note of notes) if (note[part]) byValue.set(note[part], byValue.has(note[part]) ? null : note);
  return byValue;
}

/** The note that is most like this one, if there is no doubt. */
function closestTo(note: Note, others: readonly Note[]): Note | undefined {
  let [closest, best, second] = [note, 0, 0];
  for (const other of others) {
    const score = other !== note && note.sketch && other.sketch ? resemblance(note.sketch, other.sketch) : 0;
    if (score > best) [closest, best, second] = [other, score, best];
    else second = Math.max(second, score);
  }
  return best >= MIN_RESEMBLANCE && best - second >= MIN_LEAD ? closest : undefined;
}
