import { type Refusal, refuse } from "@shoal/contracts";
import type { Header, Visibility } from "@shoal/contracts/memory/events";
import { fileOf, type LifeCycle, lifeCycleOf, retiredAt } from "@shoal/contracts/memory/notes";
import { isoTime } from "@shoal/contracts/time";
import { identityOf } from "../catalogue/identity.ts";
import type { Stored } from "../catalogue/rows.ts";
import {
  authorOf,
  isShared,
  mayRead,
  NOT_FOUND,
  refuseChange,
  type Viewer,
} from "../catalogue/visibility.ts";
import { type Change, create, relabel, segmentOf, write } from "../saving/changes.ts";
import { type Skip, SUPERSEDED } from "../saving/decide.ts";
import type { Draft } from "../saving/draft.ts";
import { withLabels } from "../saving/labels.ts";
import { type Candidate, holdsAllOf, isLive, sameContent } from "../saving/matches.ts";

/** What a caller asks of a note's life cycle. What it leaves out stays. */
interface Wishes {
  pinned?: boolean;
  /** An instant, or null for never. */
  expiresAt?: string | null;
  /** The ids of the notes that it replaces. */
  supersedes: readonly string[];
}

export interface Remember extends Wishes {
  draft: Draft;
  visibility?: Visibility;
  /** Whether a note about a repository is shared unless its author says otherwise. */
  isInTeam?: boolean;
}

export interface EditNote extends Wishes {
  viewer: Viewer;
  id: string;
  /** Of its new text. */
  draft?: Draft;
  tags?: string[];
  revive?: boolean;
}

/** One for each id of `supersedes`. */
type Replaced = readonly (Stored | undefined)[];

/** Its events also retire the notes that it replaces, whose ids are `retired`. */
export type NoteChange = Change & { retired: string[] };

/**
 * A private note never touches a shared one, or others would notice it. A shared note never takes over a private one,
 * whose history would be exposed: it retires that, as it does the notes that others shared under its key.
 */
export function decideRemember(
  { candidates, replaced }: { candidates: readonly Candidate[]; replaced: Replaced },
  input: Remember,
  now: number,
): NoteChange | Refusal {
  const { draft, ...wishes } = input;
  const author = authorOf(draft.header);
  const live = candidates.filter(
    (each) => isLive(each) && mayRead(author, each.header) && !fileOf(each.header),
  );
  const isOwn = ({ header }: Stored): boolean => authorOf(header) === author;
  // 0.2.1 kept a note for each spelling of a key. One takes the new text, and the others are retired, not destroyed.
  const namesakes = live
    .filter(({ header }) => draft.identities.includes(identityOf(header) ?? ""))
    .sort((a, b) => Number(isSuperseded(a)) - Number(isSuperseded(b)) || b.header.time - a.header.time);
  const twins = live.filter((each) => isOwn(each) && sameContent([each], draft));
  const visibility = visibilityOf(input, [...namesakes.filter(isOwn), ...twins]);
  const willBeShared = visibility === "shared";
  // Saving the same text with the other visibility shares a note that has no history, or takes a note back.
  const mayTakeText = (note: Candidate): boolean =>
    isShared(note.header) === willBeShared ||
    (wishes.visibility !== undefined &&
      holdsAllOf(note, draft) &&
      (!willBeShared || note.header.revision === 1));
  const targets = namesakes.filter((each) => isOwn(each) && mayTakeText(each));
  const target = targets.find((each) => holdsAllOf(each, draft)) ?? targets[0] ?? twins.find(mayTakeText);

  const wanted = { ...draft.header, visibility };
  const refusal = refuseReplaced(replaced, wanted, wishes, author);
  if (refusal) return refusal;
  const outdated = willBeShared
    ? [...namesakes, ...twins.filter(({ header }) => !isShared(header))]
    : namesakes.filter(({ header }) => !isShared(header));
  const others = othersThan(target, [...outdated, ...(replaced as Stored[])]);
  if (!target) return retiring(others, create({ ...draft, header: withWishes(wanted, wishes, others) }), now);
  const isSame = holdsAllOf(target, draft);
  // A new text does not inherit the expiry, which was meant for the old one.
  const current = isSame
    ? revived(target.header, now)
    : withLifeCycle(target.header, { pinned: lifeCycleOf(target.header).pinned });
  const labelled = { ...withLabels(current, draft.header), visibility: visibility ?? current.visibility };
  return retiring(others, withText(target, withWishes(labelled, wishes, others), draft, now), now);
}

/** What the caller asks for, else what its author chose for the note that it follows, else the default. */
function visibilityOf(
  { draft, visibility, isInTeam }: Remember,
  earlier: readonly Stored[],
): Header["visibility"] {
  const chosen = earlier.filter((note) => !isSuperseded(note)).map(({ header }) => header.visibility);
  if (visibility || chosen.includes("private")) return visibility ?? "private";
  return chosen.includes("shared") || (isInTeam && draft.header.repo) ? "shared" : undefined;
}

export function decideEdit(
  { note, replaced }: { note: Stored | undefined; replaced: Replaced },
  { viewer, draft, tags, revive, ...wishes }: EditNote,
  now: number,
): NoteChange | Refusal {
  if (!note || !isLive(note)) return NOT_FOUND;
  const forbidden = refuseChange(viewer, note.header);
  if (forbidden) return forbidden;
  // An admin may change another person's private note, but learns nothing of it from a refusal.
  if (!mayRead(viewer.person, note.header) && (note.header.kind !== "note" || fileOf(note.header)))
    return NOT_FOUND;
  if (note.header.kind !== "note")
    return invalid("id: This is a conversation, and only a note can be edited.");
  const file = fileOf(note.header);
  if (file && draft)
    return invalid(
      `text: This note follows ${file.path}, so the next import would undo that. Edit the file.`,
    );
  const refusal = refuseReplaced(replaced, note.header, wishes, viewer.person);
  if (refusal) return refusal;
  const others = othersThan(note, replaced as Stored[]);
  // Two notes that superseded each other would both be gone.
  const current = revive || others.length > 0 ? revived(note.header, now) : note.header;
  const tagged = tags ? { ...current, tags, metadata: { ...current.metadata, tags } } : current;
  const header = withWishes(tagged, wishes, others);
  if (!draft) return retiring(others, relabel(note, header, now), now);
  // Words that an admin wrote must not pass for the author's.
  const name = viewer.person === authorOf(header) ? undefined : viewer.person;
  const messages = draft.messages.map((message) => ({ ...message, name }));
  const edited = { ...draft, messages, header: { ...draft.header, source: header.source } };
  return retiring(others, withText(note, header, edited, now), now);
}

/** Imports are private, so another text does not get into a shared note merely by having its key. */
export function mayImportInto(stored: Candidate, draft: Draft): boolean {
  const { id, header } = stored;
  if (header.kind !== "note" || !isShared(header)) return true;
  return id === draft.id || fileOf(header) !== undefined || holdsAllOf(stored, draft);
}

/** What an import does with a note that is stored: an older text never takes the place of a newer. */
export function updateNote(target: Candidate, draft: Draft, now: number): Change | Skip {
  const [stored, given] = [target.header, draft.header];
  const file = fileOf(given);
  const isSame = holdsAllOf(target, draft);
  // A file is the truth about its note, even if an older copy of it was put back.
  if (!file && !isSame && given.time < stored.time) return SUPERSEDED;
  // Only a later writing brings a retired note back, so that importing an old export again does not.
  const isRewritten = !isSame || given.time > (retiredAt(stored) ?? Number.POSITIVE_INFINITY);
  const { pinned, ...end } = lifeCycleOf(stored);
  const lifeCycle = {
    pinned,
    ...(!isRewritten && end),
    ...(given.time >= stored.time && lifeCycleOf(given)),
  };
  const header = withLifeCycle(withLabels(stored, given), lifeCycle);
  return withText(target, file ? { ...header, metadata: { ...header.metadata, file } } : header, draft, now);
}

/** Saves `header`, and the draft's text as a new revision if that differs. */
function withText(note: Stored, header: Header, draft: Draft, now: number): Change {
  if (holdsAllOf(note, draft)) return relabel(note, header, now);
  const { source, timestamp, time, unmasked } = draft.header;
  const metadata = { ...header.metadata, owner_id: draft.header.metadata.owner_id };
  return write(
    note,
    { ...header, source, timestamp, time, lastTime: time, unmasked, metadata },
    segmentOf(draft, 0),
    now,
  );
}

function retiring(others: readonly Stored[], change: Change, now: number): NoteChange {
  const end = { superseded_at: isoTime(now), superseded_by: change.id };
  const author = authorOf(change.header);
  const events = others.flatMap((other) => {
    const superseded_by_author = author === authorOf(other.header) ? undefined : author;
    const lifeCycle = { ...lifeCycleOf(other.header), ...end, superseded_by_author };
    return relabel(other, withLifeCycle(other.header, lifeCycle), now).events;
  });
  return { ...change, events: [...change.events, ...events], retired: others.map(({ id }) => id) };
}

/** Each once, and none that was superseded before. */
function othersThan(note: Stored | undefined, notes: readonly Stored[]): Stored[] {
  const distinct = new Map(notes.map((each) => [each.id, each]));
  return [...distinct.values()].filter((each) => each.id !== note?.id && !isSuperseded(each));
}

function refuseReplaced(
  replaced: Replaced,
  successor: Header,
  { supersedes }: Wishes,
  person: string,
): Refusal | undefined {
  const isReplaceable = ({ header }: Stored): boolean =>
    header.kind === "note" &&
    header.project === successor.project &&
    mayRead(person, header) &&
    mayRead(authorOf(successor), header);
  const missing = replaced.findIndex((each) => !each || !isLive(each) || !isReplaceable(each));
  if (missing >= 0) {
    const message = `supersedes: This project has no note ${supersedes[missing]}. Nothing was saved.`;
    return refuse("not_found", "not_found", message);
  }
  const shared = isShared(successor) ? undefined : replaced.find((each) => each && isShared(each.header));
  return (
    shared &&
    invalid(
      `supersedes: The note ${shared.id} is shared, and a private note cannot replace it for others. Share this one, or leave that id out. Nothing was saved.`,
    )
  );
}

/** A note inherits the pin of one that it replaces. */
function withWishes(header: Header, { pinned, expiresAt }: Wishes, replaced: readonly Stored[]): Header {
  const before = lifeCycleOf(header);
  const isPinned = pinned ?? before.pinned ?? replaced.some((each) => lifeCycleOf(each.header).pinned);
  const expires_at = expiresAt === undefined ? before.expires_at : (expiresAt ?? undefined);
  return withLifeCycle(header, { ...before, pinned: isPinned || undefined, expires_at });
}

function revived(header: Header, now: number): Header {
  const { pinned, expires_at } = lifeCycleOf(header);
  const unsuperseded = withLifeCycle(header, { pinned, expires_at });
  return (retiredAt(unsuperseded) ?? Number.POSITIVE_INFINITY) > now
    ? unsuperseded
    : withLifeCycle(header, { pinned });
}

function withLifeCycle(header: Header, lifeCycle: LifeCycle): Header {
  const before = lifeCycleOf(header);
  const entries = [
    ...Object.entries(header.metadata).filter(([key]) => !Object.hasOwn(before, key)),
    ...Object.entries(lifeCycle).filter(([, value]) => value !== undefined),
  ];
  return { ...header, metadata: Object.fromEntries(entries) };
}

function isSuperseded({ header }: Stored): boolean {
  return lifeCycleOf(header).superseded_at !== undefined;
}

function invalid(message: string): Refusal {
  return refuse("invalid", "invalid_input", message);
}
