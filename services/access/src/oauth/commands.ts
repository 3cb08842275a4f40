import type { Consent } from "@shoal/contracts/access/oauth";
import { type Db, defineCommand } from "@shoal/event-store";
import { loadHoldings, ONE_AT_A_TIME } from "../tokens/commands.ts";
import type { CreateToken } from "../tokens/decide.ts";
import { decideConsent, decideLapse, decideRedeem, decideRefresh } from "./decide.ts";
import { isEnabled, rotationOf } from "./queries.ts";

export const switchOAuth = defineCommand({
  keys: (_enabled: boolean) => ["oauth"],
  load: async (tx) => [await isEnabled(tx)],
  decide: (was, enabled) => ({
    events: was === enabled ? [] : [{ type: "OAuthSwitched" as const, stream: "oauth", data: { enabled } }],
    result: { enabled },
  }),
});

export const createGrant = defineCommand({
  keys: (_command: { token: CreateToken; consent: Consent }) => ONE_AT_A_TIME,
  load: (tx, space, commands) =>
    Promise.all(commands.map(({ token }) => loadHoldings(tx, space, token.person))),
  decide: decideConsent,
});

const onOneGrant = {
  keys: ({ id }: { id: string }) => [id],
  load: (tx: Db, space: string, commands: readonly { id: string }[]) =>
    Promise.all(commands.map(({ id }) => rotationOf(tx, space, id))),
};

export const redeemGrant = defineCommand({ ...onOneGrant, decide: decideRedeem });
export const refreshGrant = defineCommand({ ...onOneGrant, decide: decideRefresh });
export const lapseGrant = defineCommand({ ...onOneGrant, decide: decideLapse });
