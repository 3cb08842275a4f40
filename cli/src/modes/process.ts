import type { Logger } from "@shoal/service/logger";

const STOP_TIMEOUT_MS = 30_000;

/** Windows sends the last two for Ctrl-Break, and when the console's window closes. */
const STOP_SIGNALS = ["SIGTERM", "SIGINT", ...(process.platform === "win32" ? ["SIGBREAK", "SIGHUP"] : [])];

/**
 * On a signal to stop, lets `stop` finish the work in flight. Every acknowledged write is safe either way.
 * Returns the way to do the same without a signal.
 */
export function stopOnSignal(logger: Logger, stop: () => Promise<void>): () => void {
  let stopping = false;
  const begin = (): void => {
    // npm passes on a Ctrl-C that the terminal has already delivered, so a second signal changes nothing.
    if (stopping) return;
    stopping = true;
    setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
    stop().then(() => process.exit(0), exitOnFault(logger, "stop failed"));
  };
  for (const signal of STOP_SIGNALS) process.on(signal, begin);
  return begin;
}

export function exitOnFault(logger: Logger, message: string): (err: unknown) => never {
  return (err) => {
    logger.fatal({ err }, message);
    process.exit(1);
  };
}
