import { fileURLToPath } from "node:url";
import getPort from "get-port";
import { Child } from "../../../infra/local/child.ts";

const path = (relative: string) => fileURLToPath(new URL(`../${relative}`, import.meta.url));

/** The script behind one of the peers' commands. */
export const peerBin = (name: string) => path(`node_modules/.bin/${name}`);

/** A stock SDK server with one tool, `reply`, that answers with the text in `REPLY`. Without a port it speaks stdio. */
export const STOCK_SERVER = path("peers/stock-server.mjs");
/** The same tool on the SDK's v2 packages, for the stateless revision. */
export const STATELESS_SERVER = path("peers/stateless-server.mjs");

export async function startPeer(argsFor: (port: string) => string[], env: NodeJS.ProcessEnv) {
  const port = await getPort({ host: "127.0.0.1" });
  const child = await new Child({
    command: process.execPath,
    args: ["--import", path("peers/loopback-only.mjs"), ...argsFor(String(port))],
    ready: /listening on loopback/,
    env: { PATH: process.env.PATH, ...env },
  }).start();
  return { url: `http://127.0.0.1:${port}`, child };
}

export const startStockServer = (env: NodeJS.ProcessEnv) => startPeer((port) => [STOCK_SERVER, port], env);

/** The two stdio-to-HTTP bridges, each in its fastest mode: stateful and silent. */
export const BRIDGES = {
  supergateway: (script: string, env: NodeJS.ProcessEnv) =>
    startPeer(
      (port) => [
        peerBin("supergateway"),
        "--stdio",
        `"${process.execPath}" "${script}"`,
        "--outputTransport",
        "streamableHttp",
        "--stateful",
        "--logLevel",
        "none",
        "--port",
        port,
      ],
      env,
    ),
  "mcp-proxy": (script: string, env: NodeJS.ProcessEnv) =>
    startPeer(
      (port) => [peerBin("mcp-proxy"), "--host", "127.0.0.1", "--port", port, "--", process.execPath, script],
      env,
    ),
};
