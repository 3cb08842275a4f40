import { wholeNumber } from "@shoal/event-store/log/tables";
import { boolean, jsonb, primaryKey, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { TokenRights } from "../events.ts";
import { schema } from "../schema.ts";

/** A removed person keeps their row, so that their name is not handed on. */
export const people = schema.table(
  "people",
  {
    space: text("space").notNull(),
    name: text("name").notNull(),
    addedAt: wholeNumber("added_at").notNull(),
    addedBy: text("added_by").notNull(),
    hasJoined: boolean("has_joined").notNull(),
    isRemoved: boolean("is_removed").notNull(),
  },
  (table) => [primaryKey({ columns: [table.space, table.name] })],
);

/** At most one for a person, until it is used. */
export const invitations = schema.table(
  "invitations",
  {
    hash: text("hash").primaryKey(),
    space: text("space").notNull(),
    person: text("person").notNull(),
    grant: jsonb("token_grant").$type<TokenRights>().notNull(),
    expiresAt: wholeNumber("expires_at").notNull(),
    invitedBy: text("invited_by").notNull(),
    invitingToken: text("inviting_token").notNull(),
  },
  (table) => [uniqueIndex("invitations_by_person").on(table.space, table.person)],
);
