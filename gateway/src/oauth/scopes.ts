import { type Caller, hasScope } from "@shoal/contracts";
import { DEFAULT_SCOPES, isGrantable } from "@shoal/contracts/access/scopes";

/** The characters that RFC 6749 allows in a scope. A mounted server's name may have others. */
const SCOPE_TOKEN = /^[!#-[\]-~]+$/;

/** Whether a client can be given this scope. None gets `admin` or `tokens`. */
export function isClientScope(scope: string): boolean {
  const isOrdinary = DEFAULT_SCOPES.includes(scope) || scope.startsWith("upstream:");
  return isOrdinary && isGrantable(scope) && SCOPE_TOKEN.test(scope);
}

/**
 * What both the request and the holder cover. Clients add scopes of other servers by habit, such as `openid`, so those
 * are passed over, and a request with no other is one for the usual scopes.
 */
export function commonScopes(requested: readonly string[], holder: Pick<Caller, "scopes">): string[] {
  const known = requested.filter(isClientScope);
  const wanted = { scopes: known.length > 0 ? known : DEFAULT_SCOPES };
  return [...new Set([...wanted.scopes, ...holder.scopes])]
    .sort()
    .filter((scope) => isClientScope(scope) && hasScope(wanted, scope) && hasScope(holder, scope));
}
