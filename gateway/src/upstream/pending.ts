import { failure } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { type Fields, metaOf, type RpcMessage, type RpcOutcome } from "../protocol/json-rpc.ts";
import { upstreamFault } from "./faults.ts";

export interface RequestLimits {
  /** Starts anew with each report of progress. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** For `subscriptions/listen`, whose response comes only at its end. */
  onAcknowledged?(): void;
}

interface Pending {
  id: number;
  outcome: Promise<RpcOutcome>;
  progressToken: unknown;
  timer: NodeJS.Timeout;
  onAcknowledged?(): void;
  resolve(outcome: RpcOutcome): void;
  reject(error: unknown): void;
}

/** The requests of a connection that await their response. */
export class PendingRequests {
  readonly #byId = new Map<unknown, Pending>();
  #lastId = 0;

  constructor(
    private readonly server: string,
    private readonly onAbandon: (id: number, reason: string) => void,
  ) {}

  add(params: Fields | undefined, { timeoutMs, signal, onAcknowledged }: RequestLimits): Pending {
    const id = ++this.#lastId;
    const abandon = (error: Error): void => {
      pending.reject(error);
      this.onAbandon(id, error.message);
    };
    const cancel = (): void => abandon(cancelled());
    const expire = (): void =>
      abandon(upstreamFault(this.server, `did not answer within ${timeoutMs / 1000} s`, "upstream_timeout"));
    const releasing =
      <Value>(settle: (value: Value) => void) =>
      (value: Value): void => {
        this.#byId.delete(id);
        clearTimeout(pending.timer);
        signal?.removeEventListener("abort", cancel);
        settle(value);
      };

    const progressToken = metaOf(params)?.progressToken;
    const pending = { id, progressToken, onAcknowledged, timer: setTimeout(expire, timeoutMs) } as Pending;
    pending.outcome = new Promise((resolve, reject) => {
      pending.resolve = releasing(resolve);
      pending.reject = releasing(reject);
    });
    signal?.addEventListener("abort", cancel);
    this.#byId.set(id, pending);
    return pending;
  }

  /** False if the message is not the response to one of these. */
  settle({ id, method, result, error }: RpcMessage): boolean {
    const pending = method === undefined ? this.#byId.get(id) : undefined;
    if (!pending) return false;
    if (isObject(result)) pending.resolve({ result });
    else if (isObject(error) && Number.isSafeInteger(error.code) && typeof error.message === "string")
      pending.resolve({ error } as RpcOutcome);
    else pending.reject(upstreamFault(this.server, "sent a response that is not JSON-RPC"));
    return true;
  }

  acknowledge(id: unknown): void {
    this.#byId.get(id)?.onAcknowledged?.();
  }

  extend(progressToken: unknown): void {
    if (progressToken === undefined) return;
    for (const pending of this.#byId.values())
      if (pending.progressToken === progressToken) pending.timer.refresh();
  }

  rejectAll(error: Error): void {
    for (const pending of this.#byId.values()) pending.reject(error);
  }

  async settled(): Promise<void> {
    await Promise.allSettled([...this.#byId.values()].map(({ outcome }) => outcome));
  }
}

export function cancelled(): Error {
  return failure("cancelled", "cancelled", "The call was cancelled.");
}
