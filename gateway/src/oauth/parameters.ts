import { oauthError } from "./clients.ts";

/** Reads a query or a form by RFC 6749: an empty parameter is absent, and none may have two values. */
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
