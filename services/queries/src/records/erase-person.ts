import type { Request } from "@shoal/contracts/queries/operations";
import { type EventStore, withoutReceipt } from "@shoal/event-store";
import type { Call } from "@shoal/service";
import { sql } from "drizzle-orm";
import type { QueriesEvent } from "../events.ts";
import { authored, partitionOf } from "../model/authors.ts";
import { records } from "../model/tables.ts";
import { ERASED_VERSION } from "../model/tombstone.ts";
import { erasureOf } from "./decide.ts";

type Place = { workspace: string; id: string };

/** Erasing a record takes about as long as storing this many characters. */
const RECORD_COST = 4000;

const eraseRecords = authored({
  background: true,
  keys: (places: readonly Place[]) => places.map(({ id }) => id),
  load: async (_tx, _space, commands) => commands,
  decide: (places) => ({ events: places.map(({ workspace, id }) => erasureOf(workspace, id)), result: null }),
});

/** Erases every record of a person's, deleted or not, and returns how many there were. */
export async function eraseRecordsOf(
  store: EventStore<QueriesEvent>,
  { name: author, dry_run }: Request<"queries_erase_person">,
  call: Call,
): Promise<number> {
  const places = await store.database.adHocFor(call).execute<Place>(sql`
    select distinct workspace, id from ${records}
    where space = ${partitionOf(call.space, author)} and version <> ${ERASED_VERSION}`);
  if (!dry_run)
    await store.database.scheduler.bulk(
      places,
      () => RECORD_COST,
      (input) => store.execute(eraseRecords, { author, input }, withoutReceipt(call)),
    );
  return places.length;
}
