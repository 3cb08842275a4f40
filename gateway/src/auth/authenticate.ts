import type { Bus } from "@shoal/bus";
import { type Caller, failure, OWNER } from "@shoal/contracts";
import { grantKey } from "@shoal/contracts/access/oauth";
import { TOKEN_PREFIX } from "@shoal/contracts/access/secrets";
import { sameSecret, tokenSigner } from "@shoal/service/signing";
import { LRUCache } from "lru-cache";
import { type AccessClaims, accessTokenSigner } from "../oauth/tokens.ts";
import { StoredTokens } from "./stored-tokens.ts";

export interface Authenticated {
  caller: Caller;
  /** The owner's token and the swarm's signed ones are `local`: they work without the access service. */
  kind: "local" | "stored" | "oauth";
}

export type Authenticate = (token: string) => Promise<Authenticated>;

export function authenticator(options: { ownerToken: string; secret: string; bus: Bus }): Authenticate {
  const signer = tokenSigner(options.secret);
  const accessSigner = accessTokenSigner(options.secret);
  const storedTokens = new StoredTokens(options.bus);
  const verified = new LRUCache<string, Authenticated | AccessClaims>({ max: 10_000 });

  /** What a token proves by itself. */
  function verify(token: string): Authenticated | AccessClaims | undefined {
    const claims = signer.verify(token);
    const caller = sameSecret(token, options.ownerToken)
      ? OWNER
      : claims && { ...claims.caller, expiresAt: claims.expiresAt };
    const proof = caller ? { caller, kind: "local" as const } : accessSigner.verify(token);
    if (proof) verified.set(token, proof);
    return proof;
  }

  async function ofStored(token: string): Promise<Authenticated | undefined> {
    const caller = token.startsWith(TOKEN_PREFIX) ? await storedTokens.callerOf(token) : undefined;
    return caller && { caller, kind: "stored" };
  }

  /** The caller is the grant, so its sessions, receipts and hosted agents outlive each access token. */
  async function ofGrant(
    token: string,
    { grantId, scopes, expiresAt }: AccessClaims,
  ): Promise<Authenticated | undefined> {
    const grant = Date.now() < expiresAt ? await storedTokens.callerOf(token, grantKey(grantId)) : undefined;
    return grant && { caller: { ...grant, scopes }, kind: "oauth" };
  }

  return async (token) => {
    const isKnownStored = token.startsWith(TOKEN_PREFIX) && storedTokens.knows(token);
    const proof = isKnownStored ? undefined : (verified.get(token) ?? verify(token));
    const identity = !proof
      ? await ofStored(token)
      : "grantId" in proof
        ? await ofGrant(token, proof)
        : proof;
    if (identity && Date.now() < (identity.caller.expiresAt ?? Infinity)) return identity;
    throw failure("unauthenticated", "invalid_token", "This token is unknown, expired or revoked.");
  };
}
