import { randomUUID } from "node:crypto";
import { newTraceId } from "@shoal/bus";
import {
  failure,
  HTTP_STATUS,
  MAX_REQUEST_BYTES,
  type Problem,
  refuse,
  ShoalError,
  VERSION,
} from "@shoal/contracts";
import Fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from "fastify";
import type { Logger } from "../logger.ts";
import { httpErrors } from "../metrics.ts";
import { limitUnreadReplies, serializePipelines } from "./backpressure.ts";
import { hostGuard } from "./hosts.ts";
import { bodyParser } from "./json.ts";

/** Tells this process from a later one that got its port or its process id. */
export const INSTANCE_ID = randomUUID();

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}$/;

export interface HttpOptions {
  logger: Logger;
  /** Host names to answer to, besides loopback. */
  allowedHosts: readonly string[];
  /** Whose limit on unread replies a request counts against. By default there is one for all. */
  spaceOf?(request: FastifyRequest): string;
}

/** What the gateway and the admin APIs share: limits, Host and Origin checks, one error shape. A request's id is its trace id. */
export function createHttpServer({ logger, allowedHosts, spaceOf = () => "" }: HttpOptions): FastifyInstance {
  const app = Fastify({
    bodyLimit: MAX_REQUEST_BYTES,
    genReqId: ({ headers }) => TRACEPARENT.exec(String(headers.traceparent))?.[1] ?? newTraceId(),
    routerOptions: { ignoreTrailingSlash: true },
  });

  serializePipelines(app);
  limitUnreadReplies(app, spaceOf);
  app.addHook("onRequest", hostGuard(allowedHosts));
  app.decorateRequest("bodyText", "");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, bodyParser(spaceOf));
  app.setNotFoundHandler(({ method }) => {
    throw failure(
      "not_found",
      "unknown_route",
      `Nothing answers ${method} here. /openapi.json lists the routes.`,
    );
  });
  app.setErrorHandler(errorHandler(logger, (problem) => ({ body: { error: problem } })));
  app.register(healthRoute);
  return app;
}

export async function healthRoute(app: FastifyInstance): Promise<void> {
  app.get("/healthz", async () => ({ status: "ok", version: VERSION, instance: INSTANCE_ID }));
}

type ErrorHandler = (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => FastifyReply;

/** Turns whatever was thrown into a problem, and sends it in the shape that a route's clients expect. */
export function errorHandler(
  logger: Logger,
  shape: (problem: Problem) => { body: unknown; status?: number },
): ErrorHandler {
  return (error, request, reply) => {
    const problem = problemOf(error, request.id, logger);
    httpErrors.inc({ kind: problem.kind });
    const { body, status = problem.code === "unsupported_media_type" ? 415 : HTTP_STATUS[problem.kind] } =
      shape(problem);
    // Fastify would close the connection, and a client that is still sending would miss the reason.
    if (problem.kind === "too_large") reply.removeHeader("connection");
    if (problem.kind === "unauthenticated" && !reply.hasHeader("www-authenticate"))
      reply.header("www-authenticate", 'Bearer realm="shoal"');
    if (problem.kind === "busy")
      reply.header("retry-after", String(problem.details?.retry_after_seconds ?? 1));
    return reply.code(status).send(body);
  };
}

export function problemOf(error: unknown, traceId: string, logger: Logger): Problem {
  if (error instanceof ShoalError) return error.problem;
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413)
    return refuse("too_large", "too_large", "A request is at most 4 MiB. Send it in parts.").refused;
  if (statusCode === 415)
    return refuse("invalid", "unsupported_media_type", "Send Content-Type: application/json.").refused;
  if (statusCode < 500) return refuse("invalid", "bad_request", message).refused;
  logger.error({ err: error, traceId }, "request failed");
  return refuse("internal", "internal_error", `Shoal failed. Its log has the cause, under trace ${traceId}.`)
    .refused;
}

export function bearerToken({ headers }: FastifyRequest): string {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (!token)
    throw failure("unauthenticated", "missing_token", "Send a token, as Authorization: Bearer <token>.");
  return token;
}
