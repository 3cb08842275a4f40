import {
  type Fact,
  hasScope,
  type LogDeclarations,
  type Notice,
  noticeSubject,
  type ServiceName,
} from "@shoal/contracts";
import type { Subscription } from "@shoal/event-store";
import type { StoreHealth } from "./health.ts";
import { longPoll } from "./long-poll.ts";
import type { Handlers, ServiceContext, ServiceParts } from "./service.ts";

/** The operations that every service has on its log and read models. */
export function logHandlers<Event extends Fact>(
  service: ServiceName,
  { store, bus, stopping }: ServiceContext<Event>,
  parts: Pick<ServiceParts<Event, never>, "readableEvents">,
  subscriptions: readonly Subscription[],
  health: StoreHealth<Event>,
): Handlers<LogDeclarations> {
  function waitForMore(space: string, after: number, seconds: number, signal: AbortSignal): Promise<number> {
    return longPoll({
      seconds,
      signals: [signal, stopping],
      subscribe: (wake) =>
        bus.subscribe<Notice>(noticeSubject(service), (notice) => notice.space === space && wake()),
      read: () => store.head(space),
      isEmpty: (head) => head <= after,
    });
  }

  async function describe(
    { follower: { name, source }, checkpoints, source: log }: Subscription,
    space: string,
  ) {
    const position = await checkpoints.read(space);
    // The lag is unknown while the other service is down.
    const head = await Promise.resolve(log.head(space)).catch(() => undefined);
    return { name, source, position, lag: head === undefined ? undefined : head - position };
  }

  return {
    health: () => health.report(),
    async events({ waitSeconds, ...request }, call) {
      if (waitSeconds) await waitForMore(call.space, request.after, waitSeconds, call.signal);
      // Mirrors ask for the head this way, before each search and on a timer. An embedded store has it in memory.
      const head = await store.head(call.space);
      if (request.after > head) return { events: [], position: head, head };
      const page = await store.read(call.space, request);
      // Another service's follower gets every event, and itself keeps each person's data private.
      if (hasScope(call.caller, "internal")) return page;
      return { ...page, events: await parts.readableEvents([...page.events], call) };
    },
    positions: async () => ({ positions: await store.heads() }),
    projections: async (_, { space }) => ({
      head: await store.head(space),
      projections: store.projections.map(({ name, version }) => ({ name, version })),
      followers: await Promise.all(subscriptions.map((subscription) => describe(subscription, space))),
    }),
    async rebuild({ projection }) {
      // A follower is rebuilt only when it is named: it has no shadow, so its tables are incomplete for a while.
      const subscription = subscriptions.find(({ follower }) => follower.name === projection);
      await subscription?.startOver();
      if (subscription) return { rebuilt: [subscription.follower.name] };
      const rebuilt = await store.rebuild(projection);
      // A whole replay has read every event, and has replaced every read model.
      if (projection === undefined) await store.properties.clear("damage");
      return { rebuilt };
    },
    async verify({ projection }) {
      const faults = await store.verify(projection);
      if (faults.length > 0) await store.properties.set("damage", {});
      else if (projection === undefined) await store.properties.clear("damage");
      return { faults };
    },
  };
}
