import { defineCommand } from "@shoal/event-store";
import { loadHoldings, ONE_AT_A_TIME } from "../tokens/commands.ts";
import { type Accept, decideAccept, decideInvite, decideRemove, type Invite } from "./decide.ts";
import { findInvitation } from "./queries.ts";

export const invitePerson = defineCommand({
  keys: (_command: Invite) => ONE_AT_A_TIME,
  load: (tx, space, commands) => Promise.all(commands.map(({ person }) => loadHoldings(tx, space, person))),
  decide: decideInvite,
});

export const acceptInvitation = defineCommand({
  keys: (_command: Accept) => ONE_AT_A_TIME,
  load: (tx, space, commands) =>
    Promise.all(
      commands.map(async ({ invitationHash }) => {
        const invitation = await findInvitation(tx, invitationHash);
        return invitation && { invitation, holdings: await loadHoldings(tx, space, invitation.person) };
      }),
    ),
  decide: decideAccept,
});

export const removePerson = defineCommand({
  keys: (_name: string) => ONE_AT_A_TIME,
  load: (tx, space, names) => Promise.all(names.map((name) => loadHoldings(tx, space, name))),
  decide: decideRemove,
});
