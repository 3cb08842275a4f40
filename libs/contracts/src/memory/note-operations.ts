import { z } from "zod";
import { noteText } from "./conversation.ts";
import {
  anyProject,
  authorFilters,
  nonBlank,
  noteKey,
  projectId,
  repo,
  repoToStore,
  source,
  tags,
  timestamp,
  unwrapped,
  visibility,
} from "./fields.ts";
import { MAX_NOTE_ROWS } from "./limits.ts";
import { noteFile } from "./notes.ts";
import * as reply from "./replies.ts";

const MAX_SUPERSEDED = 50;

const id = nonBlank(128).min(8, "must be an id, or at least its first 8 characters").toLowerCase();
const project_id = projectId.default("default");
/** One id needs no list around it. */
const ids = z.preprocess(
  (given) => [unwrapped(given)].flat(),
  z.array(id).max(MAX_SUPERSEDED),
) as unknown as z.ZodType<string[], string[]>;

const noteRow = z.object({
  id: z.string(),
  ...reply.attribution,
  edited_by: z.string().optional().describe("The admin who wrote its text, if its author did not"),
  timestamp: z.string().describe("When its text was written"),
  text: z.string(),
  truncated: z.literal(true).optional(),
  key: z.string().optional(),
  repo: z.string().optional(),
  file: noteFile.optional(),
  pinned: z.literal(true).optional(),
  expires_at: z.string().optional(),
  superseded_by: z.string().optional(),
  superseded_by_author: z.string().optional().describe("Set if another person's note took its place"),
  retired: z.literal(true).optional().describe("It has expired or was superseded"),
});

export type NoteRow = z.output<typeof noteRow>;

const selection = {
  repo: repo.optional().describe("This repository's notes, and those that apply everywhere. Default: all"),
  project_id,
  any_project: anyProject,
  ...authorFilters,
};

export const noteDeclarations = {
  memory_remember: {
    description:
      "Save a short note. The same key in the same repo, however it is spelt, supersedes the older note, which stays in its history.",
    kind: "write",
    input: z.object({
      text: noteText,
      tags: tags.optional(),
      key: noteKey.optional(),
      repo: repoToStore.optional(),
      pinned: z.boolean().optional().describe("Show it at the start of every session"),
      expires_at: timestamp.optional().describe("ISO-8601: when it stops being true"),
      supersedes: ids.optional().describe("Ids of notes that it replaces"),
      visibility: visibility.optional().describe("In a team. Default: shared if it has a repo, else private"),
      source: source.default("note"),
      project_id,
    }),
    output: z.object({
      id: z.string(),
      deduplicated: z.boolean(),
      superseded: z.boolean(),
      ...reply.attribution,
      masked: reply.masked,
      near: z.array(noteRow).optional().describe("Live notes that it may replace"),
      advice: z.string().optional(),
    }),
  },
  memory_edit_note: {
    description: "Change a note. What is left out stays as it is, and an earlier text stays in its history.",
    kind: "write",
    input: z.object({
      id,
      text: noteText.optional(),
      tags: tags.optional().describe("In place of its tags"),
      pinned: z.boolean().optional(),
      expires_at: timestamp.or(z.literal("never")).optional(),
      supersedes: ids.optional().describe("Ids of notes that it replaces"),
      revive: z.boolean().optional().describe("Undo its being superseded, or an expiry that has passed"),
    }),
    output: z.object({ id: z.string(), changed: z.boolean(), masked: reply.masked }),
  },
  memory_notes: {
    description: "List notes with their life cycle, the newest first.",
    kind: "read",
    input: z.object({
      ...selection,
      source: source.optional(),
      include_retired: z.boolean().default(false).describe("Also those that have expired or were superseded"),
      limit: z.number().int().min(1).max(MAX_NOTE_ROWS).default(100),
      offset: reply.count.default(0),
    }),
    output: z.object({ notes: z.array(noteRow), more: z.boolean() }),
  },
  memory_review_notes: {
    description:
      "Find the notes that may no longer be true: those that compete, are about to expire, or are old.",
    kind: "read",
    input: z.object(selection),
    output: z.object({
      competing: z.array(z.object({ newer: noteRow, older: noteRow })),
      expiring: z.array(noteRow),
      old: z.array(noteRow),
      reviewed: reply.count.describe("How many of the newest notes were looked at"),
    }),
  },
} as const;
