import { randomUUID } from "node:crypto";
import { busClient } from "@shoal/bus";
import { personOf, ShoalError, systemCaller } from "@shoal/contracts";
import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { isoTime } from "@shoal/contracts/time";
import type { HandlersOf } from "@shoal/service";
import { lastCalls } from "../audit/queries.ts";
import type { Context } from "../context.ts";
import { inSpace } from "../spaces/origin.ts";
import { withSecret } from "../tokens/handlers.ts";
import { listTokens } from "../tokens/queries.ts";
import { Secrets } from "../tokens/secrets.ts";
import { acceptInvitation, invitePerson, removePerson } from "./commands.ts";
import { INVALID_INVITATION, refuseErasure } from "./decide.ts";
import { anyoneHasJoined, findInvitation, findPerson, listPeople } from "./queries.ts";

type Names = "has_people" | "invitation_accept" | `person_${"invite" | "list" | "remove" | "erase"}`;

export function peopleHandlers({ store, bus, secret, config }: Context): HandlersOf<`access_${Names}`> {
  const codes = new Secrets(secret, "invitation");
  const tokenSecrets = new Secrets(secret, "stored token");

  return {
    async access_person_invite(input, call) {
      const { name, again } = input;
      const origin = inSpace(call, input.space);
      const command = {
        ...codes.mint(),
        person: name,
        scopes: input.scopes ?? (name === personOf(call.caller) ? call.caller.scopes : PERSON_SCOPES),
        validMs: input.expires_in_seconds * 1000,
        again,
        creator: call.caller,
        defaultRate: config.access.callsPerSecond,
      };
      const { nonce, scopes, expiresAt } = await store.execute(invitePerson, command, origin);
      return { name, space: origin.space, scopes, code: codes.reveal(nonce), expires_at: isoTime(expiresAt) };
    },

    async access_invitation_accept({ hash, name }, call) {
      // Only the code says which space's log decides.
      const invitation = await findInvitation(store.db, hash);
      if (!invitation) throw new ShoalError(INVALID_INVITATION.refused);
      const { space } = invitation;
      const command = { ...tokenSecrets.mint(), invitationHash: hash, id: randomUUID(), name };
      return withSecret(
        await store.execute(acceptInvitation, command, inSpace(call, space)),
        space,
        tokenSecrets,
      );
    },

    async access_person_list(input, call) {
      const { space } = inSpace(call, input.space);
      const [rows, tokens] = await Promise.all([listPeople(store.db, space), listTokens(store.db, space)]);
      const lastCallOf = await lastCalls(
        store.db,
        space,
        tokens.map(({ id }) => id),
      );
      const people = rows.map(({ person, invitation }) => {
        const held = tokens.filter((token) => token.person === person.name);
        const calls = held.flatMap(({ id }) => lastCallOf.get(id) ?? []);
        return {
          name: person.name,
          state: person.isRemoved
            ? ("removed" as const)
            : person.hasJoined
              ? ("active" as const)
              : ("invited" as const),
          admin: [...held, invitation?.grant].some((grant) => grant?.scopes.includes("admin")),
          tokens: held.length,
          added_at: isoTime(person.addedAt),
          added_by: person.addedBy,
          invited_until: isoTime(invitation?.expiresAt),
          last_call_at: calls.length > 0 ? isoTime(Math.max(...calls)) : undefined,
        };
      });
      return { people };
    },

    access_has_people: async ({ name }, { space }) => ({
      has_people: await anyoneHasJoined(store.db, space, name),
    }),
    access_person_remove: ({ name, space }, call) => store.execute(removePerson, name, inSpace(call, space)),

    async access_person_erase({ space: named, ...order }, call) {
      const { space, signal } = inSpace(call, named);
      const refusal = refuseErasure(call.caller, order.name, await findPerson(store.db, space, order.name));
      if (refusal) throw new ShoalError(refusal.refused);
      const ask = busClient(bus, systemCaller(space));
      const counts = { swarm: 0, memory: 0, queries: 0, models: 0 };
      for (const service of ["swarm", "memory", "queries", "models"] as const)
        counts[service] = (await ask(`${service}_erase_person`, order, { signal })).count;
      return counts;
    },
  };
}
