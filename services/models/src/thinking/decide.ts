import { clip, type Refusal, refuse } from "@shoal/contracts";
import type { ClientEvent, CurrentSession, SessionEvent } from "@shoal/contracts/models/events";
import type { StepReply, ThinkingSession, ThinkingStep, Thought } from "@shoal/contracts/models/thinking";
import type { Decision } from "@shoal/event-store";
import { type Chain, type Placement, place, revisedNumber, thoughtId } from "./chain.ts";

const DEFAULT_TITLE_CHARS = 80;

export type ThinkingEvent = SessionEvent | ClientEvent;

/** What a command is about: the session that it names, else its client's current one. */
export interface Target {
  /** The person who asks, unless it is the owner. Another's session is not loaded. */
  author?: string;
  /** An admin erases any session that they can name. */
  anyAuthor?: boolean;
  /** The stream of the MCP client. Plain HTTP callers cannot be told apart, so they have none. */
  client?: string;
  sessionId?: string;
  /** The thought numbers that the command refers to. */
  numbers?: number[];
}

export interface Think extends Target {
  step: ThinkingStep;
  /** Used if the step opens a session. */
  freshId: string;
  /** How many credentials were taken out of the step. */
  masked?: number;
}

export interface ThinkingState {
  current?: CurrentSession;
  chain?: Chain;
}

export function think(state: ThinkingState, command: Think, now: number): Decision<ThinkingEvent, StepReply> {
  const { step, sessionId } = command;
  if (sessionId && !state.chain) return unknownSession(sessionId);
  const at = new Date(now).toISOString();
  const chain =
    state.chain && (sessionId || continuesCurrent(state, step)) ? state.chain : openChain(command, at);
  const placement = place(chain, step);
  if ("refused" in placement) return placement;

  const thought = thoughtOf(step, placement, chain.session.thoughtCount + 1, at);
  const { branch, number } = placement;
  const branches = [...new Set([...chain.branches, ...(branch ? [branch] : [])].map(({ id }) => id))];
  const session = sessionAfter(chain.session, thought, branches.length);
  const numbering = {
    main: branch ? chain.numbering.main : number,
    highest: Math.max(chain.numbering.highest, number),
  };
  return {
    events: [
      { type: "ThoughtRecorded", stream: session.id, data: { session, numbering, thought, branch } },
      ...moveClient(state, command, { sessionId: session.id, finished: session.closed }),
    ],
    result: {
      thoughtNumber: number,
      totalThoughts: thought.totalThoughts,
      nextThoughtNeeded: step.nextThoughtNeeded,
      branches,
      thoughtHistoryLength: session.thoughtCount,
      ...(session.closed
        ? { sessionId: null, sessionClosed: true, closedSessionId: session.id }
        : { sessionId: session.id }),
      note: noteOn(command, thought),
    },
  };
}

export function resume(
  state: ThinkingState,
  command: Target & { sessionId: string },
  now: number,
): Decision<ThinkingEvent, null> {
  const { sessionId } = command;
  if (!state.chain) return unknownSession(sessionId);
  const session = { ...state.chain.session, closed: false, lastAccessedAt: new Date(now).toISOString() };
  return {
    events: [
      { type: "SessionResumed", stream: sessionId, data: { session, numbering: state.chain.numbering } },
      ...moveClient(state, command, { sessionId, finished: false }),
    ],
    result: null,
  };
}

export function erase(
  { chain }: ThinkingState,
  { sessionId }: Target & { sessionId: string },
): Decision<ThinkingEvent, null> {
  if (!chain) return unknownSession(sessionId);
  return {
    events: [{ type: "SessionErased", stream: sessionId, data: { author: chain.session.author } }],
    result: null,
  };
}

export function unknownSession(id: string): Refusal {
  return refuse(
    "not_found",
    "unknown_session",
    `Session not found: ${clip(id, 100)}. think_sessions lists those that exist.`,
  );
}

/** Whether a step that names no session belongs to its client's current one. */
function continuesCurrent({ current, chain }: ThinkingState, step: ThinkingStep): boolean {
  const startsOver = step.thoughtNumber === 1;
  const refersBack = Boolean(revisedNumber(step) || step.branchId) && !startsOver;
  if (refersBack) return true;
  if (step.sessionTitle && step.sessionTitle !== chain?.session.title) return false;
  if (!current?.finished && !chain?.session.closed) return true;
  // Models call themselves done, and then find that they need more thoughts.
  return Boolean(step.needsMoreThoughts && step.thoughtNumber) && !startsOver;
}

function openChain({ step, freshId, author }: Think, at: string): Chain {
  const [firstLine = ""] = step.thought.trim().split(/[\r\n]/, 1);
  const session: ThinkingSession = {
    id: freshId,
    title: step.sessionTitle || clip(firstLine, DEFAULT_TITLE_CHARS),
    author,
    tags: [...new Set(step.sessionTags)],
    thoughtCount: 0,
    branchCount: 0,
    models: [],
    closed: false,
    createdAt: at,
    updatedAt: at,
    lastAccessedAt: at,
  };
  return { session, numbering: { main: 0, highest: 0 }, branches: [], referred: [] };
}

function thoughtOf(
  step: ThinkingStep,
  { number, prev, revises, branch }: Placement,
  stepNumber: number,
  at: string,
): Thought {
  return {
    id: thoughtId(number, branch?.id),
    step: stepNumber,
    thoughtNumber: number,
    thought: step.thought,
    totalThoughts: Math.max(number, step.thoughtNumber ?? 0, step.totalThoughts ?? 0),
    nextThoughtNeeded: step.nextThoughtNeeded,
    needsMoreThoughts: step.needsMoreThoughts || undefined,
    model: step.model || undefined,
    prev,
    isRevision: step.isRevision || Boolean(revises) || undefined,
    revisesThought: revisedNumber(step),
    revises,
    branchId: branch?.id,
    branchFromThought: branch?.fromThought,
    timestamp: at,
  };
}

function sessionAfter(session: ThinkingSession, thought: Thought, branchCount: number): ThinkingSession {
  const { model, timestamp } = thought;
  return {
    ...session,
    thoughtCount: thought.step,
    branchCount,
    models: model ? [...new Set([...session.models, model])] : session.models,
    closed: !thought.nextThoughtNeeded,
    updatedAt: timestamp,
    lastAccessedAt: timestamp,
  };
}

function moveClient(
  { current }: ThinkingState,
  { client, author }: Target,
  next: CurrentSession,
): ClientEvent[] {
  const stays = current?.sessionId === next.sessionId && current.finished === next.finished;
  return client && !stays ? [{ type: "ClientSeated", stream: client, data: { author, ...next } }] : [];
}

function noteOn({ step, masked }: Think, stored: Thought): string | undefined {
  const { thoughtNumber: sent, branchId, branchFromThought } = step;
  const renumbered = sent && sent !== stored.thoughtNumber;
  const notes = [
    renumbered && `Stored as thought ${stored.thoughtNumber}, the next on its chain, not ${sent}.`,
    renumbered &&
      stored.step === 1 &&
      "This opened a new session; pass sessionId to go on with an earlier one.",
    branchFromThought && !branchId && "Stored on the main chain: a branch needs a branchId.",
    masked && `Credentials masked: ${masked}.`,
  ];
  return notes.filter(Boolean).join(" ") || undefined;
}
