import { InsufficientScopeError, UnauthorizedError } from "@modelcontextprotocol/client";
import { clip, failure, ShoalError } from "@shoal/contracts";
import { BrokenReply } from "@shoal/mcp-transport/http";

/** `upstream_expired`: the server has forgotten the session, so the request did not run. */
type FaultCode = "upstream_failed" | "upstream_expired" | "upstream_login" | "upstream_timeout";

const START_FAULTS = new Map<unknown, string>([
  ["ENOENT", "its command was not found"],
  // Node's message would quote the value, which may be a secret.
  ["ERR_INVALID_ARG_VALUE", "its command is empty, or its entry holds a NUL character"],
]);

/** `what` completes "The server NAME ...". Callers and logs get it, so it quotes nothing that the server wrote. */
export function upstreamFault(server: string, what: string, code: FaultCode = "upstream_failed"): ShoalError {
  return failure(
    code === "upstream_timeout" ? "timeout" : "unavailable",
    code,
    `The server ${server} ${what}.`,
  );
}

export function isFault(error: unknown, code: FaultCode): boolean {
  return error instanceof ShoalError && error.problem.code === code;
}

/** The SDK's transports put it in `status`, in `code`, or only in the message. */
export function httpStatusOf(error: unknown): number | undefined {
  const { status: given, code, message } = error as { status?: unknown; code?: unknown; message?: string };
  const status =
    [given, code].find((each) => typeof each === "number") ??
    Number(/^[^:]*\(HTTP (\d+)\)/.exec(message ?? "")?.[1]);
  return status >= 100 ? status : undefined;
}

export function wantsLogin(error: unknown): boolean {
  return (
    httpStatusOf(error) === 401 ||
    error instanceof UnauthorizedError ||
    error instanceof InsufficientScopeError
  );
}

export function explainTransportError(server: string, error: unknown, isChild: boolean): ShoalError {
  if (error instanceof ShoalError) return error;
  if (error instanceof BrokenReply)
    return upstreamFault(server, "ended its reply without a result. The call may have run");
  const { message, cause, code } = error as Error & { cause?: { code?: string }; code?: unknown };
  const status = httpStatusOf(error);
  if (isChild) {
    const reason = START_FAULTS.get(code) ?? clip(message, 300);
    return upstreamFault(server, `could not be started: ${reason}`);
  }
  if (status === 401 || error instanceof UnauthorizedError) {
    const advice = `Run "shoal upstream login ${server}", or give it headers in the config file`;
    return upstreamFault(server, `wants a login. ${advice}`, "upstream_login");
  }
  if (error instanceof InsufficientScopeError)
    return upstreamFault(
      server,
      `wants a scope that its login lacks. To grant it, run "shoal upstream login ${server}"`,
    );
  if (status) return upstreamFault(server, `answered HTTP ${status}`);
  const networkCode = cause?.code ?? /\bE[A-Z_]{4,}\b/.exec(message)?.[0];
  return upstreamFault(server, networkCode ? `cannot be reached (${networkCode})` : "did not answer in MCP");
}
