import { randomUUID } from "node:crypto";
import type {
  OAuthClientInformationMixed,
  OAuthClientProvider,
  OAuthDiscoveryState,
  OAuthTokens,
} from "@modelcontextprotocol/client";

/** All that a login leaves behind, and that a refresh needs. */
export interface Credentials {
  redirectUrl: string;
  client?: OAuthClientInformationMixed;
  /** Where the user hosts a client ID metadata document for Shoal. */
  clientMetadataUrl?: string;
  /** What the login asked for. */
  scope?: string;
  tokens?: OAuthTokens;
  discovery?: OAuthDiscoveryState;
}

/** Lets the SDK's OAuth flow fill in `credentials`. To store them is left to the caller. */
export function providerFor(credentials: Credentials, sendUserTo: (url: URL) => void): OAuthClientProvider {
  const state = randomUUID();
  let verifier = "";
  return {
    redirectUrl: credentials.redirectUrl,
    clientMetadataUrl: credentials.clientMetadataUrl,
    clientMetadata: {
      client_name: "Shoal",
      application_type: "native",
      redirect_uris: [credentials.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    state: () => state,
    redirectToAuthorization: sendUserTo,
    clientInformation: () => credentials.client,
    tokens: () => credentials.tokens,
    discoveryState: () => credentials.discovery,
    codeVerifier: () => verifier,
    saveClientInformation(client) {
      credentials.client = client;
    },
    saveTokens(tokens) {
      credentials.tokens = tokens;
    },
    saveDiscoveryState(discovery) {
      credentials.discovery = discovery;
    },
    saveCodeVerifier(given) {
      verifier = given;
    },
  };
}
