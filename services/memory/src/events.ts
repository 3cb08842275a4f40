import type { MemoryEvent } from "@shoal/contracts/memory/events";
import type { EventTypes } from "@shoal/event-store";

export const eventTypes: EventTypes<MemoryEvent> = {
  MemorySaved: {},
  MessagesStored: {},
  StepsStored: {},
  MemoryForgotten: {},
  MemoryRestored: {},
  MemoryErased: { erases: true },
  RepoSharingChosen: {},
};
