import type { Projection } from "@shoal/event-store";
import type { AccessEvent } from "../events.ts";
import { isGrant } from "./queries.ts";
import { grants, settings } from "./tables.ts";

export const oauthProjection: Projection<AccessEvent> = {
  name: "oauth",
  version: 2,
  tables: [grants, settings],
  apply(tx, space, events) {
    // Refreshes are most of the log, and of a batch's only each grant's last one leaves a trace.
    const refreshes = new Map<string, { generation: number; issuedAt: number }>();
    for (const { type, stream: id, data, actor, at: issuedAt } of events) {
      if (type === "GrantConsented") {
        tx.send(
          tx.insert(grants).values({ ...data, space, id, consentingToken: actor, generation: 0, issuedAt }),
        );
      } else if (type === "GrantRedeemed") {
        tx.send(
          tx
            .update(grants)
            .set({ ...data, generation: 1, issuedAt })
            .where(isGrant(space, id)),
        );
      } else if (type === "GrantRefreshed") {
        refreshes.set(id, { generation: data.generation, issuedAt });
      } else if (type === "TokenRevoked") {
        tx.send(tx.delete(grants).where(isGrant(space, id)));
      } else if (type === "OAuthSwitched") {
        const row = { ...data, space };
        tx.send(tx.insert(settings).values(row).onConflictDoUpdate({ target: settings.space, set: row }));
      }
    }
    for (const [id, latest] of refreshes) tx.send(tx.update(grants).set(latest).where(isGrant(space, id)));
  },
};
