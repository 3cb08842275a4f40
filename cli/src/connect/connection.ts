import { join, resolve } from "node:path";
import { failure } from "@shoal/contracts/problem";
import { readState, stateFolder } from "../local/files.ts";
import type { Applied } from "./changes.ts";
import { CLIENT_NAMES, type ClientName } from "./names.ts";

/** A remote server, or the local one of a data folder, whatever its port is today. */
export type Target = { url: string } | { data: string };

export interface Credential {
  token: string;
  /** Absent if the token is the login's own, which is not ours to revoke. */
  made?: { id: string; name: string };
}

export interface Choices {
  client: ClientName;
  /** Whether to install the hooks that recall, and to let read-only tools run without asking. */
  recall: boolean;
  /** Absent until the user has said yes or no. */
  capture?: boolean;
  stdio: boolean;
  /** The toolsets. Absent means the default. */
  tools?: string;
}

/** What `shoal connect` did for one client. The client's hooks and bridge read their token here. */
export interface Connection extends Credential, Choices {
  target: Target;
  /** The server's address at the time. This and `env` are absent from the records of 0.2.1. */
  url?: string;
  env?: NodeJS.ProcessEnv;
  applied: Applied[];
}

/** The variables that say where Shoal's config, and so its exclusions, and its server are. */
const PLACES = /^(HOME|XDG_(CONFIG|DATA|STATE)_HOME|SHOAL_PORT)$/;

export function currentEnv(config: string | undefined): NodeJS.ProcessEnv {
  const places = Object.entries(process.env).filter(([name]) => PLACES.test(name));
  return { ...Object.fromEntries(places), ...(config && { SHOAL_CONFIG: resolve(config) }) };
}

export function connectionFile(client: ClientName): string {
  return join(stateFolder(), "clients", `${client}.json`);
}

export function connectionOf(client: ClientName): Connection | undefined {
  return readState(connectionFile(client));
}

export function allConnections(): Connection[] {
  return CLIENT_NAMES.flatMap((client) => connectionOf(client) ?? []);
}

/** Where a client's hooks keep their state. */
export function hookFolder(connectionFile: string): string {
  return connectionFile.replace(/\.json$/, ".hooks");
}

/** For a process that a client started, whose environment need not be the user's: it takes on the one recorded. */
export function useConnection(file: string): Connection {
  const connection = readState<Connection>(file);
  if (!connection)
    throw failure("not_found", "not_connected", `There is no ${file}. Run shoal connect again.`);
  Object.assign(process.env, connection.env);
  return connection;
}
