import { z } from "zod";
import type { Caller } from "../caller.ts";
import type { Declaration } from "../operation.ts";
import { scopes, space, time, tokenName } from "./fields.ts";

/** The terms of a person's consent that a token's own fields do not hold. */
const consent = z.object({
  clientId: z.string(),
  clientName: z.string(),
  redirectUri: z.string(),
  resource: z.string(),
  codeHash: z.string(),
  codeChallenge: z.string(),
  /** Signs the grant's refresh tokens, together with a key that only the client has. */
  salt: z.string(),
});
export type Consent = z.output<typeof consent>;

const storedGrant = consent.extend({
  space: z.string(),
  id: z.string(),
  scopes: z.array(z.string()),
  /** When its code or its refresh token stops working. */
  endsAt: z.number(),
});
export type StoredGrant = z.output<typeof storedGrant>;

const status = z.object({ enabled: z.boolean() });
const issued = z.object({
  /** The generation of the refresh token to hand out. Without one, the grant has ended. */
  generation: z.number().optional(),
});

/** A grant is a token that has no secret of its own. Its row holds this in place of a hash, and nothing hashes to it. */
export function grantKey(id: string): string {
  return `grant:${id}`;
}

export const oauthDeclarations = {
  access_oauth_status: {
    description: "Say whether new clients may sign in with OAuth.",
    kind: "read",
    scope: "any",
    input: z.object({}),
    output: status,
  },
  access_oauth_switch: {
    description:
      "Let new clients sign in with OAuth, or stop them. Those that have signed in stay until revoked.",
    kind: "write",
    scope: "owner",
    input: z.strictObject(status.shape),
    output: status,
  },
  access_grant_list: {
    description:
      "List the clients that the caller's person, or for an admin anyone, let in with OAuth. Each is a token, and is revoked like one.",
    kind: "read",
    scope: "tokens",
    input: z.strictObject({ space }),
    output: z.object({
      grants: z.array(
        z.object({
          id: z.string(),
          name: z.string(),
          client_name: z.string(),
          client_url: z.string().optional(),
          redirect_host: z.string(),
          person: z.string().optional(),
          scopes: z.array(z.string()),
          created_at: time,
          last_call_at: time.optional(),
        }),
      ),
    }),
  },
  access_grant_create: {
    description: "Store a consent, as a token of the one who gave it.",
    kind: "write",
    scope: "internal",
    input: z.object({ id: z.string(), name: tokenName, scopes, consent, consenter: z.custom<Caller>() }),
    output: z.object({}),
  },
  access_grant_find: {
    description: "Find the grant, in any space, whose code or whose family of refresh tokens has a hash.",
    kind: "read",
    scope: "internal",
    input: z.object({ by: z.enum(["codeHash", "familyHash"]), hash: z.string() }),
    output: z.object({ grant: storedGrant.optional() }),
  },
  access_grant_redeem: {
    description: "Trade a grant's code for its first refresh token. A second use ends the grant.",
    kind: "write",
    scope: "internal",
    input: z.object({ id: z.string(), familyHash: z.string() }),
    output: issued,
  },
  access_grant_refresh: {
    description: "Trade a refresh token for the next. The use of an old one ends the grant.",
    kind: "write",
    scope: "internal",
    input: z.object({ id: z.string(), generation: z.number() }),
    output: issued,
  },
} satisfies Record<string, Declaration>;
