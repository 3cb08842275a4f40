import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import type { FetchLike } from "@modelcontextprotocol/client";
import { httpFetch } from "@shoal/http";
import { exactFetch } from "@shoal/mcp-transport/exact-json";
import { HttpTransport } from "@shoal/mcp-transport/http";
import { CLIENT_HEADER } from "@shoal/mcp-transport/stateless";
import { ensureServer, type Server, type ServerChoice } from "../client/connect.ts";
import { useConnection } from "./connection.ts";
import { serverOf } from "./credentials.ts";
import { causeOf, Relay } from "./stdio-relay.ts";

/** How long replies are waited for once the client has closed stdin. */
const DRAIN_MS = 30_000;

export interface StdioOptions extends ServerChoice {
  connection?: string;
  tools?: string;
}

/** Passes MCP messages, unchanged, between stdio and the shared server. */
export async function bridge(options: StdioOptions): Promise<void> {
  const { connection, tools } = options;
  const locate = (): Promise<Server> =>
    connection ? serverOf(useConnection(connection)) : ensureServer(options);
  const server = await locate();
  const url = new URL(`/mcp${tools ? `?${new URLSearchParams({ tools })}` : ""}`, server.url);
  const fetch = following(server, locate);
  const remote = new HttpTransport(url, {
    fetch: exactFetch(fetch),
    reconnectionOptions: {
      initialReconnectionDelay: 1000,
      maxReconnectionDelay: 30_000,
      reconnectionDelayGrowFactor: 1.5,
      maxRetries: Infinity,
    },
  });
  const relay = new Relay(remote);
  await remote.start();
  const lines = createInterface({ input: process.stdin }).on("line", (line) => relay.read(line));
  lines.once("close", async () => {
    setTimeout(() => process.exit(1), DRAIN_MS);
    await relay.idle();
    // Both forms of DELETE end the child processes that mounted servers run for this client.
    await (remote.sessionId ? remote.terminateSession() : fetch(url, { method: "DELETE" })).catch(() => {});
    process.stdout.write("", () => process.exit(0));
  });
}

/** A `fetch` that finds the server again, starting it if need be, when a message could not be delivered. */
function following(first: Server, locate: () => Promise<Server>): FetchLike {
  const clientId = randomUUID();
  let server = first;
  let locating: Promise<Server> | undefined;
  return async (url, init) => {
    const send = (): Promise<Response> => {
      const headers = new Headers(init?.headers);
      headers.set("authorization", `Bearer ${server.token}`);
      headers.set(CLIENT_HEADER, clientId);
      return httpFetch(`${server.url}/mcp${new URL(url).search}`, { ...init, headers });
    };
    try {
      return await send();
    } catch (error) {
      // Any other failure may have come after the server acted. An idle stream must not undo `shoal stop`.
      const isIdle =
        init?.method !== "POST" || new Headers(init.headers).get("mcp-method") === "subscriptions/listen";
      if (isIdle || causeOf(error) !== "ECONNREFUSED") throw error;
      locating ??= locate().finally(() => {
        locating = undefined;
      });
      server = await locating;
      return send();
    }
  };
}
