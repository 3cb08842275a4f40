import type { ToolCall, Usage } from "@shoal/agent/messages";
import type { Provider } from "@shoal/agent/provider";
import type { AgentTool } from "@shoal/agent/tools";
import { runTurn, type TurnStep } from "@shoal/agent/turn";
import { failure } from "@shoal/contracts/problem";
import { toContext, toStored } from "../history/convert.ts";
import type { Transcript } from "../history/transcript.ts";
import type { Values } from "../settings/keys.ts";
import type { Templates } from "../templates/templates.ts";
import { type Display, warn } from "../terminal/display.ts";
import type { Approvals } from "../tools/approval.ts";
import type { MemoryCopy } from "./memory.ts";

const MAX_MODEL_CALLS = 100;
const DEFAULT_CHAT_TOKENS = 160_000;
const DEFAULT_MESSAGE_TOKENS = 50_000;

export interface ChatParts {
  provider: Provider;
  values: Values;
  tools: AgentTool[];
  approvals: Approvals;
  templates: Templates;
  transcript: Transcript;
  display: Display;
  memory?: MemoryCopy;
}

export class Chat {
  readonly spent: Usage & { requests: number } = { inputTokens: 0, outputTokens: 0, requests: 0 };
  /** The reply so far, which is kept if it is stopped or breaks off. */
  #partial = "";

  constructor(readonly parts: ChatParts) {}

  /** One turn. Rejects once `signal` fires. */
  async say(content: string, signal: AbortSignal): Promise<void> {
    const { transcript, display, memory, templates } = this.parts;
    await transcript.add({ role: "user", content });
    try {
      const reply = await this.#reply(signal);
      display.endTurn({ reply, variables: Object.fromEntries(templates.variables), spent: this.spent });
    } finally {
      display.endReply();
      if (this.#partial) await transcript.add({ role: "assistant", content: this.#partial });
      this.#partial = "";
      await memory?.save(transcript);
    }
  }

  async #reply(signal: AbortSignal): Promise<string> {
    const { provider, tools, values, transcript, display } = this.parts;
    const reply = await runTurn({
      ...toContext(transcript.messages),
      provider,
      tools,
      signal,
      maxContextTokens: values["App.MaxChatTokens"] ?? DEFAULT_CHAT_TOKENS,
      maxPromptTokens: values["App.MaxPromptTokens"] ?? DEFAULT_MESSAGE_TOKENS,
      maxToolTokens: values["App.MaxToolTokens"] ?? DEFAULT_MESSAGE_TOKENS,
      mayContinue: (modelCalls) => modelCalls < MAX_MODEL_CALLS,
      approve: (call, tool) => this.#approve(call, tool),
      onStep: (step) => this.#record(step),
      onWait: ({ cause, until }) => warn(`${cause}. Trying again ${when(until)}.`),
      onDelta: ({ kind, text }) => {
        if (kind !== "text") return;
        this.#partial += text;
        display.replyText(text);
      },
    });
    if (reply) return reply.content;
    throw failure(
      "too_large",
      "too_many_steps",
      `Stopped after ${MAX_MODEL_CALLS} rounds of tool calls with no answer.`,
    );
  }

  async #approve(call: ToolCall, tool: AgentTool): Promise<boolean> {
    const { approvals, display } = this.parts;
    const asks = approvals.rule(tool) === "asks";
    display.toolCall(call, asks && approvals.canAsk);
    if (asks && !approvals.canAsk)
      warn(`Refused ${tool.name}: nobody can be asked. To allow it, add --auto-approve ${tool.name}.`);
    return approvals.allow(tool);
  }

  async #record(step: TurnStep): Promise<void> {
    const { transcript, display } = this.parts;
    if ("call" in step) display.toolResult(step.message);
    else {
      this.#partial = "";
      display.endReply();
      this.spent.requests += 1;
      this.spent.inputTokens += step.usage.inputTokens;
      this.spent.outputTokens += step.usage.outputTokens;
      if (step.truncated)
        warn("The reply hit the limit on output tokens. Raise it with --max-output-tokens.");
    }
    await transcript.add(toStored(step.message));
  }
}

function when(time: number): string {
  const seconds = Math.round((time - Date.now()) / 1000);
  return seconds < 120 ? `in ${seconds} s` : `at ${new Date(time).toLocaleString()}, unless you press Ctrl-C`;
}
