import { randomUUID } from "node:crypto";
import { type Caller, hasScope, personOf } from "@shoal/contracts";
import type { TokenSummary } from "@shoal/contracts/access/fields";
import { isoTime } from "@shoal/contracts/time";
import type { HandlersOf } from "@shoal/service";
import { lastCalls } from "../audit/queries.ts";
import type { Context } from "../context.ts";
import { inSpace } from "../spaces/origin.ts";
import { createToken, revokeToken } from "./commands.ts";
import type { MadeToken } from "./decide.ts";
import { callerOf, listTokens, lookUp } from "./queries.ts";
import { defaultScopes } from "./rights.ts";
import { Secrets } from "./secrets.ts";

type Names = "whoami" | "lookup" | "head" | `token_${"create" | "list" | "revoke" | "retire"}`;

export function tokenHandlers({ store, secret, config }: Context): HandlersOf<`access_${Names}`> {
  const secrets = new Secrets(secret, "stored token");

  return {
    access_whoami: (_, { caller }) => summaryOf(caller),

    async access_token_create(input, call) {
      const origin = inSpace(call, input.space);
      const person = input.person ?? personOf(call.caller);
      const command = {
        ...secrets.mint(),
        id: randomUUID(),
        name: input.name,
        person,
        scopes: input.scopes ?? defaultScopes(call.caller, person, input.tools),
        tools: input.tools,
        lifeMs: input.expires_in_seconds && input.expires_in_seconds * 1000,
        callsPerSecond: input.calls_per_second,
        creator: call.caller,
        defaultRate: config.access.callsPerSecond,
      };
      // A retry gets the first attempt's id and nonce.
      return withSecret(await store.execute(createToken, command, origin), origin.space, secrets);
    },

    async access_token_list(input, call) {
      const { space } = inSpace(call, input.space);
      const rows = await listTokens(
        store.db,
        space,
        hasScope(call.caller, "admin") ? undefined : personOf(call.caller),
      );
      const lastCallOf = await lastCalls(
        store.db,
        space,
        rows.map(({ id }) => id),
      );
      const tokens = rows.map((row) => ({
        ...summaryOf(callerOf(row)),
        created_at: isoTime(row.createdAt),
        created_by: row.createdBy,
        last_call_at: isoTime(lastCallOf.get(row.id)),
      }));
      return { tokens };
    },

    access_token_revoke: ({ name, space, person }, call) =>
      store.execute(revokeToken, { nameOrId: name, person, caller: call.caller }, inSpace(call, space)),
    access_token_retire: (_, call) =>
      store.execute(revokeToken, { nameOrId: call.caller.tokenId, caller: call.caller }, call),
    access_lookup: async ({ hash }) => ({ found: await lookUp(store.db, hash) }),
    access_head: async (_, { space }) => ({ position: await store.head(space) }),
  };
}

export function withSecret(
  made: MadeToken,
  space: string,
  secrets: Secrets,
): TokenSummary & { token: string } {
  return { ...summaryOf({ ...made, space, tokenId: made.id }), token: secrets.reveal(made.nonce) };
}

function summaryOf({
  tokenId,
  name,
  space,
  person,
  scopes,
  tools,
  expiresAt,
  callsPerSecond,
}: Caller): TokenSummary {
  return {
    id: tokenId,
    name,
    space,
    person,
    scopes: [...scopes],
    tools: tools && [...tools],
    expires_at: isoTime(expiresAt),
    calls_per_second: callsPerSecond,
  };
}
