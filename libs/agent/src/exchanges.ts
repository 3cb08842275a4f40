import {
  type AssistantMessage,
  CANCELLED_RESULT,
  type Message,
  type ToolCall,
  type ToolMessage,
  type UserMessage,
} from "./messages.ts";
import { countTokens, excerpt, FRAME_TOKENS } from "./tokens.ts";

/** What stays in a context or leaves it as one: a user message, or a reply with a result for each call. */
export type MessageGroup = [UserMessage] | [AssistantMessage, ...ToolMessage[]];

interface Caps {
  maxToolTokens: number;
  maxPromptTokens: number;
  isSnapshot?(toolName: string): boolean;
}

const EMPTY_REPLY = "(no response)";
const SUPERSEDED = "[A later call has a newer result.]";

/** Mends as it goes: a call with no result gets one, and a result with no call is dropped. */
export function* exchangesNewestFirst(history: readonly Message[], caps: Caps): Generator<MessageGroup> {
  const results = new Map<string, ToolMessage>();
  const snapshots = new Set<string>();

  function resultOf({ id, name, arguments: args }: ToolCall): ToolMessage {
    const result = results.get(id) ?? { role: "tool", callId: id, content: CANCELLED_RESULT, isError: true };
    if (caps.isSnapshot?.(name) && !result.isError) {
      if (snapshots.has(name + args)) return { ...result, content: SUPERSEDED };
      snapshots.add(name + args);
    }
    return { ...result, content: excerpt(result.content, caps.maxToolTokens) };
  }

  for (let index = history.length - 1; index >= 0; index--) {
    const message = history[index] as Message;
    if (message.role === "tool") {
      results.set(message.callId, message);
      continue;
    }
    if (message.role === "user") {
      yield [{ role: "user", content: excerpt(message.content, caps.maxPromptTokens) }];
    } else if (message.toolCalls?.length) {
      yield [message, ...message.toolCalls.toReversed().map(resultOf).reverse()];
    } else {
      const content = message.content.trim() ? message.content : EMPTY_REPLY;
      // Providers want reasoning back if it is signed, or if its turn called tools. Any other would only take room.
      const isWanted = message.signature || history[index - 1]?.role === "tool";
      const { reasoning, signature } = message;
      yield [{ role: "assistant", content, ...(isWanted && { reasoning, signature }) }];
    }
    results.clear();
  }
}

/** Gives each text of an exchange an equal share of `room`. */
export function shrink([first, ...results]: MessageGroup, room: number): MessageGroup {
  if (first.role === "user") return [first];
  const calls = first.toolCalls ?? [];
  const frames = calls.reduce((sum, { id, name }) => sum + 4 * FRAME_TOKENS + 2 * countTokens(id + name), 0);
  const share = Math.max(1, Math.floor((room - frames - FRAME_TOKENS) / (1 + 2 * calls.length)));
  const toolCalls = calls.map((call) =>
    countTokens(call.arguments) > share ? { ...call, arguments: "{}" } : call,
  );
  return [
    { role: "assistant", content: excerpt(first.content, share), toolCalls },
    ...results.map((result) => ({ ...result, content: excerpt(result.content, share) })),
  ];
}

/** Some servers number the calls of each reply from zero, and others refuse a request that repeats an id. */
export function withDistinctCallIds(exchanges: readonly MessageGroup[]): Message[] {
  const taken = new Set<string>();
  function distinct(call: ToolCall): ToolCall {
    let id = call.id;
    for (let suffix = taken.size; taken.has(id); suffix++) id = `${call.id}_${suffix}`;
    taken.add(id);
    return { ...call, id };
  }
  return exchanges.flatMap(([first, ...results]): Message[] => {
    if (first.role === "user" || !first.toolCalls) return [first];
    const toolCalls = first.toolCalls.map(distinct);
    return [
      { ...first, toolCalls },
      ...toolCalls.map(({ id }, index) => ({ ...(results[index] as ToolMessage), callId: id })),
    ];
  });
}
