import assert from "node:assert";
import { META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { Pool } from "undici";

export type LoadSession = Awaited<ReturnType<typeof openLoadSession>>;

/** One MCP session over keep-alive connections. The SDK's client would cost more than the servers that it measures. */
export async function openLoadSession(
  url: string,
  token?: string,
  path = "/mcp",
  era: "sessions" | "stateless" = "sessions",
) {
  const pool = new Pool(url, { connections: 64 });
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  let lastId = 0;

  // The low-level interface makes no streams, which would halve the load that we can offer.
  const post = (to: string, message: object, sent = headers) =>
    new Promise<{ text: string; rawHeaders: Buffer[] }>((resolve, reject) => {
      const chunks: Buffer[] = [];
      let [status, rawHeaders] = [0, [] as Buffer[]];
      pool.dispatch(
        { path: to, method: "POST", headers: sent, body: JSON.stringify(message) },
        {
          onConnect() {},
          onError: reject,
          onHeaders(code, received) {
            [status, rawHeaders] = [code, received];
            return true;
          },
          onData: (chunk) => chunks.push(chunk) > 0,
          onComplete() {
            const text = Buffer.concat(chunks).toString();
            if (status < 300) resolve({ text, rawHeaders });
            else reject(new Error(`HTTP ${status}: ${text.slice(0, 500)}`));
          },
        },
      );
    });
  const request = (method: string, params: object) =>
    post(path, { jsonrpc: "2.0", id: ++lastId, method, params });

  const clientInfo = { name: "load", version: "0" };
  const protocolVersion = era === "sessions" ? "2025-06-18" : STATELESS_VERSION;
  if (era === "sessions") {
    const { rawHeaders } = await request("initialize", { protocolVersion, capabilities: {}, clientInfo });
    const at = rawHeaders.findIndex((name) => name.toString().toLowerCase() === "mcp-session-id");
    if (at >= 0) headers["mcp-session-id"] = rawHeaders[at + 1].toString();
    await post(path, { jsonrpc: "2.0", method: "notifications/initialized" });
  }
  headers["mcp-protocol-version"] = protocolVersion;

  const _meta = { [META.version]: protocolVersion, [META.clientInfo]: clientInfo, [META.capabilities]: {} };
  if (era === "stateless") {
    const probe = { jsonrpc: "2.0", id: ++lastId, method: "server/discover", params: { _meta } };
    // A peer that does not know the method refuses it.
    await post(path, probe, { "mcp-method": probe.method, ...headers }).catch(() => {});
  }
  /** A call's headers and params. */
  const callOf = (name: string, args: object) =>
    era === "sessions"
      ? { headers, params: { name, arguments: args } }
      : {
          headers: { "mcp-method": "tools/call", "mcp-name": name, ...headers },
          params: { name, arguments: args, _meta },
        };

  /** The HTTP body as it came, for a check that is cheaper than parsing. */
  async function raw(name: string, args: object) {
    const { headers: sent, params } = callOf(name, args);
    return (await post(path, { jsonrpc: "2.0", id: ++lastId, method: "tools/call", params }, sent)).text;
  }

  return {
    url,
    headers,
    callOf,
    raw,
    /** The text of a tool's result. An error result throws. */
    async tool(name: string, args: object): Promise<string> {
      const body = await raw(name, args);
      const { result } = JSON.parse(
        body.startsWith("{")
          ? body
          : (body
              .match(/^data: .*/gm)
              ?.at(-1)
              ?.slice(6) ?? ""),
      );
      assert(result && !result.isError, body.slice(0, 500));
      return result.content[0].text;
    },
    api: async (operation: string, input: object) =>
      JSON.parse((await post(`/api/${operation}`, input)).text),
    close: () => pool.destroy(),
  };
}
