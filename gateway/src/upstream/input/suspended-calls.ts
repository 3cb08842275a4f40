import { isObject } from "@shoal/contracts/json";
import {
  type Fields,
  RPC_ERROR,
  type RpcMessage,
  type RpcOutcome,
  refusal,
} from "../../protocol/json-rpc.ts";

const MAX_WAITING = 1000;

interface Suspended {
  outcome: Promise<RpcOutcome>;
  cancellation: AbortController;
  /** What its client was asked in the last round. */
  asked: RpcMessage[];
  expiry?: NodeJS.Timeout;
}

/**
 * An older server's requests to a stateless client. That client takes a question only as the result of a call, and
 * answers by calling again. So the server's call is kept running here, between the client's rounds.
 */
export class SuspendedCalls {
  readonly #suspended = new Map<string, Suspended>();
  /** The questions that no round has taken yet. A server asks for roots before any call. */
  readonly #questions = new Map<unknown, RpcMessage>();
  readonly #rounds = new Set<() => void>();

  constructor(
    private readonly timeoutMs: number,
    private readonly answer: (response: RpcMessage) => void,
  ) {}

  get isEmpty(): boolean {
    return this.#suspended.size === 0;
  }

  /** Takes a server's request, or its cancellation of one. Nothing says which call it belongs to, so it goes to the newest. */
  ask(message: RpcMessage): void {
    if (message.id === undefined) this.#questions.delete(message.params?.requestId);
    else if (this.#questions.size < MAX_WAITING) {
      this.#questions.set(message.id, message);
      [...this.#rounds].at(-1)?.();
    }
  }

  /** One round of the call `id`. It ends with the call's outcome, or with questions and `id` as the state to come back with. */
  async round(
    id: string,
    { requestState, inputResponses, ...params }: Fields,
    signal: AbortSignal | undefined,
    start: (params: Fields, signal: AbortSignal) => Promise<RpcOutcome>,
  ): Promise<RpcOutcome> {
    const call =
      requestState === undefined ? begin((own) => start(params, own)) : this.resume(id, inputResponses);
    if (!call)
      return refusal(
        RPC_ERROR.invalidParams,
        "This call no longer waits for input. Make it again from the start.",
      );
    const cancel = (): void => call.cancellation.abort();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    let onQuestion = (): void => {};
    const questioned = new Promise<undefined>((resolve) => {
      onQuestion = () => resolve(undefined);
    });
    this.#rounds.add(onQuestion);
    if (this.#questions.size > 0) onQuestion();
    try {
      return (await Promise.race([call.outcome, questioned])) ?? this.suspend(id, call);
    } finally {
      this.#rounds.delete(onQuestion);
      signal?.removeEventListener("abort", cancel);
      if (this.#questions.size > 0) [...this.#rounds].at(-1)?.();
    }
  }

  close(): void {
    for (const id of this.#suspended.keys()) this.take(id);
  }

  private suspend(id: string, call: Suspended): RpcOutcome {
    const abandon = (key: string): void => this.take(key)?.cancellation.abort();
    const [oldest] = this.#suspended.keys();
    if (oldest && this.#suspended.size >= MAX_WAITING) abandon(oldest);
    call.asked = [...this.#questions.values()];
    call.expiry = setTimeout(abandon, this.timeoutMs, id);
    this.#questions.clear();
    this.#suspended.set(id, call);
    const requests = call.asked.map(({ id: key, method, params }) => [key, { method, params }]);
    return {
      result: { resultType: "input_required", inputRequests: Object.fromEntries(requests), requestState: id },
    };
  }

  /** A question that is left without an answer is asked again. */
  private resume(id: string, responses: unknown): Suspended | undefined {
    const call = this.take(id);
    for (const question of call?.asked ?? []) {
      const result = isObject(responses) && responses[String(question.id)];
      if (isObject(result)) this.answer({ jsonrpc: "2.0", id: question.id, result });
      else this.#questions.set(question.id, question);
    }
    return call;
  }

  private take(id: string): Suspended | undefined {
    const call = this.#suspended.get(id);
    clearTimeout(call?.expiry);
    this.#suspended.delete(id);
    return call;
  }
}

function begin(start: (signal: AbortSignal) => Promise<RpcOutcome>): Suspended {
  const cancellation = new AbortController();
  return { outcome: start(cancellation.signal), cancellation, asked: [] };
}
