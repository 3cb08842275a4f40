import type { Recorded } from "@shoal/contracts";
import { COMMANDER, type SwarmEvent, WHOLE_SWARM } from "@shoal/contracts/swarm/events";
import type { Db } from "@shoal/event-store";
import { FoldedTable } from "../fold.ts";
import { swarms } from "./tables.ts";

export type WholeSwarm = Omit<typeof swarms.$inferSelect, "space">;

const NEW_SWARM: WholeSwarm = { id: WHOLE_SWARM, readThrough: 0, erasedTurns: 0, erasedTokens: 0 };

export const swarmRows = new FoldedTable<WholeSwarm>(swarms, evolve);

export function markStreamOf(commander: string): string {
  return commander === COMMANDER ? WHOLE_SWARM : `${WHOLE_SWARM}/${commander}`;
}

export function isOfWholeSwarm({ type, stream }: SwarmEvent): boolean {
  return stream === WHOLE_SWARM || type === "CommanderCaughtUp";
}

export async function readMarkOf(
  db: Db,
  space: string,
  commander: string,
): Promise<Pick<WholeSwarm, "readThrough">> {
  const [mark = NEW_SWARM] = await swarmRows.byId(db, space, [markStreamOf(commander)]);
  return mark;
}

function evolve(before: WholeSwarm | undefined, { type, stream, data }: Recorded<SwarmEvent>): WholeSwarm {
  const swarm = before ?? { ...NEW_SWARM, id: stream };
  switch (type) {
    case "CommanderCaughtUp":
      return { ...swarm, readThrough: data.through };
    case "SpendingCarriedOver":
      return {
        ...swarm,
        erasedTurns: swarm.erasedTurns + data.turns,
        erasedTokens: swarm.erasedTokens + data.tokens,
      };
    case "SwarmBudgetRenewed":
      return { ...swarm, erasedTurns: 0, erasedTokens: 0 };
    default:
      return swarm;
  }
}
