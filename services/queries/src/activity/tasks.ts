import type { Fact } from "@shoal/contracts";
import { MYSIS_TOKEN_PREFIX, type TaskEvent, type TaskFields } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import { EVERYONE } from "../model/tables.ts";
import type { Mirror, Patch } from "./mirror.ts";

/** Such a title may tell what the mysis saw, so only a token with every scope that a mysis can hold sees the record. */
export const POSTED_BY_MYSIS = "from-mysis";

export const REOPENED: Patch = { fields: { status: "open", owner: undefined, claimedUntil: undefined } };

export const tasks: Mirror<
  Exclude<TaskEvent, { type: "TaskCommented" | "TaskLapsed" | "TaskDue" }> | Fact<"Erased">
> = {
  name: "tasks",
  version: 4,
  source: "swarm",
  types: [
    "TaskPosted",
    "TaskEdited",
    "TaskReopened",
    "TaskRefused",
    "TaskClaimed",
    "TaskReleased",
    "TaskCompleted",
    "TaskCancelled",
    "Erased",
  ],
  tags: ["task"],
  evolve({ type, data, at, actor }) {
    switch (type) {
      case "TaskPosted":
        return {
          name: data.title,
          audience: data.gate === "call" ? writerOf(data.scopes) : EVERYONE,
          tags: actor.startsWith(MYSIS_TOKEN_PREFIX) ? ["task", POSTED_BY_MYSIS] : ["task"],
          parentId: data.parent ?? undefined,
          fields: { status: "open", ...fieldsOf(data), postedBy: data.by.name, gate: data.gate && "true" },
        };
      case "TaskEdited":
        return {
          ...(data.title && { name: data.title }),
          ...(data.parent !== undefined && { parentId: data.parent ?? undefined }),
          fields: fieldsOf(data),
        };
      case "TaskReopened":
        return { ...REOPENED, doneAt: undefined };
      case "TaskRefused":
        return { fields: { status: "refused" } };
      case "TaskClaimed":
        return {
          fields: {
            status: "claimed",
            owner: data.by.name,
            claimedUntil: new Date(data.until).toISOString(),
          },
        };
      case "TaskReleased":
        return REOPENED;
      case "TaskCompleted":
        return { doneAt: at, fields: { status: "done", owner: data.by.name, claimedUntil: undefined } };
      case "TaskCancelled":
        return { fields: { status: "cancelled", owner: undefined, claimedUntil: undefined } };
      case "Erased":
        return null;
    }
  },
};

/** Those that an event gives. Null clears one. */
function fieldsOf({
  priority,
  repo,
  dependsOn,
  assignee,
  labels,
  notBefore,
}: Partial<TaskFields>): Patch["fields"] {
  const fields = {
    priority,
    repo,
    dependsOn: dependsOn?.map((id) => ({ text: id, ref: id })),
    assignee,
    labels,
    notBefore: notBefore && new Date(notBefore).toISOString(),
  };
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, value ?? undefined]],
    ),
  );
}
