import type { ModelsEvent } from "@shoal/contracts/models/events";
import type { Model } from "@shoal/contracts/models/library";
import type { ServiceContext } from "@shoal/service";
import type { LibraryOf } from "./library/cache.ts";

export interface Context extends ServiceContext<ModelsEvent> {
  builtIn: readonly Model[];
  libraryOf: LibraryOf;
}
