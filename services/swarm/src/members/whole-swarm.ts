import type { Recorded } from "@shoal/contracts";
import { type SwarmEvent, WHOLE_SWARM } from "@shoal/contracts/swarm/events";
import type { Db } from "@shoal/event-store";
import { FoldedTable } from "../fold.ts";
import { swarms } from "./tables.ts";

export type WholeSwarm = Omit<typeof swarms.$inferSelect, "space">;

const NEW_SWARM: WholeSwarm = { id: WHOLE_SWARM, readThrough: 0, erasedTurns: 0, erasedTokens: 0 };

export const swarmRows = new FoldedTable<WholeSwarm>(swarms, evolve);

export async function wholeSwarm(db: Db, space: string): Promise<WholeSwarm> {
  const [swarm = NEW_SWARM] = await swarmRows.byId(db, space, [WHOLE_SWARM]);
  return swarm;
}

function evolve(before: WholeSwarm | undefined, { type, data }: Recorded<SwarmEvent>): WholeSwarm {
  const swarm = before ?? NEW_SWARM;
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
