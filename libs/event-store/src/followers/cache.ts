import { setImmediate } from "node:timers/promises";
import type { Fact, Recorded } from "@shoal/contracts";
import type { Page } from "../log/log.ts";

/** While no reader waits, folding pauses this often, so that the next commit need not wait for it. */
const SLICE_MS = 0.25;

export interface CacheDefinition<State, Event extends Fact> {
  /** If set, only events of these types are read and applied. */
  types?: readonly Event["type"][];
  create(space: string): State;
  apply(state: State, event: Recorded<Event>): void;
}

interface Source<Event extends Fact> {
  head(space: string): number | Promise<number>;
  read(space: string, after: number): Promise<Page<Event>>;
}

interface Slot<State> {
  state: State;
  position: number;
  /** The last of the folds that are under way. They run in order. */
  folding?: Promise<void>;
  /** The furthest position that a reader has asked for. */
  wanted: number;
}

/** Events, and the position that they lead to. */
interface Run<Event extends Fact> {
  events: readonly Recorded<Event>[];
  position: number;
}

/** A space's state in this process's memory, folded from the service's own log. It is never stale. */
export class LogCache<State, Event extends Fact> {
  readonly #slots = new Map<string, Slot<State>>();

  constructor(
    private readonly definition: CacheDefinition<State, Event>,
    private readonly source: Source<Event>,
  ) {}

  /** The state, with every write in it that was acknowledged before this call. */
  async current(space: string, signal?: AbortSignal): Promise<State> {
    const head = await this.source.head(space);
    const slot = this.#slots.get(space) ?? { state: this.definition.create(space), position: 0, wanted: 0 };
    this.#slots.set(space, slot);
    slot.wanted = Math.max(slot.wanted, head);
    while (slot.position < head) {
      signal?.throwIfAborted();
      await (slot.folding ?? this.foldNext(space, slot, () => this.source.read(space, slot.position)));
    }
    return slot.state;
  }

  /** Takes this process's own commit without reading it back. */
  offer(space: string, events: readonly Recorded<Event>[]): void {
    const slot = this.#slots.get(space);
    const [first, last] = [events[0], events.at(-1)];
    if (!slot || !first || !last) return;
    const ifNext = (): Run<Event> | undefined =>
      first.position === slot.position + 1 ? { events, position: last.position } : undefined;
    // The write stands. The next reader starts afresh, and meets the fault if it lasts.
    this.foldNext(space, slot, ifNext).catch(() => {});
  }

  private foldNext(
    space: string,
    slot: Slot<State>,
    fetch: () => Promise<Run<Event>> | Run<Event> | undefined,
  ): Promise<void> {
    const folding: Promise<void> = Promise.resolve(slot.folding)
      .then(fetch)
      .then((run) => run && this.fold(space, slot, run))
      .finally(() => {
        if (slot.folding === folding) slot.folding = undefined;
      });
    slot.folding = folding;
    return folding;
  }

  private async fold(space: string, slot: Slot<State>, { events, position }: Run<Event>): Promise<void> {
    const { types, create, apply } = this.definition;
    let resumedAt = performance.now();
    try {
      for (const [index, event] of events.entries()) {
        // An earlier reader may still hold the state, and must not see half of a stream's change.
        const mayPause = slot.wanted <= slot.position && event.stream !== events[index - 1]?.stream;
        if (mayPause && performance.now() - resumedAt > SLICE_MS) {
          await setImmediate();
          resumedAt = performance.now();
        }

        if (!types || types.includes(event.type)) apply(slot.state, event);
      }
      slot.position = position;
    } catch (error) {
      // No half-applied state stays behind.
      Object.assign(slot, { state: create(space), position: 0 });
      throw error;
    }
  }
}
