import { personOf, type Recorded } from "@shoal/contracts";
import type { SwarmEvent } from "@shoal/contracts/swarm/events";
import { commanderOf } from "../members/commanders.ts";
import type { entries } from "./tables.ts";

export type TranscriptEntry = Omit<typeof entries.$inferSelect, "space">;
type Body = Pick<TranscriptEntry, "kind" | "content"> & Partial<TranscriptEntry>;

/** A message lands in its recipient's inbox, and so does a mysis's answer to the commander. */
export function inboxOf({ type, stream, data }: SwarmEvent): string | null {
  if (type === "MessageQueued") return stream;
  return type === "ModelReplied" && data.isAnswer ? commanderOf(personOf(data)).id : null;
}

export function entryOf(event: Recorded<SwarmEvent>): TranscriptEntry | undefined {
  const { position, at, stream } = event;
  const body = bodyOf(event);
  return (
    body && { position, at, member: stream, inbox: inboxOf(event), reasoning: null, details: {}, ...body }
  );
}

function bodyOf(event: SwarmEvent): Body | undefined {
  const { type, data } = event;
  switch (type) {
    case "MessageQueued": {
      const { text, from, broadcast, isAnswer, task } = data;
      return { kind: "message", content: text, details: { from, broadcast, isAnswer, task } };
    }
    case "TurnStarted":
      return { kind: "prompt", content: data.prompt?.text ?? "" };
    case "ModelReplied": {
      const { content, reasoning = null, toolCalls, signature } = data;
      return { kind: "reply", content, reasoning, details: { toolCalls, signature } };
    }
    case "ToolAnswered": {
      const { content, ...details } = data;
      return { kind: "result", content, details };
    }
    default: {
      const content = stateAfter(event);
      return content ? { kind: "state", content } : undefined;
    }
  }
}

function stateAfter({ type, data }: SwarmEvent): string | undefined {
  switch (type) {
    case "MysisCreated":
      return "created";
    case "MysisStarted":
      return "running";
    case "MysisIdled":
      return "idle";
    case "MysisStopped":
      return data.reason ? `parked: ${data.reason}` : "stopped";
    case "MysisErrored":
      return `errored: ${data.error}`;
    case "MemberJoined":
      return "joined";
    case "CallHeld":
      return `waits for approval: ${data.gate}`;
    case "MemberLeft":
      return "left";
    case "MemberDeleted":
      return "deleted";
    default:
      return undefined;
  }
}

/** The first rows that together are at most `maxChars` of JSON, and always the very first. */
export function firstWithin<Row>(rows: readonly Row[], maxChars: number): Row[] {
  let left = maxChars;
  return rows.filter((row, index) => {
    left -= JSON.stringify(row).length;
    return index === 0 || left >= 0;
  });
}
