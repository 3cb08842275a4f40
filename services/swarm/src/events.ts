import { newTraceId } from "@shoal/bus";
import type { SwarmEvent } from "@shoal/contracts/swarm/events";
import type { EventTypes, Origin } from "@shoal/event-store";

export const eventTypes: EventTypes<SwarmEvent> = {
  MysisCreated: {},
  MysisConfigured: {},
  MysisStarted: {},
  MysisIdled: {},
  MysisStopped: {},
  MysisErrored: {},
  MemberJoined: {},
  MemberSeen: {},
  KeyReplaced: {},
  GuestArrived: {},
  FilesReserved: {},
  FilesReleased: {},
  MemberLeft: {},
  MemberDeleted: {},
  Erased: { erases: true },
  MessageQueued: {},
  BroadcastSent: {},
  InboxRead: {},
  RunClaimed: {},
  TurnStarted: {},
  ModelReplied: {},
  ToolAnswered: {},
  CallHeld: {},
  CallReleased: {},
  BudgetRenewed: {},
  CommanderCaughtUp: {},
  SpendingCarriedOver: {},
  SwarmBudgetRenewed: {},
  TaskPosted: {},
  TaskClaimed: {},
  TaskReleased: {},
  TaskCompleted: {},
  TaskCancelled: {},
  TaskEdited: {},
  TaskCommented: {},
  TaskLapsed: {},
  TaskDue: {},
  TaskRefused: {},
  TaskReopened: {},
};

type EventOf<Type extends SwarmEvent["type"]> = Extract<SwarmEvent, { type: Type }>;

export function fact<Type extends SwarmEvent["type"]>(
  type: Type,
  stream: string,
  data: EventOf<Type>["data"],
): EventOf<Type> {
  return { type, stream, data } as EventOf<Type>;
}

/** The origin of a command that no request asked for. */
export function systemOrigin(space: string, actor = "system"): Origin {
  return { space, actor, traceId: newTraceId() };
}
