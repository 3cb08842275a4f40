import { Masker } from "@shoal/contracts/mask";
import type { Logger } from "@shoal/service";
import { LRUCache } from "lru-cache";
import type { Viewer } from "../catalogue/visibility.ts";
import type { IndexReader } from "../search/index/reader.ts";
import type { SearchScope } from "../search/index/scope.ts";
import type { Similar } from "../search/ranking/fusion.ts";
import type { Corpus } from "./corpus.ts";
import { cosine, type Embedder, EmbedderFault } from "./embedder.ts";
import { Indexer, type Progress } from "./indexer.ts";
import { PASSAGE_CHARS } from "./passages.ts";
import { inFirstPerson } from "./speakers.ts";

/** The pause after a fault doubles each time, between these. */
const PAUSE_MS = { first: 2000, longest: 5 * 60_000 };
const REMEMBERED_TEXTS = 10_000;

/** Finds what is near to one query in a scope of a corpus: by default, of memory's own. */
export type Meaning = (scope: SearchScope, corpus?: Corpus) => Promise<Similar | undefined>;

/**
 * Search by meaning, with one embedder. It only ever adds to a ranking: while the embedder fails, words alone rank.
 * Vectors are made for the spaces that are in use, and live as long as their search index.
 */
export class Semantics {
  /** The last fault, until the embedder has worked again. Nothing is asked of it before `retryAt`. */
  fault?: { message: string; retryAt: number; count: number };
  readonly #indexers = new WeakMap<IndexReader, Indexer>();
  /** The spaces that may have work, by corpus. */
  readonly #due = new Map<Corpus, Set<string>>();
  #onDue?: () => void;
  readonly #textVectors = new LRUCache<string, Int8Array>({ max: REMEMBERED_TEXTS });
  readonly #closed = new AbortController();

  constructor(
    readonly embedder: Embedder,
    private readonly logger: Logger,
  ) {}

  covers({ extra }: Corpus, space: string): boolean {
    return this.embedder.serves(space) && (extra === undefined || this.embedder.extras.includes(extra));
  }

  /** Has the next round of `catchUp` look at a space. */
  wake(corpus: Corpus, space: string): void {
    if (!this.covers(corpus, space)) return;
    this.#due.set(corpus, (this.#due.get(corpus) ?? new Set()).add(space));
    this.#onDue?.();
  }

  /** Settles once `catchUp` has something to do, or never will. For one waiter at a time. */
  async untilDue(): Promise<void> {
    if (this.#closed.signal.aborted || [...this.#due.values()].some(({ size }) => size > 0)) return;
    await new Promise<void>((resolve) => {
      this.#onDue = resolve;
    });
  }

  /** The query is embedded once for each wording, however many corpora are searched. */
  meaningOf(space: string, query: string, memory: Corpus): Meaning {
    const masked = new Masker().text(query).slice(0, 2 * PASSAGE_CHARS);
    const vectors = new Map<string, Promise<Int8Array | undefined>>();
    return async (scope, corpus = memory) => {
      if (!this.covers(corpus, space) || scope.docCount === 0) return undefined;
      const text = inFirstPerson(masked, scope);
      if (!vectors.has(text))
        vectors.set(
          text,
          this.attempt(() => this.embedder.embedQuery(text)),
        );
      const indexer = this.indexerOf(corpus, space, scope.index);
      const [vector] = await Promise.all([vectors.get(text), indexer.firstLoad]);
      return vector && indexer.vectors.search(vector, (doc) => scope.sees(doc));
    };
  }

  /** The cosine of each text with the query. For short lists that recur, such as the descriptions of tools. */
  async similarities(query: string, texts: readonly string[]): Promise<number[] | undefined> {
    const known = this.#textVectors;
    return this.attempt(async () => {
      const missing = texts.filter((text) => !known.has(text));
      const made = await this.embedder.embedPassages(missing, this.#closed.signal);
      for (const [at, vector] of made.entries()) known.set(missing[at] as string, vector);
      const wanted = await this.embedder.embedQuery(query);
      return wanted && texts.map((text) => cosine(wanted, known.get(text) ?? new Int8Array(wanted.length)));
    });
  }

  /** How far the vectors of everything that was acknowledged before this call have come. */
  async progress(corpus: Corpus, { space, person }: Viewer): Promise<Progress> {
    return this.indexerOf(corpus, space, await corpus.current(space)).progressFor(person);
  }

  /** Makes the vectors that are missing. Spaces take turns by the batch, so that an import starves no other. */
  async catchUp(): Promise<void> {
    const { signal } = this.#closed;
    for (let isBusy = true; isBusy && !this.isPaused(); ) {
      isBusy = false;
      for (const [corpus, spaces] of this.#due) {
        for (const space of [...spaces]) {
          // Before the work, so that a write meanwhile makes it due again.
          spaces.delete(space);
          const indexer = await corpus.current(space, signal).then(
            (index) => this.indexerOf(corpus, space, index),
            // A service that is down is no fault of the embedder's. Its next notice, or a search, wakes the space.
            () => undefined,
          );
          if (!indexer?.hasWork) continue;
          await this.attempt(() => indexer.load().then(() => indexer.embedSome()));
          isBusy = true;
        }
      }
    }
  }

  close(): void {
    this.#closed.abort();
    this.#onDue?.();
    this.embedder.close();
  }

  private indexerOf(corpus: Corpus, space: string, index: IndexReader): Indexer {
    const indexer =
      this.#indexers.get(index) ?? new Indexer(corpus, this.embedder, space, index, this.#closed.signal);
    this.#indexers.set(index, indexer);
    if (indexer.hasWork) this.wake(corpus, space);
    return indexer;
  }

  private isPaused(): boolean {
    return this.#closed.signal.aborted || Date.now() < (this.fault?.retryAt ?? 0);
  }

  private async attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    if (this.isPaused()) return undefined;
    try {
      const result = await work();
      // A request that was under way must not lift the pause that another has just been told to keep.
      if (!this.isPaused()) this.fault = undefined;
      return result;
    } catch (error) {
      if (!this.#closed.signal.aborted) this.pause(error);
      return undefined;
    }
  }

  private pause(error: unknown): void {
    const count = (this.fault?.count ?? 0) + Number(!this.isPaused());
    const known = error instanceof EmbedderFault ? error : undefined;
    const ms = known?.retryAfterMs || Math.min(PAUSE_MS.longest, PAUSE_MS.first * 2 ** (count - 1));
    // A database's error would quote the parameters of its statement.
    const message = known?.message ?? `Vectors could not be read or stored (${(error as Error).name}).`;
    this.fault = { message, count, retryAt: Math.max(Date.now() + ms, this.fault?.retryAt ?? 0) };
    this.logger.warn({ reason: message, pauseMs: ms }, "embeddings are unavailable; words alone rank");
  }
}
