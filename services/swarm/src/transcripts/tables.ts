import type { Sender, ToolCall } from "@shoal/contracts/swarm/events";
import { SEAL_START } from "@shoal/contracts/swarm/seals";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { index, json, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

export interface Details {
  from?: Sender;
  broadcast?: boolean;
  isAnswer?: boolean;
  task?: string;
  toolCalls?: ToolCall[];
  signature?: string;
  callId?: string;
  tool?: string;
  isError?: boolean;
}

/**
 * What a search looks through: the text without the ciphertext of its seals, which a reader could otherwise
 * rebuild from matches, and post to have it opened. The pattern is a literal, since indexes hold this expression.
 */
export function withoutSeals(text: SQLWrapper): SQL {
  return sql`case when strpos(${text}, '[masked:') = 0 then ${text}
    else regexp_replace(${text}, '${sql.raw(SEAL_START.source)}', '\\1', 'g') end`;
}

/** The entries that are searched. A prompt only repeats its messages. */
export const SEARCHED = sql`kind in ('message', 'reply', 'result')`;

/** Who sent a message. Queries repeat it word for word, since an index holds it. */
export const SENDER = sql`(details -> 'from' ->> 'id')`;

function trigramIndex(name: string, column: "content" | "reasoning") {
  return index(name).using("gin", sql`(${withoutSeals(sql.raw(column))}) gin_trgm_ops`);
}

/**
 * Every member's transcript. A `message` is there from the moment that it is queued. The `prompt` that later
 * puts it to the model is kept only to rebuild the context; a nudge's is empty.
 */
export const entries = schema.table(
  "entries",
  {
    space: text("space").notNull(),
    position: wholeNumber("position").notNull(),
    at: wholeNumber("at").notNull(),
    member: text("member").notNull(),
    kind: text("kind").$type<"message" | "prompt" | "reply" | "result" | "state">().notNull(),
    /** Whose inbox shows it. */
    inbox: text("inbox"),
    content: text("content").notNull(),
    reasoning: text("reasoning"),
    details: json("details").$type<Details>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.position] }),
    index("entries_by_member").on(table.space, table.member, table.position),
    index("entries_by_inbox").on(table.space, table.inbox, table.position).where(sql`inbox is not null`),
    index("entries_by_sender").on(table.space, SENDER, table.position).where(sql`kind = 'message'`),
    trigramIndex("entries_by_content", "content").where(SEARCHED),
    trigramIndex("entries_by_reasoning", "reasoning").where(sql`reasoning is not null`),
  ],
);

export const broadcasts = schema.table(
  "broadcasts",
  {
    space: text("space").notNull(),
    sender: text("sender").notNull(),
    position: wholeNumber("position").notNull(),
    at: wholeNumber("at").notNull(),
    content: text("content").notNull(),
    /** Its `WriterScopes`. */
    scopes: text("scopes").array(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.sender, table.position] }),
    trigramIndex("broadcasts_by_content", "content"),
  ],
);
