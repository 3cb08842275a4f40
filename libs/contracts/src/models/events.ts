import type { Fact } from "../log.ts";
import type { Model, Tag } from "./library.ts";
import type { Branch, ThinkingSession, Thought } from "./thinking.ts";

/** The streams are `model:<name>` and `tag:<name>`, after `<person>/` unless they are the owner's. */
export type LibraryEvent =
  | Fact<"ModelSaved", Model>
  | Fact<"ModelRetired", { name: string }>
  | Fact<"TagSaved", Tag>
  | Fact<"TagRetired", { name: string }>
  | Fact<"EntryErased", { kind: "model" | "tag"; name: string }>;

/** The last number on a session's main chain, and the highest on any chain. */
export interface Numbering {
  main: number;
  highest: number;
}

/**
 * The stream is the session's id. `session` and `branch` are as they stand after the event,
 * so a follower needs no earlier one.
 */
export type SessionEvent =
  | Fact<
      "ThoughtRecorded",
      { session: ThinkingSession; numbering: Numbering; thought: Thought; branch?: Branch }
    >
  | Fact<"SessionResumed", { session: ThinkingSession; numbering: Numbering }>
  | Fact<"SessionErased", Pick<ThinkingSession, "author">>;

export const SESSION_EVENT_TYPES = ["ThoughtRecorded", "SessionResumed", "SessionErased"] as const;

/** The session that an MCP client last wrote to, and whether the client has finished with it. */
export interface CurrentSession {
  sessionId: string;
  finished: boolean;
}

/** The stream is `client:<MCP session>`, so that erasing a session does not send a client back to an older one. */
export type ClientEvent = Fact<"ClientSeated", CurrentSession & Pick<ThinkingSession, "author">>;

export type ModelsEvent = LibraryEvent | SessionEvent | ClientEvent;
