import type { LifeCycle, NoteFile } from "@shoal/contracts/memory/notes";
import { type Attribution, authorOf } from "../catalogue/visibility.ts";
import { scan } from "../search/text/words.ts";

export interface Note extends LifeCycle, Attribution {
  id: string;
  /** When its text was written. */
  time: number;
  text: string;
  /** The admin who wrote that text, if its author did not. */
  edited_by?: string;
  source: string;
  repo?: string;
  key?: string;
  title?: string;
  retiredAt?: number;
  file?: NoteFile;
}

const RULE = /\b(never|always|must|do not|don['’]t|forbidden|important|critical|vital|warning)\b/i;
/** Notes are compared by their start, which says what a long one is about. */
const COMPARED_CHARS = 1000;
/** The share of their words from which two notes are taken to say the same kind of thing. */
const ALIKE = 0.6;
/** No start-up context shows more notes than this. */
const MAX_VARIED = 100;

/** Whether it says what must or must not be done, which costs more to miss than a fact does. */
export function bearsRule(text: string): boolean {
  return RULE.test(text.slice(0, COMPARED_CHARS));
}

/** Its words as search knows them, without stop words. */
export function subjectsOf(text: string): Set<string> {
  const subjects = new Set<string>();
  scan(text.slice(0, COMPARED_CHARS), ({ term, parts, isStop, isCharacter }) => {
    for (const each of isCharacter ? parts : isStop ? [] : [term]) subjects.add(each);
  });
  return subjects;
}

export function commonCount(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return [...one].filter((subject) => other.has(subject)).length;
}

/** Moves to the end each note that is like an earlier one, so that many of a kind crowd out nothing else. */
export function withVariety(notes: readonly Note[]): Note[] {
  const distinct = new Map<Note, Set<string>>();
  for (const note of notes) {
    if (distinct.size === MAX_VARIED) break;
    const own = subjectsOf(note.text.replace(/\d+/g, " "));
    const isLike = (other: Set<string>): boolean =>
      2 * commonCount(own, other) > ALIKE * (own.size + other.size);
    if (![...distinct.values()].some(isLike)) distinct.set(note, own);
  }
  return [...distinct.keys(), ...notes.filter((note) => !distinct.has(note))];
}

/** Whether the person's client reads the note's file itself. Another person's file is on another machine. */
export function isLoadedBy(note: Note, person: string, client: string | undefined): boolean {
  if (client === undefined || authorOf(note) !== person) return false;
  // Gemini CLI is `gemini` to `shoal connect`, and `gemini-cli` as a source.
  return note.file?.loaded_by.includes(client.replace(/-cli$/, "")) === true;
}
