import { failure, type Problem } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";

export const RPC_ERROR = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export type Fields = Record<string, unknown>;

export interface RpcRequest {
  jsonrpc: "2.0";
  id: string | number;
  method: string;
  params?: Fields;
}

/** A response without its envelope. */
export type RpcOutcome = { result: object } | { error: { code: number; message: string; data?: unknown } };

/** Thrown by a handler, and sent as it is. */
export class RpcFailure extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** A request, a notification (no id) or a response (no method). */
export type RpcMessage = Partial<RpcRequest> & { result?: unknown; error?: unknown };

export function readMessage(body: unknown): RpcMessage {
  const fault = isObject(body)
    ? faultIn(body)
    : "Send one JSON-RPC message as an object; batches are not supported.";
  if (fault) throw failure("invalid", "invalid_request", fault);
  return body as RpcMessage;
}

function faultIn(message: Fields): string | undefined {
  const { jsonrpc, id, method, params } = message;
  if (jsonrpc !== "2.0") return 'jsonrpc must be "2.0".';
  if (id !== undefined && typeof id !== "string" && !Number.isSafeInteger(id))
    return "id must be a string or an integer.";
  if (params !== undefined && !isObject(params)) return "params must be an object.";
  const isResponse = method === undefined && id !== undefined && ("result" in message || "error" in message);
  return isResponse || typeof method === "string" ? undefined : "method must be a string.";
}

export function isRequest(message: RpcMessage): message is RpcRequest {
  return message.id !== undefined && message.method !== undefined;
}

export function notification(method: string, params?: Fields): RpcMessage {
  return { jsonrpc: "2.0", method, params };
}

export function metaOf(params: Fields | undefined): Fields | undefined {
  return isObject(params?._meta) ? params._meta : undefined;
}

export function refusal(code: number, message: string, data?: unknown): RpcOutcome {
  return { error: { code, message, data } };
}

export function resultOf(outcome: RpcOutcome): Fields {
  if ("result" in outcome) return outcome.result as Fields;
  throw new RpcFailure(outcome.error.code, outcome.error.message, outcome.error.data);
}

export function rpcError(id: RpcRequest["id"] | null, code: number, message: string): Fields {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

/** A problem with the HTTP request itself, before any method ran. */
export function transportError({ kind, code, message }: Problem): Fields {
  if (code === "invalid_json") return rpcError(null, RPC_ERROR.parse, message);
  return rpcError(null, kind === "internal" ? RPC_ERROR.internal : RPC_ERROR.invalidRequest, message);
}
