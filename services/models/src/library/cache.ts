import { type Caller, personOf } from "@shoal/contracts";
import type { LibraryEvent, ModelsEvent } from "@shoal/contracts/models/events";
import type { Model } from "@shoal/contracts/models/library";
import type { EventStore } from "@shoal/event-store";
import { LIBRARY_EVENT_TYPES } from "../events.ts";
import { authorOfStream } from "./authors.ts";
import { Library } from "./library.ts";

export type LibraryOf = (caller: Caller) => Promise<Library>;

export function cacheLibraries(store: EventStore<ModelsEvent>, builtIn: readonly Model[]): LibraryOf {
  function libraryIn(byAuthor: Map<string, Library>, author: string): Library {
    const library = byAuthor.get(author) ?? new Library(builtIn);
    byAuthor.set(author, library);
    return library;
  }

  const libraries = store.cache({
    types: LIBRARY_EVENT_TYPES,
    create: () => new Map<string, Library>(),
    apply: (byAuthor, event) =>
      libraryIn(byAuthor, authorOfStream(event.stream)).apply(event as LibraryEvent),
  });
  return async (caller) => libraryIn(await libraries.current(caller.space), personOf(caller));
}
