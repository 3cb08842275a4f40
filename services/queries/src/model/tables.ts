import { OWNER_PERSON } from "@shoal/contracts";
import type { RecordKind, ValueType } from "@shoal/contracts/queries/records";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { sql } from "drizzle-orm";
import {
  boolean,
  customType,
  doublePrecision,
  index,
  integer,
  json,
  primaryKey,
  text,
  uuid,
} from "drizzle-orm/pg-core";
import type { StoredRecord } from "../events.ts";
import { schema } from "../schema.ts";

/** The `until` of a version that nothing has replaced. */
export const STILL_CURRENT = Number.MAX_SAFE_INTEGER;

/** The audience of what is shared. No person has this name. */
export const EVERYONE = "*";

/** Sorts by code point whatever the database's locale, so that every Postgres gives one order. */
const bytewise = customType<{ data: string }>({ dataType: () => 'text collate "C"' });

/**
 * The read model. A record's version is valid from the log position that saved it until the one that
 * replaced it. No index starts with `space`: statistics know nothing of a new tenant, and the planner would
 * take such an index for a cheap way to find one row.
 */
function readModel(prefix: string) {
  /**
   * A shape is a set of tags within a workspace. Each record has exactly one, so a tag with all its subtags
   * is a short list of shapes, and no value is stored once for each tag.
   */
  const shapes = schema.table(
    `${prefix}shapes`,
    {
      id: uuid("id").primaryKey(),
      space: text("space").notNull(),
      workspace: bytewise("workspace").notNull(),
      kind: text("kind").$type<RecordKind>().notNull(),
      tags: text("tags").array().notNull(),
      /** `tags` folded, and after them the tags that the records only mention. */
      foldedTags: text("folded_tags").array().notNull(),
      /** In a vault, as in Obsidian, #boat and #Boat are one tag. */
      anyCase: boolean("any_case").notNull().default(false),
      /** Who sees the records in the activity: one person, or `EVERYONE`. */
      audience: text("audience").notNull().default(OWNER_PERSON),
    },
    (table) => [index(`${prefix}shapes_by_workspace`).on(table.space, table.workspace)],
  );

  const records = schema.table(
    `${prefix}records`,
    {
      position: wholeNumber("position").notNull(),
      until: wholeNumber("until").notNull(),
      created: wholeNumber("created").notNull(),
      updated: wholeNumber("updated").notNull(),
      doneAt: wholeNumber("done_at"),
      shape: uuid("shape").notNull(),
      version: integer("version").notNull(),
      /** The length of `content`, which lets a statement stop before its reply grows too large. */
      size: integer("size").notNull(),
      foldedName: bytewise("folded_name").notNull(),
      name: bytewise("name").notNull(),
      id: bytewise("id").notNull(),
      foldedId: bytewise("folded_id").notNull(),
      space: text("space").notNull(),
      workspace: bytewise("workspace").notNull(),
      parentId: bytewise("parent_id"),
      /** A `linkEntry` for each record that it refers to. */
      links: text("links").array(),
      source: text("source"),
      digest: text("digest"),
      /** The record without its description, which few replies need. */
      content: json("content").$type<StoredRecord>().notNull(),
      description: text("description"),
      foldedDescription: text("folded_description"),
    },
    (table) => [
      primaryKey({ name: `${prefix}records_key`, columns: [table.position, table.space] }),
      index(`${prefix}records_by_id`).on(table.id, table.space, table.until),
      index(`${prefix}records_by_shape`).on(
        table.shape,
        table.position,
        table.until,
        table.created,
        table.updated,
        table.id,
      ),
      index(`${prefix}records_by_parent`).on(table.parentId).where(sql`parent_id is not null`),
      index(`${prefix}records_by_link`).using("gin", table.links).where(sql`links is not null`),
      index(`${prefix}records_by_name`).using("gin", table.foldedName.op("gin_trgm_ops")),
    ],
  );

  /** One row for each value of a field. Most conditions are answered by a range of its index alone. */
  const values = schema.table(
    `${prefix}field_values`,
    {
      record: wholeNumber("record").notNull(),
      until: wholeNumber("until").notNull(),
      created: wholeNumber("created").notNull(),
      shape: uuid("shape").notNull(),
      ordinal: integer("ordinal").notNull(),
      /** Added to a date's `number`, it gives the day and time as they were written. */
      utcOffset: integer("utc_offset").notNull().default(0),
      field: bytewise("field").notNull(),
      /** The folded text is `head || tail`, split since an index key must be short. */
      head: bytewise("head").notNull(),
      tail: bytewise("tail").notNull(),
      id: bytewise("id").notNull(),
      type: text("type").$type<ValueType>().notNull(),
      number: doublePrecision("number"),
      /** The start of the text as it is displayed. */
      label: bytewise("label").notNull(),
      /** The address of the record that a reference points at. */
      target: bytewise("target"),
    },
    (table) => [
      index(`${prefix}field_values_by_field`).on(
        table.shape,
        table.field,
        table.head,
        table.record,
        table.until,
        table.created,
        table.number,
        table.utcOffset,
        table.type,
        table.id,
      ),
      index(`${prefix}field_values_with_tail`).on(table.shape, table.field).where(sql`tail <> ''`),
      index(`${prefix}field_values_second`).on(table.shape, table.field).where(sql`ordinal = 1`),
      index(`${prefix}field_values_by_record`).on(table.record, table.shape),
    ],
  );

  return { shapes, records, values };
}

export type ReadModel = ReturnType<typeof readModel>;

/** Projected from this service's log. Its column `space` holds one person's partition: see authors.ts. */
export const knowledge = readModel("");
export const { shapes, records, values } = knowledge;

/** Followed from the other services' logs. It keeps no old versions, so that erasure leaves nothing. */
export const activity = readModel("activity_");
export const { shapes: activityShapes, records: activityRecords, values: activityValues } = activity;
/** Stands in for positions there, since those of several logs would collide. */
export const activityPositions = schema.sequence("activity_positions");
