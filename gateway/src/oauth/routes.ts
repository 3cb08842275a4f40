import { busClient } from "@shoal/bus";
import { failure, OWNER, type Problem, requireScope, systemCaller } from "@shoal/contracts";
import { scopes } from "@shoal/contracts/access/fields";
import { CONSENT_PATH, REGISTER_PATH, REVIEW_PATH, REVOKE_PATH, TOKEN_PATH } from "@shoal/contracts/oauth";
import { ownOrigin } from "@shoal/service/http/hosts";
import type { DocumentedRoute } from "@shoal/service/http/openapi";
import { errorHandler } from "@shoal/service/http/server";
import { parseInput } from "@shoal/service/input";
import type { FastifyError, FastifyPluginAsync, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { GatewayContext } from "../context.ts";
import type { Authorization } from "./authorize.ts";
import type { DocumentOptions } from "./client-documents.ts";
import {
  RESOURCE_METADATA_PATH,
  resourceMetadata,
  SERVER_METADATA_PATH,
  serverMetadata,
} from "./discovery.ts";
import type { AuthorizationServer } from "./server.ts";

const SMALL_BODY = { bodyLimit: 16 * 1024 };
const reviewInput = z.object({ query: z.string() });
const consentInput = reviewInput.extend({ scopes });

export const consentRoutes: DocumentedRoute[] = [
  {
    method: "post",
    path: REVIEW_PATH,
    description:
      "Check the query of an OAuth authorization request, and describe it for the consent page. Scope: tokens.",
    input: reviewInput,
  },
  {
    method: "post",
    path: CONSENT_PATH,
    description:
      "Allow an OAuth authorization request, with these of the scopes that it asks for. Scope: tokens.",
    input: consentInput,
    output: z.object({ redirect_url: z.url() }),
  },
];

export interface OAuthOptions extends GatewayContext {
  allowedHosts: readonly string[];
  clientDocuments?: DocumentOptions;
}

/** `open` is for clients, and wants no token. `guarded` is for the consent page. */
export function oauthRoutes(options: OAuthOptions): Record<"open" | "guarded", FastifyPluginAsync> {
  const originOf = ownOrigin(options.allowedHosts);
  const call = busClient(options.bus, systemCaller(OWNER.space));
  const isEnabled = async (): Promise<boolean> => (await call("access_oauth_status", {})).enabled;

  let loading: Promise<AuthorizationServer> | undefined;
  function server(): Promise<AuthorizationServer> {
    loading ??= import("./server.ts").then((loaded) =>
      loaded.authorizationServer(options, options.clientDocuments),
    );
    return loading;
  }

  async function admitting(): Promise<AuthorizationServer> {
    if (await isEnabled()) return server();
    throw failure(
      "forbidden",
      "oauth_off",
      "This Shoal admits no new OAuth clients. Its owner can run: shoal oauth on",
    );
  }

  async function authorizationOf(request: FastifyRequest, query: string): Promise<Authorization> {
    requireScope(request.caller, "tokens");
    return (await admitting()).authorization(query, originOf(request), request.caller);
  }

  return {
    async open(app) {
      app.setErrorHandler(oauthErrorHandler(options));
      app.addHook("onRequest", async (_request, reply) => void reply.header("cache-control", "no-store"));
      app.addContentTypeParser(
        "application/x-www-form-urlencoded",
        { parseAs: "string" },
        (_request, form, done) => done(null, form),
      );

      for (const path of [RESOURCE_METADATA_PATH, `${RESOURCE_METADATA_PATH}/mcp`])
        app.get(path, async (request) => resourceMetadata(originOf(request)));
      app.get(SERVER_METADATA_PATH, async (request) => serverMetadata(originOf(request), await isEnabled()));
      app.post(REGISTER_PATH, SMALL_BODY, async ({ body }, reply) => {
        const registered = (await admitting()).register(body);
        return reply.code(201).send(registered);
      });
      app.post(TOKEN_PATH, SMALL_BODY, async (request) => (await server()).tokens.exchange(request));
      app.post(REVOKE_PATH, SMALL_BODY, async (request) => (await server()).tokens.revoke(request));
    },

    async guarded(app) {
      app.post(REVIEW_PATH, SMALL_BODY, async (request) => {
        const { query } = parseInput(reviewInput, request.body);
        return (await authorizationOf(request, query)).review();
      });
      app.post(CONSENT_PATH, SMALL_BODY, async (request) => {
        const { query, scopes } = parseInput(consentInput, request.body);
        return { redirect_url: await (await authorizationOf(request, query)).allow(scopes, options.bus) };
      });
    },
  };
}

const OAUTH_CODES: Partial<Record<Problem["kind"], string>> = {
  forbidden: "access_denied",
  internal: "server_error",
  busy: "temporarily_unavailable",
  unavailable: "temporarily_unavailable",
  timeout: "temporarily_unavailable",
};

/** Answers in the shape of RFC 6749. An outage must not read as `invalid_grant`, at which a client drops its tokens. */
function oauthErrorHandler({ logger }: GatewayContext): ReturnType<typeof errorHandler> {
  const sendProblem = errorHandler(logger, ({ kind, message }) => ({
    body: {
      error: OAUTH_CODES[kind] ?? "invalid_request",
      error_description: kind === "too_large" ? "An OAuth request is at most 16 KiB." : message,
    },
  }));
  return (error: FastifyError & { inner?: FastifyError }, request: FastifyRequest, reply: FastifyReply) => {
    // The library's errors have a status for a code. It wraps those that are not its own.
    const status: unknown = error.code;
    if (typeof status !== "number" || status >= 500) return sendProblem(error.inner ?? error, request, reply);
    if (status === 401) reply.header("www-authenticate", 'Basic realm="shoal"');
    return reply.code(status).send({ error: error.name, error_description: error.message });
  };
}
