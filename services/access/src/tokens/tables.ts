import { wholeNumber } from "@shoal/event-store/log/tables";
import { integer, text, uniqueIndex } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

/** A revoked token has no row. */
export const tokens = schema.table(
  "tokens",
  {
    hash: text("hash").primaryKey(),
    space: text("space").notNull(),
    id: text("id").notNull(),
    name: text("name").notNull(),
    person: text("person"),
    scopes: text("scopes").array().notNull(),
    createdAt: wholeNumber("created_at").notNull(),
    createdBy: text("created_by").notNull(),
    expiresAt: wholeNumber("expires_at"),
    tools: text("tools").array(),
    callsPerSecond: integer("calls_per_second"),
  },
  (table) => [uniqueIndex("tokens_by_id").on(table.space, table.id)],
);
