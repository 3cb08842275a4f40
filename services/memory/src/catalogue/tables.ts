import { OWNER_PERSON } from "@shoal/contracts/caller";
import type {
  MemoryKind,
  Message,
  MessageKind,
  UnmaskedDigest,
  Visibility,
} from "@shoal/contracts/memory/events";
import type { Step, StepKind } from "@shoal/contracts/memory/steps";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { sql } from "drizzle-orm";
import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

/** The header of each conversation and note. */
export const memories = schema.table(
  "memories",
  {
    id: text("id").notNull(),
    space: text("space").notNull(),
    kind: text("kind").$type<MemoryKind>().notNull(),
    author: text("author").notNull().default(OWNER_PERSON),
    /** Null is private by default. See `Header`. */
    visibility: text("visibility").$type<Visibility>(),
    project: text("project").notNull(),
    source: text("source").notNull(),
    title: text("title"),
    timestamp: text("timestamp").notNull(),
    time: wholeNumber("time").notNull(),
    /** The latest of `time` and the times of its messages and steps. */
    lastTime: wholeNumber("last_time").notNull().default(0),
    tags: text("tags").array().notNull(),
    repo: text("repo"),
    repoAliases: text("repo_aliases").array(),
    repoRootCommit: text("repo_root_commit"),
    /** From `metadata`: every branch that it was on. */
    branches: text("branches").array(),
    /** From `metadata`. */
    automated: boolean("automated").notNull().default(false),
    key: text("key"),
    threadId: text("thread_id"),
    messageCount: integer("message_count").notNull(),
    stepCount: integer("step_count").notNull().default(0),
    revision: integer("revision").notNull(),
    digest: text("digest").notNull(),
    unmasked: json("unmasked").$type<UnmaskedDigest>(),
    /** See `identityOf`. */
    identity: text("identity"),
    metadata: json("metadata").$type<Record<string, unknown>>().notNull(),
    /** What a search row shows of `metadata`, where that is less than all. */
    briefMetadata: json("brief_metadata").$type<Record<string, unknown>>(),
    updatedAt: wholeNumber("updated_at").notNull(),
    /** When a note expires, or was superseded. */
    retiredAt: wholeNumber("retired_at"),
    forgottenAt: wholeNumber("forgotten_at"),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.space] }),
    index("memories_by_digest").on(table.digest),
    index("memories_by_identity").on(table.identity).where(sql`identity is not null`),
    index("memories_by_time").on(table.space, table.time, table.id).where(sql`forgotten_at is null`),
    index("memories_by_last_time").on(table.space, table.lastTime, table.id).where(sql`forgotten_at is null`),
    // Finds a client's last capture.
    index("memories_by_source")
      .on(table.space, table.source, table.updatedAt, table.id)
      .where(sql`kind = 'conversation' and forgotten_at is null`),
    // A name may be longer than an entry of a B-tree can be.
    index("memories_by_repo").using("spgist", table.repo).where(sql`repo is not null`),
    index("memories_notes").on(table.space, table.time).where(sql`kind = 'note'`),
    index("memories_withheld").on(table.space, table.author).where(sql`visibility = 'private'`),
    index("memories_forgotten").on(table.forgottenAt).where(sql`forgotten_at is not null`),
  ],
);

/** Rows are only added. A revision shows, at each place, the newest row that is not newer than itself. */
export const messages = schema.table(
  "messages",
  {
    id: text("id").notNull(),
    space: text("space").notNull(),
    place: integer("place").notNull(),
    revision: integer("revision").notNull(),
    savedAt: wholeNumber("saved_at").notNull(),
    /** A save ended here, so `digest` once stood for the whole conversation. */
    endsSave: boolean("ends_save").notNull(),
    /** Of this message and all before it. */
    digest: text("digest").notNull(),
    role: text("role").$type<Message["role"]>().notNull(),
    name: text("name"),
    kind: text("kind").$type<MessageKind>(),
    timestamp: text("timestamp"),
    /** `timestamp` in epoch milliseconds. */
    time: wholeNumber("time"),
    text: text("text").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.space, table.place, table.revision] }),
    index("messages_ending_saves").on(table.digest).where(sql`ends_save`),
    // Finds the conversations that open alike, among which are a session's resumed copies.
    index("messages_by_opening").on(table.digest).where(sql`place = 1`),
  ],
);

/** A conversation's steps, each as it was last stored. */
export const steps = schema.table(
  "steps",
  {
    id: text("id").notNull(),
    space: text("space").notNull(),
    index: integer("index").notNull(),
    kind: text("kind").$type<StepKind>().notNull(),
    key: text("key").notNull(),
    /** See `stepDigestOf`. */
    digest: text("digest").notNull(),
    after: integer("after").notNull(),
    timestamp: text("timestamp"),
    /** `timestamp` in epoch milliseconds. */
    time: wholeNumber("time"),
    text: text("text").notNull(),
    purpose: text("purpose"),
    outcome: text("outcome").$type<Step["outcome"]>(),
    output: text("output"),
    files: text("files").array(),
    /** See `fileNameOf`. */
    fileNames: text("file_names").array(),
    ref: text("ref"),
    web: boolean("web"),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.space, table.index] }),
    index("steps_by_file_name").using("gin", table.fileNames).where(sql`files is not null`),
  ],
);

export const tombstones = schema.table(
  "tombstones",
  { id: text("id").notNull(), space: text("space").notNull(), digest: text("digest").notNull() },
  (table) => [
    primaryKey({ columns: [table.id, table.space, table.digest] }),
    index("tombstones_by_digest").on(table.digest),
  ],
);

/** What narrows the tombstones of one erased id. See `MemoryErased`. */
export const erasures = schema.table(
  "erasures",
  {
    id: text("id").notNull(),
    space: text("space").notNull(),
    author: text("author").notNull().default(OWNER_PERSON),
    repos: text("repos").array(),
    unmasked: json("unmasked").$type<UnmaskedDigest>(),
  },
  (table) => [primaryKey({ columns: [table.space, table.id] })],
);

/** The repositories whose new sessions a person shares, a row for each stored name. */
export const sharedRepos = schema.table(
  "shared_repos",
  {
    space: text("space").notNull(),
    /** Stands for the author and the name, which may be too long for an index. */
    stream: text("stream").notNull(),
    author: text("author").notNull(),
    repo: text("repo").notNull(),
  },
  (table) => [primaryKey({ columns: [table.space, table.stream] })],
);

export type StepRow = typeof steps.$inferInsert;
export type MemoryRow = typeof memories.$inferSelect;
export type MessageRow = typeof messages.$inferInsert;
