import type { Fact, Recorded, ServiceName } from "@shoal/contracts";
import type { Header, MemoryEvent } from "@shoal/contracts/memory/events";
import { isoTime } from "@shoal/contracts/time";
import { type Db, eachEvent, type Follower, isOneOf, LogConsumer, type RemoteLog } from "@shoal/event-store";
import { and, eq, like } from "drizzle-orm";
import { digestOf } from "../catalogue/identity.ts";
import type { Attribution } from "../catalogue/visibility.ts";
import { type Corpus, type CorpusRead, type Embeddable, replaceVectors } from "../embeddings/corpus.ts";
import type { Extra } from "../embeddings/embedder.ts";
import { embeddings } from "../embeddings/tables.ts";
import type { IndexReader } from "../search/index/reader.ts";
import { SearchIndex } from "../search/index/search-index.ts";
import type { MemoryStore } from "../types.ts";
import type { Source } from "./sources.ts";

const IDLE_MS = 30 * 60_000;

interface Stream {
  attribution: Attribution;
  title?: string;
  repo?: string;
  texts: { text: string; by?: string; time: number }[];
}

/** One space of another service, as conversations: a stream is one, and each of its texts a message. */
export class Mirrored {
  readonly index = new SearchIndex();
  readonly streams = new Map<string, Stream>();

  apply(source: Source, event: Recorded): void {
    const emit = (type: MemoryEvent["type"], data: object): void =>
      this.index.apply({ ...event, type, data } as Recorded<MemoryEvent>);
    const stream = this.streams.get(event.stream) ?? { attribution: source.attributionOf(event), texts: [] };
    const added = source.read(event, { text: stream.texts[0]?.text, title: stream.title });
    if (added === null) {
      this.streams.delete(event.stream);
      emit(source.erasures.includes(event.type) ? "MemoryErased" : "MemoryForgotten", {});
    }
    if (!added) return;
    const { text, by, time = event.at, title = stream.title } = added;
    const repo = added.repo === undefined ? stream.repo : (added.repo ?? undefined);
    const from = added.replaces ? 0 : stream.texts.length;
    stream.texts[from] = { text, by, time };
    this.streams.set(event.stream, Object.assign(stream, { title, repo }));
    // A title that opens the text is indexed with it.
    const label = stream.texts[0]?.text.startsWith(title ?? "") ? undefined : title;
    const { author, visibility } = stream.attribution;
    emit("MemorySaved", {
      author,
      visibility,
      title: label,
      time,
      repo,
      tags: [],
      metadata: {},
    } satisfies Partial<Header>);
    const messages = stream.texts
      .slice(from)
      .map((each) => ({ role: "note", text: each.text, timestamp: isoTime(each.time) }));
    // Texts with equal digests would count as copies of each other.
    const digests = messages.map((_, at) => `${event.position} ${at}`);
    emit("MessagesStored", { from, revision: 1, messages, digests });
  }
}

/**
 * A search index of another service's log, in memory alone. It is read when a space first asks for it, and catches up
 * before each use, so it shows nothing that its source has dropped. Only its vectors are stored here.
 */
export class Mirror implements Corpus {
  readonly service: ServiceName;
  readonly extra: Extra;
  readonly #consumer: LogConsumer<Mirrored, Fact>;

  constructor(
    readonly source: Source,
    private readonly log: RemoteLog,
    private readonly memory: MemoryStore,
  ) {
    this.service = source.service;
    this.extra = source.extra;
    this.#consumer = new LogConsumer<Mirrored, Fact>(
      {
        open: () => ({ state: new Mirrored(), position: 0 }),
        apply: eachEvent((mirrored, event) => mirrored.apply(source, event)),
      },
      log,
    );
  }

  open(space: string, signal?: AbortSignal): Promise<Mirrored> {
    return this.#consumer.current(space, signal);
  }

  async current(space: string, signal?: AbortSignal): Promise<IndexReader> {
    return (await this.open(space, signal)).index.reader;
  }

  /** Frees the spaces that are idle, and those that hold the words of something erased. */
  async maintain(signal: AbortSignal): Promise<void> {
    for (const { space, idleMs, state } of this.#consumer.loaded()) {
      // While the source is down, nothing can be erased there.
      const position = await Promise.resolve(this.log.head(space)).catch(() => 0);
      await this.#consumer.catchUp([{ space, position }], signal);
      if (idleMs >= IDLE_MS || state.index.holdsErased) await this.#consumer.unload(space);
    }
  }

  /** For when the source has overwritten events: reads it afresh, and deletes the vectors of texts that have changed. */
  async discard(): Promise<void> {
    for (const { space } of this.#consumer.loaded()) await this.#consumer.unload(space);
    const { db } = this.memory;
    const prefix = vectorId(this.source, "");
    const { id, space, place, digest } = embeddings;
    const stored = await db
      .select({ id, space, place, digest })
      .from(embeddings)
      .where(like(id, `${prefix}%`));
    for (const name of new Set(stored.map((row) => row.space))) {
      const { streams } = await this.open(name);
      const textOf = (row: (typeof stored)[number]): string =>
        streams.get(row.id.slice(prefix.length))?.texts[row.place]?.text ?? "";
      const stale = stored.filter((row) => row.space === name && digestOf(textOf(row)) !== row.digest);
      await deleteVectors(
        db,
        name,
        stale.map((row) => row.id),
      );
    }
  }

  async read({ space, index, docs, model }: CorpusRead): Promise<Embeddable[]> {
    const { streams } = await this.open(space);
    const wanted = docs.flatMap((doc) => {
      const { id, place } = index.addressOf(doc);
      const text = streams.get(id)?.texts[place]?.text;
      return text === undefined
        ? []
        : { doc, id: vectorId(this.source, id), place, text, digest: digestOf(text) };
    });
    const ids = [...new Set(wanted.map(({ id }) => id))];
    const { db, database } = this.memory;
    const rows = await database.scheduler.background(async () =>
      db
        .select()
        .from(embeddings)
        .where(and(isOneOf(embeddings.id, ids), eq(embeddings.space, space), eq(embeddings.model, model))),
    );
    const keyOf = ({ id, place, digest }: Omit<Embeddable, "doc" | "text" | "vector">): string =>
      `${place} ${digest} ${id}`;
    const stored = new Map(rows.map((row) => [keyOf(row), row.vector]));
    return wanted.map((each) => ({ ...each, vector: stored.get(keyOf(each)) ?? null }));
  }

  async store(space: string, model: string, made: readonly Embeddable[]): Promise<void> {
    const { db, database } = this.memory;
    await database.transaction(async (tx) => replaceVectors(tx, space, model, made), { background: true });
    // The eraser may have passed while these were being made.
    const { streams } = await this.open(space);
    const prefix = vectorId(this.source, "");
    const gone = made.map(({ id }) => id).filter((id) => !streams.has(id.slice(prefix.length)));
    if (gone.length > 0) await deleteVectors(db, space, gone);
  }
}

/** Deletes the vectors of what another service erases, whether or not its mirror is loaded. */
export function vectorEraser(source: Source): Follower {
  return {
    name: `${source.kind} vectors`,
    version: 1,
    source: source.service,
    types: source.erasures,
    tables: [embeddings],
    erasedBy: source.erasures,
    clear: async () => {},
    apply: (tx, space, events) =>
      deleteVectors(
        tx,
        space,
        events.map(({ stream }) => vectorId(source, stream)),
      ),
  };
}

/** No id of a conversation has a colon. */
function vectorId({ kind }: Source, stream: string): string {
  return `${kind}:${stream}`;
}

async function deleteVectors(db: Db, space: string, ids: readonly string[]): Promise<void> {
  await db.delete(embeddings).where(and(isOneOf(embeddings.id, ids), eq(embeddings.space, space)));
}
