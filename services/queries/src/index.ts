import { queriesOperations } from "@shoal/contracts/queries/operations";
import { defineService } from "@shoal/service";
import { followers } from "./activity/followers.ts";
import { leaseSweep } from "./activity/leases.ts";
import { eventTypes } from "./events.ts";
import { exploreHandlers } from "./explore/handlers.ts";
import { maskedData } from "./masking.ts";
import { recordsProjection } from "./model/projection.ts";
import { queryHandlers } from "./query/handlers.ts";
import { Views } from "./query/views.ts";
import { recordHandlers } from "./records/handlers.ts";
import { References } from "./references/references.ts";

const LEASE_SWEEP_MS = 3000;
const RENAME_SWEEP_MS = 30_000;

export const queries = defineService({
  name: "queries",
  operations: queriesOperations,
  migrations: new URL("../migrations", import.meta.url),
  events: eventTypes,
  projections: [recordsProjection],
  followers,
  mask: (events) => events.map(maskedData),
  start({ store, database, every, stopping }) {
    const views = new Views(store);
    const references = new References(store, stopping);
    every(RENAME_SWEEP_MS, () => references.catchUpEverywhere());
    every(LEASE_SWEEP_MS, leaseSweep(database));
    return {
      handlers: {
        ...queryHandlers(views),
        ...exploreHandlers(store, views),
        ...recordHandlers(store, references),
      },
      readableEvents: (events, { caller }) => events.filter(({ data }) => data.author === caller.person),
    };
  },
});
