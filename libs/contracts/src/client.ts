// Only types come from the registry: the CLI and the console load this file without zod.
import { type Problem, ShoalError } from "./problem.ts";
import type { InputOf, OperationName, OutputOf } from "./registry.ts";

export interface CallOptions {
  signal?: AbortSignal;
  idempotencyKey?: string;
  /** Calls that are one piece of work share it: 32 hexadecimal digits. */
  traceId?: string;
}

/** Calls an operation, over HTTP or the bus. A refusal is thrown as a `ShoalError`. */
export type Client = <Name extends OperationName>(
  name: Name,
  input: InputOf<Name> | Unchecked,
  options?: CallOptions,
) => Promise<OutputOf<Name>>;

declare const brand: unique symbol;
type Unchecked = { [brand]: true };

/** Passes on input that came from outside. The service that owns the operation validates it. */
export function unchecked(input: unknown): Unchecked {
  return input as Unchecked;
}

export type Post = (
  path: string,
  request: { body: string; headers: Record<string, string>; signal?: AbortSignal },
) => Promise<{ status: number; text: string }>;

export function httpClient(post: Post): Client {
  return async (name, input, { signal, idempotencyKey, traceId } = {}) => {
    const headers = {
      "content-type": "application/json",
      ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
      ...(traceId && { traceparent: `00-${traceId}-${traceId.slice(16)}-00` }),
    };
    const reply = await post(`/api/${encodeURIComponent(name)}`, {
      body: JSON.stringify(input),
      headers,
      signal,
    });
    if (reply.status === 200) return JSON.parse(reply.text);
    throw new ShoalError(problemIn(reply));
  };
}

export function problemIn({ status, text }: Awaited<ReturnType<Post>>): Problem {
  if (text.startsWith('{"error":{')) return JSON.parse(text).error;
  return {
    kind: "unavailable",
    code: "not_shoal",
    message: `Got HTTP ${status} from something that is not Shoal.`,
  };
}
