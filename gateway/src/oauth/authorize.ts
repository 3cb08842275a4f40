// The authorization endpoint, in two steps: the consent page has a request reviewed, and then sends the answer.
import { randomBytes, randomUUID } from "node:crypto";
import OAuth2Server, { type AuthorizationCode, OAuthError } from "@node-oauth/oauth2-server";
import { type Bus, busClient } from "@shoal/bus";
import { type Caller, failure, systemCaller } from "@shoal/contracts";
import { hashToken } from "@shoal/contracts/access/secrets";
import { destinationOf, type Review } from "@shoal/contracts/oauth";
import type { ClientDocuments } from "./client-documents.ts";
import { documentedClient, MAX_CLIENT_ID_CHARS, type OAuthClient, registeredClient } from "./clients.ts";
import { GRANT_TYPES, namesResource, resourceAt } from "./discovery.ts";
import { oauthError, readParameters } from "./parameters.ts";
import { isAmong, isLocal } from "./redirects.ts";
import { commonScopes } from "./scopes.ts";

const S256_CHALLENGE = /^[\w-]{43}$/;

/** An authorization request whose client is known, and whose redirect URI is that client's. */
export class Authorization {
  private constructor(
    private readonly parameters: Record<string, string>,
    private readonly clientId: string,
    private readonly client: OAuthClient,
    private readonly redirectUri: string,
    private readonly issuer: string,
    private readonly consenter: Caller,
  ) {}

  /** What goes wrong here is told to the user alone, since there is no address that may be sent an error. */
  static async read(
    query: string,
    { issuer, consenter, documents }: { issuer: string; consenter: Caller; documents: ClientDocuments },
  ): Promise<Authorization> {
    try {
      const parameters = readParameters(query);
      const { client_id: id = "" } = parameters;
      const client = await findClient(id, documents);
      const redirectUri = parameters.redirect_uri ?? soleRedirectOf(id, client);
      if (!isAmong(client.redirectUris, redirectUri))
        throw oauthError("invalid_request", "The redirect_uri is not one that this client has listed.");
      return new Authorization(parameters, id, client, redirectUri, issuer, consenter);
    } catch (error) {
      throw error instanceof OAuthError ? failure("invalid", "invalid_authorization", error.message) : error;
    }
  }

  async review(): Promise<Review> {
    const checked = await this.check();
    const isFaulty = checked instanceof OAuthError;
    return {
      client_name: this.client.name,
      client_host: URL.parse(this.clientId)?.host,
      redirect_host: destinationOf(this.redirectUri),
      is_local: isLocal(this.redirectUri),
      scopes: isFaulty ? [] : (checked.scope ?? []),
      fault: isFaulty ? checked.message : undefined,
      refusal_url: this.redirectWith(
        isFaulty ? { error: checked.name, error_description: checked.message } : { error: "access_denied" },
      ),
    };
  }

  /** Makes the grant, and returns the address that takes its code to the client. */
  async allow(scopes: string[], bus: Bus): Promise<string> {
    const code = await this.check();
    if (code instanceof OAuthError) throw failure("invalid", "invalid_authorization", code.message);
    const extra = scopes.find((scope) => !code.scope?.includes(scope));
    if (extra !== undefined)
      throw failure(
        "forbidden",
        "insufficient_scope",
        `The scope ${extra} was not asked for, or is not yours to give.`,
      );

    const { clientId, client, redirectUri, consenter } = this;
    const id = randomUUID();
    const consent = {
      clientId,
      clientName: client.name,
      redirectUri,
      resource: resourceAt(this.issuer),
      codeHash: hashToken(code.authorizationCode),
      codeChallenge: String(code.codeChallenge),
      salt: randomBytes(32).toString("base64url"),
    };
    const call = busClient(bus, systemCaller(consenter.space));
    await call("access_grant_create", { id, name: tokenNameOf(client, id), scopes, consent, consenter });
    return this.redirectWith({ code: code.authorizationCode });
  }

  /** The library checks the request and draws a code, which is worth nothing until `allow` has stored its hash. */
  private async check(): Promise<AuthorizationCode | OAuthError> {
    const { parameters, redirectUri, consenter } = this;
    const { resource, code_challenge = "", code_challenge_method } = parameters;
    if (resource !== undefined && !namesResource(resource, resourceAt(this.issuer)))
      return oauthError("invalid_target", `The resource must be ${resourceAt(this.issuer)}.`);
    if (code_challenge_method !== "S256" || !S256_CHALLENGE.test(code_challenge))
      return oauthError("invalid_request", "The request needs a PKCE code_challenge, with the method S256.");

    const model: Partial<OAuth2Server.AuthorizationCodeModel> = {
      getClient: async (id) => ({ id, grants: GRANT_TYPES, redirectUris: [redirectUri] }),
      async validateScope(_user, _client, requested = []) {
        const scopes = commonScopes(requested, consenter);
        if (scopes.length === 0)
          throw oauthError("invalid_scope", "The user holds none of the scopes asked for.");
        return scopes;
      },
      saveAuthorizationCode: async (code, client, user) => ({ ...code, client, user }),
    };
    const server = new OAuth2Server({
      model: model as OAuth2Server.AuthorizationCodeModel,
      authenticateHandler: { handle: () => consenter },
      // PKCE does the job of state.
      allowEmptyState: true,
    });
    const request = new OAuth2Server.Request({ method: "GET", headers: {}, query: parameters });
    return server.authorize(request, new OAuth2Server.Response()).catch((error) => {
      if (error instanceof OAuthError && error.code < 500) return error;
      throw error;
    });
  }

  private redirectWith(answer: Record<string, string>): string {
    const { state } = this.parameters;
    const url = new URL(this.redirectUri);
    for (const [name, value] of Object.entries({ ...answer, ...(state && { state }), iss: this.issuer }))
      url.searchParams.set(name, value);
    return url.href;
  }
}

async function findClient(id: string, documents: ClientDocuments): Promise<OAuthClient> {
  if (id.length <= MAX_CLIENT_ID_CHARS) {
    const client = URL.canParse(id) ? documentedClient(id, await documents.fetch(id)) : registeredClient(id);
    if (client) return client;
  }
  throw oauthError(
    "invalid_client",
    "The client_id is unknown. Remove Shoal from the client, and add it again.",
  );
}

/**
 * A request may leave out the redirect URI if its client has only one. That does not hold for a metadata document,
 * which could list one address for the consent page to show, and another once the user has pressed Allow.
 */
function soleRedirectOf(id: string, { redirectUris: [only, another] }: OAuthClient): string {
  if (only && !another && !URL.canParse(id)) return only;
  throw oauthError("invalid_request", "The request needs a redirect_uri.");
}

/** A name that is easy to type after `shoal token revoke`. */
function tokenNameOf({ name }: OAuthClient, id: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["client"];
  return `${[...words.join("-")].slice(0, 30).join("")}-${id.slice(0, 6)}`;
}
