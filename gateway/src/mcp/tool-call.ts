import { RequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { clip, MAX_REPLY_CHARS, requireScope } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { mayHoldLongNumber, rounded } from "@shoal/mcp-transport/exact-json";
import { problemOf } from "@shoal/service/http/server";
import { errorResult, type ToolResult, textResult } from "@shoal/surfaces";
import { clientFor } from "../context.ts";
import { throwIfStepUpHelps } from "../oauth/discovery.ts";
import { type Fields, metaOf, RPC_ERROR, type RpcOutcome } from "../protocol/json-rpc.ts";
import type { Mounted } from "../upstream/directory.ts";
import { scopeOf } from "./client-view.ts";
import { coerce } from "./coerce.ts";
import type { Exchange } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import type { OwnTool } from "./own.ts";
import { relay } from "./relay.ts";
import { searchTools, TOOLS_CALL, TOOLS_SEARCH } from "./tool-search.ts";

const CUT_NOTE = "\n[Cut: the reply is too long. Ask for less at a time.]";

/** `tools/call` is nearly all of the traffic, so it is checked by hand, and not by the SDK's schemas. */
export function answerToolCall(hub: Hub, exchange: Exchange): Promise<RpcOutcome> {
  const call = exchange.view.listing === "all" ? callTool : callWhileSearching;
  return call(hub, exchange, exchange.message.params ?? {});
}

async function callWhileSearching(hub: Hub, exchange: Exchange, params: Fields): Promise<RpcOutcome> {
  const meta = [TOOLS_SEARCH, TOOLS_CALL].find(({ name }) => name === params.name);
  if (!meta) return callTool(hub, exchange, params);
  const args = coerce(params.arguments ?? {}, meta.inputSchema);
  if (!isObject(args)) return invalidParams("arguments must be an object.");
  if (meta === TOOLS_SEARCH) return { result: await searchTools(hub, exchange, args) };
  const outcome = await callTool(hub, exchange, args);
  // The model named the inner tool, so the refusal goes out as a result, which it sees, and not as a protocol error.
  return "error" in outcome ? { result: errorResult(outcome.error.message) } : outcome;
}

async function callTool(
  hub: Hub,
  exchange: Exchange,
  { name, arguments: given }: Fields,
): Promise<RpcOutcome> {
  if (typeof name !== "string") return invalidParams("name must be the name of a tool.");
  const { view, request } = exchange;
  const found = view.findTool(name);
  if (!found) {
    const downReason = hub.upstreams.downReasonFor(name, (server) => view.reaches(server));
    return invalidParams(`Unknown tool: ${clip(name, 80)}${downReason ? `. ${downReason}` : ""}`);
  }
  const args = coerce(given ?? {}, "tool" in found ? found.tool.inputSchema : found.listed.inputSchema);
  if (!isObject(args)) return invalidParams("arguments must be an object.");

  try {
    return await ("tool" in found
      ? callOwn(hub, exchange, found, args)
      : callMounted(hub, exchange, found, args));
  } catch (error) {
    throwIfStepUpHelps(request, error);
    request.noteFailure?.();
    const problem = problemOf(error, request.id, hub.logger);
    const result = "tool" in found ? found.tool.fail(problem) : errorResult(problem.message);
    const interrupted = problem.kind === "unavailable" || problem.kind === "timeout";
    return { result: interrupted ? { ...result, _meta: { "shoal/interrupted": true } } : result };
  }
}

async function callOwn(hub: Hub, exchange: Exchange, { tool }: OwnTool, given: Fields): Promise<RpcOutcome> {
  const { request, message, signal } = exchange;
  const args = mayHoldLongNumber(request.bodyText) ? rounded(given) : given;
  const key = metaOf(message.params)?.["shoal/idempotencyKey"];
  return { result: withinBudget(await tool.run(args, clientFor(hub, request, { key, signal }))) };
}

async function callMounted(
  hub: Hub,
  exchange: Exchange,
  { server, original, listed }: Mounted,
  args: Fields,
): Promise<RpcOutcome> {
  requireScope(exchange.view.caller, scopeOf({ server, listed }));
  // A server made with the SDK never answers a request with a bad `_meta`.
  const { message } = exchange;
  if (
    message.params?._meta !== undefined &&
    !RequestSchema.safeParse(rounded({ ...message, params: { _meta: message.params._meta } })).success
  )
    return invalidParams(
      "_meta must be an object as MCP defines it, whose progressToken is a string or an integer.",
    );
  return relay(hub, exchange, server, { name: original, arguments: args, task: undefined });
}

function invalidParams(message: string): RpcOutcome {
  return { error: { code: RPC_ERROR.invalidParams, message } };
}

/** Tools shorten their own replies, between rows. This cuts any reply that is still too long. */
function withinBudget(result: ToolResult): ToolResult {
  const text = result.content[0]?.text ?? "";
  if (text.length <= MAX_REPLY_CHARS) return result;
  return { ...textResult(clip(text, MAX_REPLY_CHARS - CUT_NOTE.length) + CUT_NOTE), isError: result.isError };
}
