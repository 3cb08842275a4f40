import {
  type AssistantMessage,
  argumentsOf,
  CUT_OFF,
  type Message,
  openCalls,
  type ToolCall,
  type ToolMessage,
} from "./messages.ts";
import type { CompleteOptions, Completion, Provider } from "./provider.ts";
import type { AgentTool, ToolOutcome } from "./tools.ts";

export const REFUSED_RESULT = "User did not approve function call";
export const UNKNOWN_OUTCOME =
  "Outcome unknown: the call was interrupted, and may or may not have taken effect. Check before you repeat it.";

export type TurnStep = Completion | { message: ToolMessage; call: ToolCall };

export interface Turn extends CompleteOptions {
  provider: Provider;
  system: string;
  /** The turn does not modify this list. If it ends in calls with no result, the turn resumes with them. */
  history: readonly Message[];
  tools?: readonly AgentTool[];
  /** Gets each reply and each result. The turn goes on only once it resolves. */
  onStep(step: TurnStep): void | Promise<void>;
  /** Asked just before each call runs. Default: yes. */
  approve?(call: ToolCall, tool: AgentTool): boolean | Promise<boolean>;
  /** Asked before each model call, with the number made so far. Default: yes. */
  mayContinue?(modelCalls: number): boolean;
  /** The same for a call however often it is sent, and different for any other. */
  idempotencyKey?(call: ToolCall): string;
}

/**
 * Calls the model and runs its tool calls in order, until a reply has none. Returns that reply, or nothing if
 * `mayContinue` ended the turn. Once `signal` fires it rejects, and takes no further step.
 */
export async function runTurn(turn: Turn): Promise<AssistantMessage | undefined> {
  const { provider, system, tools = [], signal } = turn;
  const messages = [...turn.history];
  async function take(step: TurnStep): Promise<void> {
    signal?.throwIfAborted();
    await turn.onStep(step);
    messages.push(step.message);
  }

  for (let modelCalls = 0; ; modelCalls++) {
    for (const [index, call] of openCalls(messages).entries()) {
      // A call starts only once the one before has its result, so only the first can have run already.
      const { content, isError } = await runCall(turn, call, modelCalls === 0 && index === 0);
      await take({ message: { role: "tool", callId: call.id, content, ...(isError && { isError }) }, call });
    }
    if (turn.mayContinue?.(modelCalls) === false) return undefined;
    const completion = await provider.complete({ system, tools, messages }, turn);
    await take(completion);
    if (!completion.message.toolCalls) return completion.message;
  }
}

async function runCall(turn: Turn, call: ToolCall, mayHaveRun: boolean): Promise<ToolOutcome> {
  const { signal } = turn;
  const tool = turn.tools?.find(({ name }) => name === call.name);
  if (mayHaveRun && !tool?.repeatable) return failed(UNKNOWN_OUTCOME);
  if (!tool) return failed(`There is no tool ${call.name}. Use one of those that you were given.`);
  if (call.arguments.endsWith(CUT_OFF))
    return failed("Your reply was cut off in this call, so it did not run. Send less at a time.");
  const args = argumentsOf(call);
  if (!args) return failed("The arguments are not a JSON object. Call the tool again.");
  signal?.throwIfAborted();
  if ((await turn.approve?.(call, tool)) === false) return failed(REFUSED_RESULT);
  signal?.throwIfAborted();
  return tool.run(args, { call, signal, idempotencyKey: turn.idempotencyKey?.(call) });
}

function failed(content: string): ToolOutcome {
  return { content, isError: true };
}
