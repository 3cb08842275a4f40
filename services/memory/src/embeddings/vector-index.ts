import { Column } from "../search/index/column.ts";
import { Best } from "../search/ranking/best.ts";
import type { Similar } from "../search/ranking/fusion.ts";
import { dot } from "./embedder.ts";
import { PASSAGE_CHARS, type PassageVector } from "./passages.ts";

/** How many documents meaning alone puts forward. */
const NEAREST = 50;
/** So many passages are compared exactly. Of more, their signs first pick this many. */
const SHORTLIST = 600;
const PAGE_ROWS = 1024;
/** How many passages tell what a usual similarity to a query is. */
const SAMPLE_ROWS = 128;
/** In a small memory the answer itself would set what is usual, so a few unrelated passages are counted in. */
const IMAGINED_ROWS = 5;

/** A page of rows. Pages never move, so growth copies nothing. */
interface Page {
  vectors: Int8Array;
  norms: Float32Array;
  /** A bit for each dimension: whether the vector lies above the centre there. */
  signs: Int32Array;
}

/**
 * The vectors of one search index, a row for each passage. A search reads every row's signs, which are an eighth of
 * its size and compare 32 at a time, and then only the most alike rows in full.
 */
export class VectorIndex {
  readonly #pages: Page[] = [];
  /** By row. A document's rows follow each other. */
  readonly #docs = new Column();
  readonly #starts = new Column();
  /** By document: its first row, plus one. */
  readonly #firstRows = new Column();
  #dimensions = 0;
  /** The mean of the first rows. Some models put all texts in one corner, where the plain signs would all agree. */
  #centre?: Float32Array;

  get size(): number {
    return this.#docs.length;
  }

  /** For each passage, its document. */
  get docsOfRows(): Uint32Array {
    return this.#docs.view();
  }

  add(doc: number, passages: readonly PassageVector[]): void {
    this.#dimensions ||= passages[0]?.vector.length ?? 0;
    this.#firstRows.extend(Math.max(0, doc + 1 - this.#firstRows.length));
    // A provider may put another model behind the same name.
    const usable = passages.filter(({ vector }) => vector.length === this.#dimensions);
    if (usable.length > 0) this.#firstRows.set(doc, this.size + 1);
    for (const { start, vector } of usable) {
      const row = this.size;
      if (row % PAGE_ROWS === 0) this.addPage();
      const { vectors, norms } = this.pageOf(row);
      vectors.set(vector, (row % PAGE_ROWS) * this.#dimensions);
      norms[row % PAGE_ROWS] = Math.sqrt(dot(vector, vector)) || 1;
      this.#docs.push(doc);
      this.#starts.push(start);
      if (this.#centre) this.sign(row);
      else if (this.size === SHORTLIST) this.fixCentre();
    }
  }

  /** How near to `query` the documents are that `sees` lets through. */
  search(query: Int8Array, sees: (doc: number) => boolean): Similar | undefined {
    if (query.length !== this.#dimensions) return undefined;
    const norm = Math.sqrt(dot(query, query)) || 1;
    const cosineOf = (row: number): number => {
      const { vectors, norms } = this.pageOf(row);
      const at = row % PAGE_ROWS;
      return dot(query, vectors, at * query.length) / (norm * (norms[at] as number));
    };
    const found = new Map<number, NonNullable<ReturnType<Similar["of"]>>>();
    const measure = (row: number): void => {
      const [doc, cosine] = [this.#docs.get(row), cosineOf(row)];
      if (cosine > (found.get(doc)?.cosine ?? -1))
        found.set(doc, { cosine, span: { start: this.#starts.get(row), length: PASSAGE_CHARS } });
    };

    const { shortlist, sample } = this.scan(query, sees);
    // As with no vectors at all, so that those which are not seen make no difference.
    if (shortlist.length === 0) return undefined;
    for (const row of shortlist) measure(row);
    const best = new Best(NEAREST);
    for (const [doc, { cosine }] of found) if (cosine > 0) best.offer(doc, cosine);
    return {
      nearest: best.take(),
      usual: sample.reduce((sum, row) => sum + cosineOf(row), 0) / (sample.length + IMAGINED_ROWS),
      of: (doc) => {
        const first = doc < this.#firstRows.length ? this.#firstRows.get(doc) - 1 : -1;
        if (first >= 0 && !found.has(doc))
          for (let row = first; row < this.size && this.#docs.get(row) === doc; row++) measure(row);
        return found.get(doc);
      },
    };
  }

  /** The seen rows whose signs differ least from the query's, and an even sample of all seen rows. */
  private scan(query: Int8Array, sees: (doc: number) => boolean): { shortlist: number[]; sample: number[] } {
    const wanted = new Int32Array(this.signWords);
    if (this.#centre) writeSigns(query, this.#centre, wanted);
    const docs = this.#docs.view();
    // A counting sort that forgets: once enough rows are nearer than `limit`, it drops.
    const byDistance = Array.from({ length: query.length + 1 }, (): number[] => []);
    let [limit, kept, seen, stride] = [query.length, 0, 0, 1];
    let sample: number[] = [];
    for (const [page, { signs }] of this.#pages.entries()) {
      const end = Math.min(docs.length, (page + 1) * PAGE_ROWS);
      for (let row = page * PAGE_ROWS, at = 0; row < end; row++, at += wanted.length) {
        if (!sees(docs[row] as number)) continue;
        if ((seen++ & (stride - 1)) === 0 && sample.push(row) === 2 * SAMPLE_ROWS) {
          sample = sample.filter((_, nth) => nth % 2 === 0);
          stride *= 2;
        }
        const distance = hammingDistance(wanted, signs, at);
        if (distance > limit) continue;
        const ties = byDistance[distance] as number[];
        if (ties.length === SHORTLIST) continue;
        ties.push(row);
        kept++;
        while (kept - (byDistance[limit] as number[]).length >= SHORTLIST)
          kept -= (byDistance[limit--] as number[]).length;
      }
    }
    return { shortlist: ([] as number[]).concat(...byDistance.slice(0, limit + 1)), sample };
  }

  /** A multiple of three, for `hammingDistance`. */
  private get signWords(): number {
    return 3 * Math.ceil(this.#dimensions / 96);
  }

  private pageOf(row: number): Page {
    return this.#pages[Math.floor(row / PAGE_ROWS)] as Page;
  }

  private addPage(): void {
    this.#pages.push({
      vectors: new Int8Array(PAGE_ROWS * this.#dimensions),
      norms: new Float32Array(PAGE_ROWS),
      signs: new Int32Array(PAGE_ROWS * this.signWords),
    });
  }

  private vectorOf(row: number): Int8Array {
    const from = (row % PAGE_ROWS) * this.#dimensions;
    return this.pageOf(row).vectors.subarray(from, from + this.#dimensions);
  }

  private fixCentre(): void {
    const centre = new Float32Array(this.#dimensions);
    for (let row = 0; row < this.size; row++) {
      const vector = this.vectorOf(row);
      const weight = 1 / (this.size * (this.pageOf(row).norms[row % PAGE_ROWS] as number));
      for (let at = 0; at < centre.length; at++) (centre[at] as number) += (vector[at] as number) * weight;
    }
    this.#centre = centre;
    for (let row = 0; row < this.size; row++) this.sign(row);
  }

  private sign(row: number): void {
    const signs = this.pageOf(row).signs.subarray((row % PAGE_ROWS) * this.signWords);
    writeSigns(this.vectorOf(row), this.#centre as Float32Array, signs);
  }
}

/** `centre` is a mean of vectors of length 1. */
function writeSigns(vector: Int8Array, centre: Float32Array, signs: Int32Array): void {
  const norm = Math.sqrt(dot(vector, vector));
  for (let at = 0; at < vector.length; at++)
    (signs[at >>> 5] as number) |=
      Number((vector[at] as number) > (centre[at] as number) * norm) << (at & 31);
}

/** JavaScript has no instruction that counts bits. Three words share the later steps, as their counts fit in four bits. */
function hammingDistance(a: Int32Array, b: Int32Array, offsetInB: number): number {
  let distance = 0;
  for (let at = 0; at < a.length; at += 3) {
    const fours =
      countInFours((a[at] as number) ^ (b[offsetInB + at] as number)) +
      countInFours((a[at + 1] as number) ^ (b[offsetInB + at + 1] as number)) +
      countInFours((a[at + 2] as number) ^ (b[offsetInB + at + 2] as number));
    distance += Math.imul((fours & 0x0f0f0f0f) + ((fours >> 4) & 0x0f0f0f0f), 0x01010101) >> 24;
  }
  return distance;
}

/** Each four bits of the result tell how many of those four were set. */
function countInFours(bits: number): number {
  const pairs = (bits - ((bits >> 1) & 0x55555555)) | 0;
  return ((pairs & 0x33333333) + ((pairs >> 2) & 0x33333333)) | 0;
}
