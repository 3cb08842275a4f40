import { type Caller, hasScope, OWNER, OWNER_PERSON, personOf, type Refusal, refuse } from "@shoal/contracts";
import type { Decision } from "@shoal/event-store";
import type { AccessEvent, TokenRights } from "../events.ts";
import { type Person, refuseToActAs } from "../people/person.ts";
import { ensureSpace } from "../spaces/decide.ts";
import { makerName, type RightsRequest, rightsOf } from "./rights.ts";
import type { Minted } from "./secrets.ts";

/** So that a space's list fits in one reply. */
export const MAX_TOKENS = 5000;
/** So that one person cannot use up the space's. */
export const MAX_TOKENS_OF_PERSON = 200;

export interface NamedToken {
  id: string;
  name: string;
  person?: string;
}

export type MadeToken = TokenRights & NamedToken & Pick<Minted, "nonce">;

/** A space's tokens, as they bear on one person. */
export interface Holdings {
  spaceExists: boolean;
  inSpace: number;
  held: readonly NamedToken[];
  person?: Person;
}

export interface CreateToken extends RightsRequest, Minted {
  id: string;
  name: string;
  /** As `personOf` gives it. */
  person: string;
}

export interface Revocable extends NamedToken {
  /** The OAuth grants that it consented to, which end with it. */
  clients: readonly NamedToken[];
}

export interface RevokeToken {
  nameOrId: string;
  person?: string;
  caller: Caller;
}

export function decideCreate(
  holdings: Holdings,
  command: CreateToken,
  now: number,
): Decision<AccessEvent, MadeToken> {
  const { id, name, hash, nonce, creator } = command;
  const refusal = refuseToActAs(creator, command.person, holdings.person);
  if (refusal) return refusal;
  if (holdings.person?.isRemoved) {
    const message = `${command.person} has been removed. The owner brings them back with: shoal invite ${command.person} --again`;
    return refuse("conflict", "person_removed", message);
  }
  const rights = rightsOf(command, now);
  if ("refused" in rights) return rights;
  if (isTaken(name, holdings))
    return refuse("conflict", "name_taken", `A token is already named ${name}. Choose another name.`);

  const person = command.person === OWNER_PERSON ? undefined : command.person;
  const createdBy = makerName(creator, command.person);
  return (
    refuseIfFull(holdings, person) ?? {
      events: [
        ...ensureSpace(holdings.spaceExists),
        { type: "TokenCreated", stream: id, data: { ...rights, name, person, hash, createdBy } },
      ],
      result: { ...rights, id, name, person, nonce },
    }
  );
}

export function isTaken(name: string, { held }: Holdings): boolean {
  return name === OWNER.name || held.some((token) => token.name === name);
}

export function refuseIfFull({ inSpace, held }: Holdings, person: string | undefined): Refusal | undefined {
  if (inSpace >= MAX_TOKENS)
    return refuse("conflict", "too_many_tokens", `A space holds at most ${MAX_TOKENS} tokens. Revoke some.`);
  if (person === undefined || held.length < MAX_TOKENS_OF_PERSON) return undefined;
  return refuse(
    "conflict",
    "too_many_tokens",
    `A person holds at most ${MAX_TOKENS_OF_PERSON} tokens. Revoke some.`,
  );
}

/** Of the tokens that have the name, the caller's own comes first. Only an admin reaches another's. */
export function decideRevoke(
  named: readonly Revocable[],
  { nameOrId, person, caller }: RevokeToken,
): Decision<AccessEvent, NamedToken & { clients?: string[] }> {
  const meant = named.filter((token) => person === undefined || personOf(token) === person);
  const own = meant.filter((token) => personOf(token) === personOf(caller));
  const candidates = own.length === 0 && hasScope(caller, "admin") ? meant : own;
  const [token] = candidates;
  if (!token)
    return refuse("not_found", "unknown_token", `This space has no token ${nameOrId}. See: shoal token list`);
  if (candidates !== own && candidates.length > 1) {
    const message = `${candidates.map(personOf).join(", ")} each have a token ${nameOrId}. Say whose with --person.`;
    return refuse("invalid", "ambiguous_token", message);
  }
  const { clients, ...revoked } = token;
  return {
    events: [token, ...clients].map(revocationOf),
    result: { ...revoked, clients: clients.length > 0 ? clients.map(({ name }) => name) : undefined },
  };
}

export function revocationOf({ id }: NamedToken): AccessEvent {
  return { type: "TokenRevoked", stream: id, data: {} };
}
