import type { LibraryEvent, ModelsEvent } from "@shoal/contracts/models/events";
import { insertInto, isOneOf, type Projection, replacing } from "@shoal/event-store";
import { and, eq } from "drizzle-orm";
import { LIBRARY_EVENT_TYPES } from "../events.ts";
import { lastOfEachStream, ofType } from "../picking.ts";
import { libraryEntries } from "./tables.ts";

export const libraryProjection: Projection<ModelsEvent> = {
  name: "library",
  version: 1,
  tables: [libraryEntries],
  apply(tx, space, events) {
    const latest = lastOfEachStream(ofType(events, ...LIBRARY_EVENT_TYPES));
    const saved = ofType(latest, "ModelSaved", "TagSaved").map(({ type, stream, data }) => ({
      space,
      stream,
      event: { type, stream, data } as LibraryEvent,
    }));
    const retired = ofType(latest, "ModelRetired", "TagRetired", "EntryErased").map(({ stream }) => stream);
    tx.send(
      insertInto(
        libraryEntries,
        saved,
        replacing(libraryEntries, [libraryEntries.space, libraryEntries.stream]),
      ),
    );
    if (retired.length === 0) return;
    tx.send(
      tx
        .delete(libraryEntries)
        .where(and(eq(libraryEntries.space, space), isOneOf(libraryEntries.stream, retired))),
    );
  },
};
