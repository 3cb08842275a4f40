import { setImmediate } from "node:timers/promises";
import { ShoalError } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import {
  type ImportedConversation,
  importedConversation,
  importedNote,
  laterPart,
} from "@shoal/contracts/memory/conversation";
import type { ImportOutcome } from "@shoal/contracts/memory/replies";
import { isoTime, startOf } from "@shoal/contracts/time";
import { type Origin, withoutReceipt } from "@shoal/event-store";
import { type Call, parseInput } from "@shoal/service";
import { type Viewer, viewerOf } from "../catalogue/visibility.ts";
import { hasRemovals } from "../forgetting/queries.ts";
import { noteDraft } from "../notes/draft.ts";
import { fitting } from "../reading/budget.ts";
import type { MemoryStore, Reply, Request } from "../types.ts";
import { importSome } from "./commands.ts";
import { ERASED, FORGOTTEN, type Skip, SUPERSEDED, skip } from "./decide.ts";
import {
  checkedMessages,
  conversationDraft,
  type Draft,
  type SaveContext,
  sanitizeMessages,
  sanitizeSteps,
  withFallbackTitle,
} from "./draft.ts";
import {
  type ErasedLines,
  findErasedLines,
  messagesOutside,
  NO_ERASED_LINES,
  stepsOutside,
  withoutErasedSteps,
} from "./erased-copies.ts";
import {
  appendInParts,
  type Continuation,
  continuationOf,
  costOf,
  cursorOf,
  type Rest,
  ROW_COST,
} from "./parts.ts";
import { Sanitizer } from "./sanitizer.ts";

/** In characters. A conversation that costs more is stored over several commits. */
const MAX_COMMIT_COST = 250_000;

/** An item that is valid and sanitized. It has a draft, unless it is a later part of a conversation. */
interface Prepared {
  /** Its place among the items. */
  index: number;
  sanitizer: Sanitizer;
  wantsCursor: boolean;
  erased: ErasedLines;
  draft?: Draft;
  /** What the draft's own commit has no room for, or the later part. */
  rest?: Partial<Rest> & Pick<Rest, "messages" | "steps">;
}

/** One call of `memory_import`. */
export class Import {
  readonly #origin: Origin;
  readonly #viewer: Viewer;
  readonly #results: ImportOutcome[] = [];
  #masked = 0;
  #hasRemovals = false;

  constructor(
    private readonly store: MemoryStore,
    private readonly secret: string,
    private readonly request: Request<"import">,
    call: Call,
  ) {
    this.#viewer = viewerOf(call);
    this.#origin = withoutReceipt(call);
  }

  async run(): Promise<Reply<"import">> {
    this.#hasRemovals = await hasRemovals(this.store.db, this.#viewer);
    await this.store.database.scheduler.bulk(
      this.#prepareAll(),
      ({ draft, rest }) => (draft && !rest ? draftCost(draft) : MAX_COMMIT_COST),
      async (batch) => {
        // An item's further commits come before the next item's, which may be the same conversation again.
        while (batch.length > 0)
          await this.#save(batch.splice(0, batch.findIndex(({ rest }) => rest) + 1 || batch.length));
      },
    );
    return { results: this.#results, masked: this.#masked };
  }

  async *#prepareAll(): AsyncGenerator<Prepared> {
    for (const index of this.request.items.keys()) {
      // Yields, because the commit that is running needs this thread between its statements.
      await setImmediate();
      const prepared = await this.#prepare(index).catch(asSkip);
      if ("outcome" in prepared) this.#results[index] = prepared;
      else yield prepared;
    }
  }

  async #prepare(index: number): Promise<Prepared | Skip> {
    const item: unknown = this.request.items[index];
    const sanitizer = new Sanitizer(this.secret);
    const common = {
      index,
      sanitizer,
      wantsCursor: isObject(item) && item.more === true,
      erased: NO_ERASED_LINES,
    };
    if (isObject(item) && item.kind === "note") {
      const note = parseInput(importedNote, item);
      return { ...common, draft: noteDraft(note, this.#contextOf(note, sanitizer)) };
    }
    if (isObject(item) && "cursor" in item) {
      const part = parseInput(laterPart, item);
      const { id, after, erased } = continuationOf(part.cursor);
      const messages = sanitizeMessages(checkedMessages(part.messages), sanitizer);
      const steps = await this.#unerased(sanitizeSteps(stepsOutside(erased, part.steps), sanitizer));
      return { ...common, erased, rest: { id, after, messages, steps } };
    }
    return this.#prepareConversation(parseInput(importedConversation, item), common);
  }

  async #prepareConversation(given: ImportedConversation, common: Prepared): Promise<Prepared | Skip> {
    let { sanitizer } = common;
    let draft = conversationDraft(given, this.#contextOf(given, sanitizer));
    const erased = this.#hasRemovals
      ? await findErasedLines(this.store.db, this.#viewer, draft, this.request.include_erased)
      : NO_ERASED_LINES;
    if (erased.ranges.length > 0) {
      const messages = messagesOutside(erased, given.messages);
      if (messages.length === 0) return erased.areForgotten ? FORGOTTEN : ERASED;
      // A title, a summary and earlier revisions may quote what was erased, and the copy begins with its own lines.
      const header = erased.areKept
        ? {}
        : {
            title: undefined,
            history: undefined,
            timestamp: messages[0]?.timestamp ?? given.timestamp,
            metadata: { ...given.metadata, summary: undefined },
          };
      const own = { ...given, ...header, messages, steps: stepsOutside(erased, given.steps ?? []) };
      sanitizer = new Sanitizer(this.secret);
      draft = conversationDraft(own, this.#contextOf(given, sanitizer));
    }
    draft = withFallbackTitle({ ...draft, steps: await this.#unerased(draft.steps) });
    if (draftCost(draft) <= MAX_COMMIT_COST) return { ...common, sanitizer, erased, draft };
    const { messages, steps } = draft;
    return { ...common, sanitizer, erased, draft: { ...draft, steps: [] }, rest: { messages, steps } };
  }

  async #unerased(steps: Draft["steps"]): Promise<Draft["steps"]> {
    return this.#hasRemovals && !this.request.include_erased && steps.length > 0
      ? withoutErasedSteps(this.store.db, this.#viewer, steps)
      : steps;
  }

  async #save(batch: Prepared[]): Promise<void> {
    const { include_erased: includeErased, known_only: knownOnly } = this.request;
    const items = batch.flatMap(({ draft, rest }) =>
      draft ? { draft, limit: rest && firstPartOf(draft) } : [],
    );
    const results: ImportOutcome[] = [];
    while (results.length < items.length) {
      const left = items.slice(results.length);
      results.push(
        ...(await this.store.execute(
          importSome,
          { person: this.#viewer.person, items: left, includeErased, knownOnly },
          this.#origin,
        )),
      );
    }
    for (const [at, prepared] of batch.entries()) {
      const result = await this.#finish(prepared, results[at]).catch(asSkip);
      this.#results[prepared.index] = result;
      if (result.outcome === "added" || result.outcome === "updated")
        this.#masked += prepared.sanitizer.count;
    }
  }

  /** Stores what is left of an item. `start` is how its draft fared. */
  async #finish(
    { draft, rest, erased, wantsCursor }: Prepared,
    start?: ImportOutcome,
  ): Promise<ImportOutcome> {
    if (start?.outcome === "skipped") return start;
    const id = (start?.id ?? rest?.id) as string;
    const end = draft?.messages.length ?? (rest?.after ?? 0) + (rest?.messages.length ?? 0);
    let result = start as ImportOutcome;
    if (rest) {
      const stored = Math.min(start?.message_count ?? 0, end);
      const left = {
        id,
        person: this.#viewer.person,
        after: rest.after ?? stored,
        messages: rest.messages.slice(stored),
        steps: rest.steps,
      };
      const appended = await appendInParts(this.store, left, this.#origin);
      result = start && start.outcome !== "unchanged" ? { ...appended, outcome: start.outcome } : appended;
    }
    const next: Continuation = { id, after: end, erased };
    return wantsCursor ? { ...result, cursor: cursorOf(next) } : result;
  }

  #contextOf(
    item: { project_id?: string; metadata?: Record<string, unknown> },
    sanitizer: Sanitizer,
  ): SaveContext {
    const { owner_id: owner, updated_at: updatedAt } = item.metadata ?? {};
    const updated = startOf(String(updatedAt));
    return {
      project: item.project_id ?? "default",
      author: this.#viewer.person,
      // Only an operator may say that another token saved a thing.
      owner: typeof owner === "string" && this.#viewer.isAdmin ? sanitizer.text(owner) : this.#origin.actor,
      updatedAt: Number.isNaN(updated) ? undefined : isoTime(updated),
      now: this.store.now(),
      sanitizer,
    };
  }
}

function draftCost({ messages, steps, history }: Draft): number {
  const rows = [...messages, ...steps, ...history.flatMap((replaced) => replaced.messages)];
  return rows.reduce((sum, row) => sum + costOf(row), 2 * ROW_COST);
}

/** How many of a long draft's messages its first commit takes. */
function firstPartOf({ messages }: Draft): number {
  return Math.max(1, fitting(messages, MAX_COMMIT_COST, costOf).length);
}

/** A refusal costs only its own item. */
function asSkip(error: unknown): Skip {
  if (!(error instanceof ShoalError)) throw error;
  const { kind, code, message } = error.problem;
  if (code === "duplicate_conflict") return SUPERSEDED;
  if (kind === "not_found" || kind === "forbidden" || kind === "conflict")
    return skip(
      "unknown",
      "Memory no longer holds the parts before this one. Send the conversation from its start.",
    );
  if (kind === "invalid" || kind === "too_large") return skip("invalid", message);
  throw error;
}
