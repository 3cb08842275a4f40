// The console's page loads this file, so it imports only types.
import type { ServiceName } from "./operation.ts";

/** The gateway answers each of these with the console's page. */
export const CONSOLE_PAGES = [
  "/",
  "/search",
  "/memory",
  "/notes",
  "/repos",
  "/import",
  "/query",
  "/thinking",
  "/swarm",
  "/inbox",
  "/people",
  "/system",
] as const;
export type ConsolePage = (typeof CONSOLE_PAGES)[number];

export const LINK_PATH = "/api/console_link";
export const SIGN_IN_PATH = "/api/console_sign_in";
export const SIGN_OUT_PATH = "/api/console_sign_out";
export const CALLABLE_PATH = "/api/console_callable";
export const INVITATION_PATH = "/api/invitation_accept";
/** `/readyz`, at a path that the session's cookie is sent to. */
export const READINESS_PATH = "/api/readyz";
export const NOTICES_PATH = "/api/notices";

/** A sign-in link is the console's address, this fragment and a code. A fragment reaches no proxy's log. */
export const LINK_FRAGMENT = "#sign-in=";
/** The same for an invitation. `shoal login` takes such a link too. */
export const INVITATION_FRAGMENT = "#invitation=";
export const LINK_MINUTES = 5;

/** Carries the page's half of a session. The cookie is the other half. */
export const PAGE_KEY_HEADER = "x-shoal-page-key";

export const NOTICES_KEEP_ALIVE_MS = 15_000;

/** One event of the feed of notices. */
export interface LogGrew {
  service: ServiceName;
  position: number;
}
