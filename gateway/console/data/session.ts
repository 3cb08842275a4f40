import {
  CALLABLE_PATH,
  INVITATION_FRAGMENT,
  LINK_FRAGMENT,
  SIGN_IN_PATH,
  SIGN_OUT_PATH,
} from "@shoal/contracts/console";
import { failure } from "@shoal/contracts/problem";
import type { OperationName, OutputOf } from "@shoal/contracts/registry";
import type { upstreamList } from "@shoal/contracts/upstreams";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { call, callGateway, isPassing, pageKey, problemOf, sessionEvents } from "./api.ts";

export type Callable = OperationName | typeof upstreamList.name;

export interface Me extends OutputOf<"access_whoami"> {
  operations: ReadonlySet<string>;
}

export const NOT_ALLOWED = failure("forbidden", "insufficient_scope", "This token may not read this.");

export const SignedIn = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  return useContext(SignedIn) as Me;
}

/** Whether the token may call an operation. It only hides what would be refused: the services decide. */
export function useMay(): (operation?: Callable) => boolean {
  const { operations } = useMe();
  return (operation) => operation === undefined || operations.has(operation);
}

async function readMe(): Promise<Me> {
  const [token, { operations }] = await Promise.all([
    call("access_whoami", {}),
    callGateway<{ operations: string[] }>(CALLABLE_PATH),
  ]);
  return { ...token, operations: new Set(operations) };
}

/** Uses up the link that the page was opened with, if any. Nothing if nobody is signed in. */
export async function signIn(): Promise<Me | undefined> {
  if (location.hash.startsWith(LINK_FRAGMENT)) {
    const code = location.hash.slice(LINK_FRAGMENT.length);
    const dropLink = (): void => history.replaceState(null, "", location.pathname + location.search);
    try {
      pageKey.set((await callGateway<{ page_key: string }>(SIGN_IN_PATH, { code })).page_key);
      dropLink();
    } catch (error) {
      // The link may still be good, so it stays for the next attempt.
      if (isPassing(problemOf(error))) throw error;
      dropLink();
      // A second click on a link does no harm to the session that the first one began.
      return readMe().catch(() => Promise.reject(error));
    }
  }
  return pageKey.get() ? readMe() : undefined;
}

export async function acceptInvitation(): Promise<void> {
  const code = location.hash.slice(INVITATION_FRAGMENT.length);
  pageKey.set((await callGateway<{ page_key: string }>(SIGN_IN_PATH, { code, invitation: true })).page_key);
  location.replace("/");
}

export async function signOut(): Promise<void> {
  // The request takes the key with it. Whether or not it arrives, this browser is signed out at once.
  const ending = callGateway(SIGN_OUT_PATH).catch(() => {});
  pageKey.forget();
  sessionEvents.dispatchEvent(new Event("left"));
  await ending;
  location.assign("/");
}
