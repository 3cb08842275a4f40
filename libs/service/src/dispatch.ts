import { createHash, createHmac } from "node:crypto";
import {
  type CallReply,
  type CallRequest,
  type Responder,
  type ResponderContext,
  retryAdvice,
} from "@shoal/bus";
import {
  type Caller,
  type Operation,
  type Refusal,
  refuse,
  requireScope,
  ShoalError,
  SYSTEM_TOKEN_ID,
} from "@shoal/contracts";
import { isDiskFull, isOutage, type Scheduler } from "@shoal/event-store";
import { stringify } from "safe-stable-stringify";
import type { Admission } from "./admission.ts";
import type { StoreHealth } from "./health.ts";
import { parseInput } from "./input.ts";
import type { Logger } from "./logger.ts";
import { callErrors, callSeconds } from "./metrics.ts";
import type { Call } from "./service.ts";

export type AnyHandler = (input: unknown, call: Call) => unknown;

interface DispatcherOptions {
  logger: Logger;
  admission: Admission;
  scheduler: Scheduler;
  health: Pick<StoreHealth, "admit" | "noteDamage">;
  secret: string;
}

/** Answers one operation's requests: checks scope and input, runs the handler, and turns any fault into a refusal. */
export function dispatcher(
  operation: Operation,
  handler: AnyHandler,
  { logger, admission, scheduler, health, secret }: DispatcherOptions,
): Responder<CallRequest> {
  const { name, service, scope, kind, timeoutMs } = operation;
  const labels = { service, operation: name };
  // An operation with a time limit of its own is bulk work or a long wait.
  const isQuick = timeoutMs === undefined;

  function perform(request: CallRequest, context: ResponderContext): unknown {
    const { caller } = request;
    requireScope(caller, scope);
    health.admit(operation);
    const call = new IncomingCall(request, context);
    const work = (): unknown => {
      const input = parseInput(operation.input, request.input);
      // The receipt hashes the input, so it is made only once the input is known to be of a sane size.
      if (kind === "write") call.receipt = receiptOf(operation, request, secret);
      return handler(input, call);
    };
    // Shoal's own calls, such as token checks, serve every space, so they never wait behind one.
    if (caller.tokenId === SYSTEM_TOKEN_ID) return work();
    if (isQuick) scheduler.noteCall(caller.space);
    return isQuick && kind === "read" ? admission.startRead(call, work) : admission.start(call, work);
  }

  function refusalFor(error: unknown, request: CallRequest, { signal }: ResponderContext): Refusal {
    if (error instanceof ShoalError) return { refused: error.problem };
    if (signal.aborted && isCausedBy(error, signal.reason))
      return refuse("cancelled", "cancelled", "The call was cancelled.");
    logger.error({ err: error, operation: name, traceId: request.traceId }, "call failed");
    return explainFault(error, operation, request);
  }

  return async (request, context): Promise<CallReply> => {
    const { traceId } = request;
    const startedAt = performance.now();
    try {
      return { output: await perform(request, context) };
    } catch (error) {
      const refusal = refusalFor((await health.noteDamage(error)) ?? error, request, context);
      callErrors.inc({ service, operation: name, kind: refusal.refused.kind });
      return refusal;
    } finally {
      const ms = performance.now() - startedAt;
      callSeconds.observe(labels, ms / 1000);
      logger.debug({ operation: name, traceId, ms }, "call ended");
    }
  };
}

class IncomingCall implements Call {
  readonly caller: Caller;
  readonly space: string;
  readonly actor: string;
  readonly traceId: string;
  receipt: Call["receipt"];

  constructor(
    { caller, traceId }: CallRequest,
    private readonly context: ResponderContext,
  ) {
    this.caller = caller;
    this.space = caller.space;
    this.actor = caller.tokenId;
    this.traceId = traceId;
  }

  // A getter, because Node creates a controller's signal on first use, which is costly, and most calls never use it.
  get signal(): AbortSignal {
    return this.context.signal;
  }
}

function receiptOf(
  { name }: Operation,
  { caller, idempotencyKey, resendKey, resent, input }: CallRequest,
  secret: string,
): Call["receipt"] {
  if (idempotencyKey === undefined) return resendKey ? { key: resendKey, resent } : undefined;
  const unkeyedFingerprint = hashOf(input);
  return {
    key: hashOf([caller.space, caller.tokenId, name, idempotencyKey]),
    // With a plain digest, a reader of the database could test guesses at a password that was masked.
    fingerprint: createHmac("sha256", secret).update(`fingerprint.${unkeyedFingerprint}`).digest("base64url"),
    unkeyedFingerprint,
  };
}

function hashOf(value: unknown): string {
  return createHash("sha256")
    .update(stringify(value) ?? "")
    .digest("base64url");
}

function isCausedBy(error: unknown, cause: unknown): boolean {
  return error === cause || (error instanceof Error && isCausedBy(error.cause, cause));
}

function explainFault(error: unknown, operation: Operation, request: CallRequest): Refusal {
  const { service } = operation;
  if (isDiskFull(error))
    return refuse(
      "unavailable",
      "disk_full",
      `The ${service} service cannot write: its database's disk is full.`,
    );
  return isOutage(error)
    ? refuse(
        "unavailable",
        "database_unavailable",
        `The ${service} service cannot reach its database. ${retryAdvice(operation, request)}`,
      )
    : refuse(
        "internal",
        "internal_error",
        `The ${service} service failed. Its log has the cause, under trace ${request.traceId}.`,
      );
}
