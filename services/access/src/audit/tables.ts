import { wholeNumber } from "@shoal/event-store/log/tables";
import { index, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

/** Not a projection: a log is for ever, and the audit trail must expire. */
export const tallies = schema.table(
  "tallies",
  {
    id: text("id").primaryKey(),
    space: text("space").notNull(),
    tokenId: text("token_id").notNull(),
    tokenName: text("token_name").notNull(),
    person: text("person"),
    call: text("call").notNull(),
    hour: wholeNumber("hour").notNull(),
    calls: wholeNumber("calls").notNull(),
    failed: wholeNumber("failed").notNull(),
    firstAt: wholeNumber("first_at").notNull(),
    lastAt: wholeNumber("last_at").notNull(),
  },
  (table) => [
    index("tallies_by_token").on(table.space, table.tokenId, table.hour),
    index("tallies_by_hour").on(table.hour),
  ],
);
