// The token and revocation endpoints. The library checks a request, and the access service then rotates the grant.
import OAuth2Server, { type Client, type Token } from "@node-oauth/oauth2-server";
import { type Bus, busClient } from "@shoal/bus";
import { OWNER, ShoalError, systemCaller } from "@shoal/contracts";
import type { StoredGrant } from "@shoal/contracts/access/oauth";
import { hashToken } from "@shoal/contracts/access/secrets";
import { HOUR_MS } from "@shoal/contracts/time";
import { type Signer, sameSecret } from "@shoal/service/signing";
import type { FastifyRequest } from "fastify";
import { RateLimit } from "../auth/rate-limit.ts";
import { registeredClient } from "./clients.ts";
import { GRANT_TYPES, namesResource } from "./discovery.ts";
import { oauthError, readParameters } from "./parameters.ts";
import { commonScopes } from "./scopes.ts";
import {
  type AccessClaims,
  accessTokenSigner,
  newFamily,
  type RefreshClaims,
  readRefreshToken,
  writeRefreshToken,
} from "./tokens.ts";

const ACCESS_LIFE_MS = HOUR_MS;
/** Each refresh adds an event to the log. */
const REFRESHES_PER_SECOND = 5;

/** What a request proved that it holds. The library passes it along as the "user". */
interface Proof {
  grant: StoredGrant;
  /** Absent for a code. */
  refresh?: RefreshClaims;
}

type Model = OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel;

export class TokenEndpoint {
  readonly #signer: Signer<AccessClaims>;
  readonly #rateLimit = new RateLimit(REFRESHES_PER_SECOND);

  constructor(
    private readonly bus: Bus,
    secret: string,
  ) {
    this.#signer = accessTokenSigner(secret);
  }

  async exchange({ headers, method, body }: FastifyRequest): Promise<object> {
    const form = readParameters(typeof body === "string" ? body : "");
    if (!GRANT_TYPES.includes(form.grant_type ?? ""))
      throw oauthError(
        "unsupported_grant_type",
        `Send a form whose grant_type is ${GRANT_TYPES.join(" or ")}.`,
      );
    // Clients repeat the scope that they first asked for, though the user gave less. The library would refuse that,
    // so it does not see the scope, and `issue` narrows it to the grant's.
    const { scope: _, ...checked } = form;
    const server = new OAuth2Server({
      model: this.modelFor(form) as Model,
      requirePKCE: true,
      // Most clients have no secret. `authenticateClient` checks those that do.
      requireClientAuthentication: Object.fromEntries(GRANT_TYPES.map((type) => [type, false])),
    });
    const response = new OAuth2Server.Response();
    await server.token(new OAuth2Server.Request({ headers, method, query: {}, body: checked }), response);
    return response.body;
  }

  /** RFC 7009. Whoever holds a token may end its grant, and an unknown token is no error. */
  async revoke({ body }: FastifyRequest): Promise<object> {
    const { token } = readParameters(typeof body === "string" ? body : "");
    if (!token) throw oauthError("invalid_request", "Send a form with the token to revoke.");
    const access = this.#signer.verify(token);
    const grant = access
      ? { space: access.space, id: access.grantId }
      : (await this.findRefresh(token))?.grant;
    if (!grant) return {};
    await busClient(this.bus, systemCaller(grant.space))("access_token_revoke", { name: grant.id }).catch(
      (error) => {
        if (!(error instanceof ShoalError && error.problem.code === "unknown_token")) throw error;
      },
    );
    return {};
  }

  private modelFor(form: Record<string, string>): Partial<Model> {
    const asUser = (user: Proof) => ({ user, client: clientWith(user.grant.clientId) });
    return {
      getClient: async (id, secret) => authenticateClient(id, secret) && clientWith(id),
      getAuthorizationCode: async (authorizationCode) => {
        const grant = await this.find("codeHash", authorizationCode);
        if (!grant) return undefined;
        const { codeChallenge, endsAt } = grant;
        // OAuth 2.1 lets a client leave the redirect URI out here, since PKCE binds the code.
        const redirectUri = form.redirect_uri ? grant.redirectUri : "";
        const challenge = { codeChallenge, codeChallengeMethod: "S256" };
        return {
          ...asUser({ grant }),
          ...challenge,
          authorizationCode,
          redirectUri,
          expiresAt: new Date(endsAt),
        };
      },
      getRefreshToken: async (refreshToken) => {
        const proof = await this.findRefresh(refreshToken);
        return (
          proof && { ...asUser(proof), refreshToken, refreshTokenExpiresAt: new Date(proof.grant.endsAt) }
        );
      },
      // These do nothing, since `issue` uses up the old secret and makes the new one in a single commit.
      revokeAuthorizationCode: async () => true,
      revokeToken: async () => true,
      saveToken: (_drawn, client, proof) => this.issue(proof as Proof, client, form),
    };
  }

  private async issue(
    proof: Proof,
    client: Client,
    { resource, scope }: Partial<Record<string, string>>,
  ): Promise<Token> {
    const { grant, refresh } = proof;
    const { space, id } = grant;
    if (resource !== undefined && !namesResource(resource, grant.resource))
      throw oauthError("invalid_target", `This grant is for the resource ${grant.resource}.`);
    const scopes = scope === undefined ? grant.scopes : commonScopes(scope.split(" "), grant);
    if (scopes.length === 0)
      throw oauthError("invalid_scope", "This grant has none of the scopes asked for.");
    this.#rateLimit.spend({ tokenId: id }, performance.now());

    const call = busClient(this.bus, systemCaller(space));
    const family = refresh?.family ?? newFamily();
    const { generation } = await (refresh
      ? call("access_grant_refresh", { id, generation: refresh.generation })
      : call("access_grant_redeem", { id, familyHash: hashToken(family) }));
    if (generation === undefined)
      throw oauthError("invalid_grant", "This was used before, so the grant has ended. Sign in again.");
    const expiresAt = Date.now() + ACCESS_LIFE_MS;
    return {
      accessToken: this.#signer.sign({ space, grantId: id, scopes, expiresAt }),
      accessTokenExpiresAt: new Date(expiresAt),
      refreshToken: writeRefreshToken({ family, generation }, grant.salt),
      scope: scopes,
      client,
      user: proof,
    };
  }

  private async findRefresh(token: string): Promise<Proof | undefined> {
    const refresh = readRefreshToken(token);
    const grant = refresh && (await this.find("familyHash", refresh.family));
    return grant && sameSecret(token, writeRefreshToken(refresh, grant.salt))
      ? { grant, refresh }
      : undefined;
  }

  private async find(by: "codeHash" | "familyHash", secret: string): Promise<StoredGrant | undefined> {
    const call = busClient(this.bus, systemCaller(OWNER.space));
    const { grant } = await call("access_grant_find", { by, hash: hashToken(secret) });
    // Unlike an internal operation, this one fails while a lost database awaits its restore. The client then keeps its token.
    if (!grant) await call("access_oauth_status", {});
    return grant;
  }
}

/** No metadata is fetched here: the grant names its client, and the library compares the two ids. */
function authenticateClient(id: string, secret = ""): boolean {
  if (URL.canParse(id)) return true;
  const client = registeredClient(id);
  return (
    client !== undefined &&
    (client.secretHash === undefined || sameSecret(hashToken(secret), client.secretHash))
  );
}

function clientWith(id: string): Client {
  return { id, grants: GRANT_TYPES };
}
