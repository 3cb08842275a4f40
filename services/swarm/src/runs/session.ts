import { type AgentTool, type RunOptions, type ToolOutcome, UNKNOWN_OUTCOME } from "@shoal/agent";
import { systemClock } from "@shoal/agent/clock";
import { connectOver, type McpClient, mcpTools } from "@shoal/agent/mcp";
import { failure, ShoalError } from "@shoal/contracts";
import type { MysisSettings } from "@shoal/contracts/swarm/events";
import type { SwarmContext } from "../context.ts";
import { OWN_TOOLS } from "../members/grant.ts";
import { gatewayTransport, NotTaken } from "./transport.ts";

const RETRY_DELAYS_MS = [2000, 5000, 10_000];
const TOOLS_FRESH_MS = 10_000;

/** A mysis's own MCP session with the gateway, where it is a client like any other. */
export class ToolSession {
  #client?: McpClient;
  #listed = { tools: [] as AgentTool[], at: 0 };

  constructor(
    private readonly context: SwarmContext,
    readonly grant: MysisSettings["grant"],
    private readonly token: () => Promise<string>,
  ) {}

  /** Connects if need be. Mounted servers come and go, so the list is asked for again once it is old. */
  async tools(signal: AbortSignal): Promise<AgentTool[]> {
    if (Date.now() - this.#listed.at < TOOLS_FRESH_MS) return this.#listed.tools;
    const listed = await retry(signal, async () => {
      this.#client ??= await this.connect(signal);
      return mcpTools(this.#client, this.context.config.swarm.toolSeconds * 1000, signal);
    });
    this.#listed = { tools: listed.map(withRetries), at: Date.now() };
    return this.#listed.tools;
  }

  private async connect(signal: AbortSignal): Promise<McpClient> {
    const url = new URL(`${await this.context.gatewayUrl()}/mcp`);
    return connectOver(
      gatewayTransport(url, () => this.token().catch(notSent)),
      signal,
    );
  }
}

function notSent(error: unknown): never {
  const isTransient = error instanceof ShoalError && error.problem.kind !== "forbidden";
  throw isTransient ? new NotTaken(error.message) : error;
}

/** Sends a call again only if that cannot repeat its effect. Shoal's own tools honour the idempotency key. */
function withRetries(tool: AgentTool): AgentTool {
  const repeatable = tool.repeatable || OWN_TOOLS.some(({ name }) => name === tool.name);
  const attempt = (args: Record<string, unknown>, options: RunOptions): Promise<ToolOutcome> =>
    tool
      .run(args, options)
      .then(unlessInterrupted)
      .catch((error) => {
        if (repeatable || error instanceof NotTaken || error instanceof ShoalError) throw error;
        return { content: `${UNKNOWN_OUTCOME}\n${error.message}`, isError: true };
      });
  return {
    ...tool,
    repeatable,
    run: (args, options) => retry(options.signal, () => attempt(args, options)),
  };
}

function unlessInterrupted(outcome: ToolOutcome): ToolOutcome {
  if (outcome.interrupted) throw new Error(outcome.content);
  return outcome;
}

async function retry<Result>(
  signal: AbortSignal | undefined,
  attempt: () => Promise<Result>,
): Promise<Result> {
  const delays = [...RETRY_DELAYS_MS];
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (signal?.aborted || error instanceof ShoalError) throw error;
      const waitMs = (error instanceof NotTaken && error.waitMs) || delays.shift();
      if (!waitMs)
        throw failure(
          "unavailable",
          "tools_unreachable",
          `Its tools cannot be reached: ${(error as Error).message}`,
        );
      await systemClock.sleep(waitMs, signal);
    }
  }
}
