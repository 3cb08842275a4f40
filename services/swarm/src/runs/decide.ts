import type { Config } from "@shoal/config";
import { refuse } from "@shoal/contracts";
import { type Budget, COMMANDER, type SwarmEvent } from "@shoal/contracts/swarm/events";
import { writtenBy } from "@shoal/contracts/swarm/scopes";
import type { Decision } from "@shoal/event-store";
import { fact } from "../events.ts";
import { type Budgets, spentBudget } from "../members/budget.ts";
import { covers } from "../members/clearance.ts";
import { cancelOpenCalls, releaseClaims, withdrawGate } from "../members/decide.ts";
import { isMysis, type Member, type Mysis, senderOf } from "../members/member.ts";
import { deliver, notify, notifyCommander } from "../messages/mail.ts";

type DataOf<Type> = Extract<SwarmEvent, { type: Type }>["data"];

/** One step of a run, to be recorded. */
export type Report =
  | { kind: "turn"; prompt: DataOf<"TurnStarted">["prompt"] }
  | { kind: "reply"; reply: Omit<DataOf<"ModelReplied">, "isAnswer" | "provider"> }
  | { kind: "result"; result: DataOf<"ToolAnswered"> }
  | { kind: "hold"; gate: string; tool: string; arguments: string }
  | { kind: "release" }
  | { kind: "error"; error: string };

export interface ClaimRun {
  id: string;
  run: number;
  runner: string;
}

export interface Progress {
  id: string;
  run: number;
  report: Report;
  rules: Budgets & Pick<Config["swarm"], "maxNudges">;
}

export interface RunState {
  member: Member | undefined;
  spentBySwarm: Budget;
  /** Turns that other myses may begin in the same commit. */
  turnsAhead: number;
  /** Loaded for a report that ends a turn: the members that wait for its answer. */
  askers?: readonly (Member | undefined)[];
  /** Loaded for an error: the tasks that it holds. */
  claims?: readonly string[];
}

/** On `retry` nothing was recorded: the run reads its inbox again, and repeats the report. */
export type NextStep = "continue" | "retry" | "end";

export const SUPERSEDED = "run_superseded";
const superseded = refuse("conflict", SUPERSEDED, "This run of the mysis is over.");

/** Of the replicas that saw the same run without a live runner, one gets the next. */
export function decideClaim(
  member: Member | undefined,
  { id, run, runner }: ClaimRun,
): Decision<SwarmEvent, number> {
  if (member?.state !== "running" || member.run !== run) return superseded;
  return { events: [fact("RunClaimed", id, { runner })], result: run + 1 };
}

export function decideProgress(
  state: RunState,
  { id, run, report, rules }: Progress,
): Decision<SwarmEvent, NextStep> {
  const { member, spentBySwarm, askers = [], claims = [] } = state;
  if (!member?.runner || member.run !== run || !isMysis(member)) return superseded;
  switch (report.kind) {
    case "turn":
      return beginTurn(member, state, report.prompt, rules);
    case "reply": {
      const { reply } = report;
      const recipients = reply.toolCalls ? [] : answerGoesTo(member, askers);
      const answer = {
        from: senderOf(member),
        text: reply.content,
        broadcast: false,
        isAnswer: true,
      } as const;
      return continueWith(
        fact("ModelReplied", id, {
          ...reply,
          isAnswer: recipients.includes(COMMANDER),
          person: member.settings.grant.person,
          provider: member.settings.provider,
        }),
        ...recipients.flatMap((to) => (to === COMMANDER ? [] : deliver(to, answer))),
      );
    }
    case "hold":
      return continueWith(
        fact("TaskPosted", report.gate, {
          by: senderOf(member),
          scopes: writtenBy(member.person, member.scopes),
          gate: "call",
          title: `${member.name} asks to call ${report.tool}`,
          notes: report.arguments,
          priority: 0,
          dependsOn: [],
        }),
        fact("CallHeld", id, { gate: report.gate }),
      );
    case "release":
      return continueWith(fact("CallReleased", id, {}));
    case "result": {
      // A result for a call that is still held is its refusal, or says that the tool is gone.
      const answered = [...withdrawGate(member), fact("ToolAnswered", id, report.result)];
      // After the last result comes a model call, which is what costs tokens.
      const reason =
        member.turn?.openCalls.length === 1 && spentBudget(member, spentBySwarm, rules, ["tokens"]);
      return reason ? endWith(...answered, ...park(member, reason)) : continueWith(...answered);
    }
    case "error": {
      const failed = `${member.name} failed.`;
      return endWith(
        ...cancelOpenCalls(member),
        fact("MysisErrored", id, { error: report.error }),
        notifyCommander(member, `${failed} shoal swarm status says why.`),
        ...releaseClaims(member, claims, failed),
        ...askers.flatMap((asker) =>
          asker && !isMysis(asker) ? notify(asker, `${failed} It has not answered you.`) : [],
        ),
      );
    }
  }
}

/** An answer that cannot go to its asker goes to the commander. */
function answerGoesTo(mysis: Mysis, members: readonly (Member | undefined)[]): (Member | typeof COMMANDER)[] {
  const recipients = (mysis.turn?.askers ?? []).map(({ id, broadcast }) => {
    const asker = members.find((member) => member?.id === id);
    if (!asker || asker.state === "deleted") return COMMANDER;
    // To a mysis an answer is an order like any message. Answers to its broadcast would only wake it again and again.
    return isMysis(asker) && (broadcast || !covers(mysis.scopes, asker.scopes)) ? COMMANDER : asker;
  });
  return [...new Set(recipients)];
}

function park(mysis: Mysis, reason: string): SwarmEvent[] {
  return [
    fact("MysisStopped", mysis.id, { reason }),
    notifyCommander(mysis, `${mysis.name} is parked. ${reason}`),
  ];
}

function beginTurn(
  mysis: Mysis,
  { spentBySwarm, turnsAhead }: RunState,
  prompt: DataOf<"TurnStarted">["prompt"],
  rules: Progress["rules"],
): Decision<SwarmEvent, NextStep> {
  const retry = { events: [], result: "retry" } as const;
  if (!prompt && mysis.unread > 0) return retry;
  if (!prompt && (mysis.outOfWork || mysis.nudges >= rules.maxNudges))
    return endWith(fact("MysisIdled", mysis.id, {}));
  const reason = spentBudget(mysis, spentBySwarm, rules);
  if (reason) return endWith(...park(mysis, reason));
  if (spentBySwarm.turns + turnsAhead >= rules.swarmBudget.turns) return retry;
  return continueWith(fact("TurnStarted", mysis.id, { prompt }));
}

function continueWith(...events: SwarmEvent[]): Decision<SwarmEvent, NextStep> {
  return { events, result: "continue" };
}

function endWith(...events: SwarmEvent[]): Decision<SwarmEvent, NextStep> {
  return { events, result: "end" };
}
