import { httpFetch, NetworkError, retryAfterMs } from "@shoal/http";
import type { Transport } from "@shoal/mcp-transport";
import { withDigits } from "@shoal/mcp-transport/exact-json";
import { HttpTransport } from "@shoal/mcp-transport/http";

/** The gateway did not take the request, so any call may be sent again. */
export class NotTaken extends Error {
  constructor(
    message: string,
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

/** A mysis's way to the gateway. Each request gets a current token, and fails with `NotTaken` if it did not run. */
export function gatewayTransport(gateway: URL, token: () => Promise<string>): Transport {
  async function fetch(url: string | URL, init?: RequestInit): Promise<Response> {
    // A mysis needs no notifications. This answer tells the SDK to hold no stream open for them.
    if (init?.method === "GET") return new Response(null, { status: 405 });
    const headers = new Headers(init?.headers);
    headers.set("authorization", `Bearer ${await token()}`);
    const response = await httpFetch(url, { ...withDigits(init), headers }).catch((error) => {
      const isRefused = error instanceof NetworkError && error.code === "ECONNREFUSED";
      throw isRefused ? new NotTaken("The gateway refuses connections.") : error;
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const message = `The gateway answered HTTP ${response.status}.`;
    if (response.status !== 429 && response.status !== 503) throw new Error(message);
    throw new NotTaken(message, retryAfterMs(response.headers.get("retry-after"), Date.now()));
  }
  return new HttpTransport(gateway, { fetch });
}
