import type { LifecycleEvent, MysisSettings } from "@shoal/contracts/swarm/events";
import { EVERYONE } from "../model/tables.ts";
import type { Mirror, Patch } from "./mirror.ts";

export const members: Mirror<LifecycleEvent> = {
  name: "members",
  version: 3,
  source: "swarm",
  types: [
    "MysisCreated",
    "MysisConfigured",
    "MysisStarted",
    "MysisIdled",
    "MysisStopped",
    "MysisErrored",
    "MemberJoined",
    "MemberLeft",
    "MemberDeleted",
    "Erased",
  ],
  tags: ["mysis", "member"],
  evolve({ type, data }) {
    switch (type) {
      case "MysisCreated":
        return {
          name: data.name,
          tags: ["mysis"],
          audience: EVERYONE,
          fields: { state: "idle", ...fieldsOf(data.settings) },
        };
      case "MysisConfigured":
        return { fields: fieldsOf(data.settings) };
      case "MysisStarted":
        return inState("running");
      case "MysisIdled":
        return inState("idle");
      case "MysisStopped":
        return inState("stopped", data.reason);
      case "MysisErrored":
        // The error may quote what the mysis saw, which `swarm:read` alone does not show.
        return inState("errored");
      case "MemberJoined":
        return { name: data.name, tags: ["member"], audience: EVERYONE, ...inState("running") };
      case "MemberLeft":
        return inState("stopped");
      case "MemberDeleted":
      case "Erased":
        return null;
    }
  },
};

function inState(state: string, reason?: string): Patch {
  return { fields: { state, reason } };
}

function fieldsOf({ provider, model, toolsets }: MysisSettings): Patch["fields"] {
  return { provider, model, toolsets };
}
