// A server may keep state for its session, so a client's calls go to the gateway that holds it, wherever they land.
import { randomUUID } from "node:crypto";
import { type Bus, BusError } from "@shoal/bus";
import { failure, type Refusal, refuse, ShoalError } from "@shoal/contracts";
import { jsonDigest } from "../digest.ts";
import type { RpcMessage, RpcOutcome } from "../protocol/json-rpc.ts";
import { cancelled } from "./pending.ts";
import type { Downstream, Relayed } from "./session.ts";

/** The holder keeps the call's real time limit, and its heartbeat shows that it is alive. */
const MAX_CALL_MS = 24 * 3_600_000;
const HEARTBEAT_MS = 3000;
const MAX_SILENCE_MS = 15_000;

type Holding = Pick<Relayed, "server" | "session">;

interface Forwarded {
  request: Relayed;
  /** Takes what the server says during the call, and an empty message as the heartbeat. */
  inbox: string;
  /** Whether the client has a reply stream that can carry those messages. */
  streams: boolean;
}

function subjectOf({ server, session }: Holding): string {
  return `shoal.gateway.upstream.${jsonDigest([server, session.id])}`;
}

/** Returns nothing if no gateway holds a session of this client with this server. */
export async function askHolder(
  bus: Bus,
  request: Relayed,
  downstream: Downstream,
): Promise<RpcOutcome | undefined> {
  const { signal, send } = downstream;
  if (signal?.aborted) throw cancelled();
  const inbox = `shoal.gateway.inbox.${randomUUID()}`;
  const giveUp = new AbortController();
  const abort = (): void => giveUp.abort();
  const silence = setTimeout(abort, MAX_SILENCE_MS);
  signal?.addEventListener("abort", abort);
  const unsubscribe = bus.subscribe<RpcMessage>(inbox, (message) => {
    silence.refresh();
    if (message.method) send?.(message);
  });
  try {
    const forwarded: Forwarded = { request, inbox, streams: send !== undefined };
    const options = { timeoutMs: MAX_CALL_MS, signal: giveUp.signal };
    const reply = await bus.request<RpcOutcome | Refusal>(subjectOf(request), forwarded, options);
    if ("refused" in reply) throw new ShoalError(reply.refused);
    return reply;
  } catch (error) {
    if (!(error instanceof BusError)) throw error;
    if (error.reason === "no_responder") return undefined;
    throw error.reason === "too_large"
      ? failure("too_large", "too_large", "A result that passes between gateways is at most 8 MB.")
      : failure(
          "unavailable",
          "upstream_failed",
          `The gateway with the session of ${request.server} went silent.`,
        );
  } finally {
    clearTimeout(silence);
    signal?.removeEventListener("abort", abort);
    unsubscribe();
  }
}

/** Answers other gateways until the function returned is called. */
export function serveAsHolder(
  bus: Bus,
  holding: Holding,
  call: (request: Relayed, downstream: Downstream) => Promise<RpcOutcome>,
): () => void {
  const stop = bus.serve<Forwarded>(subjectOf(holding), async ({ request, inbox, streams }, { signal }) => {
    const send = (message: RpcMessage): void => bus.publish(inbox, message);
    const heartbeat = setInterval(send, HEARTBEAT_MS, {});
    try {
      return await call(request, { signal, send: streams ? send : undefined });
    } catch (error) {
      if (error instanceof ShoalError) return { refused: error.problem };
      return refuse("internal", "internal_error", `The call to the server ${request.server} failed.`);
    } finally {
      clearInterval(heartbeat);
    }
  });
  return () => void stop().catch(() => {});
}
