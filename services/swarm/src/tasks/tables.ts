import type { NewTask, Sender, WriterScopes } from "@shoal/contracts/swarm/events";
import { wholeNumber } from "@shoal/event-store/log/tables";
import { sql } from "drizzle-orm";
import { boolean, index, integer, json, primaryKey, text } from "drizzle-orm/pg-core";
import { schema } from "../schema.ts";

export interface TaskNote {
  by: Sender;
  scopes?: WriterScopes;
  text: string;
  at: number;
  /** It came with the task, so whoever sees the task sees it. */
  isBrief?: true;
  /** It came with the task's outcome. */
  isResult?: true;
}

// Queries repeat these word for word, and not with parameters, so that a prepared plan can use the partial indexes.
export const CLAIMABLE = sql`not finished and not blocked and gate is null`;
export const AWAITS_VERDICT = sql`not finished and not blocked and gate is not null`;

export const tasks = schema.table(
  "tasks",
  {
    space: text("space").notNull(),
    id: text("id").notNull(),
    position: wholeNumber("position").notNull(),
    title: text("title").notNull(),
    priority: integer("priority").notNull(),
    repo: text("repo"),
    repoKey: text("repo_key"),
    parent: text("parent"),
    dependsOn: text("depends_on").array().notNull(),
    gate: text("gate").$type<NewTask["gate"]>(),
    assignee: text("assignee"),
    /** The assignee's `nameKey`, or empty. */
    assigneeKey: text("assignee_key").notNull().default(""),
    labels: text("labels").array().notNull().default([]),
    notBefore: wholeNumber("not_before"),
    postedBy: text("posted_by").notNull(),
    /** The `WriterScopes` of its poster. */
    scopes: text("scopes").array(),
    /** NULL while it is unfinished. */
    outcome: text("outcome").$type<"done" | "cancelled" | "refused">(),
    finished: boolean("finished").notNull().default(false),
    /** What waits for it still has to: it is unfinished, or refused. */
    blocking: boolean("blocking").notNull().default(true),
    /** Its own `notBefore` is still to come. */
    deferred: boolean("deferred").notNull().default(false),
    /** It waits for a time or for another task. The projection derives this from the other rows. */
    blocked: boolean("blocked").notNull().default(false),
    /** The last to claim it, whose lease may have passed. */
    holder: json("holder").$type<Sender>(),
    until: wholeNumber("until").notNull(),
    /** No event has ended its holder's claim yet. */
    leased: boolean("leased").notNull().default(false),
    /** When its lease or its deferral ends, whichever is first. */
    dueAt: wholeNumber("due_at"),
    /** The position at which it was last put up for claiming. */
    openedAt: wholeNumber("opened_at").notNull().default(0),
    notes: json("notes").$type<TaskNote[]>().notNull(),
    /** What an import brought that has no column. */
    extra: text("extra"),
    createdAt: wholeNumber("created_at").notNull().default(0),
    updatedAt: wholeNumber("updated_at").notNull().default(0),
  },
  (table) => {
    const { space, repoKey, finished } = table;
    // Drizzle resets a column's order once an index has taken it, so each index asks anew.
    const rank = () => [table.priority.desc().nullsFirst(), table.position] as const;
    return [
      primaryKey({ columns: [space, table.id] }),
      index("tasks_by_prefix").on(space, table.id.op("text_pattern_ops")),
      index("tasks_in_order").on(space, finished, ...rank()),
      index("tasks_by_outcome")
        .on(space, table.outcome, ...rank())
        .where(sql`outcome is not null`),
      index("tasks_by_repo")
        .on(space, repoKey, finished, ...rank())
        .where(sql`repo_key is not null`),
      index("tasks_repo_names").on(space, repoKey, table.repo).where(sql`repo is not null`),
      index("tasks_claimable")
        .on(space, ...rank())
        .where(CLAIMABLE),
      index("tasks_claimable_by_assignee")
        .on(space, table.assigneeKey, ...rank())
        .where(CLAIMABLE),
      index("tasks_claimable_by_repo")
        .on(space, repoKey, table.assigneeKey, ...rank())
        .where(sql`${CLAIMABLE} and repo_key is not null`),
      index("tasks_awaiting_verdict")
        .on(space, ...rank())
        .where(AWAITS_VERDICT),
      index("tasks_leased")
        .on(space, ...rank())
        .where(sql`leased`),
      index("tasks_due").on(table.dueAt).where(sql`due_at is not null`),
      index("tasks_by_parent").on(space, table.parent, table.blocking).where(sql`parent is not null`),
    ];
  },
);

/** `tasks.dependsOn` the other way round, to find what waits for a task. */
export const dependents = schema.table(
  "dependents",
  {
    space: text("space").notNull(),
    dependency: text("dependency").notNull(),
    task: text("task").notNull(),
  },
  (table) => [primaryKey({ columns: [table.space, table.dependency, table.task] })],
);

/** `tasks.labels` the other way round. It repeats the columns that rank a task and say who can claim it. */
export const labelled = schema.table(
  "labelled",
  {
    space: text("space").notNull(),
    task: text("task").notNull(),
    label: text("label").notNull(),
    finished: boolean("finished").notNull(),
    priority: integer("priority").notNull(),
    position: wholeNumber("position").notNull(),
    blocked: boolean("blocked").notNull().default(false),
    gate: text("gate"),
    assigneeKey: text("assignee_key").notNull().default(""),
  },
  (table) => {
    const { space, label } = table;
    const rank = () => [table.priority.desc().nullsFirst(), table.position] as const;
    return [
      primaryKey({ columns: [space, table.task, label] }),
      index("labelled_in_order").on(space, label, table.finished, ...rank()),
      index("labelled_claimable")
        .on(space, label, ...rank())
        .where(CLAIMABLE),
      index("labelled_claimable_by_assignee")
        .on(space, label, table.assigneeKey, ...rank())
        .where(CLAIMABLE),
    ];
  },
);
