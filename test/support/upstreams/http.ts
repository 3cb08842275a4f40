import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { kit } from "./kit.mjs";
import { serve } from "./mock.mjs";

/** The kit on loopback: streamable HTTP at `/mcp`, old SSE at any other path, and behind OAuth if asked. */
export async function startHttpMock({ oauth = false } = {}) {
  const streamable = new Map<unknown, StreamableHTTPServerTransport>();
  const legacy = new Map<unknown, SSEServerTransport>();
  const seen: IncomingHttpHeaders[] = [];
  /** Once set, it answers the tool calls of open sessions. */
  const takeover: { call?(response: ServerResponse, id: number): unknown } = {};

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    seen.push(request.headers);
    if (oauth && (await authority.intercepts(request, response))) return;
    if (pathname === "/messages")
      return legacy.get(searchParams.get("sessionId"))?.handlePostMessage(request, response);
    if (pathname !== "/mcp") {
      if (request.method !== "GET") return response.writeHead(405).end();
      const transport = new SSEServerTransport("/messages", response);
      legacy.set(transport.sessionId, transport);
      serve(transport, kit("sse"));
      return transport.start();
    }
    if (takeover.call && request.method === "POST") {
      const body = await json(request);
      if (body.method === "tools/call") return takeover.call(response, body.id);
      return streamable.get(request.headers["mcp-session-id"])?.handleRequest(request, response, body);
    }
    const id = request.headers["mcp-session-id"];
    if (id) return streamable.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => void streamable.set(opened, transport),
    });
    serve(transport, kit("http"));
    return transport.handleRequest(request, response);
  }

  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const authority = oauthAuthority(url);
  return {
    url,
    seen,
    takeover,
    authority,
    forgetSessions: () => streamable.clear(),
    stop: () => server.close().closeAllConnections(),
  };
}

/** Approves every login, checks PKCE, and takes each refresh token once. */
function oauthAuthority(url: string) {
  const grant = { challenge: "", access: "", refresh: "", scope: "" };
  const state = {
    issuer: url,
    refreshes: 0,
    pkce: ["S256"],
    /** A scope that tokens must have. */
    demands: "read",
    expire: () => Object.assign(grant, { access: randomUUID() }),
    intercepts,
  };

  async function intercepts(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams: query } = new URL(request.url ?? "", url);
    const send = (body: unknown, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    switch (pathname) {
      case "/about":
        return send({ resource: `${url}/mcp`, authorization_servers: [url] });
      case "/.well-known/oauth-authorization-server":
        return send({
          issuer: url,
          authorization_endpoint: `${url}/authorize`,
          token_endpoint: `${url}/token`,
          registration_endpoint: `${url}/register`,
          response_types_supported: ["code"],
          code_challenge_methods_supported: state.pkce,
          client_id_metadata_document_supported: true,
        });
      case "/register":
        return send({ ...((await json(request)) as object), client_id: "registered" }, 201);
      case "/authorize":
        grant.scope = query.get("scope") ?? "";
        grant.challenge = query.get("code_challenge") ?? "";
        return response
          .writeHead(302, {
            location: `${query.get("redirect_uri")}?code=c&iss=${state.issuer}&state=${query.get("state")}`,
          })
          .end();
      case "/token": {
        const form = new URLSearchParams(await text(request));
        const proof = createHash("sha256").update(form.get("code_verifier") ?? "");
        const isRefresh = form.get("refresh_token") === grant.refresh;
        if (!isRefresh && proof.digest("base64url") !== grant.challenge)
          return send({ error: "invalid_grant" }, 400);
        if (isRefresh) state.refreshes++;
        Object.assign(grant, { access: randomUUID(), refresh: randomUUID() });
        return send({ token_type: "Bearer", access_token: grant.access, refresh_token: grant.refresh });
      }
      default:
        if (grant.access && request.headers.authorization === `Bearer ${grant.access}`) {
          if (grant.scope.split(" ").includes(state.demands)) return undefined;
          const challenge = `Bearer error="insufficient_scope", scope="${state.demands}"`;
          return response.writeHead(403, { "www-authenticate": challenge }).end();
        }
        return response
          .writeHead(401, { "www-authenticate": `Bearer resource_metadata="${url}/about", scope="read"` })
          .end();
    }
  }
  return state;
}
