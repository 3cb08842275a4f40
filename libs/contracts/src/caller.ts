import { failure } from "./problem.ts";

/** Who asks. The gateway derives it from the token; nothing in a request's body can change it. */
export interface Caller {
  space: string;
  tokenId: string;
  name: string;
  scopes: readonly string[];
  /** Whose token it is. The owner's has none, and nor has a token that was made without a person. */
  person?: string;
  /** If set, the token may use these MCP tools and nothing else. */
  tools?: readonly string[];
  /** In epoch milliseconds. */
  expiresAt?: number;
  /** Set for a token with a rate limit of its own. */
  callsPerSecond?: number;
  /** The MCP session, which tells apart two clients that share a token. */
  session?: string;
  /** The call came through an MCP tool, so a model made it, whatever the token. */
  overMcp?: boolean;
}

export const OWNER: Caller = { space: "default", tokenId: "owner", name: "owner", scopes: ["owner"] };

/** The owner and the tokens without a person count as this one person. */
export const OWNER_PERSON = "owner";

/** The author of what the caller stores. */
export function personOf({ person }: Pick<Caller, "person">): string {
  return person ?? OWNER_PERSON;
}

export const SYSTEM_TOKEN_ID = "system";

/** One part of Shoal calling another. No token carries this scope. */
export function systemCaller(space: string): Caller {
  return { space, tokenId: SYSTEM_TOKEN_ID, name: "system", scopes: ["internal"] };
}

/** Each of these holds the ones after it, and every ordinary scope. */
const RANKS = ["internal", "owner", "admin"];

export function hasScope({ scopes }: Pick<Caller, "scopes">, wanted: string): boolean {
  if (wanted === "any" || scopes.includes(wanted)) return true;
  if (wanted.startsWith("upstream:") && widerUpstreamScopes(wanted).some((scope) => scopes.includes(scope)))
    return true;
  const above = RANKS.includes(wanted) ? RANKS.slice(0, RANKS.indexOf(wanted)) : RANKS;
  return above.some((rank) => scopes.includes(rank));
}

/** `upstream:<server>:read` allows only the tools that their server marks as read-only. */
function widerUpstreamScopes(scope: string): string[] {
  const whole = scope.replace(/:read$/, "");
  return whole === scope ? ["upstream:*"] : ["upstream:*", "upstream:*:read", whole];
}

export function requireScope(caller: Pick<Caller, "scopes" | "person">, wanted: string): void {
  if (hasScope(caller, wanted)) return;
  // `tokens` is for people. The owner's own tokens get the same rights with `admin`.
  const lacking = wanted === "tokens" && caller.person === undefined ? "admin" : wanted;
  throw failure("forbidden", "insufficient_scope", `This token lacks the scope ${lacking}.`, {
    required_scope: lacking,
    ...(caller.person && { person: caller.person }),
  });
}
