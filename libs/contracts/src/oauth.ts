// The gateway's OAuth routes. The console's page loads this file, so it imports nothing.

export const AUTHORIZE_PATH = "/oauth/authorize";
export const TOKEN_PATH = "/oauth/token";
export const REGISTER_PATH = "/oauth/register";
export const REVOKE_PATH = "/oauth/revoke";

/** The consent page sends these the query of its own address, which is the client's authorization request. */
export const REVIEW_PATH = "/api/oauth_review";
export const CONSENT_PATH = "/api/oauth_consent";

/** Where a redirect URI leads, for people to read. An app's address keeps its scheme, so it cannot pass for a site. */
export function destinationOf(redirectUri: string): string {
  const { protocol, host } = new URL(redirectUri);
  return protocol === "https:" || protocol === "http:" ? host : `${protocol}//${host}`;
}

/** What the consent page shows of an authorization request. */
export interface Review {
  client_name: string;
  /** The host that published the client's name. A client that registered itself has none. */
  client_host?: string;
  /** As `destinationOf` gives it. */
  redirect_host: string;
  /** Whether the redirect goes to a program on the browser's own computer. */
  is_local: boolean;
  /** Those that the client asked for and the caller holds. */
  scopes: string[];
  /** Why the request cannot be allowed, if it cannot. */
  fault?: string;
  /** Takes the browser back to the client, with the fault or else with a denial. */
  refusal_url: string;
}
