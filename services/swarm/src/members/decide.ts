import { CANCELLED_RESULT } from "@shoal/agent/messages";
import { OWNER_PERSON, type Refusal, refuse } from "@shoal/contracts";
import {
  type Budget,
  COMMANDER,
  type MysisSettings,
  type Sender,
  SHOAL,
  type SwarmEvent,
  WHOLE_SWARM,
  type WriterScopes,
} from "@shoal/contracts/swarm/events";
import type { Decision } from "@shoal/event-store";
import { fact } from "../events.ts";
import { notify, notifyCommander } from "../messages/mail.ts";
import { type Budgets, spentBudget } from "./budget.ts";
import { anothersMember, covers } from "./clearance.ts";
import { personOfCommander } from "./commanders.ts";
import {
  belongsTo,
  guestIdOf,
  isMysis,
  isPresent,
  type Member,
  type Mysis,
  nameKey,
  senderOf,
} from "./member.ts";

/** The result is the member. */
type MemberDecision = Decision<SwarmEvent, Sender>;

export interface NewMember {
  id: string;
  name: string;
  maxMyses: number;
}

export interface Joined extends Sender {
  keyNumber: number;
  unread: number;
}

/** A member with the ids of the tasks that it holds. */
export interface Holder {
  member: Member | undefined;
  claims: readonly string[];
}

export function unknownMember(reference: string): Refusal {
  return refuse(
    "not_found",
    "mysis_not_found",
    `mysis not found: ${reference}. List the swarm for its names and ids.`,
  );
}

/** What decides whether a name and a place are free. */
export interface Vacancy {
  roster: readonly Member[];
  namesakes: readonly Member[];
}

export function decideCreate(
  { roster, namesakes }: Vacancy,
  input: NewMember & { settings: MysisSettings },
): MemberDecision {
  const { id, name, settings } = input;
  return (
    refuseNewMember(roster, input) ??
    refuseKeptName(namesakes[0]) ?? {
      events: [fact("MysisCreated", id, { name, settings })],
      result: { id, name },
    }
  );
}

/** Two sessions are never one member: whoever joins under a name retires the key of the one before. */
export function decideJoin(
  { roster, namesakes }: Vacancy,
  input: NewMember & { tokenId: string; person?: string },
): Decision<SwarmEvent, Joined> {
  const earlier = namesakes.find(
    ({ tokenId, id }) => tokenId === input.tokenId && id !== nameKey(input.name),
  );
  const { id, name } = earlier ?? input;
  if (!earlier && isReserved(name)) return nameTaken(name);
  const isBack = earlier && isPresent(earlier);
  const rival = earlier ? undefined : namesakes.find((member) => !belongsTo(member, input.tokenId));
  const refusal = !isBack && (refuseNewMember(roster, input) ?? refuseKeptName(rival));
  if (refusal) return refusal;
  return {
    events: [
      ...(isBack ? [] : [fact("MemberJoined", id, { name, tokenId: input.tokenId, person: input.person })]),
      ...(earlier ? [fact("KeyReplaced", id, {})] : []),
    ],
    result: { id, name, keyNumber: earlier ? earlier.keyNumber + 1 : 0, unread: earlier?.unread ?? 0 },
  };
}

/** A guest has its token's name, with a mark of its own if that name could send it another's mail. */
export function guestOf(tokenId: string, name: string, namesakes: readonly Member[]): Sender {
  const isFree = !isReserved(name) && namesakes.every((member) => belongsTo(member, tokenId));
  return { id: guestIdOf(tokenId), name: isFree ? name : `${name} (token ${tokenId.slice(-8)})` };
}

/** A use of its key keeps a member in the swarm, or brings it back. */
export function decideSeen(
  { roster, member }: { roster: readonly Member[]; member: Member | undefined },
  { id, maxMyses }: Omit<NewMember, "name">,
): MemberDecision {
  if (!member?.tokenId || member.state === "deleted") return unknownMember(id);
  if (isPresent(member)) return changed(member, fact("MemberSeen", id, {}));
  const { name, tokenId } = member;
  return (
    refuseNewMember(roster, { id, name, maxMyses }) ??
    changed(member, fact("MemberJoined", id, { name, tokenId }))
  );
}

/** Mail shows its sender by name, so `[Commander]` would pass for the commander. */
function isReserved(name: string): boolean {
  const letters = nameKey(name.normalize("NFKD")).replace(/[^a-z\d]/g, "");
  return letters === COMMANDER || namesCommander(name) || letters === SHOAL.name;
}

function namesCommander(name: string): boolean {
  return personOfCommander(nameKey(name), OWNER_PERSON) !== undefined;
}

function nameTaken(name: string): Refusal {
  return refuse("conflict", "name_taken", `The name ${name} is taken. Choose another.`);
}

/** Mail and assignments go by name, so a guest, or a member that has left, keeps its own. */
function refuseKeptName(holder: Member | undefined): Refusal | undefined {
  if (!holder) return undefined;
  return refuse(
    "conflict",
    "name_taken",
    `The name ${holder.name} is taken. Choose another, or have the commander free it: shoal swarm delete ${holder.id}`,
  );
}

function refuseNewMember(roster: readonly Member[], { name, maxMyses }: NewMember): Refusal | undefined {
  const key = nameKey(name);
  if (namesCommander(name) || roster.some((member) => member.nameKey === key || member.id === key))
    return nameTaken(name);
  if (roster.length >= maxMyses)
    return refuse(
      "conflict",
      "swarm_full",
      `max myses (${maxMyses}) reached. Delete one, or raise swarm.maxMyses.`,
    );
  return undefined;
}

export function decideLeave({ member, claims }: Holder, silentSince: number): Decision<SwarmEvent, null> {
  if (!member || !isPresent(member) || member.activeAt >= silentSince) return { events: [], result: null };
  const told = claims.flatMap((task) =>
    notify(member, `Your claim on task ${task} ended, since you fell silent.`, task),
  );
  return {
    events: [
      fact("MemberLeft", member.id, {}),
      ...told,
      ...releaseClaims(member, claims, `${member.name} has left.`),
    ],
    result: null,
  };
}

/** Claims end with their member, and the commander is told which. */
export function releaseClaims(member: Member, claims: readonly string[], why: string): SwarmEvent[] {
  if (claims.length === 0) return [];
  return [
    ...claims.map((task) => fact("TaskReleased", task, { by: SHOAL })),
    notifyCommander(member, `${why} Its tasks are open again: ${claims.join(", ")}.`),
  ];
}

/** Runs `decide` if the reference names a hosted mysis. */
export function ifMysis(
  member: Member | undefined,
  reference: string,
  decide: (mysis: Mysis) => MemberDecision,
): MemberDecision {
  if (!member || member.state === "deleted") return unknownMember(reference);
  if (isMysis(member)) return decide(member);
  return refuse("conflict", "not_hosted", `${member.name} is an outside member, which Shoal does not run.`);
}

export function decideConfigure(mysis: Mysis, changes: Partial<MysisSettings>): MemberDecision {
  const budget = { ...mysis.settings.budget, ...changes.budget };
  return changed(
    mysis,
    fact("MysisConfigured", mysis.id, { settings: { ...mysis.settings, ...changes, budget } }),
  );
}

export function decideStart(mysis: Mysis, spentBySwarm: Budget, budgets: Budgets): MemberDecision {
  if (mysis.state === "running") return refuse("conflict", "already_running", "mysis already running");
  const spent = spentBudget({ ...mysis, spentTurns: 0, spentTokens: 0 }, spentBySwarm, budgets);
  if (spent) return refuse("conflict", "budget_spent", spent);
  return changed(
    mysis,
    fact("BudgetRenewed", mysis.id, { ownOnly: true }),
    fact("MysisStarted", mysis.id, { by: "operator" }),
  );
}

export function decideStop(mysis: Mysis): MemberDecision {
  // Stopping one that a budget parked keeps a renewal from starting it.
  if (mysis.state === "stopped" && !mysis.reason) return changed(mysis);
  return changed(mysis, ...cancelOpenCalls(mysis), fact("MysisStopped", mysis.id, {}));
}

export interface Operator {
  person: string;
  isAdmin: boolean;
}

export function refuseUnlessOperator(member: Member, { person, isAdmin }: Operator): Refusal | undefined {
  return isAdmin || member.person === person ? undefined : anothersMember(member);
}

export interface Deletion extends Operator {
  mysis: string;
  tokenId: string;
  isCommander: boolean;
}

export function decideDelete({ member, claims }: Holder, deletion: Deletion): MemberDecision {
  const { mysis, tokenId, isCommander } = deletion;
  if (!member || member.state === "deleted") return unknownMember(mysis);
  const refusal = refuseUnlessOperator(member, deletion);
  if (refusal) return refusal;
  // A deletion frees the name, which the caller could then take.
  if (!isCommander && !member.settings && !belongsTo(member, tokenId))
    return refuse(
      "forbidden",
      "commander_only",
      `${member.name} came with another token, so only the commander may delete it.`,
    );
  return changed(
    member,
    ...cancelOpenCalls(member),
    fact("MemberDeleted", member.id, { spendingStays: true }),
    ...releaseClaims(member, claims, `${member.name} was deleted.`),
  );
}

export function decideErase({ member, claims }: Holder, id: string): Decision<SwarmEvent, { id: string }> {
  const events = member
    ? [...withdrawGate(member), ...releaseClaims(member, claims, "A member was erased.")]
    : [];
  if (member?.sharedTurns || member?.sharedTokens)
    events.push(
      fact("SpendingCarriedOver", WHOLE_SWARM, { turns: member.sharedTurns, tokens: member.sharedTokens }),
    );
  return { events: [...events, fact("Erased", id, {})], result: { id } };
}

export function decideRenew(
  spenders: readonly Member[],
  { scopes }: { scopes: WriterScopes },
): Decision<SwarmEvent, { started: string[] }> {
  const myses = spenders.filter((member) => covers(scopes, member.scopes));
  const parked = myses.filter(({ state, reason }) => state === "stopped" && reason);
  return {
    events: [
      ...myses.map(({ id }) => fact("BudgetRenewed", id, {})),
      // The scopes of an erased mysis are not known any more, so it takes a token that holds them all.
      ...(scopes ? [] : [fact("SwarmBudgetRenewed", WHOLE_SWARM, {})]),
      ...parked.map(({ id }) => fact("MysisStarted", id, { by: "operator" })),
    ],
    result: { started: parked.map(({ name }) => name) },
  };
}

/** A run never ends with a call that has no result, or with a gate that nothing waits behind. */
export function cancelOpenCalls(member: Member): SwarmEvent[] {
  const results = (member.turn?.openCalls ?? []).map((call) =>
    fact("ToolAnswered", member.id, {
      callId: call.id,
      tool: call.name,
      content: CANCELLED_RESULT,
      isError: true,
    }),
  );
  return [...withdrawGate(member), ...results];
}

export function withdrawGate({ turn }: Member): SwarmEvent[] {
  if (!turn?.held || turn.held.isReleased) return [];
  return [fact("TaskRefused", turn.held.gate, { by: SHOAL, notes: "The call was cancelled." })];
}

function changed(member: Member, ...events: SwarmEvent[]): MemberDecision {
  return { events, result: senderOf(member) };
}
