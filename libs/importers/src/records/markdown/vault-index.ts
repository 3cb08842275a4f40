/**
 * All that a vault must know of its other notes to read one: plain values by key. An import keeps it in a `Map`,
 * and the watcher on disk. A value that was changed is `set` again.
 */
export interface VaultIndex {
  get(key: string): unknown;
  set(key: string, value: unknown): unknown;
  delete(key: string): unknown;
}

/** The part of an index that holds one kind of value. */
export class Section<Value> {
  constructor(
    private readonly index: VaultIndex,
    private readonly name: string,
  ) {}

  get(key: string): Value | undefined {
    return this.index.get(`${this.name}:${key}`) as Value | undefined;
  }

  set(key: string, value: Value | undefined): void {
    if (value === undefined) this.index.delete(`${this.name}:${key}`);
    else this.index.set(`${this.name}:${key}`, value);
  }
}

export type Vote = [question: string, choice: string];
export type Counts = [choice: string, votes: number][];

/** Questions that all the notes decide together, such as how a property is spelt. Only the counts are kept. */
export class Ballots<Outcome> {
  /** For the questions that were voted on since `settle`: the outcome before, and the votes that have come. */
  readonly #open = new Map<string, { before: Outcome; cast: number }>();

  constructor(
    private readonly counts: Section<Counts>,
    private readonly decide: (counts: Counts) => Outcome,
  ) {}

  /** Replaces a note's votes. */
  replace(before: readonly Vote[], after: readonly Vote[]): void {
    for (const vote of before) this.add(vote, -1);
    for (const vote of after) this.add(vote, 1);
  }

  outcomeOf(question: string): Outcome {
    return this.decide(this.counts.get(question) ?? []);
  }

  /** Whether an outcome has changed that concerns a note which has not voted since the last call. */
  settle(): boolean {
    const isOverturned = [...this.#open].some(([question, { before, cast }]) => {
      const total = (this.counts.get(question) ?? []).reduce((sum, [, votes]) => sum + votes, 0);
      return total > cast && this.outcomeOf(question) !== before;
    });
    this.#open.clear();
    return isOverturned;
  }

  private add([question, choice]: Vote, votes: 1 | -1): void {
    const open = this.#open.get(question) ?? { before: this.outcomeOf(question), cast: 0 };
    if (votes > 0) open.cast++;
    this.#open.set(question, open);
    const counts = new Map(this.counts.get(question));
    counts.set(choice, (counts.get(choice) ?? 0) + votes);
    const left = [...counts].filter(([, count]) => count > 0);
    this.counts.set(question, left.length > 0 ? left : undefined);
  }
}
