import { OWNER_PERSON } from "@shoal/contracts";
import { SESSION_EVENT_TYPES, type SessionEvent } from "@shoal/contracts/models/events";
import type { Mirror } from "./mirror.ts";

export const thinking: Mirror<SessionEvent> = {
  name: "thinking",
  version: 2,
  source: "models",
  types: SESSION_EVENT_TYPES,
  tags: ["thinking"],
  evolve(event) {
    if (event.type === "SessionErased") return null;
    const { title, tags, models, thoughtCount, branchCount, closed, createdAt, author } = event.data.session;
    return {
      name: title,
      tags: ["thinking"],
      audience: author ?? OWNER_PERSON,
      created: Date.parse(createdAt),
      doneAt: closed ? event.at : undefined,
      fields: {
        status: closed ? "closed" : "open",
        thoughts: thoughtCount,
        branches: branchCount,
        models,
        tags,
      },
    };
  },
};
