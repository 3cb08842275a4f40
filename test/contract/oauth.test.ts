// The whole flow, in a browser, is in test/system/oauth.test.ts. Here is each way in which it must fail.
import { randomUUID } from "node:crypto";
import { get } from "node:http";
import { json } from "node:stream/consumers";
import { accessTokenSigner, readRefreshToken, writeRefreshToken } from "@shoal/gateway/oauth/tokens";
import { surfaces } from "@shoal/surfaces";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { answerOf, CALLBACK, oauthClient, register, statusOnMcp } from "../support/oauth.ts";
import { newUser, owner, type User, userWithToken } from "../support/user.ts";

const server = inject("server");
const { url } = server;
const turn = (enabled: boolean) => owner(server).api("access_oauth_switch", { enabled });
const serverMetadata = () => answerOf(fetch(`${url}/.well-known/oauth-authorization-server`));
const INVALID_GRANT = { status: 400, error: "invalid_grant" };

/** A fresh space with an admin and two people. */
async function team() {
  const space = randomUUID();
  const member = async (name: string, more: object) =>
    userWithToken(server, (await owner(server).api("access_token_create", { name, space, ...more })).token);
  const admin = await member("admin", { scopes: ["admin"] });
  return {
    admin,
    ana: await member("laptop", { person: "ana" }),
    bo: await member("laptop", { person: "bo" }),
  };
}

describe("by default", () => {
  test("a 401 leads to both documents, which need no token", async () => {
    const refused = await fetch(`${url}/mcp`, { method: "POST" });
    const [, address] = /resource_metadata="(.*?)"/.exec(refused.headers.get("www-authenticate"));
    expect(await answerOf(fetch(address))).toMatchObject({
      resource: `${url}/mcp`,
      authorization_servers: [url],
    });
    const metadata = await serverMetadata();
    expect(metadata).toMatchObject({
      issuer: url,
      token_endpoint: `${url}/oauth/token`,
      code_challenge_methods_supported: ["S256"],
      authorization_response_iss_parameter_supported: true,
      client_id_metadata_document_supported: false,
    });
    expect(metadata).not.toHaveProperty("registration_endpoint");
    const bad = await userWithToken(server, "stale").http("/mcp");
    expect(bad.headers.get("www-authenticate")).toContain('error="invalid_token"');
  });

  test("no forged host steers the documents", async () => {
    const ask = (headers: object) =>
      new Promise((resolve) =>
        get(`${url}/.well-known/oauth-authorization-server`, { headers } as object, (reply) =>
          resolve(json(reply)),
        ),
      );
    expect(await ask({ "x-forwarded-host": "other.example" })).toMatchObject({ issuer: url });
    for (const host of ["other.example", "localhost:1@other.example"])
      expect(await ask({ host })).toEqual({ error: "access_denied", error_description: expect.any(String) });
  });

  test("no client is admitted, and only the owner changes that", async () => {
    const admin = newUser(server);
    const client = await oauthClient(url);
    expect(client.registered).toMatchObject({
      status: 403,
      error_description: expect.stringMatching(/shoal oauth on/),
    });
    const review = await client.review(admin, { client_id: `https://${new URL(url).host}/client.json` });
    expect(review.error.code).toBe("oauth_off");
    await expect(admin.api("access_oauth_switch", { enabled: true })).rejects.toThrow(
      "lacks the scope owner",
    );
  });
});

describe("once it is on", () => {
  let client: Awaited<ReturnType<typeof oauthClient>>;
  let user: User;

  beforeAll(async () => {
    expect((await owner(server).cli(["oauth", "on"])).stdout).toContain("OAuth is on");
    [client, user] = [await oauthClient(url), newUser(server)];
  });
  afterAll(() => turn(false));

  test.each([
    [{ redirect_uris: ["http://chat.example/callback"] }, "invalid_redirect_uri"],
    [{ redirect_uris: ["javascript:alert(1)"] }, "invalid_redirect_uri"],
    [{ redirect_uris: Array(100).fill(CALLBACK) }, "invalid_redirect_uri"],
    [{ redirect_uris: CALLBACK }, "invalid_client_metadata"],
    [{ redirect_uris: [CALLBACK], client_name: "x".repeat(20_000) }, "invalid_request"],
  ])("registration %# is refused", async (metadata, error) => {
    expect(await register(url, metadata)).toMatchObject({ error });
  });

  test.each([
    { client_id: "unknown" },
    { client_id: undefined },
    { redirect_uri: `${CALLBACK}/more` },
    { redirect_uri: "https://chat.example:444/callback" },
  ])("a request with %j leads nowhere", async (fields) => {
    for (const answer of [
      await client.review(user, fields),
      await client.consent(user, ["memory:read"], fields),
    ])
      expect(answer).toEqual({
        status: 400,
        error: expect.objectContaining({ code: "invalid_authorization" }),
      });
  });

  test.each([
    [{ code_challenge: undefined }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ code_challenge_method: undefined }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: "https://other.example/mcp" }, "invalid_target"],
    [{ resource: `${url}/api` }, "invalid_target"],
    [{ scope: 'memory:read"' }, "invalid_scope"],
  ])("a request with %j can only be sent back, with %s", async (fields, error) => {
    const { searchParams } = new URL((await client.review(user, fields)).refusal_url);
    expect(Object.fromEntries(searchParams)).toMatchObject({ error, state: "a b&c", iss: url });
    expect(await client.consent(user, ["memory:read"], fields)).toMatchObject({ status: 400 });
  });

  test("only one who is signed in consents, and to no more than they hold or the client asked for", async () => {
    const { access_token } = await client.signIn(user);
    for (const token of ["", access_token])
      expect(await client.consent(userWithToken(server, token), ["memory:read"])).toMatchObject({
        status: 401,
      });
    const script = newUser(server, { scopes: ["memory:read"] });
    expect(await client.consent(script, ["memory:read"])).toMatchObject({ status: 403 });

    const reader = newUser(server, { scopes: ["tokens", "memory:read", "upstream:files"] });
    expect((await client.review(reader)).scopes).toEqual(["memory:read", "upstream:files"]);
    expect((await client.review(reader, { scope: "swarm:read" })).refusal_url).toContain("invalid_scope");
    expect(await client.consent(reader, ["memory:write"])).toMatchObject({ status: 403 });
    const scope = "admin tokens openid memory:read";
    expect((await client.review(user, { scope })).scopes).toEqual(["memory:read"]);
    for (const extra of ["admin", "tokens", "swarm:read"])
      expect(await client.consent(user, [extra], { scope })).toMatchObject({ status: 403 });
    const foreign = user.post(
      "/api/oauth_consent",
      { query: client.query() },
      { origin: "https://chat.example" },
    );
    expect((await answerOf(foreign)).error.code).toBe("origin_not_allowed");
  });

  test("a code is good for its own client, verifier, redirect and resource, and its second use ends the grant", async () => {
    const code = await client.code(user);
    const other = await oauthClient(url, { client_name: "Other" });
    for (const [fields, error] of [
      [{ code: "guess" }, "invalid_grant"],
      [{ code_verifier: "x".repeat(43) }, "invalid_grant"],
      [{ code_verifier: undefined }, "invalid_grant"],
      [{ client_id: other.registered.client_id }, "invalid_grant"],
      [{ client_id: "unknown" }, "invalid_client"],
      [{ redirect_uri: `${CALLBACK}/more` }, "invalid_request"],
      [{ resource: "https://other.example/mcp" }, "invalid_target"],
      [{ grant_type: "client_credentials" }, "unsupported_grant_type"],
    ] as const)
      expect(await client.redeem(code, fields), JSON.stringify(fields)).toMatchObject({ status: 400, error });

    const tokens = await client.redeem(code, { resource: `${url}/mcp/?tools=daily` });
    expect(tokens).toMatchObject({ status: 200, token_type: "Bearer", scope: "memory:read" });
    expect(await statusOnMcp(url, tokens.access_token)).toBe(200);
    expect(await client.redeem(code)).toMatchObject(INVALID_GRANT);
    await expect.poll(() => statusOnMcp(url, tokens.access_token)).toBe(401);
  });

  test("a client that registered for a secret must show it", async () => {
    const strict = await oauthClient(url, { token_endpoint_auth_method: "client_secret_basic" });
    const { client_id, client_secret } = strict.registered;
    const basic = (secret: string) => ({ authorization: `Basic ${btoa(`${client_id}:${secret}`)}` });
    const code = await strict.code(user);
    expect(await strict.redeem(code)).toMatchObject({ error: "invalid_client" });
    expect(await strict.redeem(code, {}, basic("guess"))).toMatchObject({
      status: 401,
      error: "invalid_client",
    });
    const { refresh_token } = await strict.redeem(code, {}, basic(client_secret));
    expect(await strict.refresh(refresh_token)).toMatchObject({ error: "invalid_client" });
    expect(await strict.refresh(refresh_token, { client_secret })).toMatchObject({ status: 200 });
  });

  test("refresh tokens rotate: racing refreshes agree, a forgery does nothing, and an old one ends the grant", async () => {
    const first = await client.signIn(user, ["memory:read", "swarm:read"]);
    const forged = first.refresh_token.replace(/00000001(?=.{24}$)/, "00000002");
    expect(await client.refresh(forged)).toMatchObject(INVALID_GRANT);
    expect(await client.refresh(first.refresh_token, { client_id: "https://other.example/c" })).toMatchObject(
      INVALID_GRANT,
    );
    expect(await client.refresh(first.refresh_token, { scope: "memory:write" })).toMatchObject({
      error: "invalid_scope",
    });

    const racing = await Promise.all([1, 2, 3].map(() => client.refresh(first.refresh_token)));
    const successors = new Set(racing.map(({ refresh_token }) => refresh_token));
    expect([successors.size, successors.has(first.refresh_token)]).toEqual([1, false]);
    const third = await client.refresh(racing[0].refresh_token, { scope: "swarm:read memory:write" });
    expect(third.scope).toBe("swarm:read");

    expect(await client.refresh(first.refresh_token)).toMatchObject(INVALID_GRANT);
    expect(await client.refresh(third.refresh_token)).toMatchObject(INVALID_GRANT);
    await expect.poll(() => statusOnMcp(url, third.access_token)).toBe(401);
  });

  test("an access token works only on this Shoal's /mcp, and for an hour; no other secret works there", async () => {
    const code = await client.code(user);
    const { access_token, refresh_token, expires_in } = await client.redeem(code);
    expect(expires_in).toBeCloseTo(3600, -1);
    for (const path of ["/api/memory_list", "/api/console_link"])
      expect((await userWithToken(server, access_token).post(path, {})).status).toBe(401);

    const claims = accessTokenSigner(server.secret).verify(access_token);
    const expired = accessTokenSigner(server.secret).sign({ ...claims, expiresAt: Date.now() });
    const foreign = accessTokenSigner("another Shoal's secret").sign(claims);
    const tokens = [access_token, expired, foreign, refresh_token, code, `grant:${claims.grantId}`];
    expect(await Promise.all(tokens.map((token) => statusOnMcp(url, token)))).toEqual([
      200, 401, 401, 401, 401, 401,
    ]);

    const { events } = await user.api("access_events", { stream: claims.grantId });
    const held = readRefreshToken(refresh_token);
    for (const secret of [code, access_token, held.family])
      expect(JSON.stringify(events)).not.toContain(secret);
    const { salt } = events.find(({ type }) => type === "GrantConsented").data;
    expect(writeRefreshToken(held, salt)).not.toBe(refresh_token);
  });

  test("a lacking scope is a 403 that names it, and the session outlives a refresh", async () => {
    const tokens = await client.signIn(user);
    const session = await userWithToken(server, tokens.access_token).openSession();
    onTestFinished(() => session.close());
    const { post } = userWithToken(server, (await client.refresh(tokens.refresh_token)).access_token);
    const headers = { accept: "*/*", "mcp-session-id": session.transport?.sessionId };
    const ask = (method: string, params: object) =>
      post("/mcp", { jsonrpc: "2.0", id: 1, method, params }, headers);

    expect((await ask("tools/call", { name: "recall", arguments: { query: "tide" } })).status).toBe(200);
    const refused = await ask("tools/call", { name: "memory_remember", arguments: { text: "Tide" } });
    expect(refused.status).toBe(403);
    expect(refused.headers.get("www-authenticate")).toMatch(
      /resource_metadata=.*error="insufficient_scope", scope="memory:read memory:write"/,
    );
    const { uri } = surfaces.find(({ service }) => service === "models").resources[0];
    expect((await ask("resources/read", { uri })).headers.get("www-authenticate")).toContain("models:read");
    expect((await ask("prompts/list", {})).status).toBe(200);
  });

  test("a grant is its person's: listed and revoked like a token, and ended with them", async () => {
    const { admin, ana, bo } = await team();
    const [revoked, removed, kept] = [
      await client.signIn(ana),
      await client.signIn(ana),
      await client.signIn(bo),
    ];
    const unredeemed = await client.code(ana);
    const { grants } = await ana.api("access_grant_list", {});
    expect(grants).toMatchObject(
      Array(3).fill({ client_name: "Chat", redirect_host: "chat.example", person: "ana" }),
    );
    expect((await admin.api("access_grant_list", {})).grants).toHaveLength(4);
    expect((await newUser(server).api("access_grant_list", {})).grants).toEqual([]);
    expect(JSON.stringify(await ana.api("access_token_list", {}))).toContain(grants[0].name);
    expect((await ana.cli(["oauth", "list"])).stdout).toMatch(/chat-\w{6} +ana +Chat +chat\.example/);

    const statuses = () =>
      Promise.all([revoked, removed, kept].map((each) => statusOnMcp(url, each.access_token)));
    await expect(bo.api("access_token_revoke", { name: grants[0].id })).rejects.toThrow("no token");
    await ana.api("access_token_revoke", { name: grants[0].name });
    await expect.poll(statuses).toEqual([401, 200, 200]);
    await admin.api("access_person_remove", { name: "ana" });
    await expect.poll(statuses).toEqual([401, 401, 200]);
    expect(await client.refresh(removed.refresh_token)).toMatchObject(INVALID_GRANT);
    expect(await client.redeem(unredeemed)).toMatchObject(INVALID_GRANT);
  });

  test("a grant has the life and rate of the token that consented, and is revoked with it", async () => {
    const { ana } = await team();
    const limits = { scopes: ["tokens", "memory:read"], expires_in_seconds: 600, calls_per_second: 40 };
    const { token, expires_at } = await ana.api("access_token_create", { name: "phone", ...limits });
    const phone = userWithToken(server, token);
    const [ended, kept, unredeemed] = [
      await client.signIn(phone),
      await client.signIn(ana),
      await client.code(phone),
    ];
    const { tokens } = await ana.api("access_token_list", {});
    const grants = tokens.filter(({ created_by }) => created_by === "phone");
    expect(grants).toMatchObject(Array(2).fill({ expires_at, calls_per_second: 40 }));

    const { clients } = await ana.api("access_token_revoke", { name: "phone" });
    expect(clients.toSorted()).toEqual(grants.map(({ name }) => name));
    await expect.poll(() => statusOnMcp(url, ended.access_token)).toBe(401);
    expect(await client.refresh(ended.refresh_token)).toMatchObject(INVALID_GRANT);
    expect(await client.redeem(unredeemed)).toMatchObject(INVALID_GRANT);
    expect(await statusOnMcp(url, kept.access_token)).toBe(200);
  });

  test("an editor signs in through its own scheme, which never passes for a site", async () => {
    const [redirect_uri, person] = ["cursor://chat.example/callback", newUser(server)];
    const editor = await oauthClient(url, { redirect_uris: [redirect_uri] });
    const shown = { redirect_host: "cursor://chat.example" };
    expect(await editor.review(person, { redirect_uri: undefined })).toMatchObject({
      ...shown,
      is_local: true,
    });
    const code = await editor.code(person, undefined, { redirect_uri });
    expect(await editor.redeem(code, { redirect_uri })).toMatchObject({ status: 200 });
    expect((await person.api("access_grant_list", {})).grants).toMatchObject([shown]);
  });

  test.each(["access_token", "refresh_token"])("a client signs out with its %s", async (kind) => {
    const tokens = await client.signIn(user);
    for (const _twice of [1, 2])
      expect(await client.form("/oauth/revoke", { token: tokens[kind] })).toEqual({ status: 200 });
    await expect.poll(() => statusOnMcp(url, tokens.access_token)).toBe(401);
  });

  test("turning it off stops new clients, and leaves those that have signed in", async () => {
    const { refresh_token } = await client.signIn(user);
    expect(await serverMetadata()).toMatchObject({ registration_endpoint: `${url}/oauth/register` });
    await turn(false);
    expect((await client.consent(user, ["memory:read"])).error.code).toBe("oauth_off");
    expect(await statusOnMcp(url, (await client.refresh(refresh_token)).access_token)).toBe(200);
  });
});
