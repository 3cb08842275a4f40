import { followConfig } from "@shoal/config";
import { swarmOperations } from "@shoal/contracts/swarm/operations";
import { defineService } from "@shoal/service";
import { Credentials } from "./credentials.ts";
import { eventTypes } from "./events.ts";
import { readableEvents } from "./feed.ts";
import { maskedData } from "./masking.ts";
import { erasePersonHandler } from "./members/erase-person.ts";
import { memberHandlers } from "./members/handlers.ts";
import { Identities } from "./members/identities.ts";
import { memberProjection } from "./members/projection.ts";
import { messageHandlers } from "./messages/handlers.ts";
import { countTokens } from "./metrics.ts";
import { reservationHandlers } from "./reservations/handlers.ts";
import { Providers } from "./runs/providers.ts";
import { Supervisor } from "./runs/supervisor.ts";
import { leases } from "./runs/tables.ts";
import { Dispatcher } from "./tasks/dispatcher.ts";
import { taskHandlers } from "./tasks/handlers.ts";
import { taskProjection } from "./tasks/projection.ts";
import { transferHandlers } from "./tasks/transfer.ts";
import { transcriptHandlers } from "./transcripts/handlers.ts";
import { transcriptProjection } from "./transcripts/projection.ts";
import { Wakeups } from "./wakeups.ts";

export const swarm = defineService({
  name: "swarm",
  operations: swarmOperations,
  migrations: new URL("../migrations", import.meta.url),
  events: eventTypes,
  projections: [memberProjection, transcriptProjection, taskProjection],
  sideTables: [{ table: leases }],
  mask(events, { secret, space }) {
    const credentials = new Credentials(secret, space);
    return events.map((event) => maskedData(event, credentials));
  },
  start(service) {
    const latestConfig = followConfig(service.configFile, service.config);
    const context = {
      ...service,
      wakeups: new Wakeups(service),
      identities: new Identities(service),
      providers: new Providers(service.bus, latestConfig),
      latestConfig,
    };
    const dispatcher = new Dispatcher(context);
    const supervisor = new Supervisor(context);
    service.store.onCommit(countTokens);
    return {
      handlers: {
        ...memberHandlers(context),
        ...erasePersonHandler(context),
        ...messageHandlers(context),
        ...transcriptHandlers(context),
        ...taskHandlers(context),
        ...transferHandlers(context),
        ...reservationHandlers(context),
      },
      readableEvents: (events, { caller }) => readableEvents(service.store.db, events, caller),
      async stop() {
        context.providers.stop();
        await Promise.all([supervisor.stop(), dispatcher.stop(), context.wakeups.stop()]);
      },
    };
  },
});
