// Both ends of the process in which the watcher's jobs run.
import { type ChildProcess, fork } from "node:child_process";
import type { Client } from "@shoal/contracts/client";
import { clientOf, type Server } from "../../client/http.ts";
import type { Jobs } from "./jobs.ts";

export const CALL_TIMEOUT_MS = 120_000;
/** An editor saves every few seconds while someone types, and a new process for each save would be wasteful. */
const IDLE_MS = 10_000;
/** A process that has grown past this ends with its job. */
const MAX_IDLE_BYTES = 150 * 2 ** 20;

interface Request {
  name: keyof Jobs;
  job: unknown;
  server?: Server;
}

type Response = { result?: unknown; trouble?: string; bytes: number };

/** Runs one job at a time. */
export class JobProcess {
  #child?: ChildProcess;
  #idleTimer?: NodeJS.Timeout;

  async run(request: Request): Promise<unknown> {
    clearTimeout(this.#idleTimer);
    const child = this.#child?.connected ? this.#child : start();
    this.#child = child;
    const { result, trouble, bytes } = await responseTo(request, child);
    const end = (): unknown => child.connected && child.disconnect();
    if (bytes > MAX_IDLE_BYTES) end();
    else this.#idleTimer = setTimeout(end, IDLE_MS);
    if (trouble !== undefined) throw new Error(trouble);
    return result;
  }
}

function start(): ChildProcess {
  return fork(process.argv[1] as string, ["import", "--watch-jobs"], { serialization: "advanced" });
}

function responseTo(request: Request, child: ChildProcess): Promise<Response> {
  return new Promise<Response>((resolve, reject) => {
    child.removeAllListeners("exit").removeAllListeners("error");
    child.once("message", resolve).on("error", reject);
    child.once("exit", (code, signal) => reject(new Error(`The import ended early (${signal ?? code}).`)));
    child.send(request);
  });
}

/** It ends with its channel, and so never outlives the watcher. */
export function serveJobs(): void {
  process.on("disconnect", () => process.exit(0));
  process.on("message", async ({ name, job, server }: Request) => {
    const call: Client = (operation, input) =>
      clientOf(server as Server)(operation, input, { signal: AbortSignal.timeout(CALL_TIMEOUT_MS) });
    const response = await import("./jobs.ts")
      .then(async ({ jobs }) => ({ result: await jobs[name](call, job as never) }))
      .catch((error: Error) => ({ trouble: error.message }));
    process.send?.({ ...response, bytes: process.memoryUsage.rss() });
  });
}
