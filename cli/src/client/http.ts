import { request as plainRequest, type RequestOptions } from "node:http";
import { text } from "node:stream/consumers";
import { type Client, httpClient } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";

export interface Server {
  url: string;
  token: string;
  /** Who logged in, unless it was the owner. */
  person?: string;
}

export function clientOf({ url, token }: Server): Client {
  return httpClient((path, { headers, ...rest }) =>
    send(url + path, { method: "POST", headers: { ...headers, authorization: `Bearer ${token}` }, ...rest }),
  );
}

/**
 * One request to Shoal's own server. It uses Node's client and not `@shoal/http`, because loading undici would make
 * every command and hook start markedly slower. Servers keep undici, which spends less CPU on each request.
 */
export async function send(
  url: string,
  options: RequestOptions & { body?: string } = {},
): Promise<{ status: number; text: string }> {
  const request = url.startsWith("https:") ? (await import("node:https")).request : plainRequest;
  return new Promise((resolve, reject) => {
    const unreachable = (error: NodeJS.ErrnoException): void =>
      reject(
        failure(
          "unavailable",
          "unreachable",
          `Cannot reach Shoal at ${new URL(url).origin}: ${error.code ?? error.message}.`,
        ),
      );
    request(url, options, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, text: body }), unreachable);
    })
      .on("error", unreachable)
      .end(options.body);
  });
}
