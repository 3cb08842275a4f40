import { type AgentTool, type RunOptions, type ToolOutcome, UNKNOWN_OUTCOME } from "@shoal/agent";
import { storable } from "@shoal/contracts";
import { stringifyExact } from "@shoal/mcp-transport/exact-json";
import type { SwarmContext } from "../context.ts";
import { Credentials } from "../credentials.ts";
import type { Mysis } from "../members/member.ts";
import { tasksById } from "../tasks/queries.ts";
import { newTaskId, type Task } from "../tasks/task.ts";
import { NOTES_CHARS } from "../tasks/view.ts";
import { TOPICS } from "../wakeups.ts";
import type { Report } from "./decide.ts";
import { heldBy } from "./held-tools.ts";

const WAIT_SECONDS = 3600;

interface RunControls {
  signal: AbortSignal;
  record(report: Report): Promise<unknown>;
  /** Runs a wait during which no call is under way, and which does not count as time of the turn. */
  pause<Result>(wait: () => Promise<Result>): Promise<Result>;
}

/** Holds a mysis's calls to the marked tools behind a gate each, until the commander decides. */
export class Approvals {
  readonly #credentials: Credentials;
  /** The call that was held when the run before ended. */
  #resumed?: { tool?: string; gate: string; isReleased: boolean };

  constructor(
    private readonly context: SwarmContext,
    private readonly space: string,
    private readonly mysis: Mysis,
    private readonly run: RunControls,
  ) {
    this.#credentials = new Credentials(context.secret, space);
    this.#resumed = mysis.turn?.held && { ...mysis.turn.held, tool: mysis.turn.openCalls[0]?.name };
  }

  /** After a restart, the held tool's server may not be up yet. So the tools are listed only once the call is decided. */
  async untilResumedCallIsDecided(): Promise<void> {
    if (this.#resumed) await this.verdictOn(this.#resumed.gate);
  }

  guard(tools: readonly AgentTool[]): AgentTool[] {
    const patterns = [
      ...this.context.latestConfig().swarm.heldTools,
      ...(this.mysis.settings.heldTools ?? []),
    ];
    const names = tools.map(({ name }) => name);
    const marked = patterns.flatMap((pattern) => heldBy(pattern, names));
    if (!tools.some(({ name }) => name === this.#resumed?.tool)) this.#resumed = undefined;
    return tools.map((tool) =>
      marked.includes(tool.name) || tool.name === this.#resumed?.tool
        ? // The log says whether a held call may have run, so the turn can always hand it over again.
          { ...tool, repeatable: true, run: (args, options) => this.runOnceApproved(tool, args, options) }
        : tool,
    );
  }

  private async runOnceApproved(
    tool: AgentTool,
    args: Record<string, unknown>,
    options: RunOptions,
  ): Promise<ToolOutcome> {
    const resumed = this.#resumed;
    this.#resumed = undefined;
    if (resumed?.isReleased) return tool.repeatable ? tool.run(args, options) : failed(UNKNOWN_OUTCOME);
    const gate = resumed?.gate ?? newTaskId();
    if (!resumed) {
      const shown = this.#credentials.seal(stringifyExact(storable(args)));
      // Nobody should approve what they cannot read to its end.
      if (JSON.stringify(shown).length > NOTES_CHARS.alone)
        return failed(
          `This call needs approval, and is over ${NOTES_CHARS.alone} characters long. Send less at a time.`,
        );
      await this.run.record({ kind: "hold", gate, tool: tool.name, arguments: shown });
    }
    const decided = await this.run.pause(() => this.verdictOn(gate));
    if (decided?.outcome !== "done") {
      const reason = decided?.notes.findLast(({ isResult }) => isResult)?.text ?? "";
      return failed(
        `The commander refused this call, so it did not run. ${this.#credentials.open(reason)}`.trim(),
      );
    }
    await this.run.record({ kind: "release" });
    this.run.signal.throwIfAborted();
    return tool.run(args, options);
  }

  /** The gate once it is resolved, or nothing if it was erased. */
  private async verdictOn(gate: string): Promise<Task | undefined> {
    const { wakeups, store, stopping } = this.context;
    const { signal } = this.run;
    const wait = { topics: [TOPICS.board(this.space)], seconds: WAIT_SECONDS, signal };
    for (;;) {
      const verdicts = await wakeups.waitFor(wait, async () => {
        const [task] = await tasksById(store.db, this.space, [gate]);
        return task && !task.outcome ? [] : [task];
      });
      signal.throwIfAborted();
      stopping.throwIfAborted();
      if (verdicts.length > 0) return verdicts[0];
    }
  }
}

function failed(content: string): ToolOutcome {
  return { content, isError: true };
}
