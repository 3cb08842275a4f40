import { dirname } from "node:path";
import type { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { auth, Client, computeScopeUnion, type OAuthClientProvider } from "@modelcontextprotocol/client";
import { defaultConfigFile, loadConfig, type McpServerConfig, resolveServer } from "@shoal/config";
import { clip, failure, ShoalError, VERSION } from "@shoal/contracts";
import { type Credentials, providerFor } from "@shoal/gateway/upstream/oauth/provider";
import { StoredLogin } from "@shoal/gateway/upstream/oauth/stored-login";
import { httpFetch } from "@shoal/http";
import { mcpTransport, transportKind } from "@shoal/mcp-transport";
import open from "open";
import { print, printable } from "../terminal/output.ts";
import { type Callback, openCallback } from "./callback.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1])$/;

export interface LoginOptions {
  config?: string;
  json?: boolean;
  port: number;
  clientId?: string;
  clientMetadata?: string;
}

export async function login(name: string, options: LoginOptions): Promise<void> {
  const server = remoteServer(name, options);
  const stored = new StoredLogin(server.url);
  const callback = await openCallback(options.port);
  const { clientId, clientMetadata } = options;
  const credentials: Credentials = {
    redirectUrl: callback.url,
    clientMetadataUrl: clientMetadata,
    client: clientId
      ? { client_id: clientId, client_secret: process.env.SHOAL_OAUTH_CLIENT_SECRET }
      : undefined,
  };
  try {
    await authorize(server, stored, credentials, callback);
  } catch (error) {
    if (error instanceof ShoalError) throw error;
    const { message, cause } = error as Error & { cause?: Error };
    throw failure(
      "unavailable",
      "login_failed",
      `Cannot log in to ${name}: ${clip(cause?.message ?? message, 500)}`,
    );
  } finally {
    callback.close();
  }
  const loggedIn = credentials.tokens !== undefined;
  if (loggedIn) stored.renew(credentials);
  print({ name, loggedIn }, options, () =>
    loggedIn ? `Logged in to ${name}.` : `${name} asks for no login.`,
  );
}

export function logout(name: string, options: LoginOptions): void {
  const loggedOut = new StoredLogin(remoteServer(name, options).url).remove();
  print({ name, loggedOut }, options, () =>
    loggedOut ? `Logged out of ${name}.` : `Not logged in to ${name}.`,
  );
}

async function authorize(
  server: McpServerConfig & { url: string },
  stored: StoredLogin,
  credentials: Credentials,
  callback: Callback,
): Promise<void> {
  const [earlier, lacking] = [stored.read(), stored.lackingScope()];
  let page: URL | undefined;
  const authProvider = providerFor(credentials, (url) => {
    page = url;
  });
  const transport = mcpTransport(server, { authProvider }) as StreamableHTTPClientTransport;
  if (lacking) await stepUp(server.url, authProvider, lacking, earlier);
  else
    await visit(server, transport).catch((error) => {
      if (!page) throw error;
    });
  if (!page) return;
  checkAuthority(page, credentials, earlier);
  credentials.scope = page.searchParams.get("scope") ?? undefined;
  const response = callback.response(page.searchParams.get("state"));
  console.error(`Log in with your browser:\n  ${printable(page.href)}`);
  if (process.stderr.isTTY) open(page.href).catch(() => {});
  await transport.finishAuth(await response);
}

/** Connects as any client would, since the server's refusal says where to log in. */
async function visit(server: McpServerConfig, transport: StreamableHTTPClientTransport): Promise<void> {
  const client = new Client(
    { name: "shoal", version: VERSION },
    { versionNegotiation: { mode: transportKind(server) === "http" ? "auto" : "legacy" } },
  );
  try {
    await client.connect(transport);
    // Some servers let anyone initialize.
    if (client.getServerCapabilities()?.tools) await client.listTools();
  } finally {
    await client.close();
  }
}

/** Asks for the earlier scopes too, or the new token would lose them. */
async function stepUp(
  serverUrl: string,
  provider: OAuthClientProvider,
  lacking: string,
  { scope, tokens, discovery }: Partial<Credentials> = {},
): Promise<void> {
  await auth(provider, {
    serverUrl,
    scope: computeScopeUnion(scope, tokens?.scope, lacking),
    resourceMetadataUrl: discovery?.resourceMetadataUrl ? new URL(discovery.resourceMetadataUrl) : undefined,
    fetchFn: httpFetch,
  });
}

/** What the specification demands of a client, and the SDK does not check. */
function checkAuthority(
  page: URL,
  { discovery, client }: Credentials,
  earlier: Credentials | undefined,
): void {
  if (page.protocol !== "https:" && !(page.protocol === "http:" && LOOPBACK.test(page.hostname)))
    throw new Error("its login page is not on HTTPS.");
  if (!discovery?.authorizationServerMetadata?.code_challenge_methods_supported)
    throw new Error(
      "its authorization server does not say that it supports PKCE. Give the entry a token under headers instead.",
    );
  const known = earlier?.client;
  if (
    known?.issuer &&
    known.client_id === client?.client_id &&
    known.issuer !== client.issuer &&
    !URL.canParse(known.client_id)
  )
    throw new Error(
      `its client was registered with ${known.issuer}, but it now names ${client.issuer}. If you trust that, log out first.`,
    );
}

function remoteServer(name: string, { config }: LoginOptions): McpServerConfig & { url: string } {
  const servers = new Map(Object.entries(loadConfig(config).mcpServers));
  const entry = servers.get(name);
  if (!entry) {
    const known = [...servers.keys()].join(", ") || "none";
    throw failure("not_found", "unknown_server", `mcpServers has no entry ${name}. It has: ${known}.`);
  }
  const server = resolveServer(entry, dirname(config ?? defaultConfigFile()));
  if (server.url === undefined)
    throw failure("invalid", "not_remote", `${name} runs as a command, so give it its keys under env.`);
  return { ...server, url: server.url };
}
