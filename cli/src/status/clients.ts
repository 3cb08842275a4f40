import type { Client } from "@shoal/contracts/client";
import { allConnections, type Connection, connectionFile } from "../connect/connection.ts";
import { CLIENTS, type ClientName } from "../connect/names.ts";
import { captureError } from "../hooks/queue.ts";
import { columns } from "../terminal/columns.ts";

const TIMEOUT_MS = 5000;

/** A time is `null` for never, and absent if this token may not know it or the service is down. */
export interface ClientStatus {
  client: ClientName;
  token?: string;
  revoked?: true;
  last_call_at?: string | null;
  last_captured_at?: string | null;
  last_captured_id?: string;
  /** Why the last capture by hook failed. Its turns wait for the next one. */
  capture_error?: string;
}

/** The clients that were connected on this machine. */
export async function clientStatuses(call: Client): Promise<ClientStatus[]> {
  const connections = allConnections();
  if (connections.length === 0) return [];
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const listing = call("access_token_list", {}, { signal }).catch(() => undefined);

  async function lastCall({ made }: Connection): Promise<Partial<ClientStatus>> {
    const tokens = (await listing)?.tokens;
    if (!made || !tokens) return {};
    const token = tokens.find(({ id }) => id === made.id);
    return token ? { last_call_at: token.last_call_at ?? null } : { revoked: true };
  }

  async function lastCapture({ client }: Connection): Promise<Partial<ClientStatus>> {
    const { source } = CLIENTS[client];
    if (!source) return {};
    return call(
      "memory_list",
      { source, mine: true, kind: "conversation", order: "updated", limit: 1 },
      { signal },
    ).then(
      ({ results: [latest] }) => ({
        last_captured_at: latest?.updated_at ?? null,
        last_captured_id: latest?.id,
      }),
      () => ({}),
    );
  }

  return Promise.all(
    connections.map(async (connection) => ({
      client: connection.client,
      token: connection.made?.name,
      capture_error: captureError(connectionFile(connection.client)),
      ...(await lastCall(connection)),
      ...(await lastCapture(connection)),
    })),
  );
}

export function describeClients(clients: readonly ClientStatus[]): string {
  if (clients.length === 0) return "No client is connected. See: shoal setup";
  const table = columns(
    ["client", "last call", "last captured conversation"],
    clients.map(({ client, revoked, last_call_at, last_captured_at, last_captured_id = "" }) => [
      client,
      revoked ? `no token here: shoal connect ${client}` : when(last_call_at),
      CLIENTS[client].source ? `${when(last_captured_at)} ${last_captured_id}` : "not captured",
    ]),
  );
  const failures = clients.flatMap(({ client, capture_error }) =>
    capture_error
      ? `Capture of ${client} failed, and is tried again after its next turn. ${capture_error}`
      : [],
  );
  return [table, ...failures].join("\n");
}

function when(time: string | null | undefined): string {
  if (time === undefined) return "unknown";
  return time === null ? "never" : time.replace(/\.\d+Z$/, "Z");
}
