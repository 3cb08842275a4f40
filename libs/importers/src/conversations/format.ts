import type { ImportItem } from "@shoal/contracts/memory/conversation";
import type { MessageKind } from "@shoal/contracts/memory/events";
import type { InputFile } from "../files/input-file.ts";
import type { LostFolder } from "./lost-folder.ts";
import type { Action } from "./steps/actions.ts";

export interface Turn {
  role: "user" | "assistant";
  text: string;
  timestamp?: string;
  /** Set on whatever a client records elsewhere than as a prompt. */
  kind?: MessageKind;
}

/** What was said and what was done, in order. */
export type Timeline = (Turn | Action)[];

/** A conversation as its source has it: texts may be blank, and anything else may be missing. */
export interface SourceConversation {
  source: string;
  timeline: Timeline;
  /** The source's own id, by which a later import finds it. */
  thread?: string;
  title?: string;
  timestamp?: string;
  /** The working folders. The first gives the repo, and the config's rules see them all. */
  folders?: string[];
  lostFolder?: LostFolder;
  /** The git remote, where the source recorded it. */
  remote?: string;
  /** The git branches that it was on, in order. Repeats are allowed. */
  branches?: string[];
  /** A program ran it, through the client's SDK. */
  automated?: boolean;
  /** The thread that it was resumed or forked from. */
  forkedFrom?: string;
  /** It may read differently later, even if its file does not change. */
  provisional?: boolean;
}

/** Not imported, on purpose. The reason completes "3 conversations: …". */
export interface LeftOut {
  leftOut: string;
}

export const SUBAGENT: LeftOut = { leftOut: "a subagent's work, which no person typed" };

export type ReadResult = SourceConversation | LeftOut | { item: ImportItem };

/** Each JSON value is a conversation. */
export interface ListFormat {
  recognises(value: unknown): boolean;
  readOne(value: unknown): ReadResult;
}

/** The JSON values are the lines of one conversation. One line that is recognised settles the format. */
export interface TranscriptFormat {
  recognises(value: unknown): boolean;
  readAll(lines: AsyncIterable<Record<string, unknown>>, file: InputFile): Promise<ReadResult>;
}

/** A file of Markdown that holds conversations. */
export interface TextFormat {
  /** In a folder, only a file with such a path is looked into. */
  paths: RegExp;
  /** Tried on the file's start. */
  opening: RegExp;
  read(text: string, file: InputFile): ReadResult[];
}

export type Format = ListFormat | TranscriptFormat;
