import { requireScope } from "@shoal/contracts";
import { unfinishedRestore } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { inProjects } from "../catalogue/queries.ts";
import type { Repositories } from "../catalogue/repositories.ts";
import { viewerOf } from "../catalogue/visibility.ts";
import type { MemoryStore } from "../types.ts";
import type { Censuses } from "./census.ts";
import { exportPage } from "./export.ts";
import { list, listForgotten, timeline } from "./list.ts";
import { retrieve } from "./retrieve.ts";
import { stats } from "./stats.ts";

export function readingHandlers(
  store: MemoryStore,
  repositories: Repositories,
  censuses: Censuses,
): HandlersOf<`memory_${"retrieve" | "list" | "forgotten" | "timeline" | "export" | "stats"}`> {
  const { database } = store;
  return {
    memory_retrieve: (request, call) => retrieve(database.db, viewerOf(call), request),
    memory_list: async (request, call) =>
      list(
        database.adHocFor(call),
        viewerOf(call),
        await repositories.filtersOf(viewerOf(call), inProjects(request)),
        store.now(),
      ),
    memory_forgotten(request, call) {
      requireScope(call.caller, "memory:read");
      return listForgotten(database.adHocFor(call), viewerOf(call), request);
    },
    memory_timeline: (request, call) =>
      timeline(database.adHocFor(call), viewerOf(call), request, store.now()),
    async memory_export(request, call) {
      if (await store.restore.isUnfinished()) throw unfinishedRestore();
      return exportPage(
        database.adHocFor(call),
        viewerOf(call),
        await repositories.filtersOf(viewerOf(call), request),
      );
    },
    async memory_stats(request, call) {
      const viewer = viewerOf(call);
      const filters = await repositories.filtersOf(viewer, request);
      return stats(await censuses.current(call.space), viewer.person, filters, store.now());
    },
  };
}
