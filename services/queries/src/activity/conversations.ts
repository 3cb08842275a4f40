import { OWNER_PERSON } from "@shoal/contracts";
import { HEADER_EVENT_TYPES, type HeaderEvent } from "@shoal/contracts/memory/events";
import { EVERYONE } from "../model/tables.ts";
import type { Mirror } from "./mirror.ts";

export const conversations: Mirror<HeaderEvent> = {
  name: "conversations",
  version: 2,
  source: "memory",
  types: HEADER_EVENT_TYPES,
  tags: ["conversation", "note"],
  evolve(event) {
    if (event.type === "MemoryForgotten" || event.type === "MemoryErased") return null;
    const { kind, title, key, time, project, source, repo, tags, messageCount, author, visibility } =
      event.data;
    const isShared = visibility === "shared";
    return {
      name: title ?? key ?? "",
      tags: [kind],
      audience: isShared ? EVERYONE : (author ?? OWNER_PERSON),
      created: time,
      fields: {
        source,
        project,
        repo,
        tags,
        key,
        messages: kind === "note" ? undefined : messageCount,
        author: isShared ? (author ?? OWNER_PERSON) : undefined,
      },
    };
  },
};
