import {
  type CallToolResult,
  Client,
  type ClientOptions,
  type ContentBlock,
  ProtocolError,
  SdkHttpError,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import type { McpServerConfig } from "@shoal/config";
import { failure } from "@shoal/contracts/problem";
import { VERSION } from "@shoal/contracts/version";
import { mcpTransport, type TransportOptions } from "@shoal/mcp-transport";
import { stringifyExact } from "@shoal/mcp-transport/exact-json";
import { argumentHeaders, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { withDeadline } from "./clock.ts";
import type { AgentTool, RunOptions, ToolOutcome } from "./tools.ts";

export type { Client as McpClient };
export type McpServer = Partial<McpServerConfig> & TransportOptions;

const DEFAULT_TOOL_TIMEOUT_MS = 5 * 60_000;

/** Connects over stdio, streamable HTTP or, with `type: "sse"`, the older transport. Close it after. */
export async function connectMcp(server: McpServer, signal?: AbortSignal): Promise<Client> {
  const { onStderr, authProvider, fetch, ...config } = server;
  const transport = (): Transport =>
    mcpTransport({ args: [], env: {}, headers: {}, ...config }, { onStderr, authProvider, fetch });
  try {
    return await connectOver(transport(), signal);
  } catch (error) {
    // Every older server survives `initialize`, so the stateless revision comes second.
    if (!(error instanceof ProtocolError || error instanceof SdkHttpError)) throw error;
    const versionNegotiation = { mode: { pin: STATELESS_VERSION } };
    return connectOver(transport(), signal, { versionNegotiation }).catch(() => Promise.reject(error));
  }
}

export async function connectOver(
  transport: Transport,
  signal?: AbortSignal,
  options?: ClientOptions,
): Promise<Client> {
  const client = new Client({ name: "shoal", version: VERSION }, options);
  await client.connect(transport, { signal });
  return client;
}

/** A server's tools as an agent's. A tool may be renamed afterwards: it still calls the server by its own name. */
export async function mcpTools(
  client: Client,
  timeoutMs = DEFAULT_TOOL_TIMEOUT_MS,
  signal?: AbortSignal,
): Promise<AgentTool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, Tool>();
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  do {
    cursors.add(cursor);
    // `listTools` would also compile a validator for each output schema, and a model reads only text.
    const request = { method: "tools/list", params: { cursor } } as const;
    const page = await withDeadline(timeoutMs, signal, (own) => client.request(request, { signal: own }));
    for (const tool of page.tools) tools.set(tool.name, tool);
    cursor = page.nextCursor;
    // A server that ignores the cursor sends the same page for ever.
  } while (cursor && !cursors.has(cursor));
  return [...tools.values()].map(({ name, description = "", inputSchema, annotations = {} }) => ({
    name,
    description,
    inputSchema,
    readOnly: annotations.readOnlyHint === true,
    // `destructiveHint: false` marks a tool that adds data, even if `readOnlyHint` is not given.
    writes:
      (annotations.readOnlyHint === false || annotations.destructiveHint === false) &&
      !annotations.openWorldHint,
    repeatable: annotations.readOnlyHint === true || annotations.idempotentHint === true,
    run: (args, options) =>
      callTool(client, name, args, { ...options, timeoutMs, headers: argumentHeaders(inputSchema, args) }),
  }));
}

async function callTool(
  client: Client,
  name: string,
  args: Record<string, unknown>,
  {
    signal,
    idempotencyKey,
    timeoutMs,
    headers,
  }: RunOptions & { timeoutMs: number; headers: Record<string, string> },
): Promise<ToolOutcome> {
  const _meta = idempotencyKey === undefined ? undefined : { "shoal/idempotencyKey": idempotencyKey };
  const request = { method: "tools/call", params: { name, arguments: args, _meta } } as const;
  let deadline: AbortSignal | undefined;
  try {
    // The SDK never lets go of a signal, so each call has its own.
    const result = await withDeadline(timeoutMs, signal, (own) => {
      deadline = own;
      return client.request(request, { signal: own, headers, timeout: 2 * timeoutMs });
    });
    if (!result.isError) return { content: textOf(result) };
    return {
      content: textOf(result),
      isError: true,
      interrupted: result._meta?.["shoal/interrupted"] === true,
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (deadline?.aborted)
      throw failure("timeout", "tool_timeout", `The tool ${name} did not answer in ${timeoutMs / 1000} s.`);
    if (!(error instanceof ProtocolError) || !client.transport) throw error;
    return { content: error.message, isError: true };
  }
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return stringifyExact(structuredContent);
  return content.map(describeBlock).join("\n");
}

function describeBlock(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[${block.name}: ${block.uri}]`;
  if (block.type !== "resource") return `[${block.mimeType}, not shown]`;
  return "text" in block.resource ? block.resource.text : `[${block.resource.uri}, not shown]`;
}
