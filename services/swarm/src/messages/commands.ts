import { defineCommand } from "@shoal/event-store";
import { isCommander } from "../members/commanders.ts";
import { byReference, byRoster } from "../members/commands.ts";
import { membersById } from "../members/queries.ts";
import { readMarkOf } from "../members/whole-swarm.ts";
import { messagesBetween } from "../transcripts/queries.ts";
import { decideAcknowledge, decideBroadcast, decideSend, type OutgoingMessage } from "./decide.ts";

export const send = defineCommand({
  ...byReference<OutgoingMessage & { mysis: string }>(),
  decide: decideSend,
});

export const broadcast = defineCommand({ ...byRoster, decide: decideBroadcast });

export const acknowledge = defineCommand({
  keys: ({ id }: { id: string; through: number }) => [`member ${id}`],
  load: (tx, space, inputs) =>
    Promise.all(
      inputs.map(async ({ id, through }) => {
        const member = isCommander(id)
          ? await readMarkOf(tx, space, id)
          : (await membersById(tx, space, [id]))[0];
        if (!member || through <= member.readThrough) return "already read" as const;
        return messagesBetween(tx, space, { inbox: id, after: member.readThrough, through });
      }),
    ),
  decide: decideAcknowledge,
});
