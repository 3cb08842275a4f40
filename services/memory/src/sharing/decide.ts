import type { Header, MemoryEvent, Visibility } from "@shoal/contracts/memory/events";
import type { Decision } from "@shoal/event-store";
import { digestOf } from "../catalogue/identity.ts";
import type { Stored } from "../catalogue/rows.ts";
import {
  authorOf,
  isShared,
  mayRead,
  NOT_FOUND,
  refuseChange,
  refuseUnlessAuthor,
  type Viewer,
} from "../catalogue/visibility.ts";
import type { Draft } from "../saving/draft.ts";
import { isLive } from "../saving/matches.ts";

export interface Share {
  viewer: Viewer;
  id: string;
  visibility: Visibility;
}

export interface ShareMany {
  person: string;
  ids: readonly string[];
  visibility: Visibility;
}

export interface ChooseRepoSharing {
  person: string;
  /** Every name of the repository. */
  repos: readonly string[];
  visibility: Visibility;
}

/** Only its author shares a thing. An admin may take it back too. */
export function decideShare(
  stored: Stored | undefined,
  { viewer, visibility }: Share,
): Decision<MemoryEvent, { id: string; visibility: Visibility; changed: boolean }> {
  if (!stored || !isLive(stored) || !mayRead(viewer.person, stored.header)) return NOT_FOUND;
  const { id, header } = stored;
  const refusal =
    visibility === "shared" ? refuseUnlessAuthor(viewer.person, header) : refuseChange(viewer, header);
  if (refusal) return refusal;
  return {
    events: header.visibility === visibility ? [] : withVisibility(stored, visibility),
    result: { id, visibility, changed: isShared(header) !== (visibility === "shared") },
  };
}

/** Sharing in bulk spares what its author chose to keep private, and taking back in bulk is no such choice. */
export function decideShareMany(
  found: readonly (Stored | undefined)[],
  { person, visibility }: ShareMany,
): Decision<MemoryEvent, number> {
  const own = found.filter((each): each is Stored => each !== undefined && authorOf(each.header) === person);
  const [due, next] =
    visibility === "shared"
      ? [own.filter((each) => isLive(each) && each.header.visibility === undefined), visibility]
      : [own.filter(({ header }) => isShared(header)), undefined];
  return { events: due.flatMap((each) => withVisibility(each, next)), result: due.length };
}

export function decideRepoSharing(
  shared: readonly string[],
  { person: author, repos, visibility }: ChooseRepoSharing,
): Decision<MemoryEvent, null> {
  const events = repos
    .filter((repo) => shared.includes(repo) !== (visibility === "shared"))
    .map(
      (repo): MemoryEvent => ({
        type: "RepoSharingChosen",
        stream: `sharing:${digestOf(author, repo)}`,
        data: { author, repo, visibility },
      }),
    );
  return { events, result: null };
}

/**
 * A draft that is shared if it turns out to be a new conversation. A stored one keeps its own visibility, so one that
 * was taken back stays private as it grows.
 */
export function asShared(draft: Draft): Draft {
  return { ...draft, header: { ...draft.header, visibility: "shared" } };
}

/** Saving a header also ends its being forgotten, which is therefore said again. */
function withVisibility(
  { id: stream, header, forgottenAt: since }: Stored,
  visibility: Header["visibility"],
): MemoryEvent[] {
  const saved: MemoryEvent = { type: "MemorySaved", stream, data: { ...header, visibility } };
  return since === undefined ? [saved] : [saved, { type: "MemoryForgotten", stream, data: { since } }];
}
