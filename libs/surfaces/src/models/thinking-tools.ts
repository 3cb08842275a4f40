import { type Client, clip, MAX_REPLY_CHARS, unchecked } from "@shoal/contracts";
import { exportFormat } from "@shoal/contracts/models/operations";
import type { ChainPage, SessionPage } from "@shoal/contracts/models/thinking";
import { objectOf } from "../arguments.ts";
import { errorResult, renderWithinBudget } from "../reply.ts";
import type { Tool } from "../surface.ts";
import { type Args, action, argument, tool, toolOfActions } from "../tool.ts";
import { exportChain } from "./export.ts";
import { position, pretty } from "./tool-parts.ts";

/** More than a reply can hold in any format. */
const THOUGHTS_FETCHED = 1000;

const fail: Tool["fail"] = ({ message, details }) =>
  errorResult(pretty({ error: message, status: "failed", ...details }));

const whole = { type: "integer" };

export const thinkTool: Tool = tool("think", {
  aliases: ["thoughtbox", "sequentialthinking"],
  description:
    "Work through a hard problem one step per call. A step may revise an earlier one, or branch off. Any client can resume the session with think_sessions.",
  daily: true,
  simplify: { thoughtNumber: whole, totalThoughts: whole, revisesThought: whole, branchFromThought: whole },
  describe: {
    thought: "",
    nextThoughtNeeded: "false closes the session",
    thoughtNumber: "",
    totalThoughts: "",
    revisesThought: "",
    branchFromThought: "",
    branchId: "Names the branch; send it with each of its steps",
    model: "A mental model that it applies",
    sessionId: "From the last reply",
    sessionTitle: "A new title starts a new session",
    sessionTags: "",
  },
  // Thoughtbox's clients send these. The reply is always the verbose one, and has no guide or critique.
  prepare: ({ verbose: _verbose, includeGuide: _guide, critique: _critique, ...step }) => step,
  render: (reply) => pretty(reply),
  fail,
});

function fitSessions(page: SessionPage, args: Args): string {
  return renderWithinBudget(page.count, (count) => {
    const hasMore = page.hasMore || count < page.count;
    const note = hasMore ? `Go on with offset ${argument(args, "offset", position) + count}.` : undefined;
    return pretty({ ...page, sessions: page.sessions.slice(0, count), count, hasMore, note });
  });
}

/** As many whole thoughts as fit. One that is too long for any reply is read in parts, by `offset`. */
async function fitChain(args: Args, call: Client, shape: (page: ChainPage) => object): Promise<string> {
  const { offset: _offset, format: _format, ...input } = args;
  const page = await call("think_get", unchecked({ ...input, limit: args.limit ?? THOUGHTS_FETCHED }));
  const [head, ...rest] = page.thoughts;
  if (!head) return pretty(shape(page));
  const offset = argument(args, "offset", position);
  const first = { ...head, thought: head.thought.slice(offset) };
  const render = (thoughts: ChainPage["thoughts"], nextAfter?: number, nextOffset?: number): string => {
    const note = `Cut. Go on with after ${nextAfter}${nextOffset ? ` and offset ${nextOffset}` : ""}.`;
    return pretty({
      ...shape({ ...page, thoughts }),
      nextAfter,
      nextOffset,
      ...(nextAfter !== undefined && { note }),
    });
  };
  const renderWhole = (count: number): string => {
    const lastStep = first.step + count - 1;
    return render(
      [first, ...rest.slice(0, count - 1)],
      lastStep < page.session.thoughtCount ? lastStep : undefined,
    );
  };
  if (renderWhole(1).length <= MAX_REPLY_CHARS) return renderWithinBudget(page.thoughts.length, renderWhole);
  return renderWithinBudget(first.thought.length, (chars) => {
    const part = clip(first.thought, chars);
    return render([{ ...first, thought: part }], first.step - 1, offset + part.length);
  });
}

/** `next` repeats what `prev` says, and a branch matters only on the pages that hold its thoughts. */
function lean({ session, thoughts, branches }: ChainPage): object {
  const shown = new Set(thoughts.map(({ branchId }) => branchId));
  return {
    session,
    thoughts: thoughts.map(({ next: _, revisedBy: __, ...thought }) => thought),
    branches: branches.filter(({ id }) => shown.has(id)),
  };
}

const resume = action("think_resume", (reply) => {
  const { thought, step } = reply.lastThought;
  return renderWithinBudget(thought.length, (chars) =>
    pretty({
      ...reply,
      lastThought: { ...reply.lastThought, thought: clip(thought, chars) },
      note:
        chars < thought.length ? `lastThought is cut. Read it with get and after ${step - 1}.` : undefined,
    }),
  );
});

/** Exports what fits of the chain, which only the tool can tell. */
function exportFitting(args: Args, call: Client): Promise<string> {
  const format = argument(args, "format", exportFormat);
  return fitChain(args, call, (page) => ({
    sessionId: page.session.id,
    format,
    content: exportChain(page, format),
  }));
}

export const thinkSessionsTool: Tool = toolOfActions({
  name: "think_sessions",
  aliases: ["session"],
  description:
    "Find and read the saved chains of think, from any client: list, search, get, export. After resume, your next think call continues that chain.",
  actions: {
    list: action("think_list", fitSessions),
    search: action("think_search", fitSessions),
    get: { operation: "think_get", run: (args, call) => fitChain(args, call, lean) },
    resume,
    export: { operation: "think_export", run: exportFitting },
  },
  describe: {
    sessionId: "For get, resume, export",
    query: "For search: words that must all occur",
    format: "For export",
    tags: "For list: any of them",
    after: "For get, export: start after this step",
  },
  // The nested arguments are declared too, so that the gateway parses those that arrive as strings.
  nested: {
    ...objectOf({
      tags: { type: "array", items: { type: "string" } },
      limit: whole,
      offset: whole,
      after: whole,
    }),
    additionalProperties: {},
    description: "The same arguments, nested",
  },
  fail,
});
