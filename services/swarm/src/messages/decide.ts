import { refuse } from "@shoal/contracts";
import type { Sender, SwarmEvent, WriterScopes } from "@shoal/contracts/swarm/events";
import { writerOf } from "@shoal/contracts/swarm/scopes";
import type { Decision } from "@shoal/event-store";
import { fact } from "../events.ts";
import { covers, refuseUnlessCovered } from "../members/clearance.ts";
import { commanderOf, isCommander, personOfCommander, senderAsSeenBy } from "../members/commanders.ts";
import { unknownMember } from "../members/decide.ts";
import { acceptsMessages, type Member, nameKey, needsOf, senderOf } from "../members/member.ts";
import { markStreamOf } from "../members/whole-swarm.ts";
import { deliver } from "./mail.ts";

export interface OutgoingMessage {
  from: Sender;
  text: string;
  scopes?: WriterScopes;
}

export function decideSend(
  member: Member | undefined,
  { mysis, from, text, scopes }: OutgoingMessage & { mysis: string },
): Decision<SwarmEvent, { to: Sender }> {
  const person = personOfCommander(nameKey(mysis), writerOf(scopes));
  if (person !== undefined) {
    const to = commanderOf(person);
    const events = deliver(to.id, { from, text, broadcast: false });
    return { events, result: { to: senderAsSeenBy(writerOf(scopes), to) } };
  }
  if (!member || member.state === "deleted") return unknownMember(mysis);
  const refusal = refuseUnlessCovered(member, scopes);
  if (refusal) return refusal;
  if (acceptsMessages(member))
    return { events: deliver(member, { from, text, broadcast: false }), result: { to: senderOf(member) } };
  return refuse("conflict", "not_accepting", whyNotAccepting(member));
}

function whyNotAccepting({ name, state, reason }: Member): string {
  if (state === "left") return `${name} has left the swarm.`;
  if (state === "stopped" && reason) return `${name} is parked. ${reason}`;
  return `${name} is ${state}, and takes no messages until the operator starts it.`;
}

/** It reaches the members of the sender's own person. */
export function decideBroadcast(
  roster: readonly Member[],
  message: OutgoingMessage,
): Decision<SwarmEvent, { recipients: number; skipped?: string[] }> {
  const { from, text, scopes } = message;
  const listening = roster.filter(
    (member) => acceptsMessages(member) && member.id !== from.id && member.person === writerOf(scopes),
  );
  const recipients = listening.filter((member) => covers(scopes, needsOf(member)));
  const skipped = listening.filter((member) => !recipients.includes(member));
  if (recipients.length === 0)
    return (
      (skipped[0] && refuseUnlessCovered(skipped[0], scopes)) ??
      refuse("conflict", "no_recipients", "no other mysis is idle or running.")
    );
  return {
    events: [
      fact("BroadcastSent", from.id, { text, scopes }),
      ...recipients.flatMap((member) => deliver(member, { from, text, broadcast: true })),
    ],
    result: {
      recipients: recipients.length,
      ...(skipped.length > 0 && { skipped: skipped.map(({ name }) => name) }),
    },
  };
}

/** `unread` sums up the unread messages as far as `through`. */
export function decideAcknowledge(
  unread: { count: number; last: number | null } | "already read",
  { id, through }: { id: string; through: number },
): Decision<SwarmEvent, null> {
  if (unread === "already read") return { events: [], result: null };
  // A made-up number would pass over messages that were never seen.
  if (unread.last !== through)
    return refuse(
      "invalid",
      "invalid_after",
      "after must come from an earlier reply, as must through. Leave after out to get every unread message.",
    );
  const read = isCommander(id)
    ? fact("CommanderCaughtUp", markStreamOf(id), { through })
    : fact("InboxRead", id, { through, count: unread.count });
  return { events: [read], result: null };
}
