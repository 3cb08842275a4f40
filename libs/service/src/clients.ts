// Bulk work makes way for MCP clients. What they compete for is this process, whichever service they call.
import type { Caller } from "@shoal/contracts";

/** A client that has just called is likely to call again. */
const ACTIVE_MS = 2000;

let lastCallAt = Number.NEGATIVE_INFINITY;

export function noteCall({ session }: Caller): void {
  if (session !== undefined) lastCallAt = performance.now();
}

export function clientsAreActive(): boolean {
  return performance.now() - lastCallAt < ACTIVE_MS;
}
