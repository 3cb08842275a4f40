import { OWNER_PERSON } from "@shoal/contracts";
import type { ModelsEvent } from "@shoal/contracts/models/events";
import { authorOfStream } from "./library/authors.ts";

/** The one person who may read the event. */
export function authorOfEvent(event: ModelsEvent): string {
  switch (event.type) {
    case "ThoughtRecorded":
    case "SessionResumed":
      return event.data.session.author ?? OWNER_PERSON;
    case "SessionErased":
    case "ClientSeated":
      return event.data.author ?? OWNER_PERSON;
    case "ModelSaved":
    case "ModelRetired":
    case "TagSaved":
    case "TagRetired":
    case "EntryErased":
      return authorOfStream(event.stream);
  }
}
