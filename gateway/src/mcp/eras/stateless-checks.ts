import { LoggingLevelSchema } from "@modelcontextprotocol/sdk/types.js";
import { isObject } from "@shoal/contracts/json";
import { decodeHeader, META, mirroredArguments, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { metaOf, RPC_ERROR, type RpcOutcome, type RpcRequest, refusal } from "../../protocol/json-rpc.ts";
import type { ClientView } from "../client-view.ts";
import type { McpRequest } from "./era.ts";

const LOG_LEVELS: readonly unknown[] = [undefined, ...LoggingLevelSchema.options];
/** The param that `Mcp-Name` repeats. */
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
]);

/** Why a request's `_meta` or headers are refused, if they are. A proxy may act on the headers, so they must be true. */
export function faultInRequest(
  { headers }: McpRequest,
  { method, params }: RpcRequest,
): RpcOutcome | undefined {
  const meta = metaOf(params) ?? {};
  const version = meta[META.version];
  if (typeof version !== "string") return badMeta(META.version, "a protocol version");
  if (!isObject(meta[META.capabilities])) return badMeta(META.capabilities, "an object");
  if (!LOG_LEVELS.includes(meta[META.logLevel])) return badMeta(META.logLevel, "a log level");
  if (headers["mcp-protocol-version"] !== version) return mismatch("MCP-Protocol-Version");
  if (version !== STATELESS_VERSION)
    return refusal(
      RPC_ERROR.unsupportedVersion,
      "Unsupported protocol version. Older ones begin with initialize.",
      {
        supported: [STATELESS_VERSION],
        requested: version,
      },
    );
  if (headers["mcp-method"] !== method) return mismatch("Mcp-Method");
  const name = params?.[NAMED_BY.get(method) ?? ""];
  return typeof name === "string" && decodeHeader(headers["mcp-name"]) !== name
    ? mismatch("Mcp-Name")
    : undefined;
}

/** A mounted tool's schema may ask for some arguments in headers too. Shoal's own ask for none. */
export function faultInArguments(
  { headers }: McpRequest,
  { method, params }: RpcRequest,
  view: ClientView,
): RpcOutcome | undefined {
  const tool = method === "tools/call" && typeof params?.name === "string" && view.findTool(params.name);
  if (!tool || "tool" in tool) return undefined;
  const wrong = mirroredArguments(tool.listed.inputSchema, params?.arguments).find(
    ([header, text]) => decodeHeader(headers[header]) !== text,
  );
  return wrong && mismatch(wrong[0]);
}

function badMeta(key: string, wanted: string): RpcOutcome {
  return refusal(RPC_ERROR.invalidParams, `params._meta["${key}"] must be ${wanted}.`);
}

function mismatch(header: string): RpcOutcome {
  return refusal(RPC_ERROR.headerMismatch, `The header ${header} is missing, or differs from the body.`);
}
