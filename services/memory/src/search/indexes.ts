import { join } from "node:path";
import type { Notice } from "@shoal/contracts";
import type { MemoryEvent } from "@shoal/contracts/memory/events";
import { type Checkpoint, eachEvent, type LoadedSpace, type LogConsumer } from "@shoal/event-store";
import { digestOf } from "../catalogue/identity.ts";
import type { MemoryStore } from "../types.ts";
import { IndexFiles, type LogMark } from "./index/files.ts";
import { SearchIndex } from "./index/search-index.ts";
import { clearWordCache } from "./text/words.ts";

/** How often to call `maintain`. */
export const MAINTAIN_MS = 5000;
const IDLE_MS = 30 * 60_000;
/** A first search reads this many events quickly enough. A space that is further ahead of its file is kept loaded. */
const MAX_UNSAVED_EVENTS = 200;
/** A save writes all of an index, so it waits until this share of it is new: a little in a pause, much under load. */
const UNSAVED_SHARE = { quiet: 0.02, busy: 0.5 };
/** A search that follows a write waits for a save to end. So a save waits for a pause in the writing, up to this long. */
const MAX_WAIT_FOR_PAUSE_MS = 5 * 60_000;

const fold = eachEvent<SearchIndex, MemoryEvent>((index, event) => index.apply(event));
const apply: typeof fold = (index, batch) => index.withReadAhead(batch.events, () => fold(index, batch));

/** What is known of a space between two rounds of upkeep. */
interface Tracked {
  /** Its file's position and its number of documents; 0 if it has none. The size is known once it was loaded. */
  saved: { position: number; size: number };
  /** Its log's head at the last round, and when that last moved. */
  head: number;
  writtenAt: number;
  /** When it was first seen, or a round last found that its head had not moved. */
  pausedAt: number;
}

/**
 * The search indexes of all spaces. One is loaded when it is asked for, from its file if that can be trusted, and
 * follows the log from there. Without a folder there are no files, and it is built from the start of the log.
 */
export class Indexes {
  readonly #files?: IndexFiles;
  readonly #consumer: LogConsumer<SearchIndex, MemoryEvent>;
  /** Builds an index afresh while the old one goes on serving, and leaves it in `#rebuilt` for the next `open`. */
  readonly #rebuilder: LogConsumer<SearchIndex, MemoryEvent>;
  readonly #rebuilt = new Map<string, Checkpoint<SearchIndex>>();
  readonly #tracked = new Map<string, Tracked>();
  readonly #restoreState: () => Promise<{ unfinished: boolean }>;
  #isSwept = false;

  constructor(
    private readonly store: MemoryStore,
    cacheFolder?: string,
    private readonly idleMs = IDLE_MS,
  ) {
    this.#restoreState = store.database.polled(() => store.restore.state());
    this.#files = cacheFolder === undefined ? undefined : new IndexFiles(join(cacheFolder, "search"));
    this.#consumer = store.consume(
      { open: (space) => this.open(space), apply, save: (space, checkpoint) => this.save(space, checkpoint) },
      { eager: true },
    );
    this.#rebuilder = store.consume({ open: () => ({ state: new SearchIndex(), position: 0 }), apply });
  }

  /** The space's index, with every write in it that was acknowledged before this call. */
  current(space: string, signal?: AbortSignal): Promise<SearchIndex> {
    return this.#consumer.current(space, signal);
  }

  isLoaded(space: string): boolean {
    return this.#consumer.positionOf(space) !== undefined;
  }

  /** Whether `current` would be quick. If not, upkeep is reading the log, or is about to. */
  async isNearlyCurrent(space: string): Promise<boolean> {
    const position = this.#consumer.positionOf(space) ?? this.#tracked.get(space)?.saved.position ?? 0;
    return (await this.store.head(space)) - position < MAX_UNSAVED_EVENTS;
  }

  /** Rids memory and disk of what was erased, keeps the files near their logs, and unloads what is idle. */
  async maintain(signal?: AbortSignal): Promise<void> {
    // Indexing beside a restore would starve the database of pages.
    if ((await this.#restoreState()).unfinished) return;
    const heads = await this.store.heads();
    if (!this.#isSwept) await this.#files?.removeAllBut(heads.map(({ space }) => space));
    this.#isSwept = true;

    const faults: unknown[] = [];
    const attempt = (work: Promise<unknown>): Promise<unknown> => work.catch((fault) => faults.push(fault));
    const due: Notice[] = [];
    for (const head of heads) await attempt(this.needsLoading(head).then((needs) => needs && due.push(head)));
    // Erasures have a deadline, so the spaces that are loaded go before those that have much to read.
    for (const some of [heads.filter(({ space }) => this.isLoaded(space)), due]) {
      await attempt(this.#consumer.catchUp(some, signal));
      const loaded = new Map(this.#consumer.loaded().map((each) => [each.space, each]));
      for (const { space } of some) {
        const found = loaded.get(space);
        if (found && !signal?.aborted) await attempt(this.tend(found, signal));
      }
    }
    if (faults.length > 0) throw faults[0];
  }

  /** For a stop: saves what would take the next start a while to read again, and leaves nothing erased on disk. */
  async saveAll(): Promise<void> {
    for (const { space, state } of this.#consumer.loaded())
      if (this.hasUnsaved(space, state, UNSAVED_SHARE.quiet)) await this.#consumer.save(space);
    if (!this.#files) return;
    for (const { space, position: head } of await this.store.heads()) {
      const mark = await this.#files.markOf(space);
      if (mark && (await this.hasErasure(space, mark.position, head))) await this.removeFile(space);
    }
  }

  /** For when stored events have been rewritten: drops all that was made of them. */
  async discard(space: string): Promise<void> {
    await this.#rebuilder.unload(space);
    this.#rebuilt.delete(space);
    await this.#consumer.unload(space);
    await this.removeFile(space);
    // A search may have opened the file meanwhile.
    await this.#consumer.unload(space);
    clearWordCache();
  }

  private async needsLoading({ space, position: head }: Notice): Promise<boolean> {
    if (this.isLoaded(space)) return false;
    const isNew = !this.#tracked.has(space);
    const tracked = this.track(space);
    if (isNew) {
      tracked.saved.position = (await this.trustedMark(space))?.position ?? 0;
      if (tracked.saved.position === 0) await this.removeFile(space);
    }
    if (head - tracked.saved.position >= MAX_UNSAVED_EVENTS) return true;
    if (tracked.saved.position === 0 || head === tracked.head) return false;
    if (await this.hasErasure(space, tracked.saved.position, head)) return true;
    tracked.head = head;
    return false;
  }

  private async tend(
    { space, state, position, idleMs }: LoadedSpace<SearchIndex>,
    signal?: AbortSignal,
  ): Promise<void> {
    if (state.holdsErased) return this.rebuild(space, position, signal);
    const tracked = this.track(space);
    const isBusy = position !== tracked.head;
    if (isBusy) Object.assign(tracked, { head: position, writtenAt: performance.now() });
    else tracked.pausedAt = performance.now();
    const awaitsPause = isBusy && performance.now() - tracked.pausedAt < MAX_WAIT_FOR_PAUSE_MS;
    const isIdle = Math.min(idleMs, performance.now() - tracked.writtenAt) >= this.idleMs;
    const isFarAhead = (): boolean => position - tracked.saved.position >= MAX_UNSAVED_EVENTS;
    if (
      (!awaitsPause && this.hasUnsaved(space, state, isBusy ? UNSAVED_SHARE.busy : UNSAVED_SHARE.quiet)) ||
      (isIdle && isFarAhead())
    )
      await this.#consumer.save(space);
    if (!isIdle || isFarAhead()) return;
    await this.#consumer.unload(space);
    // An erasure may have come since `position`, so the next round must look at the log again.
    tracked.head = 0;
  }

  /** Erased events are blank, so an index that is built from the log now holds nothing of them. */
  private async rebuild(space: string, position: number, signal?: AbortSignal): Promise<void> {
    await this.removeFile(space);
    try {
      await this.#rebuilder.catchUp([{ space, position }], signal);
      const built = this.#rebuilder.loaded().find((each) => each.space === space);
      if (!built || signal?.aborted) return;
      this.#rebuilt.set(space, built);
      await this.#consumer.unload(space);
      await this.#consumer.catchUp([{ space, position }]);
      await this.#consumer.save(space);
    } finally {
      this.#rebuilt.delete(space);
      await this.#rebuilder.unload(space);
      clearWordCache();
    }
  }

  private async open(space: string): Promise<Checkpoint<SearchIndex>> {
    const rebuilt = this.#rebuilt.get(space);
    this.#rebuilt.delete(space);
    if (rebuilt) return { state: rebuilt.state, position: rebuilt.position };

    const mark = await this.trustedMark(space);
    const snapshot = mark && (await this.#files?.read(space));
    if (!mark || !snapshot) {
      await this.removeFile(space);
      return { state: new SearchIndex(), position: 0 };
    }
    const state = new SearchIndex(snapshot);
    this.track(space).saved = { position: mark.position, size: state.size };
    return { state, position: mark.position };
  }

  private async save(space: string, { state, position }: Checkpoint<SearchIndex>): Promise<void> {
    if (!this.#files || state.holdsErased) return;
    const lastEvent = await this.fingerprintAt(space, position);
    if (lastEvent === undefined) return;
    await this.#files.write(space, { position, lastEvent }, state.snapshot());
    this.track(space).saved = { position, size: state.size };
  }

  private async removeFile(space: string): Promise<void> {
    await this.#files?.remove(space);
    this.track(space).saved = { position: 0, size: 0 };
  }

  private hasUnsaved(space: string, { size }: SearchIndex, share: number): boolean {
    return size - this.track(space).saved.size > share * size;
  }

  /** After a restore the log may be shorter than the file's, or have gone another way since. */
  private async trustedMark(space: string): Promise<LogMark | undefined> {
    const mark = await this.#files?.markOf(space);
    return mark && mark.lastEvent === (await this.fingerprintAt(space, mark.position)) ? mark : undefined;
  }

  /** Nothing if the log has no such event, or it is erased. */
  private async fingerprintAt(space: string, position: number): Promise<string | undefined> {
    if (position === 0) return undefined;
    const { events } = await this.store.log.read(this.store.db, space, { after: position - 1, limit: 1 });
    const event = events.find((each) => each.position === position);
    return event && digestOf(String(event.at), event.stream, event.traceId, JSON.stringify(event.data));
  }

  private async hasErasure(space: string, after: number, head: number): Promise<boolean> {
    const request = { after, limit: 1, types: ["MemoryErased"] };
    return (await this.store.log.readUpTo(this.store.db, space, head, request)).events.length > 0;
  }

  private track(space: string): Tracked {
    const tracked = this.#tracked.get(space) ?? {
      saved: { position: 0, size: 0 },
      head: 0,
      writtenAt: 0,
      pausedAt: performance.now(),
    };
    this.#tracked.set(space, tracked);
    return tracked;
  }
}
