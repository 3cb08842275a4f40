import { join } from "node:path";
import type { Client } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";
import { VERSION } from "@shoal/contracts/version";
import type { ClientOptions } from "../commands/declare.ts";
import { DataFolder } from "../local/data-folder.ts";
import { readState, stateFolder } from "../local/files.ts";
import { clientOf, type Server } from "./http.ts";

export { clientOf, type Server };

export type ServerChoice = Pick<ClientOptions, "data" | "dataTyped">;

/** The typed client for this user's server, which is started if it is local and not running. */
export async function connect(options: ServerChoice): Promise<Client> {
  return clientOf(await ensureServer(options));
}

export async function ensureServer(options: ServerChoice): Promise<Server> {
  const remote = remoteServer(options);
  if (remote && options.dataTyped) console.error("SHOAL_URL is set, so --data is not used.");
  if (remote) return remote;
  const folder = new DataFolder(options.data);
  return { url: await ensureLocalServer(folder, options), token: folder.ownerToken() };
}

/** Returns the server's URL. */
export async function ensureLocalServer(
  folder: DataFolder,
  { dataTyped }: Partial<ServerChoice> = {},
): Promise<string> {
  const running = await folder.runningServer();
  if (running?.version === VERSION) return running.url;
  const { sparePort, startLocalServer, upgradeLocalServer } = await import("../local/background.ts");
  if (running) return (await upgradeLocalServer(folder, running)).url;
  return (await startLocalServer(folder, dataTyped ? await sparePort() : undefined)).url;
}

/** The remote server, else the data folder's if it runs. */
export async function findServer(options: ServerChoice): Promise<Server | undefined> {
  const remote = remoteServer(options);
  if (remote) return remote;
  const folder = new DataFolder(options.data);
  const running = await folder.runningServer();
  return running && { url: running.url, token: folder.ownerToken() };
}

/** The server that `SHOAL_URL` names, else the one of `shoal login`. */
export function remoteServer({ dataTyped }: ServerChoice): Server | undefined {
  const { SHOAL_URL: url, SHOAL_TOKEN: token } = process.env;
  if (!url) return dataTyped ? undefined : readState(loginFile());
  const base = baseUrl(url, "SHOAL_URL");
  // The local owner's token is never sent to an address that someone else may hold.
  if (!token) throw failure("unauthenticated", "missing_token", "SHOAL_URL is set, so set SHOAL_TOKEN too.");
  return { url: base, token: checkedToken(token) };
}

export function loginFile(): string {
  return join(stateFolder(), "login.json");
}

export function baseUrl(given: string, name: string): string {
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    throw failure("invalid", "invalid_url", `${name} must look like http://host:7465.`);
  const { origin, pathname } = new URL(given);
  return origin + pathname.replace(/(\/mcp)?\/*$/, "");
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

export function checkedToken(given: string): string {
  const token = given.trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw failure("invalid", "malformed_token", "A token is one word, as shoal token create prints it.");
}
