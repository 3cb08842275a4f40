import type { Header, UnmaskedDigest } from "@shoal/contracts/memory/events";
import { fileOf } from "@shoal/contracts/memory/notes";
import { isTrivial } from "@shoal/contracts/memory/opening";
import { identityOf } from "../catalogue/identity.ts";
import type { Stored } from "../catalogue/rows.ts";
import type { Draft } from "./draft.ts";
import type { KnownSteps } from "./steps.ts";

/** Many conversations share a first message, so it takes this many to show that one continues another. */
export const MIN_PREFIX_MESSAGES = 2;

export type MessageDigest = { digest: string; place: number; revision: number };

/** Something stored that a draft may repeat, continue or revise. */
export interface Candidate extends Stored {
  /** The digests of its messages, in every revision. Loaded only where the header does not settle things. */
  digests?: readonly MessageDigest[];
  /** Loaded only for a draft that has steps. */
  steps?: KnownSteps;
  /** It once had exactly the draft's content. Loaded only for imports. */
  hadContent?: boolean;
}

export function isLive({ forgottenAt }: Stored): boolean {
  return forgottenAt === undefined;
}

export function isAnonymous({ hasOwnId, identities }: Draft): boolean {
  return !hasOwnId && identities.length === 0;
}

export function chainsOf({ digests, formerChains }: Draft): string[][] {
  return [digests, ...formerChains];
}

/** The digests under which the draft's content, or the start of it, may be stored. */
export function contentDigests(draft: Draft): string[] {
  const from =
    isAnonymous(draft) && draft.digests.length >= MIN_PREFIX_MESSAGES ? MIN_PREFIX_MESSAGES - 1 : -1;
  return chainsOf(draft).flatMap((chain) => chain.slice(from));
}

/** How many of the draft's messages, from the first, a digest stands for. */
export function countCoveredBy(digest: string, draft: Draft): number {
  return Math.max(...chainsOf(draft).map((chain) => chain.indexOf(digest) + 1));
}

/** Whether the stored messages are the draft's first, or all of them. */
export function isStartOf({ header }: Stored, draft: Draft): boolean {
  return countCoveredBy(header.digest, draft) > 0;
}

/** Whether the stored messages are the draft's, or begin with them. */
export function holdsAllOf(stored: Candidate, draft: Draft): boolean {
  const count = draft.messages.length;
  const digest =
    stored.header.messageCount === count ? stored.header.digest : currentDigests(stored).get(count - 1);
  return chainsOf(draft).some((chain) => chain.at(-1) === digest);
}

/** How many messages at the start are stored with the very digests that the draft has. */
export function commonPrefixWith(stored: Candidate, { digests }: Draft): number {
  const { messageCount, digest } = stored.header;
  return digests[messageCount - 1] === digest
    ? messageCount
    : commonPrefixLength(currentDigests(stored), digests);
}

/** The one that the draft names: by id, else by thread or key. */
export function named(candidates: readonly Candidate[], draft: Draft): Candidate | undefined {
  const byId = candidates.find(({ id }) => id === draft.id);
  if (byId) return byId;
  // 0.2.1 kept a note for each spelling of a key, and an export of them must come back as that many.
  const isOtherNote = ({ key }: Header): boolean => draft.hasOwnId && key !== draft.header.key;
  const namesakes = draft.identities.flatMap((identity) =>
    candidates.filter(({ header }) => identityOf(header) === identity && !isOtherNote(header)),
  );
  // Clients that number their threads reuse an id in many repositories. So a thread in another repository counts only
  // if it also starts with the same messages, which means that it has moved.
  const opensAlike = (each: Candidate): boolean =>
    (isStartOf(each, draft) || countCoveredBy(currentDigests(each).get(0) ?? "none", draft) > 0) &&
    !isTrivial(draft.messages.slice(0, each.header.messageCount));
  return namesakes.find((each) => mayBeInSameRepo(each, draft)) ?? namesakes.find(opensAlike);
}

export function sameContent(candidates: readonly Candidate[], draft: Draft): Candidate | undefined {
  const { header: given } = draft;
  return candidates.find((each) => {
    const { header } = each;
    if (header.messageCount !== given.messageCount || !holdsAllOf(each, draft) || !mayBeSame(each, draft))
      return false;
    // Each file has a note of its own, also when it has only been renamed.
    if (fileOf(header)?.path !== fileOf(given)?.path) return false;
    if (given.kind === "note")
      return (
        Boolean(header.repo) === Boolean(given.repo) && (given.key === undefined || header.key === given.key)
      );
    return !areOtherThreads(header, given);
  });
}

export function areOtherThreads(...both: [Pick<Header, "metadata">, Pick<Header, "metadata">]): boolean {
  const [one, other] = both.map(({ metadata }) => metadata.upstream_thread_id);
  return Boolean(one && other) && one !== other;
}

/** The conversation that an anonymous draft is an earlier state of. */
export function outgrown(candidates: readonly Candidate[], draft: Draft): Candidate | undefined {
  return candidates.find(
    (each) => each.hadContent && mayBeSame(each, draft) && isTelling(draft.messages.length, each, draft),
  );
}

/** The longest conversation of the same source that an anonymous draft carries on. */
export function grownFrom(candidates: readonly Candidate[], draft: Draft): Candidate | undefined {
  if (!isAnonymous(draft)) return undefined;
  return candidates
    .filter(
      (each) => each.header.source === draft.header.source && each.header.messageCount >= MIN_PREFIX_MESSAGES,
    )
    .filter((each) => isStartOf(each, draft) && mayBeSame(each, draft))
    .filter((each) => isTelling(countCoveredBy(each.header.digest, draft), each, draft))
    .sort((a, b) => b.header.messageCount - a.header.messageCount)[0];
}

/** False only if both name a repository, and no name is common to them. */
function mayBeInSameRepo({ header }: Stored, draft: Draft): boolean {
  const { repo, repoAliases = [], repoRootCommit } = header;
  const given = draft.header;
  if (!repo || !given.repo || repo === given.repo) return true;
  if (draft.repos.includes(repo) || repoAliases.includes(given.repo)) return true;
  return (
    repoRootCommit !== undefined &&
    repoRootCommit === given.repoRootCommit &&
    repoAliases.some((alias) => draft.repos.includes(alias))
  );
}

/** Whether the draft had other credentials or private text than the messages that `unmasked` was made of. */
export function differsUnmasked(
  unmasked: UnmaskedDigest | undefined,
  { header, keyedChain }: Draft,
): boolean {
  if (!unmasked || unmasked.keyId !== header.unmasked?.keyId) return false;
  return (keyedChain?.[unmasked.count - 1] ?? unmasked.digest) !== unmasked.digest;
}

/** The digests of the newest revision, by place. */
export function currentDigests({ header, digests = [] }: Candidate): Map<number, string> {
  const oldestFirst = digests
    .filter(({ place }) => place < header.messageCount)
    .sort((a, b) => a.revision - b.revision);
  return new Map(oldestFirst.map(({ place, digest }) => [place, digest]));
}

/** How many of `digests`, which start at the place `after`, are stored already. */
export function commonPrefixLength(
  stored: Map<number, string>,
  digests: readonly string[],
  after = 0,
): number {
  const differs = digests.findIndex((digest, offset) => stored.get(after + offset) !== digest);
  return differs === -1 ? digests.length : differs;
}

/** Equal text is not enough: it may be in another project or repository, or be equal only since it was masked. */
function mayBeSame(stored: Stored, draft: Draft): boolean {
  const { project, unmasked } = stored.header;
  if (project !== draft.header.project || !mayBeInSameRepo(stored, draft) || differsUnmasked(unmasked, draft))
    return false;
  // An export comes masked, and then only its ids tell what was apart.
  const cameMasked =
    draft.hasOwnId &&
    !draft.keyedChain &&
    draft.messages.some(({ text }) => /\[(masked:|private\])/.test(text));
  return !cameMasked || stored.id === draft.id;
}

/** Whether sharing the first `count` messages shows two conversations to be one. */
function isTelling(count: number, { header }: Stored, draft: Draft): boolean {
  const beganTogether =
    draft.hasOwnTime && header.time === draft.header.time && header.timestamp.includes(":");
  return beganTogether || !isTrivial(draft.messages.slice(0, count));
}
