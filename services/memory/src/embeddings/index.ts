import { EventEmitter, once } from "node:events";
import { hasScope, type Notice, noticeSubject, OWNER } from "@shoal/contracts";
import type { MemoryEvent } from "@shoal/contracts/memory/events";
import type { EmbeddingsStatus } from "@shoal/contracts/memory/recall";
import { isoTime } from "@shoal/contracts/time";
import type { Call, HandlersOf, ServiceContext } from "@shoal/service";
import { viewerOf } from "../catalogue/visibility.ts";
import type { Mirror } from "../recall/mirror.ts";
import { within } from "../within.ts";
import type { Corpus } from "./corpus.ts";
import { configuredProvider } from "./provider.ts";
import type { Meaning, Semantics } from "./semantics.ts";
import { EmbeddingsSwitch } from "./switch.ts";

const EMBED_MS = 250;
/** How soon the other replicas follow `shoal embeddings on` or `off`. Alone, it only retries a model that failed. */
const SETTING_MS = { replicated: 5000, alone: 60_000 };
/** Status answers within this time, even while an index is still being read. */
const STATUS_WAIT_MS = 2000;

export interface Embeddings {
  /** Nothing while words alone rank. */
  meaningOf(space: string, query: string): Meaning | undefined;
  handlers: HandlersOf<`memory_${"embeddings_status" | "embeddings_set" | "similarities"}`>;
  stop(): void;
}

export async function startEmbeddings(
  { store, bus, config, logger, every }: ServiceContext<MemoryEvent>,
  memory: Corpus,
  mirrors: readonly Mirror[],
): Promise<Embeddings> {
  const switched = new EventEmitter();
  const embeddings = new EmbeddingsSwitch(store.db, configuredProvider(config), logger, (semantics) => {
    for (const corpus of [memory, ...mirrors]) semantics.wake(corpus, OWNER.space);
    switched.emit("on");
  });
  await embeddings.follow();
  every(store.database.embedded ? SETTING_MS.alone : SETTING_MS.replicated, () => embeddings.follow());
  every(EMBED_MS, async (signal) => {
    // A stop closes the semantics, which ends the wait.
    if (embeddings.semantics) await embeddings.semantics.untilDue();
    else await once(switched, "on", { signal }).catch(() => {});
    await embeddings.semantics?.catchUp();
  });
  store.onCommit((space) => embeddings.semantics?.wake(memory, space));
  const stopListening = mirrors.map((mirror) =>
    bus.subscribe<Notice>(noticeSubject(mirror.service), ({ space }) =>
      embeddings.semantics?.wake(mirror, space),
    ),
  );

  async function status(call: Call): Promise<EmbeddingsStatus> {
    await embeddings.follow();
    const { semantics, opening, failed } = embeddings;
    if (opening) return { state: "indexing", ranking: "words", download: opening.download };
    if (!semantics) return { state: "off", ranking: "words", error: failed?.message };
    if (semantics.covers(memory, call.space)) return progressOf(semantics, call);
    return {
      state: "off",
      ranking: "words",
      error: "The provider does not serve this space. Add it to its spaces.",
    };
  }

  async function progressOf(semantics: Semantics, { space, caller }: Call): Promise<EmbeddingsStatus> {
    const readable = mirrors.filter((mirror) => hasScope(caller, `${mirror.service}:read`));
    const parts = await Promise.all(
      [memory, ...readable]
        .filter((corpus) => semantics.covers(corpus, space))
        .map((corpus) =>
          within(STATUS_WAIT_MS, semantics.progress(corpus, viewerOf({ space, caller }))).catch(
            () => undefined,
          ),
        ),
    );
    const sum = (key: "pending" | "refused" | "passages"): number =>
      parts.reduce((total, part) => total + (part?.[key] ?? 0), 0);
    const { embedder, fault } = semantics;
    return {
      state: parts.every((part) => part?.pending === 0) ? "ready" : "indexing",
      ranking: fault && fault.retryAt > Date.now() ? "words" : "words and meaning",
      model: embedder.name,
      passages: sum("passages"),
      pending: sum("pending"),
      refused: sum("refused"),
      error: fault?.message,
      retry_at: isoTime(fault?.retryAt),
    };
  }

  return {
    meaningOf(space, query) {
      const ofQuery = (): Meaning | undefined => embeddings.semantics?.meaningOf(space, query, memory);
      if (!embeddings.opening) return ofQuery();
      return (scope, corpus) => embeddings.settled.then(() => ofQuery()?.(scope, corpus));
    },
    handlers: {
      memory_embeddings_status: (_, call) => status(call),
      async memory_embeddings_set({ enabled, folder }, call) {
        await embeddings.set(enabled, folder);
        return status(call);
      },
      memory_similarities: async ({ query, texts }) => ({
        cosines: embeddings.isLocal ? await embeddings.semantics?.similarities(query, texts) : undefined,
      }),
    },
    stop() {
      for (const stop of stopListening) stop();
      embeddings.close("stopped");
    },
  };
}
