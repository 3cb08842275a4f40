import { failure, type ShoalError } from "@shoal/contracts";
import type { FastifyRequest, onRequestHookHandler } from "fastify";

export const LOOPBACK_HOSTS: readonly string[] = ["localhost", "127.0.0.1", "[::1]"];
/** An orchestrator probes these by address, and they tell a web page nothing of value. */
const PROBES = new Set(["/healthz", "/readyz"]);

/** Keeps web pages out: Host stops DNS rebinding, and Origin stops other sites, local ones too. */
export function hostGuard(allowedHosts: readonly string[]): onRequestHookHandler {
  const configured = new Set(allowedHosts.map(nameOf));
  const known = new Set([...LOOPBACK_HOSTS, ...configured]);

  function objection(request: FastifyRequest): ShoalError | undefined {
    const { host, headers } = request;
    const { origin } = headers;
    if (!known.has(nameOf(host))) return unknownHost();
    if (origin === undefined) return undefined;
    const page = URL.parse(origin);
    // A reverse proxy may rewrite Host, so a configured name is accepted by itself.
    if (
      page &&
      ([host.toLowerCase(), publicHost(request, configured)].includes(page.host) || configured.has(page.host))
    )
      return undefined;
    return failure("forbidden", "origin_not_allowed", "Pages from this Origin may not call Shoal.");
  }

  return (request, _reply, done) => done(PROBES.has(request.url) ? undefined : objection(request));
}

type Addressed = Pick<FastifyRequest, "host" | "headers" | "socket">;

/** The origin at which a request that passed `hostGuard` reached this server, as its sender knows it. */
export function ownOrigin(allowedHosts: readonly string[]): (request: Addressed) => string {
  const configured = new Set(allowedHosts.map(nameOf));

  return (request) => {
    const { headers, socket } = request;
    const authority = publicHost(request, configured);
    const plain = URL.parse(`http://${authority}`);
    if (!plain) throw unknownHost();
    // Not every proxy says that it ended TLS. A public name on a port that is not ours has one in front of it.
    const isProxied = !LOOPBACK_HOSTS.includes(plain.hostname) && Number(plain.port) !== socket.localPort;
    const isSecure = isProxied || firstValue(headers["x-forwarded-proto"]) === "https";
    return (isSecure ? new URL(`https://${authority}`) : plain).origin;
  };
}

/** Anyone can send a proxy's header, so it counts only if it names an allowed host. */
function publicHost({ host, headers }: Addressed, configured: ReadonlySet<string>): string {
  const forwarded = firstValue(headers["x-forwarded-host"]);
  return (configured.has(nameOf(forwarded)) ? forwarded : host).toLowerCase();
}

/** Only a port is taken off, so `localhost:1@example.com` is not taken for `localhost`. */
function nameOf(host: string): string {
  return host.toLowerCase().replace(/:\d+$/, "");
}

/** Each proxy of a chain adds a value, and the first is the one nearest the client. */
function firstValue(header: string | string[] = ""): string {
  return String(header).replace(/,.*/, "").trim();
}

function unknownHost(): ShoalError {
  return failure(
    "forbidden",
    "host_not_allowed",
    "This Host is not allowed. Add it to allowedHosts in the config file.",
  );
}
