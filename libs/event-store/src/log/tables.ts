import type { Refusal } from "@shoal/contracts";
import { bigint, index, integer, json, pgSchema, primaryKey, text, uuid } from "drizzle-orm/pg-core";

/** A whole number of up to 2^53: a position, or a time in epoch milliseconds. */
export const wholeNumber = (name: string) => bigint(name, { mode: "number" });

/** The tables that every service has in its own schema. */
export function logTablesOf(service: string) {
  const schema = pgSchema(service);
  const space = () => text("space").notNull();
  return {
    events: schema.table(
      "events",
      {
        space: space(),
        position: wholeNumber("position").notNull(),
        at: wholeNumber("at").notNull(),
        version: integer("version").notNull(),
        bytes: integer("bytes").notNull(),
        stream: text("stream").notNull(),
        type: text("type").notNull(),
        actor: text("actor").notNull(),
        traceId: text("trace_id").notNull(),
        /** NULL once erased. `json` keeps the order of keys, which `jsonb` would not. */
        data: json("data"),
      },
      (table) => [
        primaryKey({ columns: [table.space, table.position] }),
        index("events_by_stream").on(table.stream, table.space, table.position),
      ],
    ),
    heads: schema.table("heads", {
      space: space().primaryKey(),
      position: wholeNumber("position").notNull(),
    }),
    receipts: schema.table("receipts", {
      /** A hash of the space, the token, the operation and the caller's key. */
      key: text("key").primaryKey(),
      space: space(),
      at: wholeNumber("at").notNull(),
      streams: text("streams").array().notNull(),
      fingerprint: text("fingerprint"),
      /** NULL once erased. */
      outcome: json("outcome").$type<{ result: unknown } | Refusal>(),
    }),
    projections: schema.table("projections", {
      name: text("name").primaryKey(),
      version: integer("version").notNull(),
    }),
    /** How far each consumer has got, and a restore too: see `backup/marks.ts`. */
    checkpoints: schema.table(
      "checkpoints",
      {
        follower: text("follower").notNull(),
        space: space(),
        version: integer("version").notNull(),
        position: wholeNumber("position").notNull(),
      },
      (table) => [primaryKey({ columns: [table.follower, table.space] })],
    ),
    /** Changes whose old bytes have yet to be scrubbed from the disk and from automatic backups. */
    scrubs: schema.table("scrubs", {
      id: uuid("id").primaryKey().defaultRandom(),
      /** The event that backups must take over, if there is one. */
      space: text("space"),
      position: wholeNumber("position"),
      /** Those that held the old bytes. NULL stands for all of the service's. */
      tables: text("tables").array(),
    }),
    /** What the store knows of itself. */
    properties: schema.table("properties", {
      name: text("name").primaryKey(),
      value: json("value").notNull(),
    }),
  };
}

export type LogTables = ReturnType<typeof logTablesOf>;
export type Receipt = LogTables["receipts"]["$inferSelect"];
