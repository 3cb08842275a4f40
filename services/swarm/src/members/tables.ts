import { OWNER_PERSON } from "@shoal/contracts";
import type { Asker, MysisSettings, Reservation } from "@shoal/contracts/swarm/events";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { sql } from "drizzle-orm";
import { boolean, index, json, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

export interface OpenTurn {
  askers: Asker[];
  modelCalls: number;
  openCalls: { id: string; name: string }[];
  /** Set while the first open call is one that needs approval. */
  held?: { gate: string; isReleased: boolean };
}

/** Hosted myses, outside members and guests. A deleted one keeps its row, so that it can still be erased. */
export const members = schema.table(
  "members",
  {
    space: text("space").notNull(),
    id: text("id").notNull(),
    position: wholeNumber("position").notNull(),
    name: text("name").notNull(),
    nameKey: text("name_key").notNull(),
    /** Whom it acts for. */
    person: text("person").notNull().default(OWNER_PERSON),
    state: text("state")
      .$type<"idle" | "running" | "stopped" | "errored" | "left" | "deleted" | "guest">()
      .notNull(),
    /** Why it is errored, or which budget stopped it. */
    reason: text("reason"),
    /** A hosted mysis has settings, and an outside member has a token. */
    settings: json("settings").$type<MysisSettings>(),
    tokenId: text("token_id"),
    /** Goes up each time that it joins again. Only a key with this number is valid. */
    keyNumber: wholeNumber("key_number").notNull().default(0),
    /** Every scope that a mysis was ever granted, since what it saw with them stays in its context. */
    scopes: text("scopes").array().notNull().default([]),
    /** Goes up with each claim, and fences off the runs before. */
    run: wholeNumber("run").notNull(),
    runner: text("runner"),
    turn: json("turn").$type<OpenTurn>(),
    nudges: wholeNumber("nudges").notNull(),
    /** Its last turn showed that it has nothing to do, so it is not nudged. */
    outOfWork: boolean("out_of_work").notNull().default(false),
    /** The ready tasks that it was last woken for. */
    offers: text("offers").array().notNull().default([]),
    reservations: json("reservations").$type<Reservation[]>().notNull().default([]),
    unread: wholeNumber("unread").notNull(),
    readThrough: wholeNumber("read_through").notNull(),
    spentTurns: wholeNumber("spent_turns").notNull(),
    spentTokens: wholeNumber("spent_tokens").notNull(),
    /** Its share of the swarm's spending, which neither a start nor its deletion takes back. */
    sharedTurns: wholeNumber("shared_turns").notNull().default(0),
    sharedTokens: wholeNumber("shared_tokens").notNull().default(0),
    turns: wholeNumber("turns").notNull(),
    inputTokens: wholeNumber("input_tokens").notNull(),
    outputTokens: wholeNumber("output_tokens").notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    activeAt: wholeNumber("active_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.id] }),
    index("members_by_name").on(table.space, table.nameKey),
    index("members_present").on(table.space).where(sql`state not in ('left', 'deleted', 'guest')`),
    index("members_running").on(table.space).where(sql`state = 'running'`),
  ],
);

/** One row a space for what belongs to no member, and one for the read mark of each commander but the owner's. */
export const swarms = schema.table(
  "swarms",
  {
    space: text("space").notNull(),
    id: text("id").notNull(),
    /** The commander's read mark. */
    readThrough: wholeNumber("read_through").notNull(),
    /** What erased myses have spent since the swarm's budget was renewed. */
    erasedTurns: wholeNumber("erased_turns").notNull(),
    erasedTokens: wholeNumber("erased_tokens").notNull(),
  },
  (table) => [primaryKey({ columns: [table.space, table.id] })],
);
