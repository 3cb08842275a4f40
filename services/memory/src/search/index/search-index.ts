import { setImmediate } from "node:timers/promises";
import type { Recorded } from "@shoal/contracts";
import type { Header, MemoryEvent, MessagesStored, StoredStep } from "@shoal/contracts/memory/events";
import { retiredAt } from "@shoal/contracts/memory/notes";
import { startOf } from "@shoal/contracts/time";
import { branchesOf, threadOf } from "../../catalogue/rows.ts";
import { packHeader, packMessage, packStep } from "./content.ts";
import { Documents, type DocumentsState, type DocumentText } from "./documents.ts";
import type { IndexEntry, IndexReader } from "./reader.ts";
import { type ScopeFilters, SearchScope } from "./scope.ts";
import { TRAIT, traitsOfMessage, traitsOfStep } from "./traits.ts";

const KEPT_SCOPES = 16;
/** An event with more text than this would hold the thread for too long, were it analysed in one go. */
const LARGE_EVENT_CHARS = 50_000;
const SLICE_MS = 5;

/** All of an index, as plain values. The arrays are not copies, so it holds only until the next event. */
export interface Snapshot {
  json: string;
  arrays: Uint32Array[];
}

/**
 * One space's index, folded from its events, and read through scopes. Documents are only added: one that is
 * replaced is marked with the time, which is how `as_of` finds it.
 */
export class SearchIndex {
  /** An erasure only hides an entry. Its words stay until the index is rebuilt, so it must not be saved. */
  holdsErased = false;
  readonly #documents: Documents;
  readonly #byId: Map<string, IndexEntry>;
  /** By person, the least recently used first. Clients repeat their filters, and a kept scope only takes in what has changed. */
  readonly #scopes = new Map<string, Map<string, SearchScope>>();

  constructor(snapshot?: Snapshot) {
    this.#documents = new Documents(
      snapshot && (JSON.parse(snapshot.json) as DocumentsState),
      snapshot?.arrays,
    );
    this.#byId = new Map(this.#documents.entries.map((entry) => [entry.id, entry]));
  }

  get reader(): IndexReader {
    return this.#documents;
  }

  get size(): number {
    return this.#documents.size;
  }

  snapshot(): Snapshot {
    const { state, arrays } = this.#documents.snapshot();
    return { json: JSON.stringify(state), arrays };
  }

  /** What a person may read, of all that passes the filters. */
  scope(person: string, filters: ScopeFilters, now = Date.now()): SearchScope {
    const scopes = this.#scopes.get(person) ?? new Map<string, SearchScope>();
    this.#scopes.set(person, scopes);
    const key = SearchScope.keyOf(filters);
    const kept = scopes.get(key);
    const scope = kept?.isValidAt(now) ? kept : new SearchScope(this.#documents, person, filters);
    scopes.delete(key);
    scopes.set(key, scope);
    for (const oldest of scopes.keys()) if (scopes.size > KEPT_SCOPES) scopes.delete(oldest);
    scope.catchUp(now);
    return scope;
  }

  /**
   * Analyses the texts of the large events in slices, between which other work runs, and then calls `fold`, which
   * is to apply the events. That must not pause inside one, and now has little left to do.
   */
  async withReadAhead(events: readonly MemoryEvent[], fold: () => unknown): Promise<void> {
    const isLarge = (texts: DocumentText[]): boolean =>
      texts.reduce((sum, { text }) => sum + text.length, 0) > LARGE_EVENT_CHARS;
    let resumedAt = performance.now();
    for (const text of events.map(textsOf).filter(isLarge).flat()) {
      for (const _ of this.#documents.readAhead(text)) {
        if (performance.now() - resumedAt < SLICE_MS) continue;
        await setImmediate();
        resumedAt = performance.now();
      }
    }
    await fold();
    this.#documents.dropReadAhead();
  }

  apply(event: Recorded<MemoryEvent>): void {
    const hasHeader = event.type === "MemorySaved" || event.type === "MemoryRestored";
    const entry = hasHeader ? this.save(event.stream, event.data, event.at) : this.#byId.get(event.stream);
    // The earlier events of an erased stream are never read.
    if (!entry) return;
    this.#documents.noteChange(entry);
    switch (event.type) {
      case "MessagesStored":
        this.storeMessages(entry, event.data, event.at);
        break;
      case "StepsStored":
        this.storeSteps(entry, event.data.steps, event.at);
        break;
      case "MemoryForgotten":
        entry.isHidden = true;
        break;
      case "MemoryErased":
        entry.isHidden = true;
        this.holdsErased = true;
        // The id is free again, for an entry of its own.
        this.#byId.delete(event.stream);
    }
  }

  private save(id: string, header: Header, at: number): IndexEntry {
    const documents = this.#documents;
    const { kind, author, visibility, project, source, tags, repo, time, title, key, metadata } = header;
    const entry = this.#byId.get(id) ?? documents.addEntry(id);
    this.#byId.set(id, entry);
    const branches = branchesOf(header);
    Object.assign(entry, {
      kind,
      author,
      visibility,
      project,
      source,
      tags,
      repo,
      time,
      thread: threadOf(header),
      session: metadata.upstream_thread_id,
      branches: branches.length > 0 ? branches : undefined,
      retiredAt: retiredAt(header),
      isHidden: false,
    });
    documents.keepHeader(entry, packHeader(header));
    documents.beginSave(entry);

    const text = [title, key, ...tags, metadata.summary].filter(Boolean).join("\n");
    if (text === (entry.label?.text ?? "")) return entry;
    if (entry.label) documents.replace(entry.label.doc, at);
    const doc = documents.add(entry, {
      text,
      traits: TRAIT.label,
      place: 0,
      version: 0,
      time,
      at,
      origin: 0,
    });
    entry.label = { doc, text };
    return entry;
  }

  private storeMessages(entry: IndexEntry, stored: MessagesStored["data"], at: number): void {
    const { from, revision, messages, digests } = stored;
    const documents = this.#documents;
    for (const doc of entry.docs.splice(from)) documents.replace(doc, at);
    // Again, as the last request may be among the messages that are replaced.
    documents.beginSave(entry);
    // `push` would leave each list room to spare, which a great many entries cannot afford.
    if (from === 0) entry.openings = entry.openings.concat(documents.size);
    const added = messages.map((message, offset) => {
      const place = from + offset;
      return documents.add(entry, {
        text: message.text,
        traits: traitsOfMessage(message, place),
        place,
        version: revision,
        time: message.timestamp ? startOf(message.timestamp) : entry.time,
        at,
        // Many conversations open alike, so an opening counts as a copy only if its answer is the same too.
        origin: hashOf(digests[place === 0 ? 1 : offset] ?? entry.id),
        speaker: message.name,
        packed: packMessage(message),
      });
    });
    entry.docs = entry.docs.concat(added);
  }

  private storeSteps(entry: IndexEntry, steps: readonly StoredStep[], at: number): void {
    const documents = this.#documents;
    const files = new Set(entry.files);
    entry.steps ??= [];
    for (const step of steps) {
      const earlier = entry.steps[step.index];
      if (earlier !== undefined) for (const doc of documents.docsOfStep(earlier)) documents.replace(doc, at);
      const before = entry.docs[Math.min(step.after, entry.docs.length) - 1];
      const untimed = before === undefined ? entry.time : documents.timeOf(before);
      const time = step.timestamp ? startOf(step.timestamp) : untimed;
      const traits = traitsOfStep(step);
      const common = { place: step.after, version: step.index, time, at, origin: hashOf(step.key) };
      entry.steps[step.index] = documents.add(entry, {
        purpose: step.purpose,
        text: textOfStep(step),
        traits,
        packed: packStep(step),
        ...common,
      });
      if (step.output) documents.add(entry, { text: step.output, traits: traits | TRAIT.output, ...common });
      if (step.outcome !== "failed" && step.outcome !== "rejected")
        for (const file of step.files ?? []) files.add(file);
    }
    entry.files = [...files];
  }
}

function textOfStep({ ref, text }: StoredStep): string {
  return ref ? `${ref}\n${text}` : text;
}

function textsOf({ type, data }: MemoryEvent): DocumentText[] {
  if (type === "MessagesStored") return data.messages.map(({ text }) => ({ text, traits: 0 }));
  if (type !== "StepsStored") return [];
  return data.steps.flatMap((step) =>
    [textOfStep(step), step.output ?? ""].map((text) => ({ text, traits: traitsOfStep(step) })),
  );
}

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
