import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { clip, failure } from "@shoal/contracts";

const TIMEOUT_MS = 10 * 60_000;

/** Where the browser comes back to after an OAuth login. */
export interface Callback {
  url: string;
  /** Waits for the visit that carries `state`, since any other is not from our login. Its issuer is not checked yet. */
  response(state: string | null): Promise<URLSearchParams>;
  close(): void;
}

export async function openCallback(port: number): Promise<Callback> {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;

  const waitFor: Callback["response"] = (state) =>
    new Promise((resolve, reject) => {
      const giveUp = (): void =>
        reject(failure("timeout", "timeout", "Nobody logged in within ten minutes."));
      setTimeout(giveUp, TIMEOUT_MS).unref();
      server.on("request", (request, response) => {
        const query = URL.parse(request.url ?? "", url)?.searchParams;
        const headers = { "content-type": "text/plain; charset=utf-8", connection: "close" };
        if (query?.get("state") !== state) {
          response.writeHead(400, headers).end("This is not the login that Shoal waits for.");
          return;
        }
        const given = query.get("code");
        const refusal = `The login was refused: ${clip(query.get("error") ?? "no code came back", 200)}.`;
        response.writeHead(200, headers).end(given ? "You can close this page." : refusal, () => {
          if (given) resolve(query);
          else reject(failure("forbidden", "login_refused", refusal));
        });
      });
    });

  return { url, response: waitFor, close: () => server.close().closeAllConnections() };
}
