import { type Caller, hasScope, OWNER, personOf, type Refusal, refuse } from "@shoal/contracts";
import { DEFAULT_SCOPES, isGrantable, PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import type { TokenRights } from "../events.ts";

export interface RightsRequest {
  scopes: readonly string[];
  tools?: readonly string[];
  lifeMs?: number;
  callsPerSecond?: number;
  creator: Caller;
  /** The rate of a stored token that has none of its own. */
  defaultRate: number;
}

/** What was asked for, within the creator's own limits. */
export function rightsOf(request: RightsRequest, now: number): TokenRights | Refusal {
  const { scopes, tools, lifeMs, callsPerSecond, creator, defaultRate } = request;
  const withheld = scopes.find((scope) => !isGrantable(scope) || !hasScope(creator, scope));
  if (withheld !== undefined)
    return refuse("forbidden", "insufficient_scope", `This token cannot grant the scope ${withheld}.`);
  if (scopes.length === 0)
    return refuse("forbidden", "insufficient_scope", "This token has no scope that a client could use.");
  if (tools && (scopes.includes("admin") || scopes.includes("tokens")))
    return refuse(
      "invalid",
      "invalid_input",
      "A token that is limited to tools cannot be an admin, or make tokens.",
    );

  const maxRate = creator.callsPerSecond ?? (hasScope(creator, "owner") ? undefined : defaultRate);
  return {
    scopes: [...new Set(scopes)],
    tools: tools && [...new Set(tools)],
    expiresAt: tighter(lifeMs && now + lifeMs, creator.expiresAt),
    callsPerSecond: callsPerSecond ? tighter(callsPerSecond, maxRate) : creator.callsPerSecond,
  };
}

/**
 * The scopes of a token for which none are named. One's own client gets no `tokens`: its token lies in a config
 * file, and revoking it must leave nothing behind that it made.
 */
export function defaultScopes(creator: Caller, person: string, tools?: readonly string[]): readonly string[] {
  if (person !== personOf(creator)) return PERSON_SCOPES.filter((scope) => !tools || scope !== "tokens");
  return hasScope(creator, "admin") ? DEFAULT_SCOPES : creator.scopes.filter((scope) => scope !== "tokens");
}

/** How a person's list of tokens names the maker of one. It shows them any that somebody else made. */
export function makerName(creator: Caller, person: string): string {
  const isPlain = person === personOf(creator) || creator.tokenId === OWNER.tokenId;
  return isPlain ? creator.name : `${personOf(creator)}/${creator.name}`;
}

function tighter(one: number | undefined, other: number | undefined): number | undefined {
  return one === undefined || other === undefined ? (one ?? other) : Math.min(one, other);
}
