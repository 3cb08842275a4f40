import type { Client } from "@shoal/contracts/client";
import type { ImportItem, LaterPart } from "@shoal/contracts/memory/conversation";
import type { ImportOutcome } from "@shoal/contracts/memory/replies";
import { ShoalError } from "@shoal/contracts/problem";
import type { Report } from "@shoal/importers/report";
import { fitsOneRequest, upload } from "../../memory/upload.ts";
import { laterPartOf, noteSent, type Sent, threadKeyOf } from "./sent.ts";

// Small enough that an embedded server's other callers hardly notice one being parsed.
const BATCH_ITEMS = 200;
const BATCH_CHARS = 256 * 1024;

interface Parcel {
  item: ImportItem;
  /** For a message about it. */
  origin: string;
  onStored?(id: string): void;
}

/** Takes conversations to the memory service, in order. One batch is on its way while the next is read. */
export class ConversationSender {
  private batch: Parcel[] = [];
  private batchChars = 0;
  private inFlight: Promise<void> = Promise.resolve();

  constructor(
    private readonly call: Client,
    private readonly report: Report,
    private readonly options: { includeErased?: boolean; sent?: Sent },
  ) {}

  async add(given: ImportItem, origin: string, onStored?: Parcel["onStored"]): Promise<void> {
    // The reply to `more` has the cursor with which the thread's next turn is sent.
    const isFollowed = this.options.sent && threadKeyOf(given) !== undefined;
    const item = isFollowed ? ({ ...given, more: true } as ImportItem) : given;
    const parcel = { item, origin, onStored };
    if (await this.sendLaterPart(parcel)) return;
    const chars = Buffer.byteLength(JSON.stringify(item));
    if (chars > BATCH_CHARS) await this.dispatch();
    if (!fitsOneRequest(item, chars)) {
      await this.flush();
      return this.settle(
        parcel,
        await upload(this.call, (part, options) => this.storeOne(part, options), item),
      );
    }
    this.batchChars += chars;
    if (this.batch.push(parcel) >= BATCH_ITEMS || this.batchChars >= BATCH_CHARS) await this.dispatch();
  }

  async flush(): Promise<void> {
    await this.dispatch();
    await this.inFlight;
  }

  private async dispatch(): Promise<void> {
    await this.inFlight;
    const batch = this.batch.splice(0);
    this.batchChars = 0;
    if (batch.length === 0) return;
    this.inFlight = this.store(batch.map(({ item }) => item)).then((results) => {
      for (const [place, parcel] of batch.entries()) this.settle(parcel, results[place]);
    });
    // A failure is thrown where this promise is next awaited.
    this.inFlight.catch(() => {});
  }

  /** If the request as a whole is refused, each item goes alone, so that only the culprit is lost. */
  private async store(
    items: (ImportItem | LaterPart)[],
    { known_only = false } = {},
  ): Promise<ImportOutcome[]> {
    try {
      const reply = await this.call("memory_import", {
        items,
        include_erased: this.options.includeErased,
        known_only,
      });
      this.report.masked += reply.masked;
      return reply.results;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (items.length === 1) return [{ outcome: "skipped", reason: "invalid", message: error.message }];
      const results: ImportOutcome[] = [];
      for (const item of items) results.push(...(await this.store([item])));
      return results;
    }
  }

  private async storeOne(
    item: ImportItem | LaterPart,
    options?: { known_only: boolean },
  ): Promise<ImportOutcome> {
    return (await this.store([item], options))[0] as ImportOutcome;
  }

  /** Returns false if the conversation has to be sent whole. */
  private async sendLaterPart(parcel: Parcel): Promise<boolean> {
    const part = this.options.sent && laterPartOf(this.options.sent, parcel.item);
    if (!part) return false;
    const result = await this.storeOne(part);
    // It was forgotten since, or the server was restored from a backup.
    if (result.outcome === "skipped") return false;
    this.settle(parcel, result);
    return true;
  }

  private settle({ item, origin, onStored }: Parcel, result: ImportOutcome | undefined): void {
    if (!result?.id || result.outcome === "skipped") {
      const reason = result?.message ?? "The server did not take it.";
      if (result?.reason === "erased") this.report.leaveOut("erased; --include-erased brings it back");
      else if (result?.reason === "forgotten") this.report.leaveOut("forgotten, and not restored");
      else this.report.skip(origin, reason);
      return;
    }
    this.report[result.outcome]++;
    onStored?.(result.id);
    if (this.options.sent && result.cursor && threadKeyOf(item))
      noteSent(this.options.sent, item, result.cursor);
  }
}

/** A fault of what was sent, which sending it again would not mend. */
function isRefusal(error: unknown): error is ShoalError {
  return (
    error instanceof ShoalError &&
    ["invalid", "too_large", "not_found", "conflict"].includes(error.problem.kind)
  );
}

export function messagesOf(item: ImportItem): unknown[] {
  return "messages" in item && Array.isArray(item.messages) ? item.messages : [];
}
