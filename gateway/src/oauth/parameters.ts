// The wire format of RFC 6749: how a request's parameters are read, and how one is refused.
import { OAuthError } from "@node-oauth/oauth2-server";

/** For the codes that the library lacks or words vaguely. */
export function oauthError(name: string, message: string): OAuthError {
  return new OAuthError(message, { name, code: 400 });
}

/** Reads a query or a form. An empty parameter is absent, and none may have two values. */
export function readParameters(text: string): Record<string, string> {
  const parameters = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(text)) {
    if (value === "") continue;
    // Some clients send `resource` twice, from their settings and from discovery.
    if ((parameters.get(name) ?? value) !== value)
      throw oauthError("invalid_request", `The parameter ${encodeURIComponent(name)} has two values.`);
    parameters.set(name, value);
  }
  return Object.fromEntries(parameters);
}
