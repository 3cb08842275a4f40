// The methods that every revision of MCP has. Nothing here needs a session: the adapters in `eras/` say who asks.
import {
  type ClientRequestSchema,
  CompleteRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { type ProblemKind, VERSION } from "@shoal/contracts";
import { rounded } from "@shoal/mcp-transport/exact-json";
import { problemOf } from "@shoal/service/http/server";
import type { z } from "zod";
import { clientFor } from "../context.ts";
import { throwIfStepUpHelps } from "../oauth/discovery.ts";
import { type Fields, RPC_ERROR, RpcFailure, type RpcOutcome, refusal } from "../protocol/json-rpc.ts";
import { complete } from "./completion.ts";
import type { Exchange } from "./exchange.ts";
import type { Hub } from "./hub.ts";
import { listingsFor } from "./own.ts";
import { pageOf } from "./pages.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import { RequestContext } from "./request-context.ts";
import { listResources, listTemplates, readResource } from "./resources.ts";
import { answerToolCall } from "./tool-call.ts";
import { TOOLS_CALL, TOOLS_SEARCH } from "./tool-search.ts";

export const SERVER_INFO = { name: "shoal", version: VERSION };
export const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};

const RPC_CODES: Partial<Record<ProblemKind, number>> = {
  not_found: RPC_ERROR.resourceNotFound,
  invalid: RPC_ERROR.invalidParams,
  forbidden: RPC_ERROR.invalidParams,
};

export type Handler = (hub: Hub, exchange: Exchange) => Promise<RpcOutcome>;

/** Checks a request against the SDK's schema, and turns what its handler throws into a JSON-RPC error. */
export function method<Schema extends (typeof ClientRequestSchema.options)[number]>(
  schema: Schema,
  handle: (context: RequestContext, params: z.output<Schema>["params"]) => Fields | Promise<Fields>,
): [name: string, Handler] {
  const handler: Handler = async (hub, exchange) => {
    const { request, signal, message } = exchange;
    const { data, error } = schema.safeParse(rounded(message));
    const [fault] = error?.issues ?? [];
    if (fault) return refusal(RPC_ERROR.invalidParams, `${fault.path.join(".")}: ${fault.message}`);
    try {
      const context = new RequestContext(hub, exchange, clientFor(hub, request, { signal }));
      return { result: await handle(context, (data as z.output<Schema>).params) };
    } catch (thrown) {
      if (thrown instanceof RpcFailure) return refusal(thrown.code, thrown.message, thrown.data);
      throwIfStepUpHelps(request, thrown);
      const problem = problemOf(thrown, request.id, hub.logger);
      return refusal(RPC_CODES[problem.kind] ?? RPC_ERROR.internal, problem.message);
    }
  };
  return [schema.shape.method.value, handler];
}

export const CORE_METHODS = new Map<string, Handler>([
  ["tools/call", answerToolCall],
  method(ListToolsRequestSchema, async (context, params) =>
    pageOf("tools", await listTools(context), params),
  ),
  method(ListResourcesRequestSchema, ({ view }, params) => pageOf("resources", listResources(view), params)),
  method(ListResourceTemplatesRequestSchema, ({ view }, params) =>
    pageOf("resourceTemplates", listTemplates(view), params),
  ),
  method(ListPromptsRequestSchema, async (context, params) =>
    pageOf("prompts", await listPrompts(context), params),
  ),
  method(ReadResourceRequestSchema, (context, { uri }) => readResource(context, uri)),
  method(GetPromptRequestSchema, getPrompt),
  method(CompleteRequestSchema, complete),
]);

export const METHOD_NOT_FOUND = refusal(RPC_ERROR.methodNotFound, "Method not found");

async function listTools({ view, teams }: RequestContext): Promise<Fields[]> {
  const tools = await listingsFor(teams, view.caller, view.listedTools());
  return view.listing === "all" ? tools : [TOOLS_SEARCH, TOOLS_CALL, ...tools];
}
