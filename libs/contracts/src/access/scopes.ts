import { SERVICES } from "../operation.ts";

const SERVICE_SCOPES = SERVICES.filter((service) => service !== "access").flatMap((service) => [
  `${service}:read`,
  `${service}:write`,
]);

/** What a client needs: every scope but `tokens` and `admin`. */
export const DEFAULT_SCOPES: readonly string[] = [...SERVICE_SCOPES, "upstream:*"];

/** What a person signs in with. Mounted servers act with the owner's files and logins, so they take a scope that is asked for. */
export const PERSON_SCOPES: readonly string[] = [...SERVICE_SCOPES, "tokens"];

export const SCOPE_CHOICES = `${SERVICE_SCOPES.join(", ")}, upstream:<server>, upstream:<server>:read, upstream:*, tokens or admin`;

/** `owner` and `internal` are not among these, so no request can obtain them. */
export function isGrantable(scope: string): boolean {
  return scope === "admin" || PERSON_SCOPES.includes(scope) || /^upstream:\P{Cc}{1,100}$/u.test(scope);
}
