// How a client learns where to sign in: the challenge in a refusal, and the two documents that it leads to.
import { type Caller, type Problem, ShoalError } from "@shoal/contracts";
import { DEFAULT_SCOPES } from "@shoal/contracts/access/scopes";
import { AUTHORIZE_PATH, REGISTER_PATH, REVOKE_PATH, TOKEN_PATH } from "@shoal/contracts/oauth";
import type { FastifyRequest } from "fastify";
import { isClientScope } from "./scopes.ts";

export const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";
export const SERVER_METADATA_PATH = "/.well-known/oauth-authorization-server";
export const GRANT_TYPES = ["authorization_code", "refresh_token"];
export const AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"];

export function resourceAt(origin: string): string {
  return `${origin}/mcp`;
}

/** Clients name the endpoint as their user typed it, perhaps with `?tools=`, or by its origin alone. */
export function namesResource(given: string, resource: string): boolean {
  const url = URL.parse(given);
  return (
    url !== null && resourceAt(url.origin) === resource && /^\/(mcp\/?)?$/.test(url.pathname) && !url.hash
  );
}

/** RFC 9728. */
export function resourceMetadata(origin: string): object {
  return {
    resource: resourceAt(origin),
    resource_name: "Shoal",
    authorization_servers: [origin],
    scopes_supported: DEFAULT_SCOPES,
    bearer_methods_supported: ["header"],
  };
}

/** RFC 8414. */
export function serverMetadata(origin: string, admitsClients: boolean): object {
  return {
    issuer: origin,
    authorization_endpoint: origin + AUTHORIZE_PATH,
    token_endpoint: origin + TOKEN_PATH,
    revocation_endpoint: origin + REVOKE_PATH,
    registration_endpoint: admitsClients ? origin + REGISTER_PATH : undefined,
    client_id_metadata_document_supported: admitsClients,
    scopes_supported: DEFAULT_SCOPES,
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    code_challenge_methods_supported: ["S256"],
    authorization_response_iss_parameter_supported: true,
  };
}

/** The `WWW-Authenticate` header for a refusal on `/mcp`, if signing in could cure it. */
export function challengeFor(problem: Problem, origin: string, caller?: Caller): string | undefined {
  const challenge = `Bearer realm="shoal", resource_metadata="${origin}${RESOURCE_METADATA_PATH}/mcp"`;
  if (problem.code === "missing_token") return `${challenge}, scope="${DEFAULT_SCOPES.join(" ")}"`;
  if (problem.code === "invalid_token")
    return `${challenge}, error="invalid_token", error_description="${problem.message}"`;
  const lacking = lackingScope(problem);
  // Clients from before MCP 2026-07-28 ask for just what is named here, so it includes what they have.
  return (
    lacking &&
    `${challenge}, error="insufficient_scope", scope="${[...(caller?.scopes ?? []), lacking].join(" ")}"`
  );
}

/**
 * An OAuth client can ask its user for a scope that it lacks, but only after an HTTP 403. So this throws such a refusal
 * past the code that would put it into a JSON-RPC reply.
 */
export function throwIfStepUpHelps({ viaOAuth }: FastifyRequest, error: unknown): void {
  if (viaOAuth && error instanceof ShoalError && lackingScope(error.problem)) throw error;
}

function lackingScope({ code, details }: Problem): string | undefined {
  const scope = String(details?.required_scope);
  return code === "insufficient_scope" && isClientScope(scope) ? scope : undefined;
}
