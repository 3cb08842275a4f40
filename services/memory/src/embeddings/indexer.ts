import { mayRead } from "../catalogue/visibility.ts";
import type { IndexReader } from "../search/index/reader.ts";
import { within } from "../within.ts";
import { Backlog } from "./backlog.ts";
import type { Corpus, Embeddable } from "./corpus.ts";
import type { Embedder } from "./embedder.ts";
import { decodeVectors, encodeVectors, splitIntoPassages } from "./passages.ts";
import { VectorIndex } from "./vector-index.ts";

/** Each is one short statement, behind callers. */
const LOAD_DOCS = 500;
/** Searches wait for stored vectors this long. After that they use those that have arrived, which are the newest. */
const FIRST_LOAD_MS = 2000;
const BATCH = { docs: 64, words: 4000 };

export type Progress = Record<"pending" | "refused" | "passages", number>;

/** Fills one search index's vectors: from the database where they were made before, and else from the embedder. */
export class Indexer {
  readonly vectors = new VectorIndex();
  /** Resolves once the vectors that were stored when it began are in memory, or have had their time. */
  readonly firstLoad: Promise<void>;
  /** Documents of which the embedder took no passage. They are tried again when the index is next loaded. */
  readonly #refused: number[] = [];
  readonly #backlog: Backlog;
  readonly #inHand = new Set<number[]>();
  #loading?: Promise<void>;

  constructor(
    private readonly corpus: Corpus,
    private readonly embedder: Embedder,
    private readonly space: string,
    private readonly index: IndexReader,
    private readonly signal: AbortSignal,
  ) {
    this.#backlog = new Backlog(index, embedder.extras.includes("steps"));
    // What a failed load leaves is found by `embedSome`, which reports a fault that lasts.
    this.firstLoad = within(FIRST_LOAD_MS, this.load()).catch(() => {});
  }

  /** Whether any document still lacks its vectors. */
  get hasWork(): boolean {
    this.#backlog.refresh();
    return this.#backlog.size + this.#inHand.size > 0;
  }

  /** Counts only the documents that a person may read. */
  progressFor(person: string): Progress {
    this.#backlog.refresh();
    const countIn = (docs: Iterable<number>): number => {
      let count = 0;
      for (const doc of docs) if (mayRead(person, this.index.entryOf(doc))) count++;
      return count;
    };
    return {
      pending: countIn([this.#backlog.docs(), ...this.#inHand].flat()),
      refused: countIn(this.#refused),
      passages: countIn(this.vectors.docsOfRows),
    };
  }

  /** Looks for the stored vectors of the documents that are new to it. */
  load(): Promise<void> {
    this.#backlog.refresh();
    this.#loading ??= this.loadAll().finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  /** Makes and stores the vectors of one batch. */
  async embedSome(): Promise<void> {
    await this.work(this.#backlog.takeMissing(BATCH.docs, BATCH.words), true, async (rows) => {
      // Another replica may have made some meanwhile.
      const missing = rows.filter(({ vector }) => vector === null);
      const made = await this.embed(missing);
      if (made.length > 0) await this.corpus.store(this.space, this.embedder.model, made);
      for (const { doc } of missing) if (!made.some((row) => row.doc === doc)) this.#refused.push(doc);
      this.keep([...rows, ...made]);
    });
  }

  private async loadAll(): Promise<void> {
    const next = (): number[] => (this.signal.aborted ? [] : this.#backlog.takeUnchecked(LOAD_DOCS));
    for (let docs = next(); docs.length > 0; docs = next()) {
      await this.work(docs, false, (rows) => {
        this.keep(rows);
        this.#backlog.addMissing(rows.flatMap(({ doc, vector }) => (vector === null ? doc : [])));
      });
    }
  }

  /** The documents count as pending meanwhile, and go back to the backlog after a fault. */
  private async work(docs: number[], withText: boolean, use: (rows: Embeddable[]) => unknown): Promise<void> {
    if (docs.length === 0) return;
    const { space, index } = this;
    this.#inHand.add(docs);
    try {
      await use(await this.corpus.read({ space, index, docs, model: this.embedder.model, withText }));
    } catch (error) {
      this.#backlog.addMissing(docs);
      throw error;
    } finally {
      this.#inHand.delete(docs);
    }
  }

  private async embed(rows: readonly Embeddable[]): Promise<Embeddable[]> {
    const passages = rows.map(({ text }) => splitIntoPassages(text ?? ""));
    const texts = passages.flat().map(({ text }) => text);
    const vectors = (await this.embedder.embedPassages(texts, this.signal)).values();
    return rows.flatMap((row, at) => {
      const made = (passages[at] ?? []).flatMap(({ start }) => {
        const vector = vectors.next().value;
        return vector ? { start, vector } : [];
      });
      return made.length > 0 ? { ...row, vector: encodeVectors(made) } : [];
    });
  }

  private keep(rows: readonly Embeddable[]): void {
    for (const { doc, vector } of rows) if (vector !== null) this.vectors.add(doc, decodeVectors(vector));
  }
}
