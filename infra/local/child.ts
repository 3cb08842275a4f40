import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";

const START_TIMEOUT_MS = 120_000;
const OUTPUT_KEPT_CHARS = 200_000;

const alive = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of alive) child.kill("SIGKILL");
});

export interface ChildSpec extends SpawnOptions {
  command: string;
  args: string[];
  /** Appears in the output once the process serves. */
  ready: RegExp;
  stopSignal?: NodeJS.Signals;
  onOutput?(text: string): void;
}

/** A server process that can be stopped, killed and started again. It never outlives this one. */
export class Child {
  /** The end of what it has printed since it last started. */
  output = "";
  #process?: ChildProcess;

  constructor(private readonly spec: ChildSpec) {}

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  async start(): Promise<this> {
    const { command, args, ready, onOutput, ...options } = this.spec;
    // In a group of its own, so that Ctrl-C reaches only us and we choose the order of stopping.
    const child = spawn(command, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    this.#process = child;
    this.output = "";
    alive.add(child);
    child.on("exit", () => alive.delete(child));

    await new Promise<void>((resolve, reject) => {
      const fail = (what: string) => () =>
        reject(new Error(`${command} ${args.join(" ")} ${what}:\n${this.output}`));
      setTimeout(fail("did not start in time"), START_TIMEOUT_MS).unref();
      child.on("error", reject).on("close", fail("exited"));
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          this.output = (this.output + text).slice(-OUTPUT_KEPT_CHARS);
          onOutput?.(text);
          if (ready.test(this.output)) resolve();
        });
      }
    });
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.#process?.kill(signal);
  }

  async stop(signal: NodeJS.Signals = this.spec.stopSignal ?? "SIGTERM"): Promise<void> {
    if (!this.#process || !alive.has(this.#process)) return;
    this.signal(signal);
    await once(this.#process, "exit");
  }
}
