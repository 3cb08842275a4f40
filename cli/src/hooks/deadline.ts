import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Target } from "../connect/connection.ts";
import { runningServerOf } from "../local/server-record.ts";

/** Counted from the start of the process, and short enough to leave time for its exit. */
const ANSWER_MS = 850;
/** A session's start is worth more waiting than a prompt: the server may itself have only just started. */
const CONTEXT_MS = 1800;
const SERVER_START_MS = 10_000;

/** The time that a client is kept waiting for recall. */
export class Deadline {
  /** Rejects when the time is up. */
  readonly passed: Promise<never>;
  #timer?: NodeJS.Timeout;
  #expire = (): void => {};

  constructor(private readonly isSessionStart: boolean) {
    this.passed = new Promise((_resolve, reject) => {
      this.#expire = () => reject(new Error("The server did not answer in time."));
    });
    this.set(isSessionStart ? CONTEXT_MS : ANSWER_MS);
  }

  /** The server's address. Only the start of a session starts a local server that is down, and waits for it. */
  async urlOf(target: Target): Promise<string | undefined> {
    if ("url" in target) return target.url;
    const running = await runningServerOf(target.data);
    if (running || !this.isSessionStart || !existsSync(join(target.data, "token"))) return running?.url;
    this.set(SERVER_START_MS);
    return (await import("./start-server.ts")).startServer(target.data);
  }

  private set(sinceStartMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#expire, Math.max(0, sinceStartMs - process.uptime() * 1000));
  }
}
