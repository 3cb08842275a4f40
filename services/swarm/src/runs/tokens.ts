import { busClient } from "@shoal/bus";
import { failure, OWNER, systemCaller } from "@shoal/contracts";
import { MYSIS_TOKEN_PREFIX, type MysisSettings, type Sender } from "@shoal/contracts/swarm/events";
import { type SignedToken, type Signer, tokenSigner } from "@shoal/service/signing";
import { LRUCache } from "lru-cache";
import type { SwarmContext } from "../context.ts";

const TOKEN_LIFE_MS = 15 * 60_000;
const RECHECK_MS = 1000;

export type Grantee = Sender & { settings: Pick<MysisSettings, "grant"> };

/** Signs myses' tokens, for as long as the token that granted their tools is valid. */
export class TokenSigner {
  readonly #signer: Signer<SignedToken>;
  /** By the granting token, which many myses share. */
  readonly #revoked = new LRUCache<string, Promise<boolean>>({ max: 1000, ttl: RECHECK_MS });

  constructor(private readonly context: SwarmContext) {
    this.#signer = tokenSigner(context.secret);
  }

  async for(space: string, { id, name, settings }: Grantee): Promise<string> {
    const { scopes, tools, by, person, callsPerSecond, expiresAt = Infinity } = settings.grant;
    if (expiresAt <= Date.now() || (by !== OWNER.tokenId && (await this.isRevoked(space, by)))) {
      throw failure(
        "forbidden",
        "grant_ended",
        "The token that granted its tools is revoked or expired. Configure its toolsets again, then start it.",
      );
    }
    // The expiry is rounded, so the token stays the same for minutes and the gateway need not verify it anew.
    const lifeEnd = (Math.floor(Date.now() / TOKEN_LIFE_MS) + 2) * TOKEN_LIFE_MS;
    const caller = { space, tokenId: MYSIS_TOKEN_PREFIX + id, name, person, scopes, tools, callsPerSecond };
    return this.#signer.sign({ caller, expiresAt: Math.min(expiresAt, lifeEnd) });
  }

  private isRevoked(space: string, tokenId: string): Promise<boolean> {
    const key = `${space} ${tokenId}`;
    const known = this.#revoked.get(key);
    if (known) return known;
    const call = busClient(this.context.bus, systemCaller(space));
    const asked = call("access_events", { stream: tokenId, types: ["TokenRevoked"], limit: 1 }).then(
      ({ events }) => events.length > 0,
    );
    this.#revoked.set(key, asked);
    return asked;
  }
}
