import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { type AgentOptions, get } from "node:https";
import { VERSION } from "@shoal/contracts";
import { RequestFilteringHttpsAgent } from "request-filtering-agent";
import { oauthError } from "./parameters.ts";

const MAX_BYTES = 16 * 1024;

/** For tests, whose servers are all on loopback. No setting reaches these. */
export interface DocumentOptions extends Pick<AgentOptions, "lookup" | "ca"> {
  allowIPAddressList?: string[];
  timeoutMs?: number;
}

/**
 * Fetches client ID metadata documents, whose addresses strangers choose. The agent refuses any address that is not
 * public, and it checks the one that the socket connects to, so a name that resolves differently next time gains
 * nothing. That agent works only with Node's own client, which is why this does not use `@shoal/http`.
 */
export class ClientDocuments {
  readonly #agent: RequestFilteringHttpsAgent;
  readonly #timeoutMs: number;

  constructor({ timeoutMs = 5000, ...options }: DocumentOptions = {}) {
    this.#agent = new RequestFilteringHttpsAgent({ ...options, maxTotalSockets: 8 });
    this.#timeoutMs = timeoutMs;
  }

  async fetch(address: string): Promise<unknown> {
    const url = new URL(address);
    // Comparing with the parts also refuses a user name, a fragment and dot segments.
    if (
      url.protocol !== "https:" ||
      url.pathname === "/" ||
      address !== url.origin + url.pathname + url.search
    )
      throw oauthError(
        "invalid_client",
        "A client_id that is an address must be a plain https URL with a path.",
      );
    const signal = AbortSignal.timeout(this.#timeoutMs);
    try {
      return await this.read(url, signal);
    } catch (error) {
      const cause = signal.aborted ? "it took too long" : causeOf(error as Error);
      throw oauthError("invalid_client", `The client's metadata cannot be read from ${url.host}: ${cause}.`);
    }
  }

  private async read(url: URL, signal: AbortSignal): Promise<unknown> {
    const headers = { accept: "application/json", "user-agent": `shoal/${VERSION}` };
    const request = get(url, { agent: this.#agent, headers, signal });
    try {
      // A request that waits for a socket notices its own signal only once it has one.
      const [response] = (await once(
        request.on("error", () => {}),
        "response",
        { signal },
      )) as [IncomingMessage];
      if (response.statusCode !== 200) throw new Unreadable(`it answered HTTP ${response.statusCode}`);
      let body = Buffer.alloc(0);
      for await (const chunk of response) {
        body = Buffer.concat([body, chunk]);
        if (body.length > MAX_BYTES) throw new Unreadable(`it is larger than ${MAX_BYTES / 1024} KiB`);
      }
      return JSON.parse(new TextDecoder().decode(body));
    } finally {
      request.destroy();
    }
  }
}

class Unreadable extends Error {}

/** The agent's own message would tell which private names exist, and their addresses. */
function causeOf(error: Error): string {
  if (error instanceof Unreadable) return error.message;
  return error instanceof SyntaxError
    ? "it is not JSON"
    : "no public server with a valid certificate answers there";
}
