import { type Client, httpClient, unchecked } from "@shoal/contracts/client";
import { PAGE_KEY_HEADER } from "@shoal/contracts/console";
import { failure, type Problem, ShoalError } from "@shoal/contracts/problem";
import type { InputOf, OperationName, OutputOf } from "@shoal/contracts/registry";

/** Opens the session's cookie, and is worthless without it. */
const PAGE_KEY = "shoal.pageKey";

export const pageKey = {
  get: (): string | null => localStorage.getItem(PAGE_KEY),
  set: (key: string): void => localStorage.setItem(PAGE_KEY, key),
  forget: (): void => localStorage.removeItem(PAGE_KEY),
};

/** Fires `refused` when the gateway no longer accepts the session, and `left` when the user signs out. */
export const sessionEvents = new EventTarget();

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { ...init.headers, [PAGE_KEY_HEADER]: pageKey.get() ?? "" };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw failure("unavailable", "unreachable", "Cannot reach Shoal. Check that it runs: shoal status");
  });
  if (response.status === 401) sessionEvents.dispatchEvent(new Event("refused"));
  return response;
}

export const call: Client = httpClient(async (path, init) => {
  const response = await request(path, { method: "POST", ...init });
  return { status: response.status, text: await response.text() };
});

let unanswered: { content: string; idempotencyKey: string } | undefined;

/** Makes a change once: after a lost reply, the same submission goes out under the same idempotency key. */
export const submit: Client = async (name, input) => {
  const content = JSON.stringify([name, input]);
  // `randomUUID` is missing on a page that came over plain HTTP.
  if (unanswered?.content !== content)
    unanswered = { content, idempotencyKey: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const submission = unanswered;
  const output = await call(name, input, { idempotencyKey: submission.idempotencyKey });
  if (unanswered === submission) unanswered = undefined;
  return output;
};

/** Submits one operation. */
export type Send<Name extends OperationName> = (input: InputOf<Name>) => Promise<OutputOf<Name>>;

/** For the few routes under `/api` that the gateway answers itself. */
export function callGateway<Output>(path: string, input: object = {}): Promise<Output> {
  return call(path.replace("/api/", "") as OperationName, unchecked(input)) as Promise<Output>;
}

export function problemOf(error: unknown): Problem {
  return error instanceof ShoalError
    ? error.problem
    : { kind: "internal", code: "console_error", message: String(error) };
}

/** Whether the same call may succeed later. */
export function isPassing({ kind }: Problem): boolean {
  return ["unavailable", "timeout", "busy", "internal"].includes(kind);
}
