import { type ArchivedEvent, type BackupDeclarations, type Fact, failure } from "@shoal/contracts";
import { Archive, type EventStore } from "@shoal/event-store";
import type { StoreHealth } from "./health.ts";
import { pack, unpack } from "./packing.ts";
import type { Handlers } from "./service.ts";

export function backupHandlers<Event extends Fact>(
  store: EventStore<Event>,
  health: StoreHealth<Event>,
): Handlers<BackupDeclarations> {
  const archive = new Archive(store.database, store.log.service, store.log.tables);
  return {
    backup_positions: async () => ({ positions: await archive.positions() }),
    async backup_page({ space, after }) {
      const { lines, ...reach } = await archive.page(space, after);
      return { packed: await pack(lines), ...reach };
    },
    restore_state: () => store.restore.state(),
    async restore_page({ space, backup, packed }) {
      const head = await store.restore.appendPage(space, backup, parseLines(await unpack(packed)));
      health.awaitsRestore = undefined;
      return { head };
    },
    async restore_finish() {
      await store.restore.finish();
      return {};
    },
  };
}

function parseLines(lines: string): ArchivedEvent[] {
  try {
    return JSON.parse(`[${lines.trimEnd().replaceAll("\n", ",")}]`);
  } catch {
    throw failure("invalid", "invalid_input", "packed: each line must be one event as JSON.");
  }
}
