import type { Fact } from "../log.ts";
import type { Step } from "./steps.ts";

export type MemoryKind = "conversation" | "note";

/** Only its author sees a private thing. Everybody in the space sees a shared one. */
export type Visibility = "private" | "shared";

/**
 * How a person said something, if not as an ordinary prompt: in refusing a tool call or interrupting, in answer to
 * the agent's question dialog, typed while the agent worked, or as the arguments of a slash command.
 */
export const MESSAGE_KINDS = ["correction", "answer", "queued", "command"] as const;
export type MessageKind = (typeof MESSAGE_KINDS)[number];

export interface Message {
  role: "user" | "assistant" | "system" | "tool" | "note";
  text: string;
  name?: string;
  timestamp?: string;
  kind?: MessageKind;
}

export interface StoredStep extends Step {
  /** Its number in its conversation, from 0, in the order of first storing. It never changes. */
  index: number;
}

/** Tells apart texts that masking made equal. It is keyed, so the store alone confirms no guess of a credential. */
export interface UnmaskedDigest {
  /** Names the key. Digests that were made with different keys say nothing of each other. */
  keyId: string;
  /** How many messages it covers, from the first. */
  count: number;
  digest: string;
}

/** All that is known of a conversation or a note but its text. */
export interface Header {
  kind: MemoryKind;
  /** The person who saved it, which never changes. Absent for the owner. */
  author?: string;
  /** Absent, it is private by default. `private` is its author's choice, which sharing in bulk respects. */
  visibility?: Visibility;
  project: string;
  source: string;
  title?: string;
  /** As the client sent it. */
  timestamp: string;
  /** `timestamp` in epoch milliseconds. */
  time: number;
  /** Of its latest message or step, in epoch milliseconds. Absent in the events of 0.2.1. */
  lastTime?: number;
  tags: string[];
  repo?: string;
  /** The repository's folders and earlier remotes. */
  repoAliases?: string[];
  repoRootCommit?: string;
  /** A note's key. */
  key?: string;
  messageCount: number;
  /** Absent if it has none. */
  stepCount?: number;
  /** Starts at 1, and rises when stored messages are replaced. */
  revision: number;
  /** Identifies the roles and texts, in order. */
  digest: string;
  /** Set if masking changed its messages. */
  unmasked?: UnmaskedDigest;
  metadata: Record<string, unknown>;
}

/** The whole header, on the first save and on every change, such as being shared or taken back. */
export type MemorySaved = Fact<"MemorySaved", Header>;

/** Follows its `MemorySaved`. The messages take the place of any that were stored from `from` on. */
export type MessagesStored = Fact<
  "MessagesStored",
  { from: number; revision: number; messages: Message[]; digests: string[] }
>;

/** Follows its `MemorySaved`. A step takes the place of the one with its index. Steps belong to no revision. */
export type StepsStored = Fact<"StepsStored", { steps: StoredStep[] }>;

/** `since` is set if it was forgotten before, and its header had to be saved again. In epoch milliseconds. */
export type MemoryForgotten = Fact<"MemoryForgotten", { since?: number }>;

/** Repeats the header, so that a follower may simply drop what is forgotten. */
export type MemoryRestored = Fact<"MemoryRestored", Header>;

/** Blanks the stream. The tombstones are digests, by which an import knows what not to bring back. */
export type MemoryErased = Fact<
  "MemoryErased",
  {
    /** Only this person's imports heed the tombstones. Absent for the owner. */
    author?: string;
    tombstones: string[];
    /** Digests of its repository's names. Absent in the events of 0.2.1, whose tombstones hold in every repository. */
    repos?: string[];
    unmasked?: UnmaskedDigest;
  }
>;

/** Whether a person's new sessions of a repository start out shared. It has a stream for each person and name. */
export type RepoSharingChosen = Fact<
  "RepoSharingChosen",
  { author: string; repo: string; visibility: Visibility }
>;

/** The stream of all but `RepoSharingChosen` is the id of a conversation or note. */
export type MemoryEvent =
  | MemorySaved
  | MessagesStored
  | StepsStored
  | MemoryForgotten
  | MemoryRestored
  | MemoryErased
  | RepoSharingChosen;

/** What a follower that wants no message text asks for. */
export const HEADER_EVENT_TYPES = [
  "MemorySaved",
  "MemoryForgotten",
  "MemoryRestored",
  "MemoryErased",
] as const;
export type HeaderEvent = Exclude<MemoryEvent, MessagesStored | StepsStored | RepoSharingChosen>;
