import { type Caller, OWNER_PERSON, personOf, type Refusal, refuse } from "@shoal/contracts";
import type { Decision } from "@shoal/event-store";
import type { AccessEvent, Invitation } from "../events.ts";
import { ensureSpace } from "../spaces/decide.ts";
import { type Holdings, isTaken, type MadeToken, refuseIfFull, revocationOf } from "../tokens/decide.ts";
import { makerName, type RightsRequest, rightsOf } from "../tokens/rights.ts";
import type { Minted } from "../tokens/secrets.ts";
import { type Person, refuseToActAs } from "./person.ts";

export interface Invite extends Pick<RightsRequest, "scopes" | "creator" | "defaultRate">, Minted {
  person: string;
  validMs: number;
  again: boolean;
}

export interface Accept extends Minted {
  invitationHash: string;
  id: string;
  name: string;
}

export const INVALID_INVITATION = refuse(
  "unauthenticated",
  "invalid_invitation",
  "This invitation is unknown, used already or expired. Ask for a new one.",
);

export function decideInvite(
  { spaceExists, person: known }: Holdings,
  command: Invite,
  now: number,
): Decision<AccessEvent, { nonce: string; scopes: string[]; expiresAt: number }> {
  const { person, creator, hash, nonce } = command;
  if (person === OWNER_PERSON)
    return refuse("invalid", "invalid_input", `The name ${OWNER_PERSON} is the owner's. Choose another.`);
  const refusal = refuseToActAs(creator, person, known);
  if (refusal) return refusal;
  const isSelf = person === personOf(creator);
  if (isSelf && known?.isRemoved) return refuse("conflict", "person_removed", `${person} has been removed.`);
  if (known?.hasJoined && !isSelf && !command.again) {
    return refuse(
      "conflict",
      "person_exists",
      `${person} ${known.isRemoved ? "was" : "is already"} a person here, and an invitation opens all that they stored. If this is the same person, add --again. Else choose another name.`,
    );
  }
  const grant = rightsOf(command, now);
  if ("refused" in grant) return grant;

  const expiresAt = Math.min(now + command.validMs, grant.expiresAt ?? Infinity);
  const invitation = { person, hash, grant, expiresAt, invitedBy: makerName(creator, person) };
  return {
    events: [
      ...ensureSpace(spaceExists),
      { type: "PersonInvited", stream: streamOf(person), data: invitation },
    ],
    result: { nonce, scopes: grant.scopes, expiresAt },
  };
}

export function decideAccept(
  found: { invitation: Invitation; holdings: Holdings } | undefined,
  { id, name: wanted, hash, nonce }: Accept,
  now: number,
): Decision<AccessEvent, MadeToken> {
  if (!found || found.invitation.expiresAt <= now) return INVALID_INVITATION;
  const { person, grant, invitedBy } = found.invitation;
  // One who has no token yet cannot look up which names are free.
  const name = isTaken(wanted, found.holdings) ? `${wanted.slice(0, 90)}-${id.slice(0, 8)}` : wanted;
  return (
    refuseIfFull(found.holdings, person) ?? {
      events: [
        { type: "InvitationAccepted", stream: streamOf(person), data: { person } },
        { type: "TokenCreated", stream: id, data: { ...grant, name, person, hash, createdBy: invitedBy } },
      ],
      result: { ...grant, id, name, person, nonce },
    }
  );
}

export function decideRemove(
  { person: known, held }: Holdings,
  person: string,
): Decision<AccessEvent, { name: string; revoked: number }> {
  if (!known) return unknownPerson(person);
  const removal: AccessEvent = { type: "PersonRemoved", stream: streamOf(person), data: { person } };
  return {
    events: known.isRemoved ? [] : [...held.map(revocationOf), removal],
    result: { name: person, revoked: held.length },
  };
}

/** An admin can remove anyone, and so could otherwise destroy all that anyone has. */
export function refuseErasure(caller: Caller, name: string, person: Person | undefined): Refusal | undefined {
  if (personOf(caller) !== OWNER_PERSON)
    return refuse("forbidden", "other_person", "Only the owner erases all that a person stored.");
  if (!person) return unknownPerson(name);
  if (person.isRemoved) return undefined;
  return refuse("conflict", "person_exists", `Remove ${name} first: shoal people remove ${name}`);
}

function unknownPerson(name: string): Refusal {
  return refuse("not_found", "unknown_person", `This space has no person ${name}. See: shoal people list`);
}

function streamOf(person: string): string {
  return `person:${person}`;
}
