import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { text } from "node:stream/consumers";
import { replaceFile } from "@shoal/config/replace-file";
import { problemIn } from "@shoal/contracts/client";
import { INVITATION_FRAGMENT, INVITATION_PATH } from "@shoal/contracts/console";
import { failure, ShoalError } from "@shoal/contracts/problem";
import type { OutputOf } from "@shoal/contracts/registry";
import { print } from "../terminal/output.ts";
import { askSecret } from "../terminal/questions.ts";
import { baseUrl, checkedToken, clientOf, isLoopback, loginFile, type Server } from "./connect.ts";
import { send } from "./http.ts";

type SignedIn = OutputOf<"access_invitation_accept">;

const TIMEOUT_MS = 15_000;
const RECONNECT = "Clients that are connected stay with their server until you run shoal connect again.";

export async function login(address: string, options: { token?: string; json?: boolean }): Promise<void> {
  const [, code] = address.trim().split(INVITATION_FRAGMENT);
  const url = baseUrl(address.trim(), "The URL");
  const { token, name, space, person } = await (code === undefined
    ? check(url, options.token)
    : accept(url, code));
  replaceFile(loginFile(), JSON.stringify({ url, token, person } satisfies Server));

  if (url.startsWith("http:") && !isLoopback(url))
    console.error("This is plain HTTP: use it only on a network that you trust.");
  const next = code === undefined ? RECONNECT : "To connect this machine's clients: shoal setup";
  print(
    { url, name, space, person },
    options,
    () => `Logged in to ${url} as ${person ?? name}, in the space ${space}.\n${next}`,
  );
}

async function check(url: string, option: string | undefined): Promise<SignedIn> {
  const given = option ?? (await (process.stdin.isTTY ? askSecret("Token: ") : text(process.stdin)));
  if (!given)
    throw failure("invalid", "missing_token", "Give a token on stdin, in SHOAL_TOKEN or with --token.");
  const token = checkedToken(given);
  const me = await clientOf({ url, token })("access_whoami", {}, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  return { ...me, token };
}

async function accept(url: string, code: string): Promise<SignedIn> {
  const reply = await send(url + INVITATION_PATH, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code, name: hostname().slice(0, 60) || undefined }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (reply.status !== 200) throw new ShoalError(problemIn(reply));
  return JSON.parse(reply.text);
}

export function logout(options: { json?: boolean }): void {
  const loggedOut = existsSync(loginFile());
  rmSync(loginFile(), { force: true });
  print({ logged_out: loggedOut }, options, () =>
    loggedOut ? `Logged out. Commands use the local server again.\n${RECONNECT}` : "Not logged in.",
  );
}
