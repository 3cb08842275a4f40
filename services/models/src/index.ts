import { personOf } from "@shoal/contracts";
import { modelsOperations } from "@shoal/contracts/models/operations";
import { defineService } from "@shoal/service";
import { erasePersonHandler } from "./erase-person.ts";
import { eventTypes } from "./events.ts";
import { authorOfEvent } from "./feed.ts";
import { readBuiltInModels } from "./library/built-in.ts";
import { cacheLibraries } from "./library/cache.ts";
import { libraryHandlers } from "./library/handlers.ts";
import { libraryProjection } from "./library/projection.ts";
import { maskedData } from "./masking.ts";
import { thinkingHandlers } from "./thinking/handlers.ts";
import { thinkingProjection } from "./thinking/projection.ts";

// Read as the module loads, while the database is still opening.
const builtIn = readBuiltInModels();

export const models = defineService({
  name: "models",
  operations: modelsOperations,
  migrations: new URL("../migrations", import.meta.url),
  events: eventTypes,
  projections: [libraryProjection, thinkingProjection],
  mask: (events) => events.map(maskedData),
  start(service) {
    const context = { ...service, builtIn, libraryOf: cacheLibraries(service.store, builtIn) };
    return {
      handlers: { ...libraryHandlers(context), ...thinkingHandlers(context), ...erasePersonHandler(context) },
      readableEvents: (events, { caller }) =>
        events.filter((event) => authorOfEvent(event) === personOf(caller)),
    };
  },
});
