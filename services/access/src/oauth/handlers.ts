import { randomBytes } from "node:crypto";
import { hasScope, OWNER, personOf, type Recorded, SYSTEM_TOKEN_ID } from "@shoal/contracts";
import { grantKey, type oauthDeclarations } from "@shoal/contracts/access/oauth";
import { destinationOf } from "@shoal/contracts/oauth";
import { isoTime } from "@shoal/contracts/time";
import { unfinishedRestore } from "@shoal/event-store";
import type { HandlersOf } from "@shoal/service";
import { lastCalls } from "../audit/queries.ts";
import type { Context } from "../context.ts";
import type { AccessEvent } from "../events.ts";
import { inSpace } from "../spaces/origin.ts";
import { createGrant, lapseGrant, redeemGrant, refreshGrant, switchOAuth } from "./commands.ts";
import { findGrant, isEnabled, lapsedGrants, listGrants } from "./queries.ts";

export function oauthHandlers({ store, config }: Context): HandlersOf<keyof typeof oauthDeclarations> {
  return {
    access_oauth_status: async () => ({ enabled: await isEnabled(store.db) }),
    access_oauth_switch: ({ enabled }, call) =>
      store.execute(switchOAuth, enabled, inSpace(call, OWNER.space)),

    async access_grant_list(input, call) {
      const { space } = inSpace(call, input.space);
      const person = hasScope(call.caller, "admin") ? undefined : personOf(call.caller);
      const rows = await listGrants(store.db, space, store.now(), person);
      const ids = rows.map(({ token }) => token.id);
      const lastCallOf = await lastCalls(store.db, space, ids);
      const grants = rows.map(({ grant, token }) => ({
        id: token.id,
        name: token.name,
        client_name: grant.clientName,
        client_url: URL.canParse(grant.clientId) ? grant.clientId : undefined,
        redirect_host: destinationOf(grant.redirectUri),
        person: token.person ?? undefined,
        scopes: token.scopes,
        created_at: isoTime(token.createdAt),
        last_call_at: isoTime(lastCallOf.get(token.id)),
      }));
      return { grants };
    },

    access_grant_create({ id, name, scopes, consent, consenter }, call) {
      const token = {
        id,
        name,
        scopes,
        hash: grantKey(id),
        // No secret is derived for this token.
        nonce: "",
        person: personOf(consenter),
        creator: consenter,
        defaultRate: config.access.callsPerSecond,
      };
      return store.execute(createGrant, { token, consent }, { ...inSpace(call), actor: consenter.tokenId });
    },

    async access_grant_find({ by, hash }) {
      // The grant may be yet to come, and a client that is told that it is unknown drops its refresh token.
      if (await store.restore.isUnfinished()) throw unfinishedRestore();
      return { grant: await findGrant(store.db, by, hash) };
    },

    access_grant_redeem: (input, call) => store.execute(redeemGrant, input, call),
    access_grant_refresh: (input, call) => store.execute(refreshGrant, input, call),
  };
}

/** With a grant's salt, a reader of the log could turn any of its old refresh tokens into the newest. */
export function withoutSalt(event: Recorded<AccessEvent>): Recorded<AccessEvent> {
  return event.type === "GrantConsented" ? { ...event, data: { ...event.data, salt: "" } } : event;
}

/** A client that signs in anew never says that it is done with its earlier grant, so those would pile up. */
export async function revokeLapsedGrants(store: Context["store"], now: number): Promise<void> {
  const traceId = randomBytes(16).toString("hex");
  for (const { space, id } of await lapsedGrants(store.db, now))
    await store.execute(lapseGrant, { id }, { space, actor: SYSTEM_TOKEN_ID, traceId });
}
