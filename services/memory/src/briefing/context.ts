import type { Briefing } from "@shoal/contracts/memory/briefing";
import { bearsRule, type Note, withVariety } from "../notes/note.ts";
import { block, byline, dayOf, indented, inline, partId, shortId } from "./block.ts";
import { handoffLines } from "./handoff.ts";
import { type Item, layOut, list, type Section } from "./sections.ts";
import type { SessionHeader, SessionRecord } from "./sessions.ts";

export interface ContextSources {
  repo?: string;
  /** Of the repository and of no repository, the newest first. */
  notes: readonly Note[];
  last?: SessionRecord;
  earlier: readonly SessionHeader[];
}

const READ_ON = "memory_retrieve reads an [id] in full.";

export function renderContext({ repo, notes, last, earlier }: ContextSources, maxChars: number): Briefing {
  if (notes.length === 0 && !last) return { text: "", ids: [] };
  const shown = new Map<string, Note[]>();
  function noteList(heading: string, chosen: Note[], weight: number, maxChars = 400): Section {
    const onShown = (count: number): unknown => shown.set(heading, chosen.slice(0, count));
    return list(heading, chosen.map(noteItem), {
      weight,
      minChars: Math.floor(maxChars / 4),
      maxChars,
      onShown,
    });
  }
  const unpinned = byImportance(notes.filter(({ pinned }) => !pinned));
  const sections = [
    noteList(
      "Pinned notes",
      notes.filter(({ pinned }) => pinned),
      12,
      600,
    ),
    noteList(
      "Notes that apply everywhere",
      unpinned.filter((note) => !note.repo),
      2,
    ),
    noteList(
      "Notes on this repository",
      unpinned.filter((note) => note.repo),
      3,
    ),
    { weight: 6, render: (room: number) => (last ? handoffLines(last, room) : []) },
    list("Earlier sessions", earlier.map(sessionItem), { weight: 0.5, minChars: 50, maxChars: 80 }),
  ];
  const about = `Shoal's memory${repo ? ` of ${inline(repo, 100)}` : ""}. ${READ_ON}`;
  const text = block(about, layOut(sections, maxChars - block(about, []).length));
  const noteIds = [...shown.values()].flat().map(({ id }) => id);
  return { text, ids: [...noteIds, ...(last ? answerShownWhole(last, text) : [])] };
}

/** A session's first prompt is often about the last session, and its hint need not repeat this answer. */
function answerShownWhole({ header, turns }: SessionRecord, context: string): string[] {
  const answer = turns.findLast(({ role }) => role === "assistant");
  const isWhole = answer && context.includes(`: ${indented(answer.text, context.length)}\n`);
  return isWhole ? [partId(header.id, "message", answer.place)] : [];
}

export function noteItem(note: Note): Item {
  const { id, time, key, title, text, file, edited_by } = note;
  const name = file ? title : key;
  const editor = edited_by ? `, edited by ${edited_by}` : "";
  return {
    lead: `${dayOf(time)} [${shortId(id)}]${byline(note)}${editor} ${name ? `(${inline(name, 60)}) ` : ""}`,
    text,
  };
}

function sessionItem(session: SessionHeader): Item {
  const { id, lastTime, title, opening } = session;
  return { lead: `${dayOf(lastTime)} [${shortId(id)}]${byline(session)} `, text: title ?? opening ?? "" };
}

/** Rules come first, then notes with a key, then the rest, and long files last. Equals keep their order. */
function byImportance(notes: readonly Note[]): Note[] {
  const rankOf = (note: Note): number => (note.file ? 3 : bearsRule(note.text) ? 0 : note.key ? 1 : 2);
  return withVariety(notes.toSorted((a, b) => rankOf(a) - rankOf(b)));
}
