import type { Client } from "@shoal/contracts/client";
import type { ImportItem } from "@shoal/contracts/memory/conversation";
import type { Source } from "@shoal/contracts/queries/source";
import { objectOf, stringOf } from "@shoal/importers/conversations/json";
import { ERASED, type Report } from "@shoal/importers/report";
import { ConversationSender, messagesOf } from "./conversations/send.ts";
import type { Sent } from "./conversations/sent.ts";
import { type SendReport, sendSource } from "./records/send.ts";

const COUNTS = ["added", "updated", "unchanged", "skipped", "deleted", "masked"] as const;

/** Where the things that are read go. `origin` names them in messages. */
export interface Destination {
  conversation(item: ImportItem, origin: string, onStored?: (id: string) => void): Promise<void>;
  records(source: Source, origin: string): Promise<void>;
  flush(): Promise<void>;
}

export function toServer(
  call: Client,
  report: Report,
  options: { includeErased?: boolean; sent?: Sent },
): Destination {
  const sender = new ConversationSender(call, report, options);
  return {
    conversation: (item, origin, onStored) => sender.add(item, origin, onStored),
    flush: () => sender.flush(),
    async records(source, origin) {
      await sender.flush();
      const before = { ...report };
      const count = (soFar: SendReport): void => {
        for (const name of COUNTS) report[name] = before[name] + soFar[name];
      };
      const sent = await sendSource(call, source, {
        includeErased: options.includeErased,
        onProgress: count,
      });
      count(sent);
      if (sent.erased > 0) report.leaveOut(ERASED, sent.erased);
      for (const warning of sent.warnings) report.warn(`${origin}: ${warning}`);
    },
  };
}

export interface SourceCounts {
  source: string;
  repo?: string;
  workspace?: string;
  conversations: number;
  messages: number;
  notes: number;
  records: number;
}

/** Counts by source and repo, and needs no server. */
export function dryRun(report: Report): Destination & { counts(): SourceCounts[] } {
  const groups = new Map<string, SourceCounts>();
  function countsOf(group: Pick<SourceCounts, "source" | "repo" | "workspace">): SourceCounts {
    const key = JSON.stringify(group);
    const counts = groups.get(key) ?? { ...group, conversations: 0, messages: 0, notes: 0, records: 0 };
    groups.set(key, counts);
    return counts;
  }
  return {
    async conversation(item) {
      const counts = countsOf({
        source: item.source ?? "",
        repo: stringOf(item.repo ?? objectOf(item.metadata).repo),
      });
      counts[objectOf(item).kind === "note" ? "notes" : "conversations"]++;
      counts.messages += messagesOf(item).length;
    },
    async records({ kind, workspace, records }, origin) {
      for await (const record of records) {
        if ("skipped" in record) report.skip(origin, record.skipped);
        else if ((record.kind ?? "content") === "content") countsOf({ source: kind, workspace }).records++;
      }
    },
    async flush() {},
    counts: () => [...groups].sort(([a], [b]) => a.localeCompare(b)).map(([, counts]) => counts),
  };
}
