import { type Bus, busClient } from "@shoal/bus";
import type { Config } from "@shoal/config";
import { failure, OWNER, ShoalError, systemCaller } from "@shoal/contracts";
import { UPLOAD_PATH } from "@shoal/contracts/upload";
import { ownOrigin } from "@shoal/service/http/hosts";
import { bearerToken } from "@shoal/service/http/server";
import type { Logger } from "@shoal/service/logger";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { ConsoleSessions } from "../console/sessions.ts";
import { challengeFor } from "../oauth/discovery.ts";
import { AuditTrail } from "./audit.ts";
import { authenticator } from "./authenticate.ts";
import { callName } from "./call-name.ts";
import { RateLimit } from "./rate-limit.ts";
import { OpenStreams } from "./streams.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Tells the audit trail of a failure that is answered, not thrown, such as a tool's. Repeated calls count once. */
    noteFailure?: () => void;
    /** Whether its token is an OAuth access token. */
    viaOAuth: boolean;
  }
}

const FLUSH_MS = 1000;

interface GuardOptions {
  bus: Bus;
  logger: Logger;
  config: Config;
  secret: string;
  ownerToken: string;
  allowedHosts: readonly string[];
}

/** For a route that answers anyone, and tells more to the holder of a token that is good outside `/mcp`. */
export function tokenCheck(options: GuardOptions): (request: FastifyRequest) => Promise<boolean> {
  const authenticate = authenticator(options);
  const sessions = new ConsoleSessions(options);
  return async (request) => {
    try {
      const { kind } = await authenticate(await (sessions.tokenOf(request) ?? bearerToken(request)));
      return kind !== "oauth";
    } catch {
      return false;
    }
  };
}

/** Makes every route of `app` want a token, keep to the token's rate, and show in the audit trail. */
export function guard(app: FastifyInstance, options: GuardOptions): void {
  const authenticate = authenticator(options);
  const sessions = new ConsoleSessions(options);
  const rateLimit = new RateLimit(options.config.access.callsPerSecond);
  const streams = new OpenStreams(authenticate, options.bus);
  const trail = auditTrail(app, options);
  const originOf = ownOrigin(options.allowedHosts);

  app.decorateRequest("caller");
  app.decorateRequest("viaOAuth", false);
  app.decorateRequest("noteFailure");
  // The token is checked before the body is read, so an unauthenticated request costs no parsing.
  app.addHook("onRequest", async (request, reply) => {
    const session = sessions.tokenOf(request);
    const token = session ? await session : bearerToken(request);
    const { caller, kind } = await authenticate(token);
    request.caller = caller;
    request.viaOAuth = kind === "oauth";
    // An OAuth access token is issued for the MCP endpoint alone.
    if (request.viaOAuth && request.routeOptions.url !== "/mcp")
      throw failure("unauthenticated", "invalid_token", "An OAuth access token works only on /mcp.");
    if (kind !== "local" || caller.callsPerSecond) rateLimit.spend(caller, performance.now());
    const isStream =
      request.method === "GET" ||
      request.routeOptions.url === UPLOAD_PATH ||
      request.headers["mcp-method"] === "subscriptions/listen";
    if (isStream && caller !== OWNER) streams.watch(reply.raw, token);
  });
  app.addHook("preHandler", (request, _reply, done) => {
    const name = callName(request);
    const tally = name && trail.count(request.caller, name, Date.now());
    let failures = 0;
    if (tally) request.noteFailure = () => failures++ === 0 && trail.fail(tally);
    done();
  });
  app.addHook("onError", ({ caller, noteFailure }, _reply, _error, done) => {
    if (noteFailure) noteFailure();
    else if (caller) trail.fail(trail.count(caller, "(refused)", Date.now()));
    done();
  });
  app.addHook("onError", async (request, reply, error) => {
    if (request.routeOptions.url !== "/mcp" || !(error instanceof ShoalError)) return;
    const challenge = challengeFor(error.problem, originOf(request), request.caller);
    if (challenge) reply.header("www-authenticate", challenge);
  });
}

function auditTrail(app: FastifyInstance, { bus, logger }: GuardOptions): AuditTrail {
  const call = busClient(bus, systemCaller(OWNER.space));
  const trail = new AuditTrail((tallies) => call("access_record", { tallies }));
  const flush = (): Promise<void> =>
    trail.flush().catch((err) => logger.debug({ err }, "the audit trail is behind"));
  const timer = setInterval(flush, FLUSH_MS).unref();
  app.addHook("onClose", () => {
    clearInterval(timer);
    return flush();
  });
  return trail;
}
