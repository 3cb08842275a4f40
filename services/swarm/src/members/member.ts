import { personOf, type Recorded } from "@shoal/contracts";
import {
  type Budget,
  COMMANDER,
  hasLapsed,
  type MysisSettings,
  type Reservation,
  type Sender,
  type SwarmEvent,
} from "@shoal/contracts/swarm/events";
import { outsideTheSwarm, personScope } from "@shoal/contracts/swarm/scopes";
import type { members } from "./tables.ts";

export type Member = Omit<typeof members.$inferSelect, "space">;
export type Mysis = Member & { settings: MysisSettings };

export const NO_TASK_READY = "No task is ready.";

/** Names are compared without case. */
export function nameKey(name: string): string {
  return name.normalize().toLowerCase();
}

export function isMysis(member: Member): member is Mysis {
  return member.settings !== null;
}

/** What the writer of a text must hold for the member to be shown it. Anyone may write to an outside member. */
export function needsOf(member: Member): string[] {
  return isMysis(member) ? [...member.scopes, personScope(member.person)] : [];
}

export function isPresent({ state }: Member): boolean {
  return state !== "left" && state !== "deleted" && state !== "guest";
}

export function guestIdOf(tokenId: string): string {
  return `token:${tokenId.toLowerCase()}`;
}

/** Whether it is an outside member that joined with this token, or the token's guest. */
export function belongsTo({ id, tokenId: joinedWith }: Member, tokenId: string): boolean {
  return joinedWith === tokenId || id === guestIdOf(tokenId);
}

export function acceptsMessages({ state }: Member): boolean {
  return state === "idle" || state === "running" || state === "guest";
}

export function senderOf({ id, name }: Member): Sender {
  return { id, name };
}

export function spentBy({ spentTurns, spentTokens }: Member): Budget {
  return { turns: spentTurns, tokens: spentTokens };
}

export function reservationsOf({ reservations }: Member, now: number): Reservation[] {
  return reservations.filter(({ until }) => !hasLapsed(until, now));
}

const NOTHING_SHARED = { sharedTurns: 0, sharedTokens: 0 };

export function evolve(member: Member | undefined, event: Recorded<SwarmEvent>): Member | undefined {
  if (event.type === "Erased") return undefined;
  const current = member ?? newcomer(event);
  return current && { ...current, ...changes(current, event) };
}

function newcomer({ type, data, stream, position, at }: Recorded<SwarmEvent>): Member | undefined {
  if (type !== "MysisCreated" && type !== "MemberJoined" && type !== "GuestArrived") return undefined;
  return {
    id: stream,
    position,
    name: data.name,
    nameKey: nameKey(data.name),
    person: personOf(type === "MysisCreated" ? data.settings.grant : data),
    state: "idle",
    reason: null,
    settings: null,
    tokenId: null,
    keyNumber: 0,
    scopes: [],
    run: 0,
    runner: null,
    turn: null,
    nudges: 0,
    outOfWork: false,
    offers: [],
    reservations: [],
    unread: 0,
    readThrough: 0,
    spentTurns: 0,
    spentTokens: 0,
    sharedTurns: 0,
    sharedTokens: 0,
    turns: 0,
    inputTokens: 0,
    outputTokens: 0,
    createdAt: at,
    activeAt: at,
  };
}

/** An event that clears `runner` ends the run, whose later reports are refused. The next run resumes its open turn. */
function changes(member: Member, { type, data, at }: Recorded<SwarmEvent>): Partial<Member> {
  const { turn } = member;
  switch (type) {
    case "MysisCreated":
    case "MysisConfigured": {
      const scopes = [...new Set([...member.scopes, ...outsideTheSwarm(data.settings.grant.scopes)])];
      return { settings: data.settings, scopes, runner: null };
    }
    case "MysisStarted":
      return { state: "running", reason: null, nudges: 0, outOfWork: false };
    case "MysisIdled":
      return { state: "idle", runner: null, turn: null };
    case "MysisStopped":
      return { state: "stopped", runner: null, reason: data.reason ?? null };
    case "MysisErrored":
      return { state: "errored", runner: null, reason: data.error, reservations: [] };
    case "MemberJoined":
      return { state: "running", tokenId: data.tokenId, activeAt: at };
    case "MemberSeen":
      return { activeAt: at };
    case "KeyReplaced":
      return { keyNumber: member.keyNumber + 1, activeAt: at };
    case "GuestArrived":
      return { state: "guest", name: data.name, nameKey: nameKey(data.name) };
    case "MemberLeft":
      return { state: "left", reservations: [] };
    case "MemberDeleted":
      return { state: "deleted", runner: null, reservations: [], ...(!data.spendingStays && NOTHING_SHARED) };
    case "FilesReserved": {
      const reserved = data.paths.map((path) => ({ repo: data.repo, path, until: data.until }));
      return { reservations: [...without(reservationsOf(member, at), reserved), ...reserved] };
    }
    case "FilesReleased":
      return { reservations: without(member.reservations, data.released) };
    case "MessageQueued":
      return { unread: member.unread + 1, offers: data.offers ?? member.offers };
    case "InboxRead":
      return afterReading(member, data);
    case "RunClaimed":
      return { run: member.run + 1, runner: data.runner };
    case "TurnStarted":
      return {
        ...(data.prompt && afterReading(member, data.prompt)),
        turn: {
          askers: data.prompt ? (data.prompt.askers ?? [{ id: COMMANDER }]) : [],
          modelCalls: 0,
          openCalls: [],
        },
        // A notice that it does not act on is no reason to nudge it.
        outOfWork: data.prompt?.askers?.length === 0,
        sharedTurns: member.sharedTurns + 1,
        nudges: data.prompt ? 0 : member.nudges + 1,
        spentTurns: member.spentTurns + 1,
        turns: member.turns + 1,
      };
    case "ModelReplied": {
      const { inputTokens, outputTokens } = data.usage;
      const openCalls = data.toolCalls?.map(({ id, name }) => ({ id, name }));
      return {
        turn: turn && openCalls ? { ...turn, modelCalls: turn.modelCalls + 1, openCalls } : null,
        spentTokens: member.spentTokens + inputTokens + outputTokens,
        sharedTokens: member.sharedTokens + inputTokens + outputTokens,
        inputTokens: member.inputTokens + inputTokens,
        outputTokens: member.outputTokens + outputTokens,
        activeAt: at,
      };
    }
    case "CallHeld":
      return { turn: turn && { ...turn, held: { gate: data.gate, isReleased: false } } };
    case "CallReleased":
      return { turn: turn?.held ? { ...turn, held: { ...turn.held, isReleased: true } } : turn };
    case "ToolAnswered":
      return {
        turn: turn && {
          ...turn,
          held: undefined,
          openCalls: turn.openCalls.filter(({ id }) => id !== data.callId),
        },
        outOfWork: data.tool === "zoea_tasks" && showsEmptyBoard(data),
      };
    case "BudgetRenewed":
      return { spentTurns: 0, spentTokens: 0, ...(!data.ownOnly && NOTHING_SHARED) };
    default:
      return {};
  }
}

function showsEmptyBoard({ content, isError }: { content: string; isError: boolean }): boolean {
  return isError ? content.includes(NO_TASK_READY) : content === JSON.stringify({ tasks: [] });
}

function without(held: readonly Reservation[], gone: readonly Omit<Reservation, "until">[]): Reservation[] {
  return held.filter(({ repo, path }) => !gone.some((each) => each.repo === repo && each.path === path));
}

function afterReading(
  { unread }: Member,
  { through, count }: { through: number; count: number },
): Partial<Member> {
  return { unread: unread - count, readThrough: through };
}
