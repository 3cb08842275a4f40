import { type Refusal, refuse } from "@shoal/contracts";
import type { Numbering } from "@shoal/contracts/models/events";
import type { Branch, ThinkingSession, ThinkingStep, Thought } from "@shoal/contracts/models/thinking";

export const MAX_BRANCHES = 100;

/** All that a step needs of its session. It does not grow with the number of thoughts. */
export interface Chain {
  session: ThinkingSession;
  numbering: Numbering;
  branches: Branch[];
  /** The thoughts, oldest first, that have a number which the step refers to. */
  referred: Pick<Thought, "id" | "thoughtNumber">[];
}

/** Where a step goes, and what it points at. */
export interface Placement {
  number: number;
  prev?: string;
  revises?: string;
  branch?: Branch;
}

export function thoughtId(number: number, branchId?: string): string {
  return branchId ? `${branchId}:${number}` : String(number);
}

export function revisedNumber({ isRevision, revisesThought }: ThinkingStep): number | undefined {
  return (isRevision !== false && revisesThought) || undefined;
}

export function place(chain: Chain, step: ThinkingStep): Placement | Refusal {
  const placement = step.branchId ? onBranch(chain, step, step.branchId) : onMainChain(chain, step);
  const revised = revisedNumber(step);
  if ("refused" in placement || !revised) return placement;
  const revises = resolve(chain, revised, step.branchId);
  return revises ? { ...placement, revises } : noSuchThought(chain, "revisesThought", revised);
}

function onMainChain(chain: Chain, step: ThinkingStep): Placement {
  const { main } = chain.numbering;
  return { number: numberAfter(main, chain, step), prev: main > 0 ? thoughtId(main) : undefined };
}

function onBranch(chain: Chain, step: ThinkingStep, id: string): Placement | Refusal {
  const known = chain.branches.find((branch) => branch.id === id);
  const branch = known ?? fork(chain, step, id);
  if ("refused" in branch) return branch;
  const number = numberAfter(branch.lastNumber, chain, step);
  return {
    number,
    prev: known ? thoughtId(known.lastNumber, id) : branch.origin,
    branch: { ...branch, lastNumber: number },
  };
}

function fork(chain: Chain, { branchFromThought: from }: ThinkingStep, id: string): Branch | Refusal {
  if (!from) {
    return refuse(
      "invalid",
      "no_branch_origin",
      `branchId requires branchFromThought: the number of the thought where ${id} forks.`,
    );
  }
  if (chain.branches.length >= MAX_BRANCHES) {
    return refuse(
      "conflict",
      "too_many_branches",
      `A session holds at most ${MAX_BRANCHES} branches. Go on with one of them, or close it and start another.`,
    );
  }
  const origin = resolve(chain, from);
  if (!origin) return noSuchThought(chain, "branchFromThought", from);
  return { id, origin, fromThought: from, firstStep: chain.session.thoughtCount + 1, lastNumber: from };
}

/**
 * Some models count along each chain, others straight through the session. Either number is kept,
 * so that their later references hold. A number that repeats or skips ahead is replaced by the chain's next.
 */
function numberAfter(last: number, { numbering }: Chain, { thoughtNumber: sent = 0 }: ThinkingStep): number {
  return sent > last && sent <= numbering.highest + 1 ? sent : last + 1;
}

/** Several chains may have a thought of this number. The step's own chain wins, then the main one, then the latest. */
function resolve({ referred }: Chain, number: number, branchId?: string): string | undefined {
  const ids = referred.filter(({ thoughtNumber }) => thoughtNumber === number).map(({ id }) => id);
  return [thoughtId(number, branchId), thoughtId(number)].find((id) => ids.includes(id)) ?? ids.at(-1);
}

function noSuchThought({ numbering: { highest } }: Chain, field: string, number: number): Refusal {
  const hint =
    highest > 0
      ? `Its thoughts are numbered up to ${highest}.`
      : "This step would open a new one; pass sessionId to go on with an earlier one.";
  return refuse("invalid", "unknown_thought", `${field}: the session has no thought ${number}. ${hint}`);
}
