import { accessOperations } from "@shoal/contracts/access/operations";
import { DAY_MS, HOUR_MS } from "@shoal/contracts/time";
import { defineService } from "@shoal/service";
import { auditHandlers } from "./audit/handlers.ts";
import { dropTalliesBefore } from "./audit/queries.ts";
import { tallies } from "./audit/tables.ts";
import { eventTypes } from "./events.ts";
import { linkHandlers } from "./links/handlers.ts";
import { links } from "./links/tables.ts";
import { oauthHandlers, revokeLapsedGrants, withoutSalt } from "./oauth/handlers.ts";
import { oauthProjection } from "./oauth/projection.ts";
import { peopleHandlers } from "./people/handlers.ts";
import { peopleProjection } from "./people/projection.ts";
import { spaceHandlers } from "./spaces/handlers.ts";
import { spaceProjection } from "./spaces/projection.ts";
import { tokenHandlers } from "./tokens/handlers.ts";
import { tokenProjection } from "./tokens/projection.ts";

export const access = defineService({
  name: "access",
  operations: accessOperations,
  migrations: new URL("../migrations", import.meta.url),
  events: eventTypes,
  projections: [spaceProjection, tokenProjection, peopleProjection, oauthProjection],
  sideTables: [{ table: tallies, backedUp: true }, { table: links }],

  start(context) {
    const { config, database, store, every } = context;
    every(HOUR_MS, async () =>
      dropTalliesBefore(database, (await store.expiryTime()) - config.access.auditDays * DAY_MS),
    );
    every(HOUR_MS, async () => revokeLapsedGrants(store, await store.expiryTime()));
    return {
      handlers: {
        ...spaceHandlers(context),
        ...tokenHandlers(context),
        ...peopleHandlers(context),
        ...oauthHandlers(context),
        ...auditHandlers(context),
        ...linkHandlers(context),
      },
      readableEvents: (events) => events.map(withoutSalt),
    };
  },
});
