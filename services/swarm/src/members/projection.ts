import { type SwarmEvent, WHOLE_SWARM } from "@shoal/contracts/swarm/events";
import type { Projection } from "@shoal/event-store";
import { memberRows } from "./queries.ts";
import { members, swarms } from "./tables.ts";
import { swarmRows } from "./whole-swarm.ts";

export const memberProjection: Projection<SwarmEvent> = {
  name: "members",
  version: 3,
  tables: [members, swarms],
  async apply(tx, space, events) {
    const ofSwarm = events.filter(({ stream }) => stream === WHOLE_SWARM);
    const ofMembers = events.filter(({ type, stream }) => stream !== WHOLE_SWARM && !type.startsWith("Task"));
    await Promise.all([memberRows.project(tx, space, ofMembers), swarmRows.project(tx, space, ofSwarm)]);
  },
};
