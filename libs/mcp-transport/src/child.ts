import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import type { McpServerConfig } from "@shoal/config";
import spawn from "cross-spawn";
import { parseExact, stringifyExact } from "./exact-json.ts";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const STOP_STEP_MS = 1000;
const STDERR_REST_MS = 10;
const HAS_PROCESS_GROUPS = process.platform !== "win32";
const NOT_JSON_RPC = new Error("The server wrote a line that is not JSON-RPC to stdout.");

/** Waits for the end of its stdin, then ends the process group `$0` as `close` would. */
const WATCHDOG = 'read _; sleep 1; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"';

const living = new Set<ChildTransport>();
process.on("exit", () => {
  for (const child of living) child.signal("SIGKILL");
});

/**
 * MCP over a child's stdio. Unlike the SDK's transport, it ends the whole process group (`npx` passes
 * on no signal), tells how the child ended, and stops reading the moment that it is closed.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: Transport["onmessage"];
  /** Completes "The server ...", once it is gone. */
  exitCause?: string;

  #child?: ChildProcessWithoutNullStreams;
  #gone?: Promise<void>;
  #closing = false;
  #partialLine = "";

  constructor(
    private readonly server: McpServerConfig,
    private readonly onStderr?: (text: string) => void,
  ) {}

  async start(): Promise<void> {
    const { command = "", args, env, cwd } = this.server;
    // Node would blame the command.
    if (cwd !== undefined && !existsSync(cwd)) throw new Error(`its cwd, ${cwd}, does not exist`);
    const options = { env: { ...getDefaultEnvironment(), ...env }, cwd, windowsHide: true };
    const child = spawn(command, args, { ...options, detached: HAS_PROCESS_GROUPS });
    await Promise.all([
      once(child, "spawn"),
      child.pid && this.adopt(child as ChildProcessWithoutNullStreams),
    ]).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT" || !/\s/.test(command)) throw error;
      throw new Error(
        "its command was not found. Give the program alone as command, and the other words as args",
      );
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const stdin = this.#child?.stdin;
    if (!stdin?.writable) return;
    // The messages of one turn of the event loop share a system call.
    if (!stdin.writableCorked) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    stdin.write(`${stringifyExact(message)}\n`);
  }

  /** Closes stdin first, and signals the child only if it does not exit. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#child?.stdin.end();
    const timers = (["SIGTERM", "SIGKILL"] as const).map((signal, step) =>
      setTimeout(() => this.signal(signal), (step + 1) * STOP_STEP_MS),
    );
    await this.#gone;
    timers.forEach(clearTimeout);
  }

  signal(signal: NodeJS.Signals): void {
    const pid = this.#child?.pid;
    try {
      if (pid && living.has(this)) process.kill(HAS_PROCESS_GROUPS ? -pid : pid, signal);
    } catch {
      // The whole group is gone already.
    }
  }

  private adopt(child: ChildProcessWithoutNullStreams): void {
    const { stdin, stdout, stderr } = child;
    this.#child = child;
    living.add(this);
    if (HAS_PROCESS_GROUPS) endIfOrphaned(child);
    // A broken pipe means that the child is ending, and its exit says more.
    for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {});
    stdout.setEncoding("utf8").on("data", (text: string) => this.read(text));
    stderr.setEncoding("utf8").on("data", (text: string) => {
      this.onStderr?.(text);
      stderr.pause();
      setTimeout(() => stderr.resume(), STDERR_REST_MS);
    });
    child.on("error", (error) => this.onerror?.(error));
    child.once("exit", (code, signal) => {
      this.exitCause ??= signal ? `was ended by ${signal}` : `exited with code ${code}`;
      this.signal("SIGKILL");
      living.delete(this);
      // A descendant that left the group may hold the pipes open for good.
      const lastWords = setTimeout(
        () => [stdout.destroy(), stderr.destroy()],
        this.#closing ? 0 : STOP_STEP_MS,
      );
      child.once("close", () => clearTimeout(lastWords));
    });
    this.#gone = new Promise((resolve) => child.once("close", resolve)).then(() => this.onclose?.());
  }

  private read(text: string): void {
    if (this.#closing) return void this.#child?.stdout.pause();
    const lines = text.split("\n");
    lines[0] = this.#partialLine + lines[0];
    this.#partialLine = lines.pop() ?? "";
    for (const line of lines) if (!this.#closing) this.deliver(line.trim());
    if (this.#partialLine.length <= MAX_MESSAGE_BYTES) return;
    this.exitCause = "sent a message of more than 32 MiB";
    void this.close();
  }

  private deliver(line: string): void {
    let message: JSONRPCMessage | undefined;
    try {
      if (line.startsWith("{")) message = parseExact(line) as JSONRPCMessage;
    } catch {
      // Reported below, without the line, which may hold anything.
    }
    if (message?.jsonrpc === "2.0") this.onmessage?.(message);
    else this.onerror?.(NOT_JSON_RPC);
  }
}

/** If this process is killed outright, none of its code runs, but the pipe to a watchdog closes. */
function endIfOrphaned(child: ChildProcessWithoutNullStreams): void {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, String(child.pid)], {
    env: getDefaultEnvironment(),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // Without a shell, the child still sees the end of its stdin.
  watchdog.on("error", () => {});
  child.once("exit", () => watchdog.pid && watchdog.kill("SIGKILL"));
}
