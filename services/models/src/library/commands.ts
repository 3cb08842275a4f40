import type { LibraryEvent, ModelsEvent } from "@shoal/contracts/models/events";
import type { Model } from "@shoal/contracts/models/library";
import type { Command, Decision } from "@shoal/event-store";
import { eq } from "drizzle-orm";
import { authorOfStream, streamOf } from "./authors.ts";
import { Library } from "./library.ts";
import { libraryEntries } from "./tables.ts";

/** Rules and limits span a person's whole library, so its commands run one at a time, each on all of it. */
export function libraryCommand<Input, Result>(
  builtIn: readonly Model[],
  author: string,
  decide: (library: Library, input: Input) => Decision<LibraryEvent, Result>,
): Command<Input, Library, ModelsEvent, Result> {
  return {
    keys: () => ["library"],
    async load(tx, space, inputs) {
      const library = new Library(builtIn);
      const entries = await tx.select().from(libraryEntries).where(eq(libraryEntries.space, space));
      for (const { stream, event } of entries) if (authorOfStream(stream) === author) library.apply(event);
      return inputs.map(() => library);
    },
    decide(library, input) {
      const decision = decide(library, input);
      if ("refused" in decision) return decision;
      const events = decision.events.map((event) => ({ ...event, stream: streamOf(event.stream, author) }));
      return { events, result: decision.result };
    },
  };
}
