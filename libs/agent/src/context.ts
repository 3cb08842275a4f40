import { createHash } from "node:crypto";
import { failure } from "@shoal/contracts/problem";
import { exchangesNewestFirst, type MessageGroup, shrink, withDistinctCallIds } from "./exchanges.ts";
import type { Message, UserMessage } from "./messages.ts";
import { countTokens, excerpt, FRAME_TOKENS, messageTokens, totalTokens } from "./tokens.ts";
import type { ToolSpec } from "./tools.ts";

/** What one request shows the model. */
export interface Context {
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
}

export interface ContextLimits {
  /** The most of one tool result that the model sees. Default: a quarter of the room for messages. */
  maxToolTokens?: number;
  /** The most of one user message that the model sees. */
  maxPromptTokens?: number;
  /** Of a snapshot tool, only the newest result for the same arguments is shown. */
  isSnapshot?(toolName: string): boolean;
}

const MIN_MESSAGE_TOKENS = 128;
/** A history that is too long is cut somewhere in this share of the room, at its old end. */
const CUT_SHARE = 1 / 3;
const CARRY_ON: UserMessage = { role: "user", content: "Continue." };

/**
 * The newest part of any history, as a request of at most `budget` tokens that providers accept: it starts
 * with a user message, holds the current prompt, and has each call with its result. The cost follows the
 * budget, not the history.
 */
export function fitContext(whole: Context, budget: number, limits: ContextLimits = {}): Context {
  const { system } = whole;
  const tools = toolTokens(whole.tools) > budget / 2 ? terse(whole.tools) : whole.tools;
  const fixed = FRAME_TOKENS + countTokens(system) + toolTokens(tools);
  if (budget - fixed < MIN_MESSAGE_TOKENS) {
    throw failure(
      "too_large",
      "context_too_small",
      `The instructions and ${tools.length} tools take about ${fixed} tokens, and the model has room for ${budget}. Shorten them, use fewer tools, or raise the provider's contextTokens.`,
    );
  }
  return { system, tools, messages: fitMessages(whole.messages, budget - fixed, limits) };
}

export function contextTokens({ system, tools, messages }: Context): number {
  return FRAME_TOKENS + countTokens(system) + toolTokens(tools) + totalTokens(messages);
}

function fitMessages(history: readonly Message[], room: number, limits: ContextLimits): Message[] {
  const last = history.findLast(({ role }) => role !== "tool");
  const needsPrompt = last?.role === "assistant" && !last.toolCalls?.length;
  const current = (needsPrompt ? undefined : history.findLast(({ role }) => role === "user")) ?? CARRY_ON;
  // Once the model is at work, its results need room beside the prompt.
  const promptRoom = Math.floor(room * (last === current ? 1 : 0.6)) - FRAME_TOKENS;
  const content = excerpt(current.content, Math.min(promptRoom, limits.maxPromptTokens ?? Infinity));
  const prompt: UserMessage = { role: "user", content };

  const turn: MessageGroup[] = [];
  const earlier: MessageGroup[] = [];
  const oldest = new Set<MessageGroup>();
  let side = needsPrompt ? earlier : turn;
  let left = room - messageTokens(prompt);
  const maxToolTokens = Math.min(limits.maxToolTokens ?? Math.floor(room / 4), room);
  const maxPromptTokens = Math.min(limits.maxPromptTokens ?? room, room);
  for (const whole of exchangesNewestFirst(history, { ...limits, maxToolTokens, maxPromptTokens })) {
    if (side === turn && whole[0].role === "user") {
      side = earlier;
      continue;
    }
    const isNewest = side === turn && turn.length === 0;
    const exchange = isNewest && totalTokens(whole) > left ? shrink(whole, left) : whole;
    left -= totalTokens(exchange) + renamingAllowance(exchange);
    if (left < 0) break;
    side.push(exchange);
    if (left < room * CUT_SHARE) oldest.add(exchange);
  }
  if (left < 0) {
    const mayOpen = (exchange: MessageGroup): boolean =>
      oldest.has(exchange) && (side === turn || exchange[0].role === "user");
    side.length = steadyCut(side, mayOpen) + 1;
  }
  const opening = earlier.findLastIndex(([first]) => first.role === "user");
  return withDistinctCallIds([...earlier.slice(0, opening + 1).reverse(), [prompt], ...turn.reverse()]);
}

/**
 * The index of the oldest exchange to keep. A provider's prompt cache serves a request only as far as it starts
 * like an earlier one, so a cut that moved with each message would miss every time. The candidate with the lowest
 * digest stays the lowest for many requests, and nothing has to be remembered between them.
 */
function steadyCut(newestFirst: MessageGroup[], mayOpen: (exchange: MessageGroup) => boolean): number {
  let cut = { index: newestFirst.length - 1, digest: "" };
  for (const [index, exchange] of newestFirst.entries()) {
    if (!mayOpen(exchange)) continue;
    // Many prompts are the same words, so the reply to a prompt counts too.
    const reply = exchange[0].role === "user" ? newestFirst[index - 1]?.[0] : undefined;
    const digest = createHash("sha256")
      .update(JSON.stringify([wordsOf(exchange[0]), reply && wordsOf(reply)]))
      .digest("hex");
    if (!cut.digest || digest <= cut.digest) cut = { index, digest };
  }
  return cut.index;
}

function wordsOf(message: MessageGroup[0]): string[] {
  const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
  return [message.content, ...calls.map((call) => call.id + call.arguments)];
}

/** A call whose id is taken gets a longer one, and so does its result. */
function renamingAllowance(exchange: MessageGroup): number {
  return (exchange.length - 1) * FRAME_TOKENS * 2;
}

/** A list of tools is the same for many requests. */
function perList<Result>(compute: (tools: readonly ToolSpec[]) => Result): typeof compute {
  const known = new WeakMap<readonly ToolSpec[], Result>();
  return (tools) => {
    if (!known.has(tools)) known.set(tools, compute(tools));
    return known.get(tools) as Result;
  };
}

const toolTokens = perList((tools) =>
  tools.reduce(
    (sum, { name, description, inputSchema }) =>
      sum + 3 * FRAME_TOKENS + countTokens(name + description + JSON.stringify(inputSchema)),
    0,
  ),
);

/** For a small model: each tool keeps its first sentence, and its arguments lose their descriptions. */
const terse = perList((tools): readonly ToolSpec[] =>
  tools.map(({ name, description, inputSchema }) => ({
    name,
    description: description.split(/(?<=\.)\s/, 1).join(""),
    inputSchema: JSON.parse(
      JSON.stringify(inputSchema, (key, value) =>
        key === "description" && typeof value === "string" ? undefined : value,
      ),
    ),
  })),
);
