import type { SwarmEvent } from "@shoal/contracts/swarm/events";
import type { Projection } from "@shoal/event-store";
import { memberRows } from "./queries.ts";
import { members, swarms } from "./tables.ts";
import { isOfWholeSwarm, swarmRows } from "./whole-swarm.ts";

export const memberProjection: Projection<SwarmEvent> = {
  name: "members",
  version: 3,
  tables: [members, swarms],
  async apply(tx, space, events) {
    const ofSwarm = events.filter(isOfWholeSwarm);
    const ofMembers = events.filter((event) => !isOfWholeSwarm(event) && !event.type.startsWith("Task"));
    await Promise.all([memberRows.project(tx, space, ofMembers), swarmRows.project(tx, space, ofSwarm)]);
  },
};
