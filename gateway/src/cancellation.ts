import type { Socket } from "node:net";

const controllers = new WeakMap<Socket, AbortController>();

/**
 * What cancels the request that a connection is serving. It serves one at a time, so its requests share a controller
 * until one of them is cancelled: a new signal for each would cost a seventh of a cheap call. So whoever listens to
 * the signal must stop listening when their work ends.
 */
export function cancellationOf({ socket }: { socket: Socket }): AbortController {
  const current = controllers.get(socket);
  if (current && !current.signal.aborted) return current;
  const next = new AbortController();
  controllers.set(socket, next);
  return next;
}
