import type { MemoryEvent, RepoSharingChosen } from "@shoal/contracts/memory/events";
import type { EventTypes } from "@shoal/event-store";

export const eventTypes: EventTypes<MemoryEvent> = {
  MemorySaved: {},
  MessagesStored: {},
  StepsStored: {},
  MemoryForgotten: {},
  MemoryRestored: {},
  MemoryErased: { erases: true },
  // After a restore, clients send again what the backup lacks, and that must not be shared by a choice that has ended.
  RepoSharingChosen: {
    outlastsRestore: ({ visibility }: RepoSharingChosen["data"]) => visibility === "private",
  },
};
