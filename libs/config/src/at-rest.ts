// A burst of work, such as a start or an import, leaves a process far larger than what it holds: V8 keeps its heaps
// at their widest until it needs to collect, and glibc keeps freed memory for each thread to use again.
import { setTimeout } from "node:timers/promises";
import { BroadcastChannel } from "node:worker_threads";

const CHANNEL = "shoal at rest";
const CHECK_MS = 4000;
/** The process is at rest while it uses less than this share of a core. */
const REST_LOAD = 0.02;
/** A full collection stops its thread for tens of milliseconds, so it has to be worth this much. */
const MIN_GROWTH_BYTES = 8 * 2 ** 20;
/** How long the other threads get to collect, and V8 to free what was collected. */
const SWEEP_MS = 500;
/** From malloc.h. */
const [M_TRIM_THRESHOLD, M_MMAP_THRESHOLD] = [-1, -3];

/** For the main thread of a process that runs all day: whenever it has grown and comes to rest, it shrinks again. */
export async function releaseMemoryAtRest(): Promise<never> {
  const trim = await tuneAllocator();
  const threads = new BroadcastChannel(CHANNEL);
  threads.unref();
  for (let restingBytes = 0; ; ) {
    const before = process.cpuUsage();
    await setTimeout(CHECK_MS, undefined, { ref: false });
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 > CHECK_MS * REST_LOAD) continue;
    const bytes = process.memoryUsage.rss();
    restingBytes = Math.min(restingBytes, bytes);
    if (bytes < restingBytes + MIN_GROWTH_BYTES) continue;
    threads.postMessage("collect");
    await collectGarbage();
    await setTimeout(SWEEP_MS, undefined, { ref: false });
    trim?.();
    restingBytes = process.memoryUsage.rss();
  }
}

/** For a worker thread, which has a heap of its own. */
export function collectGarbageAtRest(): void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = collectGarbage;
  channel.unref();
}

/** Unlike `gc()`, this also compacts the heap and gives back its spare pages. The session opens no port. */
async function collectGarbage(): Promise<void> {
  if (!process.features.inspector) return;
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // Disconnecting inside the reply's own callback would deadlock.
  await setTimeout(0, undefined, { ref: false });
  session.disconnect();
}

/** Only glibc has these calls, or needs them. Returns the way to give back all that is free. */
async function tuneAllocator(): Promise<(() => void) | undefined> {
  if (process.platform !== "linux") return undefined;
  try {
    const libc = (await import("koffi")).default.load("libc.so.6");
    const [mallopt, trim] = [libc.func("int mallopt(int, int)"), libc.func("int malloc_trim(size_t)")];
    // glibc would raise both thresholds to 64 MB as it sees large blocks, and a trim cannot free what they keep.
    mallopt(M_MMAP_THRESHOLD, 2 * 2 ** 20);
    mallopt(M_TRIM_THRESHOLD, 2 * 2 ** 20);
    return () => trim(0);
  } catch {
    // The package is optional, and Alpine has another C library.
    return undefined;
  }
}
