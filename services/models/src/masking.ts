import { Masker } from "@shoal/contracts/mask";
import type { ModelsEvent } from "@shoal/contracts/models/events";
import type { ThinkingSession } from "@shoal/contracts/models/thinking";

/** Ids and names stay, since other events and clients refer to them. */
export function maskedData(event: ModelsEvent): unknown {
  const masker = new Masker();
  const masked = (session: ThinkingSession): ThinkingSession => ({
    ...session,
    title: masker.text(session.title),
    tags: masker.value(session.tags),
  });
  switch (event.type) {
    case "ThoughtRecorded": {
      const { session, thought } = event.data;
      return {
        ...event.data,
        session: masked(session),
        thought: { ...thought, thought: masker.text(thought.thought) },
      };
    }
    case "SessionResumed":
      return { ...event.data, session: masked(event.data.session) };
    case "ModelSaved":
    case "TagSaved":
      return { ...masker.value(event.data), name: event.data.name };
    default:
      return event.data;
  }
}
