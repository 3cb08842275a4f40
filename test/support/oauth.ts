import { createHash, randomBytes } from "node:crypto";
import { type User, userWithToken } from "./user.ts";

export const CALLBACK = "https://chat.example/callback";

type Fields = Record<string, string | undefined>;

const encoded = (fields: Fields) => new URLSearchParams(JSON.parse(JSON.stringify(fields)));

export async function answerOf(pending: Promise<Response>) {
  const response = await pending;
  return { status: response.status, ...(await response.json()) };
}

export function register(url: string, metadata: unknown) {
  const headers = { "content-type": "application/json" };
  return answerOf(
    fetch(`${url}/oauth/register`, { method: "POST", headers, body: JSON.stringify(metadata) }),
  );
}

/** An OAuth client by hand, with the consent page's calls in place of a browser. Any field can be spoilt. */
export async function oauthClient(url: string, metadata = {}) {
  const registered = await register(url, { client_name: "Chat", redirect_uris: [CALLBACK], ...metadata });
  const { client_id } = registered;
  const code_verifier = randomBytes(32).toString("base64url");
  const common = { client_id, redirect_uri: CALLBACK, resource: `${url}/mcp` };
  const query = (fields?: Fields) =>
    encoded({
      ...common,
      response_type: "code",
      state: "a b&c",
      code_challenge: createHash("sha256").update(code_verifier).digest("base64url"),
      code_challenge_method: "S256",
      ...fields,
    }).toString();
  const form = (path: string, fields: Fields, { at = url, headers = {} } = {}) =>
    answerOf(fetch(at + path, { method: "POST", headers, body: encoded(fields) }));
  const consent = (user: User, scopes: string[], fields?: Fields) =>
    answerOf(user.post("/api/oauth_consent", { query: query(fields), scopes }));

  async function code(user: User, scopes = ["memory:read"], fields?: Fields) {
    return new URL((await consent(user, scopes, fields)).redirect_url).searchParams.get("code") as string;
  }
  const redeem = (code: string, fields?: Fields, headers = {}) =>
    form(
      "/oauth/token",
      { ...common, grant_type: "authorization_code", code, code_verifier, ...fields },
      { headers },
    );

  return {
    registered,
    query,
    form,
    consent,
    code,
    redeem,
    review: (user: User, fields?: Fields) =>
      answerOf(user.post("/api/oauth_review", { query: query(fields) })),
    signIn: async (user: User, scopes?: string[]) => redeem(await code(user, scopes)),
    refresh: (refresh_token: string, fields?: Fields, at = url) =>
      form("/oauth/token", { grant_type: "refresh_token", client_id, refresh_token, ...fields }, { at }),
  };
}

/** The HTTP status that a token gets from `/mcp`. */
export async function statusOnMcp(url: string, token: string) {
  const params = {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "raw", version: "0" },
  };
  const message = { jsonrpc: "2.0", id: 1, method: "initialize", params };
  return (await userWithToken({ url }, token).post("/mcp", message, { accept: "*/*" })).status;
}
