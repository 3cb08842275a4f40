import { OWNER_PERSON } from "@shoal/contracts";
import type { Numbering } from "@shoal/contracts/models/events";
import type { Branch, ThinkingSession, Thought } from "@shoal/contracts/models/thinking";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { sql } from "drizzle-orm";
import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

const space = () => text("space").notNull();
const sessionId = () => text("session_id").notNull();
/** What search looks through; see `fold`. */
const folded = () => text("folded").notNull();

export const sessions = schema.table(
  "sessions",
  {
    space: space(),
    sessionId: sessionId(),
    author: text("author").notNull().default(OWNER_PERSON),
    /** Of its latest event. */
    position: wholeNumber("position").notNull(),
    session: json("session").$type<ThinkingSession>().notNull(),
    numbering: json("numbering").$type<Numbering>().notNull(),
    tags: text("tags").array().notNull(),
    folded: folded(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.space] }),
    index("sessions_by_recency").on(table.space, table.author, table.position),
    index("sessions_by_text").using("gin", table.folded.op("gin_trgm_ops")),
  ],
);

export const thoughts = schema.table(
  "thoughts",
  {
    space: space(),
    sessionId: sessionId(),
    step: integer("step").notNull(),
    id: text("id").notNull(),
    /** Where to find it by its number, by the thought before it and by the one that it revises. See `lookup`. */
    numberKey: text("number_key").notNull(),
    prevKey: text("prev_key"),
    revisesKey: text("revises_key"),
    bytes: integer("bytes").notNull(),
    thought: json("thought").$type<Thought>().notNull(),
    folded: folded(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.space, table.step] }),
    index("thoughts_by_number").on(table.numberKey),
    index("thoughts_by_prev").on(table.prevKey),
    index("thoughts_by_revised").on(table.revisesKey).where(sql`revises_key is not null`),
    index("thoughts_by_text").using("gin", table.folded.op("gin_trgm_ops")),
  ],
);

/**
 * A key in one column leaves the planner one index to pick. With a condition on the session it could
 * take the primary key while statistics are young, and then walk the whole chain at each step.
 */
export function lookup(session: string, within: string | number): string {
  return `${session}:${within}`;
}

export const branches = schema.table(
  "branches",
  {
    space: space(),
    sessionId: sessionId(),
    id: text("id").notNull(),
    branch: json("branch").$type<Branch>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.sessionId, table.space, table.id] })],
);

/** The session that each MCP client last wrote to. */
export const currentSessions = schema.table(
  "seats",
  {
    space: space(),
    client: text("client").notNull(),
    sessionId: sessionId(),
    finished: boolean("finished").notNull(),
  },
  (table) => [primaryKey({ columns: [table.client, table.space] })],
);
