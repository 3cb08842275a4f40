import { hash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { VaultIndex } from "@shoal/importers/records/markdown/vault-index";

const KEYS_PER_BUCKET = 200;

type Bucket = Map<string, unknown>;

/**
 * A vault's index as a hash table with a file for each bucket, so that an edit reads and writes only a few small
 * files. It is made anew from the notes whenever a step fails, so nothing is synced.
 */
export class DiskIndex implements VaultIndex {
  readonly #bucketCount: number;
  readonly #loaded = new Map<number, Bucket>();
  readonly #changed = new Set<number>();

  static create(folder: string, entries: ReadonlyMap<string, unknown>): void {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const count = Math.ceil(entries.size / KEYS_PER_BUCKET) + 1;
    const buckets = Array.from({ length: count }, (): [string, unknown][] => []);
    for (const entry of entries) buckets[numberOf(entry[0], count)]?.push(entry);
    for (const [number, bucket] of buckets.entries()) write(folder, number, bucket);
    write(folder, "count", count);
  }

  constructor(private readonly folder: string) {
    this.#bucketCount = read(folder, "count");
  }

  get(key: string): unknown {
    return this.bucket(numberOf(key, this.#bucketCount)).get(key);
  }

  set(key: string, value: unknown): void {
    this.bucketToChange(key).set(key, value);
  }

  delete(key: string): void {
    this.bucketToChange(key).delete(key);
  }

  save(): void {
    for (const number of this.#changed) write(this.folder, number, [...this.bucket(number)]);
  }

  private bucketToChange(key: string): Bucket {
    const number = numberOf(key, this.#bucketCount);
    this.#changed.add(number);
    return this.bucket(number);
  }

  private bucket(number: number): Bucket {
    const bucket = this.#loaded.get(number) ?? new Map(read<[string, unknown][]>(this.folder, number));
    this.#loaded.set(number, bucket);
    return bucket;
  }
}

function numberOf(key: string, count: number): number {
  return Number.parseInt(hash("sha256", key).slice(0, 8), 16) % count;
}

function read<Content>(folder: string, name: string | number): Content {
  return JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
}

function write(folder: string, name: string | number, content: unknown): void {
  writeFileSync(join(folder, `${name}.json`), JSON.stringify(content));
}
