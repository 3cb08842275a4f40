import { randomUUID } from "node:crypto";
import {
  type Caller,
  type Client,
  DEFAULT_TIMEOUT_MS,
  failure,
  type Operation,
  operations,
  type Refusal,
  ShoalError,
  subjectOf,
} from "@shoal/contracts";
import { type Bus, BusError } from "./bus.ts";

/** An operation's request and reply, as they cross the bus. */
export interface CallRequest {
  caller: Caller;
  traceId: string;
  idempotencyKey?: string;
  /** Stands in for a key that the caller did not give, so that a write can be sent to another replica. */
  resendKey?: string;
  /** Set on the second copy. */
  resent?: true;
  input: unknown;
}
export type CallReply = { output: unknown } | Refusal;

/** 32 hex digits, as W3C Trace Context wants. */
export function newTraceId(): string {
  return randomUUID().replaceAll("-", "");
}

/** The typed client over the bus. It acts as `caller`, and `defaults` apply to each of its calls. */
export function busClient(
  bus: Bus,
  caller: Caller,
  defaults: { traceId?: string; idempotencyKey?: string; signal?: AbortSignal } = {},
): Client {
  return async (name, input, options = {}) => {
    const signal = options.signal ?? defaults.signal;
    const idempotencyKey = options.idempotencyKey ?? defaults.idempotencyKey;
    const operation = operations.get(name);
    if (!operation) throw failure("not_found", "unknown_operation", `There is no operation ${name}.`);
    const traceId = options.traceId ?? defaults.traceId ?? newTraceId();
    const request: CallRequest = { caller, traceId, idempotencyKey, input };
    if (bus.distributed && operation.kind === "write" && !idempotencyKey) request.resendKey = randomUUID();
    const timeoutMs = operation.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    try {
      const send = (copy: CallRequest): Promise<CallReply> =>
        bus.request(subjectOf(operation), copy, { timeoutMs, signal });
      const reply = await send(request).catch((error: BusError) =>
        resendIfLost(error, () => send({ ...request, resent: true })),
      );
      if ("refused" in reply) throw new ShoalError(reply.refused);
      return reply.output as never;
    } catch (error) {
      throw error instanceof BusError ? explain(error, operation, request) : error;
    }
  };
}

/** Another replica may answer, and a write's key makes asking twice harmless. */
async function resendIfLost(first: BusError, resend: () => Promise<CallReply>): Promise<CallReply> {
  if (first.reason !== "lost") throw first;
  // "No responder" and "busy" would tell the caller that nothing was done, but the first copy may have run.
  const reply = await resend().catch((second: BusError) => {
    throw second.reason === "no_responder" ? first : second;
  });
  if ("refused" in reply && reply.refused.kind === "busy") throw first;
  return reply;
}

/** What to tell a caller whose call broke off at an unknown point. */
export function retryAdvice({ kind }: Operation, { idempotencyKey }: CallRequest): string {
  if (kind === "read") return "Try again shortly.";
  return idempotencyKey === undefined
    ? "The write may have landed: check before you repeat it."
    : "The write may have landed; a retry with the same idempotency key is safe.";
}

function explain({ reason }: BusError, operation: Operation, request: CallRequest): ShoalError {
  const { service, name } = operation;
  const advice = retryAdvice(operation, request);
  switch (reason) {
    case "no_responder":
      return failure(
        "unavailable",
        "service_unavailable",
        `The ${service} service is not running. Try again shortly.`,
      );
    case "lost":
      return failure(
        "unavailable",
        "service_lost",
        `The ${service} service went away during the call. ${advice}`,
      );
    case "timeout":
      return failure("timeout", "timeout", `The ${service} service did not answer in time. ${advice}`);
    case "cancelled":
      return failure("cancelled", "cancelled", "The call was cancelled.");
    case "too_large":
      return failure(
        "too_large",
        "too_large",
        `${name} would move more than 8 MB at once. Ask for a smaller part.`,
      );
  }
}
