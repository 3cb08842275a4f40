import { type Mail, SHOAL, type SwarmEvent } from "@shoal/contracts/swarm/events";
import { fact } from "../events.ts";
import { commanderOf } from "../members/commanders.ts";
import type { Member } from "../members/member.ts";

/** Whose inbox something goes to: a member, or a commander by its id. Nothing stands for a member that was erased. */
export type Recipient = Member | string | undefined;

/** Delivery only appends to an inbox, so it never waits for a recipient. An idle mysis wakes. */
export function deliver(to: Recipient, mail: Mail): SwarmEvent[] {
  if (typeof to === "string") return [fact("MessageQueued", to, mail)];
  if (!to || to.state === "deleted") return [];
  const queued = fact("MessageQueued", to.id, mail);
  return to.state === "idle" ? [queued, fact("MysisStarted", to.id, { by: "message" })] : [queued];
}

/** Any member may read a notice, so it holds only ids and names. */
export function notify(to: Recipient, text: string, task?: string): SwarmEvent[] {
  return deliver(to, { from: SHOAL, text, broadcast: false, task });
}

export function notifyCommander({ person }: Member, text: string): SwarmEvent {
  return fact("MessageQueued", commanderOf(person).id, { from: SHOAL, text, broadcast: false });
}
