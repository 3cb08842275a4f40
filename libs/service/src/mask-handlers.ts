// `shoal mask` first has every service mask its log, and then has each make anew what it derives from any log.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Fact, MaskDeclarations } from "@shoal/contracts";
import { rewriteStreams, type Subscription } from "@shoal/event-store";
import type { Handlers, ServiceContext, ServiceDefinition, ServiceParts } from "./service.ts";

const POLL_MS = 100;

export function maskHandlers<Event extends Fact>(
  { name, mask }: Pick<ServiceDefinition<Event, never>, "name" | "mask">,
  { discardDerived }: Pick<ServiceParts<never, never>, "discardDerived">,
  { store, database, bus, secret, logger, stopping }: ServiceContext<Event>,
  subscriptions: readonly Subscription[],
): Handlers<MaskDeclarations> {
  async function discard(): Promise<void> {
    for (const { space } of await store.heads()) await store.discardCaches(space);
    await discardDerived?.();
  }

  // Every replica has caches of its own.
  const [subject, self] = [`shoal.masked.${name}`, randomUUID()];
  const stopListening = bus.subscribe<{ by: string }>(subject, ({ by }) => {
    if (by !== self) discard().catch((err) => logger.error({ err }, "caches were not discarded"));
  });
  stopping.addEventListener("abort", stopListening);

  return {
    async mask({ dry_run: dryRun }, { signal }) {
      const counts = { items: 0, events: 0, masks: 0 };
      if (!mask) return counts;
      const changed = rewriteStreams(
        database,
        store.log,
        (events, space) => mask(events, { space, secret }),
        { dryRun, signal },
      );
      for await (const changes of changed) {
        counts.items += Math.sign(changes.length);
        counts.events += changes.length;
        for (const { event, data } of changes) counts.masks += masksIn(data) - masksIn(event.data);
      }
      return counts;
    },

    async mask_finish(_, { signal }) {
      await store.rebuild();
      await discard();
      bus.publish(subject, { by: self });
      for (const subscription of subscriptions) await subscription.startOver();
      while (subscriptions.some(({ lag }) => lag > 0)) await setTimeout(POLL_MS, undefined, { signal });
      await store.database.transaction((tx) => tx.execute(store.log.scrubs.addTables()));
      return {};
    },
  };
}

function masksIn(data: unknown): number {
  return JSON.stringify(data).split("[masked:").length - 1;
}
