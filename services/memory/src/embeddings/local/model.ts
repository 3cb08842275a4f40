import { type ChildProcess, type ForkOptions, fork } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { type Embedder, EmbedderFault, EXTRAS } from "../embedder.ts";
import { sha256Of } from "./download.ts";
import { weightsIn } from "./folder.ts";
import type { ModelReply, ModelRequest } from "./process.ts";

const PROCESS_FILE = fileURLToPath(new URL("../../../../../dist/model-process.mjs", import.meta.url));
const TEXTS_PER_REQUEST = 16;
/** On a busy core this gets a third of the time that another process does. At 10 it would all but starve. */
const BACKGROUND_NICENESS = 5;

/** Searches come in bursts, and the first after a rest waits for the model to load. */
const FOR_QUERIES = { idleMs: 5 * 60_000, timeoutMs: 15_000 };
const FOR_PASSAGES = {
  idleMs: 60_000,
  timeoutMs: 5 * 60_000,
  priority: BACKGROUND_NICENESS,
};

/** The model in a folder. It is tried once, so one that does not run is refused here. */
export async function openLocalModel(folder: string, name: string): Promise<Embedder> {
  const model = `sha256:${(await sha256Of(weightsIn(folder))).slice(0, 12)}`;
  // Two processes, so that a query never waits behind an import, and the system can favour callers over it.
  const queries = new ModelProcess(folder, FOR_QUERIES);
  const passages = new ModelProcess(folder, FOR_PASSAGES);
  const embedder: Embedder = {
    model,
    name,
    extras: EXTRAS,
    serves: () => true,
    embedQuery: async (text) => (await queries.run({ kind: "query", texts: [text] }))[0],
    async embedPassages(texts, signal) {
      const vectors: Int8Array[] = [];
      for (let from = 0; from < texts.length; from += TEXTS_PER_REQUEST) {
        const batch = texts.slice(from, from + TEXTS_PER_REQUEST);
        vectors.push(...(await passages.run({ kind: "passage", texts: batch }, signal)));
      }
      return vectors;
    },
    close() {
      queries.close();
      passages.close();
    },
  };
  await embedder.embedQuery("hello");
  return embedder;
}

/**
 * A child process that starts when it is needed and ends when it is idle. Unlike a thread, it gives all of its
 * memory back, and a crash in native code leaves the server standing.
 */
class ModelProcess {
  readonly #inTurn = pLimit(1);
  #child?: ChildProcess;
  #idleTimer?: NodeJS.Timeout;
  #isClosed = false;

  constructor(
    private readonly folder: string,
    private readonly settings: { idleMs: number; timeoutMs: number; priority?: number },
  ) {}

  run(request: ModelRequest, signal?: AbortSignal): Promise<Int8Array[]> {
    return this.#inTurn(async () => {
      signal?.throwIfAborted();
      if (this.#isClosed) throw new EmbedderFault("The model was turned off.");
      clearTimeout(this.#idleTimer);
      const reply = await this.exchange(request, signal);
      if ("fault" in reply) {
        this.stop();
        throw new EmbedderFault(`The model in ${this.folder} does not run: ${reply.fault}`);
      }
      this.#idleTimer = setTimeout(() => this.stop(), this.settings.idleMs).unref();
      return reply.vectors;
    });
  }

  close(): void {
    this.#isClosed = true;
    this.stop();
  }

  private exchange(request: ModelRequest, signal?: AbortSignal): Promise<ModelReply> {
    const child = this.#child?.connected ? this.#child : this.start();
    return new Promise((resolve) => {
      const settle = (reply: ModelReply): void => {
        clearTimeout(timer);
        child.off("message", settle).off("close", onEnd);
        signal?.removeEventListener("abort", onEnd);
        resolve(reply);
      };
      const onEnd = (): void => settle({ fault: "its process ended." });
      const timer = setTimeout(settle, this.settings.timeoutMs, { fault: "it took too long." });
      child.on("message", settle).on("close", onEnd).send(request);
      signal?.addEventListener("abort", onEnd);
    });
  }

  private start(): ChildProcess {
    const child = fork(PROCESS_FILE, [this.folder], {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      windowsHide: true,
    } as ForkOptions);
    // A process that cannot be started or reached also closes, which fails the request that waits for it.
    child.on("error", () => {});
    const { priority } = this.settings;
    // Only root may raise a priority, so a server that already runs lower keeps its own.
    if (child.pid && priority !== undefined) setPriority(child.pid, Math.max(priority, getPriority()));
    this.#child = child;
    return child;
  }

  private stop(): void {
    clearTimeout(this.#idleTimer);
    this.#child?.kill();
    this.#child = undefined;
  }
}
