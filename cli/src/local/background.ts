import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { failure } from "@shoal/contracts/problem";
import { VERSION } from "@shoal/contracts/version";
import getPort from "get-port";
import isOlder from "semver/functions/lt.js";
import { type DataFolder, GATEWAY_PORT } from "./data-folder.ts";
import { isLocked } from "./lock.ts";
import { shoalCommand } from "./self.ts";
import type { LockHolder, ServerRecord } from "./server-record.ts";

const TIMEOUT_MS = 120_000;
const POLL_MS = 50;
/** A server gives up on its own stop after 30 seconds, so one that takes longer is frozen. */
const STOP_MS = 32_000;
/** A start may lose the lock to a server that is on its way out. */
const START_ATTEMPTS = 3;

/** Starts `shoal serve` detached, and does not wait for it. */
export function spawnServer(folder: DataFolder, settings: NodeJS.ProcessEnv = {}): ChildProcess {
  folder.create();
  const log = openSync(folder.file("server.log"), "a", 0o600);
  // Here SHOAL_TOKEN is a client's token, which must not become the owner's.
  const { SHOAL_TOKEN: _token, ...env } = process.env;
  if (env.SHOAL_CONFIG) env.SHOAL_CONFIG = resolve(env.SHOAL_CONFIG);
  const [node, ...args] = shoalCommand("serve", "--data", folder.path);
  const child = spawn(node, args, {
    // It outlives the project that happened to start it, whose folder may be deleted or unmounted.
    cwd: existsSync(homedir()) ? homedir() : undefined,
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log],
    env: { ...env, ...settings, SHOAL_BACKGROUND: "1" },
  });
  child.unref();
  closeSync(log);
  return child;
}

/** Of several that start at once, one gets the lock, and all callers end up on it. */
export async function startLocalServer(
  folder: DataFolder,
  settings?: NodeJS.ProcessEnv,
): Promise<ServerRecord> {
  const logFile = folder.file("server.log");
  // The watcher that a service manager runs leaves the first start to that manager.
  let child = process.env.SHOAL_NO_START && !settings ? undefined : spawnServer(folder, settings);
  let attempts = 1;
  return waitFor(`The server did not start. See ${logFile}`, async () => {
    const server = await folder.runningServer();
    if (server || !child || (child.exitCode ?? child.signalCode) === null || isLocked(folder)) return server;
    if (attempts++ === START_ATTEMPTS) {
      // The last line that is not a frame of a stack.
      const lastWords = readFileSync(logFile, "utf8")
        .match(/^\w.*|^\{.+/gm)
        ?.at(-1)
        ?.replace(/^shoal: /, "");
      throw failure("unavailable", "start_failed", `The server did not start. ${lastWords}`);
    }
    child = spawnServer(folder, settings);
  });
}

/** A second data folder, such as one to restore into, must not fail because the first one is being served. */
export async function sparePort(): Promise<NodeJS.ProcessEnv | undefined> {
  if (process.env.SHOAL_PORT || (await getPort({ port: GATEWAY_PORT, host: "127.0.0.1" })) === GATEWAY_PORT)
    return undefined;
  console.error(
    `Port ${GATEWAY_PORT} is in use, so this folder's server takes a free one. To choose it, set SHOAL_PORT.`,
  );
  return { SHOAL_PORT: "0" };
}

/** Replaces an older background server. One started by hand is left alone. */
export async function upgradeLocalServer(folder: DataFolder, server: ServerRecord): Promise<ServerRecord> {
  if (!server.background || !isOlder(server.version, VERSION)) return server;
  console.error(`Restarting the background server: it is ${server.version}, and this is ${VERSION}.`);
  return replaceLocalServer(folder, server);
}

/** The successor has this command's environment, but the old server's address and settings. */
export async function replaceLocalServer(folder: DataFolder, server: ServerRecord): Promise<ServerRecord> {
  await checkSuccessor(server);
  await stop(folder, server);
  return startLocalServer(folder, { ...server.background, SHOAL_PORT: new URL(server.url).port || "80" });
}

/** Refuses an invalid config file, so that a working server is not stopped for one that cannot start. */
export async function checkSuccessor({ background }: ServerRecord): Promise<void> {
  const { loadConfig } = await import("@shoal/config/load");
  loadConfig(background?.SHOAL_CONFIG ?? process.env.SHOAL_CONFIG);
}

export function successorOf(folder: DataFolder, { instance }: ServerRecord): Promise<ServerRecord> {
  return waitFor("The server did not come back. See the service manager's log.", async () => {
    const server = await folder.runningServer();
    return server?.instance === instance ? undefined : server;
  });
}

export async function stopLocalServer(folder: DataFolder): Promise<boolean> {
  // The lock tells whether a server runs, since a frozen server answers no request.
  if (!(await staysLocked(folder))) return false;
  await stop(folder, folder.holder());
  return true;
}

/**
 * Looks several times, because another command's check also takes the lock for a moment. A server that holds it has
 * written its record by the last look.
 */
async function staysLocked(folder: DataFolder): Promise<boolean> {
  for (let looks = 0; looks < 5; looks++, await setTimeout(POLL_MS)) if (!isLocked(folder)) return false;
  return true;
}

/** Asks the server to stop, and kills it if it does not. Neither loses an acknowledged write. */
async function stop(folder: DataFolder, holder: LockHolder | undefined): Promise<void> {
  if (!holder || (holder.host ?? hostname()) !== hostname()) {
    const message = `A server${holder ? ` on ${holder.host}` : ""} is using ${folder.path}. Stop it where it was started.`;
    throw failure("conflict", "folder_in_use", message);
  }
  const { pid } = holder;
  if (process.platform === "win32") {
    folder.requestStop(pid);
  } else {
    signal(pid, "SIGTERM");
    // A suspended process, as after Ctrl-Z, handles no signal until it is woken.
    signal(pid, "SIGCONT");
  }
  const killAt = performance.now() + STOP_MS;
  await waitFor(`Process ${pid} did not stop, even when it was killed.`, async () => {
    // Another command may have started its successor already.
    if (!isLocked(folder) || (folder.holder()?.pid ?? pid) !== pid) return true;
    if (performance.now() > killAt) signal(pid, "SIGKILL");
    return undefined;
  });
  folder.withdrawStopRequest(pid);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

async function waitFor<Value>(complaint: string, probe: () => Promise<Value | undefined>): Promise<Value> {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await setTimeout(POLL_MS)) {
    const value = await probe();
    if (value !== undefined) return value;
  }
  throw failure("timeout", "timeout", complaint);
}
