import type { Reply } from "@shoal/contracts/queries/operations";
import { valueCount } from "@shoal/contracts/queries/records";
import { type EventStore, withoutReceipt } from "@shoal/event-store";
import type { Call } from "@shoal/service";
import type { QueriesEvent } from "../events.ts";
import type { Renaming } from "./changes.ts";
import { importRecords } from "./commands.ts";
import type { ImportRecords } from "./decide-import.ts";

/** Storing a record or one of its values takes about as long as storing this many characters. */
const ROW_COST = 250;

/** A record to store, or the id of one to delete. */
type Item = ImportRecords["records"][number] | string;

/** Stores a request in as many commits as keep other callers from waiting long. */
export async function importInBulk(
  store: EventStore<QueriesEvent>,
  request: ImportRecords,
  call: Call,
): Promise<Renaming<Reply<"record_import">>> {
  const total: Renaming<Reply<"record_import">> = { added: 0, updated: 0, unchanged: 0, deleted: 0 };
  await store.database.scheduler.bulk<Item>(
    [...request.records, ...request.deletions],
    costOf,
    async (items) => {
      const records = items.filter((item) => typeof item !== "string");
      const deletions = items.filter((item) => typeof item === "string");
      const input = { ...request, records, deletions };
      const result = await store.execute(
        importRecords,
        { author: call.caller.person, input },
        withoutReceipt(call),
      );
      total.renames ||= result.renames;
      for (const name of ["added", "updated", "unchanged", "deleted", "erased", "kept"] as const)
        if (result[name]) total[name] = (total[name] ?? 0) + result[name];
    },
  );
  return total;
}

function costOf(item: Item): number {
  if (typeof item === "string") return 4 * ROW_COST;
  return ROW_COST * (1 + valueCount(item)) + item.name.length + (item.description?.length ?? 0);
}
