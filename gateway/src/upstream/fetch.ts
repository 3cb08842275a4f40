import { extractWWWAuthenticateParams, type FetchLike } from "@modelcontextprotocol/client";
import { httpFetch } from "@shoal/http";
import { MAX_MESSAGE_BYTES } from "@shoal/mcp-transport/child";
import type { StoredLogin } from "./oauth/stored-login.ts";

const NEWLINE = 10;
/** A session's `GET` stream may be silent for long, however short its calls are. */
const MIN_SILENCE_MS = 10 * 60_000;
/** Lets a call's own time limit expire first, since its message says more. */
const SILENCE_MARGIN_MS = 5000;

/**
 * The `fetch` of one server's sessions. It adds the stored login's token, and refreshes it once for
 * all of them: if each did, a server that rotates refresh tokens would refuse all but the first.
 */
export function upstreamFetch(login: StoredLogin, timeoutMs: number): FetchLike {
  const silenceMs = Math.max(MIN_SILENCE_MS, timeoutMs) + SILENCE_MARGIN_MS;
  return async (url, init) => {
    const sendWith = async (token: string | undefined): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      const response = await httpFetch(url, { ...init, headers, silenceMs });
      const { error, scope } = response.status === 403 ? extractWWWAuthenticateParams(response) : {};
      if (error === "insufficient_scope" && scope) login.noteLackingScope(scope);
      return bounded(response);
    };
    const token = new Headers(init?.headers).has("authorization") ? undefined : login.accessToken();
    const response = await sendWith(token);
    const fresh = response.status === 401 && token ? await login.replace(token) : undefined;
    if (!fresh) return response;
    await response.body?.cancel();
    return sendWith(fresh);
  };
}

/** Breaks off a message that goes on and on. Only an event stream holds more than one. */
function bounded(response: Response): Response {
  if (!response.body) return response;
  const holdsMany = response.headers.get("content-type")?.includes("text/event-stream");
  let size = 0;
  const limiter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const lineEnd = holdsMany ? chunk.lastIndexOf(NEWLINE) : -1;
      size = lineEnd < 0 ? size + chunk.length : chunk.length - lineEnd;
      if (size > MAX_MESSAGE_BYTES) controller.error(new RangeError("A message is at most 32 MiB."));
      else controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(limiter), response);
}
