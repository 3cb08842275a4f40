import { readFileSync } from "node:fs";
import { join } from "node:path";
import { send } from "../client/http.ts";

/** The process that holds the folder's lock, or held it last. A pid means nothing on another host. */
export interface LockHolder {
  pid: number;
  host?: string;
}

export interface ServerRecord extends LockHolder {
  url: string;
  version: string;
  instance: string;
  /** Set if Shoal started it, and so may restart it: the `SHOAL_*` variables that it got. */
  background?: NodeJS.ProcessEnv;
}

/** A crash leaves its record behind, so the server must prove to be the one recorded. */
export async function runningServerOf(dataFolder: string): Promise<ServerRecord | undefined> {
  try {
    const record: ServerRecord = JSON.parse(readFileSync(join(dataFolder, "server.json"), "utf8"));
    const health = await send(`${record.url}/healthz`, { signal: AbortSignal.timeout(10_000) });
    return JSON.parse(health.text).instance === record.instance ? record : undefined;
  } catch {
    return undefined;
  }
}
