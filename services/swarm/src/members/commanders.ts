// Each person is the commander of their own members, with an inbox of their own. A commander has no row.
import { OWNER_PERSON } from "@shoal/contracts";
import { COMMANDER, type Sender } from "@shoal/contracts/swarm/events";

const ANOTHERS = /^commander(?::(.+)| \((.+)\))$/;

export function commanderOf(person: string): Sender {
  return person === OWNER_PERSON ? { id: COMMANDER, name: COMMANDER } : named(person);
}

export function isCommander(id: string): boolean {
  return id === COMMANDER || id.startsWith(`${COMMANDER}:`);
}

/** The person whose commander has this id or name. To everyone, plain `commander` is their own. */
export function personOfCommander(reference: string, speaker: string): string | undefined {
  if (reference === COMMANDER) return speaker;
  const [, byId, byName] = ANOTHERS.exec(reference) ?? [];
  return byId ?? byName;
}

/** So that an agent never takes another person for its commander. */
export function senderAsSeenBy(reader: string, sender: Sender): Sender {
  const person = personOfCommander(sender.id, OWNER_PERSON);
  if (person === undefined) return sender;
  return person === reader ? { id: COMMANDER, name: COMMANDER } : named(person);
}

function named(person: string): Sender {
  return { id: `${COMMANDER}:${person}`, name: `${COMMANDER} (${person})` };
}
