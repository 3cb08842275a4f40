import { defineCommand } from "@shoal/event-store";
import { isCommander } from "../members/commanders.ts";
import type { Member } from "../members/member.ts";
import { membersById, spentBySwarm } from "../members/queries.ts";
import { claimsOf } from "../tasks/queries.ts";
import { type ClaimRun, decideClaim, decideProgress, type Progress } from "./decide.ts";

export const claimRun = defineCommand({
  keys: ({ id }: ClaimRun) => [`member ${id}`],
  load: (tx, space, inputs) =>
    membersById(
      tx,
      space,
      inputs.map(({ id }) => id),
    ),
  decide: decideClaim,
});

/** Every step of every mysis is this one command, so that they load their state together. */
export const progress = defineCommand({
  keys: ({ id }: Progress) => [`member ${id}`],
  async load(tx, space, inputs) {
    const ids = inputs.map(({ id }) => id);
    const [found, spent] = await Promise.all([membersById(tx, space, ids), spentBySwarm(tx, space)]);
    let turns = 0;
    return Promise.all(
      inputs.map(async ({ id, report }, index) => {
        const member = found[index];
        const turnsAhead = report.kind === "turn" ? turns++ : 0;
        const endsTurn = report.kind === "error" || (report.kind === "reply" && !report.reply.toolCalls);
        const askers = await membersById(tx, space, endsTurn ? askingMembers(member) : []);
        const claims = report.kind === "error" ? await claimsOf(tx, space, id) : [];
        return { member, spentBySwarm: spent, turnsAhead, askers, claims };
      }),
    );
  },
  decide: decideProgress,
});

function askingMembers(mysis: Member | undefined): string[] {
  return (mysis?.turn?.askers ?? []).map(({ id }) => id).filter((id) => !isCommander(id));
}
