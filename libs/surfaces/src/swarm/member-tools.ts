import { MAX_WAIT_SECONDS, MYSIS_STATES } from "@shoal/contracts/swarm/operations";
import type { Tool } from "../surface.ts";
import { MEMBER_KEY, swarmTool } from "./tool-parts.ts";

export const memberTools: Tool[] = [
  swarmTool("swarm_status", {
    name: "zoea_list_myses",
    description: "List the swarm's agents (myses).",
    hide: ["member_key"],
    render: ({ members }) => JSON.stringify(members.map(({ id, name }) => ({ id, name }))),
    whatFailed: "list failed",
  }),
  swarmTool("swarm_status", {
    name: "zoea_swarm_status",
    description: "Count the swarm's agents by state.",
    hide: ["member_key"],
    render({ members, max_myses }) {
      const counts = MYSIS_STATES.map((state) => [
        state,
        members.filter((each) => each.state === state).length,
      ]);
      return JSON.stringify({ total_myses: members.length, max_myses, states: Object.fromEntries(counts) });
    },
    whatFailed: "status failed",
  }),
  swarmTool("swarm_send", {
    name: "zoea_send_message",
    description: "Send a message to one agent.",
    daily: true,
    describe: { mysis: "An id or name, or commander", member_key: MEMBER_KEY },
    render: () => "message queued for delivery",
    whatFailed: "failed to send message",
  }),
  swarmTool("swarm_broadcast", {
    name: "zoea_broadcast",
    description: "Send a message to every other agent. The commander's becomes their mission.",
    describe: { member_key: MEMBER_KEY },
    render: () => "broadcast sent to all running myses (excluding you)",
    whatFailed: "broadcast failed",
  }),
  swarmTool("swarm_join", {
    name: "zoea_join",
    description:
      "Join the swarm under a name of your own. Pass the member_key to the other zoea tools. If you lose it, join again.",
    daily: true,
    // Members are told to pass their key to every tool.
    prepare: ({ member_key: _, ...args }) => args,
    whatFailed: "join failed",
  }),
  swarmTool("swarm_inbox", {
    name: "zoea_inbox",
    description: "Read your messages, or wait for one or for a task to become ready.",
    daily: true,
    describe: {
      member_key: MEMBER_KEY,
      wait_seconds: `Up to ${MAX_WAIT_SECONDS}`,
      after: "From the last reply, or the same messages come again",
    },
    whatFailed: "inbox failed",
  }),
  swarmTool("swarm_reserve", {
    name: "zoea_reserve",
    description: "Reserve files for an hour before you edit them. A conflict names their holder.",
    daily: true,
    hide: ["lease_seconds"],
    describe: {
      repo: "Its git remote",
      paths: "Globs, from its root",
      release: "",
      member_key: MEMBER_KEY,
    },
    whatFailed: "reservation failed",
  }),
];
