import { DEFAULT_SCOPES } from "../access/scopes.ts";
import { type Caller, hasScope, OWNER_PERSON, personOf } from "../caller.ts";
import { MYSIS_TOKEN_PREFIX, type WriterScopes } from "./events.ts";

/** The swarm's own scopes cannot be borrowed from a mysis: each of its operations asks for the one that it needs. */
export function outsideTheSwarm(scopes: readonly string[]): string[] {
  return scopes.filter((scope) => !scope.startsWith("swarm:"));
}

const PERSON_PREFIX = "person:";

/** A mysis reads what is private to its person. Being that person counts as one more scope that its orders need. */
export function personScope(person: string): string {
  return PERSON_PREFIX + person;
}

export function isPersonScope(scope: string): boolean {
  return scope.startsWith(PERSON_PREFIX);
}

/** The person who wrote a text. */
export function writerOf(scopes: WriterScopes | null): string {
  return scopes?.find(isPersonScope)?.slice(PERSON_PREFIX.length) ?? OWNER_PERSON;
}

export function writtenBy(person: string, scopes: WriterScopes | null): WriterScopes {
  if (person === OWNER_PERSON) return scopes ?? undefined;
  const held = scopes?.filter((scope) => !isPersonScope(scope)) ?? outsideTheSwarm(DEFAULT_SCOPES);
  return [...held, personScope(person)];
}

/** What is recorded with an order, to tell later which myses may be given it. */
export function writerScopes(caller: Caller): WriterScopes {
  return writtenBy(personOf(caller), heldScopes(caller));
}

/** Those of its scopes that a mysis could hold too. Nothing if it has them all. */
export function heldScopes(caller: Caller): WriterScopes {
  const scopes = usableScopes(caller);
  const holdsAll = outsideTheSwarm(DEFAULT_SCOPES).every((scope) => hasScope({ scopes }, scope));
  return holdsAll ? undefined : outsideTheSwarm(scopes);
}

/**
 * A token that is limited to tools has the full use of a scope only with the whole toolset. Otherwise it could have a
 * mysis call the other tools for it. A mysis's own scopes are already cut to fit its tools.
 */
function usableScopes(caller: Caller): readonly string[] {
  if (!caller.tools || caller.tokenId.startsWith(MYSIS_TOKEN_PREFIX)) return caller.scopes;
  const toolsets = caller.tools.flatMap((name) => (name.endsWith("/*") ? [name.slice(0, -2)] : []));
  return toolsets
    .flatMap((toolset) => [`${toolset}:read`, `${toolset}:write`, `upstream:${toolset}`])
    .filter((scope) => hasScope(caller, scope));
}
