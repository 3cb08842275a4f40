import { type Refusal, refuse } from "@shoal/contracts";
import type { Header, Message } from "@shoal/contracts/memory/events";
import type { ImportOutcome } from "@shoal/contracts/memory/replies";
import type { Step } from "@shoal/contracts/memory/steps";
import { chainOf } from "../catalogue/identity.ts";
import { NOT_FOUND, refuseUnlessAuthor } from "../catalogue/visibility.ts";
import { type Change, create, relabel, segmentOf, withSteps, write } from "./changes.ts";
import type { Draft } from "./draft.ts";
import { withLabels, withLinks, withSession } from "./labels.ts";
import {
  type Candidate,
  commonPrefixLength,
  commonPrefixWith,
  countCoveredBy,
  currentDigests,
  grownFrom,
  holdsAllOf,
  isLive,
  isStartOf,
  named,
  outgrown,
  sameContent,
} from "./matches.ts";

/** Messages for the places from `after` on, and steps. Either may be empty. */
export interface Append {
  id: string;
  /** Who appends. Not even an admin may put words into another person's conversation. */
  person: string;
  after: number;
  messages: Message[];
  steps: Step[];
  title?: string;
  /** Refuse messages that an earlier revision had here, as an import does. */
  keepsNewer?: boolean;
}

export interface ImportState {
  candidates: Candidate[];
  wasErased: boolean;
}

export type Skip = Required<Pick<ImportOutcome, "reason" | "message">> & { outcome: "skipped" };

/** What an import does with a draft that is to be stored. A conversation's is `updateConversation`. */
export type Update = (target: Candidate, draft: Draft, now: number, limit?: number) => Change | Skip;

const OTHER_PROJECT = "This id belongs to another project. Omit the id, or name that project.";
export const ERASED = skip(
  "erased",
  "It was erased, and comes back only if the import asks for what was erased.",
);
export const FORGOTTEN = skip("forgotten", "It was forgotten. `shoal undo-forget` brings it back.");
export const SUPERSEDED = skip("superseded", "Memory holds a newer revision of it.");

export function decideInsert(candidates: readonly Candidate[], draft: Draft, now: number): Change | Refusal {
  const live = candidates.filter(isLive);
  const twin = sameContent(live, draft);
  if (twin) return deduplicate(twin, draft, now);

  const holder = candidates.find(({ id }) => id === draft.id);
  if (holder && holder.header.project !== draft.header.project)
    return refuse("conflict", "unauthorized_update", OTHER_PROJECT);
  if (holder && !isLive(holder))
    return conflict("This id belongs to something that was forgotten. Omit the id.");

  const target = named(live, draft) ?? grownFrom(live, draft);
  if (!target) return create(draft);
  if (holdsAllOf(target, draft)) return deduplicate(target, draft, now);
  const common = commonPrefixWith(target, draft);
  if (!isStartOf(target, draft))
    return conflict(
      `Message ${common} differs from the stored conversation that has this id or upstream_thread_id. Omit them to save a new one.`,
    );
  const header = { ...withLinks(target.header, draft.header), unmasked: draft.header.unmasked };
  return write(target, header, segmentOf(draft, common), now);
}

/**
 * Unlike an insert, an import follows edits, and does not bring back what was forgotten or erased. It writes at most
 * `limit` messages, and the caller appends the rest.
 */
export function decideImport(
  { candidates, wasErased }: ImportState,
  draft: Draft,
  now: number,
  { update = updateConversation, limit }: { update?: Update; limit?: number } = {},
): Change | Skip {
  const live = candidates.filter(isLive);
  const forgotten = candidates.filter((each) => !isLive(each));
  const finish = (change: Change | Skip, target?: Candidate): Change | Skip =>
    change.outcome === "skipped" ? change : withSteps(change, draft.steps, target?.steps, now);

  const target = named(live, draft);
  if (target) {
    if (target.header.project !== draft.header.project) return skip("other_project", OTHER_PROJECT);
    if (target.header.kind !== draft.header.kind)
      return skip("invalid", `Its id belongs to a ${target.header.kind}.`);
    return finish(update(target, draft, now, limit), target);
  }
  const twin = sameContent(live, draft) ?? outgrown(live, draft);
  if (twin && !named(forgotten, draft)) return finish(deduplicate(twin, draft, now), twin);
  if ([named, sameContent, grownFrom, outgrown].some((match) => match(forgotten, draft))) return FORGOTTEN;
  if (wasErased) return ERASED;
  const start = grownFrom(live, draft);
  return start ? finish(update(start, draft, now, limit), start) : finish(create(draft, limit));
}

export function decideAppend(target: Candidate | undefined, append: Append, now: number): Change | Refusal {
  if (!target || !isLive(target) || target.header.kind !== "conversation") return NOT_FOUND;
  const refusal = refuseUnlessAuthor(append.person, target.header);
  if (refusal) return refusal;
  const { after, messages, steps, title = target.header.title } = append;
  const { messageCount, unmasked } = target.header;
  if (after > messageCount) {
    const message = `The conversation has ${messageCount} messages, fewer than \`after\`. Send those from ${messageCount} on.`;
    return refuse("conflict", "append_gap", message, { message_count: messageCount });
  }
  const stored = currentDigests(target);
  const digests = chainOf(messages, stored.get(after - 1));
  const common = commonPrefixLength(stored, digests, after);
  const header: Header = { ...target.header, title };
  if (common === messages.length) return withSteps(relabel(target, header, now), steps, target.steps, now);

  const from = after + common;
  if (
    append.keepsNewer &&
    from < messageCount &&
    target.digests?.some(({ digest }) => digest === digests.at(-1))
  )
    return conflict(SUPERSEDED.message);
  if (unmasked && from < Math.min(unmasked.count, messageCount)) header.unmasked = undefined;
  const segment = { from, messages: messages.slice(common), digests: digests.slice(common) };
  return withSteps(write(target, header, segment, now), steps, target.steps, now);
}

export function skip(reason: Skip["reason"], message: string): Skip {
  return { outcome: "skipped", reason, message };
}

function deduplicate(stored: Candidate, { header }: Draft, now: number): Change {
  return relabel(stored, withLinks(withLabels(stored.header, header), header), now);
}

function updateConversation(target: Candidate, draft: Draft, now: number, limit?: number): Change | Skip {
  const { header: stored, digests = [] } = target;
  const { header: given } = draft;
  const isHeld = holdsAllOf(target, draft);
  // An older copy has older labels too.
  if (isHeld && given.messageCount < stored.messageCount && !draft.isUnfinished)
    return deduplicate(target, draft, now);
  const title = given.title ?? stored.title ?? draft.fallbackTitle;
  const header = { ...withSession(withLinks(withLabels(stored, given), given), given), title };
  if (isHeld) return relabel(target, header, now);
  // It equals an earlier revision. Storing it would make two files of one conversation replace each other at every import.
  const last = given.messageCount - 1;
  if (digests.some(({ place, digest }) => place === last && countCoveredBy(digest, draft) > last))
    return SUPERSEDED;
  return write(
    target,
    { ...header, unmasked: given.unmasked },
    segmentOf(draft, commonPrefixWith(target, draft), limit),
    now,
  );
}

function conflict(message: string): Refusal {
  return refuse("conflict", "duplicate_conflict", message);
}
