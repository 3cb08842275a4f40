import { type Caller, hasScope, OWNER_PERSON, personOf, type Refusal, refuse } from "@shoal/contracts";

export interface Person {
  /** They have had a token, so things may be stored under their name. */
  hasJoined: boolean;
  isRemoved: boolean;
}

/**
 * Whoever gets a token or an invitation in a person's name reads all that is private to that person. So an admin
 * gets one only for a name that holds nothing yet. The owner, who can read the database anyway, may get any.
 */
export function refuseToActAs(caller: Caller, name: string, person: Person | undefined): Refusal | undefined {
  if (name === personOf(caller)) return undefined;
  if (!hasScope(caller, "admin")) {
    const message = "This token makes tokens and invitations only for its own person. Others take an admin.";
    return refuse("forbidden", "insufficient_scope", message, { required_scope: "admin" });
  }
  const holdsData = name === OWNER_PERSON || person?.hasJoined;
  if (!holdsData || personOf(caller) === OWNER_PERSON) return undefined;
  return refuse(
    "forbidden",
    "other_person",
    `That would open what is private to ${name}, so an admin cannot do it. Ask ${name === OWNER_PERSON ? "" : `${name} or `}the owner.`,
  );
}
