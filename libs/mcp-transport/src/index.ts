import type { FetchLike, OAuthClientProvider, Transport } from "@modelcontextprotocol/client";
import { SSEClientTransport } from "@modelcontextprotocol/client";
import type { McpServerConfig } from "@shoal/config";
import { httpFetch } from "@shoal/http";
import { ChildTransport } from "./child.ts";
import { exactFetch } from "./exact-json.ts";
import { HttpTransport } from "./http.ts";

export type { FetchLike, Transport };

export interface TransportOptions {
  /** Gets what a child writes to stderr, which is otherwise dropped. */
  onStderr?(text: string): void;
  authProvider?: OAuthClientProvider;
  fetch?: FetchLike;
}

/** Without a `type`, a URL that ends in `/sse` means the old SSE transport. */
export function transportKind({ url, type }: McpServerConfig): "stdio" | "http" | "sse" {
  if (url === undefined) return "stdio";
  const isSse = type ? type.toLowerCase() === "sse" : /^[^?#]*\/sse\/?($|[?#])/.test(url);
  return isSse ? "sse" : "http";
}

/**
 * An unstarted transport for an SDK client. A child gets the SDK's safe environment, plus the entry's `env`.
 * Numbers that a double cannot hold are kept, as `exact-json.ts` describes.
 */
export function mcpTransport(
  server: McpServerConfig,
  { onStderr, authProvider, fetch = httpFetch }: TransportOptions = {},
): Transport {
  if (server.url === undefined) return new ChildTransport(server, onStderr);
  const Http = transportKind(server) === "sse" ? SSEClientTransport : HttpTransport;
  return new Http(new URL(server.url), {
    authProvider,
    fetch: exactFetch(fetch),
    requestInit: { headers: server.headers },
  });
}
