import { type Refusal, refuse } from "@shoal/contracts";
import type { MemoryEvent } from "@shoal/contracts/memory/events";
import { MAX_STORED_METADATA_BYTES } from "@shoal/contracts/memory/limits";
import type { ImportOutcome } from "@shoal/contracts/memory/replies";
import { type Decision, defineCommand } from "@shoal/event-store";
import { mayImportInto, updateNote } from "../notes/decide.ts";
import { asShared } from "../sharing/decide.ts";
import { loadDraftsToShare } from "../sharing/queries.ts";
import type { Change } from "./changes.ts";
import { type Append, decideAppend, decideImport, decideInsert, type ImportState, skip } from "./decide.ts";
import type { Draft } from "./draft.ts";
import { MIN_PREFIX_MESSAGES } from "./matches.ts";
import { loadAppendTarget, loadCandidates, loadImportStates } from "./queries.ts";

export interface ImportBatch {
  /** The author of all its drafts. */
  person: string;
  /** Of a draft with a `limit`, only that many messages are written. */
  items: readonly { draft: Draft; limit?: number }[];
  includeErased: boolean;
  knownOnly: boolean;
}

const UNKNOWN = skip("unknown", "Memory does not hold it, and was asked to add nothing.");
const TOO_MANY_LABELS = `tags: With those that it has, its metadata would pass ${MAX_STORED_METADATA_BYTES} bytes. Send fewer.`;

/** The keys of a command that saves a draft. Two drafts that could be the same conversation have one in common. */
export function keysOf({ id, identities, digests, header }: Draft): string[] {
  return [id, digests[MIN_PREFIX_MESSAGES - 1] ?? header.digest, ...identities];
}

export function replying<Made extends Change, Result>(
  change: Made | Refusal,
  reply: (change: Made) => Result,
): Decision<MemoryEvent, Result> {
  if ("refused" in change) return change;
  if (isOvergrown(change)) return refuse("too_large", "invalid_input", TOO_MANY_LABELS);
  return { events: change.events, result: reply(change) };
}

/** Tags and links gather over many saves, and an export of them must still fit a request. */
function isOvergrown({ outcome, header }: Change): boolean {
  return (
    outcome === "updated" && Buffer.byteLength(JSON.stringify(header.metadata)) > MAX_STORED_METADATA_BYTES
  );
}

export const insert = defineCommand({
  keys: keysOf,
  async load(tx, space, drafts) {
    const [all, toShare] = await Promise.all([
      loadCandidates(tx, space, drafts),
      loadDraftsToShare(tx, space, drafts),
    ]);
    return all.map((candidates) => ({ candidates, toShare }));
  },
  decide: ({ candidates, toShare }, draft, now) =>
    replying(
      decideInsert(candidates, toShare.has(draft) ? asShared(draft) : draft, now),
      ({ id, outcome, written, header }) => ({
        id,
        deduplicated: written === 0,
        appended_messages: outcome === "added" ? 0 : written,
        embedded_chunks: written || header.messageCount,
        chunks: written || header.messageCount,
      }),
    ),
});

export const append = defineCommand({
  background: true,
  keys: ({ id }: Append) => [id],
  load: (tx, space, inputs) => Promise.all(inputs.map((input) => loadAppendTarget(tx, space, input))),
  decide: (target, input, now) =>
    replying(decideAppend(target, input, now), ({ id, events, header }) => ({
      id,
      outcome: events.length > 0 ? ("updated" as const) : ("unchanged" as const),
      message_count: header.messageCount,
    })),
});

/**
 * Stores a batch of drafts, but stops before the first that may match a conversation which this batch has just
 * changed. It returns an outcome for each draft that it handled, and the caller sends the rest again.
 */
export const importSome = defineCommand({
  background: true,
  keys: ({ items }: ImportBatch) => items.flatMap(({ draft }) => keysOf(draft)),
  load: (tx, space, batches) =>
    Promise.all(
      batches.map(({ person, items }) => {
        const drafts = items.map(({ draft }) => draft);
        return Promise.all([
          loadImportStates(tx, space, person, drafts),
          loadDraftsToShare(tx, space, drafts),
        ]);
      }),
    ),
  decide([states, toShare], { items, includeErased, knownOnly }, now) {
    const events: MemoryEvent[] = [];
    const result: ImportOutcome[] = [];
    const changed = new Set<string>();
    for (const [index, { draft, limit }] of items.entries()) {
      const state = states[index] as ImportState;
      const candidates = state.candidates.filter((each) => mayImportInto(each, draft));
      const wasErased = state.wasErased && !includeErased;
      const keys = [...keysOf(draft), ...candidates.map(({ id }) => id)];
      if (keys.some((key) => changed.has(key))) break;
      const update = draft.header.kind === "note" ? updateNote : undefined;
      const change = decideImport(
        { candidates, wasErased },
        toShare.has(draft) ? asShared(draft) : draft,
        now,
        {
          update,
          limit,
        },
      );
      if (change.outcome === "skipped") result.push(change);
      else if (knownOnly && change.outcome === "added") result.push(UNKNOWN);
      else if (isOvergrown(change)) result.push(skip("invalid", TOO_MANY_LABELS));
      else {
        result.push({ outcome: change.outcome, id: change.id, message_count: change.header.messageCount });
        events.push(...change.events);
        if (change.events.length > 0) for (const key of keys) changed.add(key);
      }
    }
    return { events, result };
  },
});
