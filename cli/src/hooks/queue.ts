// The turns that await capture, a file each. One stays until its transcript is stored, so a server that is
// unreachable for a while loses nothing.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { hookFolder } from "../connect/connection.ts";
import { shoalCommand } from "../local/self.ts";
import type { Payload } from "./payload.ts";

export type QueuedCapture = Pick<Payload, "transcript" | "session">;

/** Leaves the work to a process of its own, which the client does not wait for and does not end. */
export function enqueue(connectionFile: string, { transcript, session }: QueuedCapture): void {
  const folder = queueFolder(connectionFile);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, `${Date.now()}-${process.pid}`), JSON.stringify({ transcript, session }));
  const [node, ...args] = shoalCommand("capture", connectionFile);
  spawn(node, args, { cwd: homedir(), detached: true, stdio: "ignore", windowsHide: true }).unref();
}

export function queuedFiles(connectionFile: string): string[] {
  const folder = queueFolder(connectionFile);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Holds the reason why the last capture failed, until one works. */
export function errorFile(connectionFile: string): string {
  return join(hookFolder(connectionFile), "capture-error");
}

export function captureError(connectionFile: string): string | undefined {
  const file = errorFile(connectionFile);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

function queueFolder(connectionFile: string): string {
  return join(hookFolder(connectionFile), "queue");
}
