import type { ModelsEvent } from "@shoal/contracts/models/events";
import type { EventTypes } from "@shoal/event-store";

export const LIBRARY_EVENT_TYPES = [
  "ModelSaved",
  "ModelRetired",
  "TagSaved",
  "TagRetired",
  "EntryErased",
] as const;

export const eventTypes: EventTypes<ModelsEvent> = {
  ModelSaved: {},
  ModelRetired: {},
  TagSaved: {},
  TagRetired: {},
  EntryErased: { erases: true },
  ThoughtRecorded: {},
  SessionResumed: {},
  SessionErased: { erases: true },
  ClientSeated: {},
};
