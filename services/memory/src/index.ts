import { Masker } from "@shoal/contracts/mask";
import { memoryOperations } from "@shoal/contracts/memory/operations";
import { recallOperations } from "@shoal/contracts/memory/recall";
import { defineService, remoteLog } from "@shoal/service";
import { Teams } from "@shoal/service/teams";
import { briefingHandlers } from "./briefing/handlers.ts";
import { maskStream } from "./catalogue/masking.ts";
import { catalogue } from "./catalogue/projection.ts";
import { Repositories } from "./catalogue/repositories.ts";
import { viewerOf } from "./catalogue/visibility.ts";
import { memoryCorpus } from "./embeddings/corpus.ts";
import { startEmbeddings } from "./embeddings/index.ts";
import { embeddingsSetting, embeddings as vectors } from "./embeddings/tables.ts";
import { eventTypes } from "./events.ts";
import { eraseOverdue, forgettingHandlers } from "./forgetting/handlers.ts";
import { noteHandlers } from "./notes/handlers.ts";
import { keepCensuses } from "./reading/census.ts";
import { readableEvents } from "./reading/feed.ts";
import { readingHandlers } from "./reading/handlers.ts";
import { recallHandlers } from "./recall/handlers.ts";
import { Mirror, vectorEraser } from "./recall/mirror.ts";
import { SOURCES } from "./recall/sources.ts";
import { savingHandlers } from "./saving/handlers.ts";
import { searchHandlers } from "./search/handlers.ts";
import { Indexes, MAINTAIN_MS } from "./search/indexes.ts";
import { Searcher } from "./search/searcher.ts";
import { sharingHandlers } from "./sharing/handlers.ts";

const SWEEP_MS = 60 * 60_000;

export const storeDefinition = {
  name: "memory",
  migrations: new URL("../migrations", import.meta.url),
  events: eventTypes,
  projections: [catalogue],
  // A vector tells of its text, so it must go when that is erased.
  sideTables: [
    { table: vectors, erasedWith: { space: vectors.space, stream: vectors.id } },
    { table: embeddingsSetting },
  ],
} as const;

export const memory = defineService({
  ...storeDefinition,
  operations: { ...memoryOperations, ...recallOperations },
  followers: SOURCES.map(vectorEraser),
  mask: (events) => maskStream(events, new Masker()),
  async start(context) {
    const { store, bus, secret, cacheFolder, every } = context;
    const indexes = new Indexes(store, cacheFolder);
    const searcher = new Searcher(store.db, indexes);
    const repositories = new Repositories(store);
    const censuses = keepCensuses(store);
    const teams = new Teams(bus);
    const mirrors = SOURCES.map(
      (source) => new Mirror(source, remoteLog(bus, source.service, source.types), store),
    );
    const embeddings = await startEmbeddings(context, memoryCorpus(store, indexes), mirrors);

    every(MAINTAIN_MS, (signal) => indexes.maintain(signal));
    every(SWEEP_MS, async (signal) => eraseOverdue(store, await store.expiryTime(), signal));
    for (const mirror of mirrors) every(MAINTAIN_MS, (signal) => mirror.maintain(signal));

    return {
      handlers: {
        ...savingHandlers(store, repositories, secret),
        ...noteHandlers(store, repositories, searcher, teams, secret),
        ...sharingHandlers(store, repositories, teams),
        ...briefingHandlers(store, repositories, searcher),
        ...readingHandlers(store, repositories, censuses),
        ...forgettingHandlers(store, repositories),
        ...searchHandlers(store, searcher, repositories, embeddings),
        ...recallHandlers(context, { searcher, repositories, embeddings, mirrors }),
        ...embeddings.handlers,
      },
      readableEvents: (events, call) => readableEvents(store.db, viewerOf(call), events),
      async discardDerived() {
        for (const { space } of await store.heads())
          await Promise.all([indexes.discard(space), censuses.unload(space)]);
        for (const mirror of mirrors) await mirror.discard();
      },
      stop() {
        embeddings.stop();
        return indexes.saveAll();
      },
    };
  },
});
