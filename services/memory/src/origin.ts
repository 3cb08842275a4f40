import type { Origin } from "@shoal/event-store";

/** For a call that runs many commands and can safely be repeated. A receipt would cover only one of them. */
export function withoutReceipt({ space, actor, traceId, signal }: Origin): Origin {
  return { space, actor, traceId, signal };
}
