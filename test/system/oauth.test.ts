// The SDK's client and a browser, behind a TLS proxy that gives each request to the other of two gateways.
import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import type { Browser, Page } from "playwright-core";
import { Agent } from "undici";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../browser/chromium.ts";
import { oauthClient, statusOnMcp } from "../support/oauth.ts";
import { launchOAuthCluster } from "../support/oauth-cluster.ts";
import { tlsProxy } from "../support/tls-proxy.ts";
import { newUser, owner, type User, userWithToken } from "../support/user.ts";

const NAME = '<img src=x onerror="alert(1)"> Chat';
let cluster: Awaited<ReturnType<typeof launchOAuthCluster>>;
let browser: Browser;
let gateways: string[];
let proxy: Awaited<ReturnType<typeof tlsProxy>>;
let site: string;
let ana: User;

const metadata = () => ({ client_name: NAME, redirect_uris: [`${site}/callback?app=1`] });

beforeAll(async () => {
  [cluster, browser] = await Promise.all([launchOAuthCluster(metadata), launchChromium()]);
  ({ gateways, site } = cluster);
  proxy = await tlsProxy(...gateways);
  const scopes = ["memory:read", "memory:write", "upstream:*", "tokens"];
  const { token } = await owner(cluster).api("access_token_create", {
    name: "laptop",
    person: "ana",
    scopes,
  });
  ana = userWithToken(cluster, token);
}, 300_000);
afterAll(async () => {
  proxy?.stop();
  await Promise.all([browser?.close(), cluster?.stop()]);
});

/** A client that knows only Shoal's address, and keeps what it is given in `saved`. */
function sdkClient({ url, cert }: typeof proxy, clientMetadataUrl?: string) {
  const saved: Record<string, never> = {};
  const keep = (name: string) => (value: unknown) => void Object.assign(saved, { [name]: value });
  const authProvider: OAuthClientProvider = {
    clientMetadataUrl,
    clientMetadata: metadata(),
    redirectUrl: metadata().redirect_uris[0],
    state: () => "tide",
    clientInformation: () => saved.client,
    saveClientInformation: keep("client"),
    tokens: () => saved.tokens,
    saveTokens: keep("tokens"),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: keep("verifier"),
    discoveryState: () => saved.discovery,
    saveDiscoveryState: keep("discovery"),
    invalidateCredentials: () => keep("tokens")(undefined),
    redirectToAuthorization: (address) => keep("consentPage")(address.href),
  };
  const dispatcher = new Agent({ connect: { ca: cert } });
  onTestFinished(() => dispatcher.destroy());
  const transport = () =>
    new StreamableHTTPClientTransport(new URL(`${url}/mcp?tools=memory`), {
      authProvider,
      fetch: (address, init) => fetch(address, { ...init, dispatcher } as RequestInit),
    });

  return {
    saved,
    async connect(mode: "legacy" | "auto") {
      const client = new Client({ name: "chat", version: "0" }, { versionNegotiation: { mode } });
      onTestFinished(() => client.close());
      await client.connect(transport());
      return client;
    },
    async finish(page: Page) {
      await transport().finishAuth(await answer(page, "Allow"));
    },
  };
}

async function newPage() {
  const context = await browser.newContext({ ignoreHTTPSErrors: true });
  onTestFinished(() => context.close());
  return context.newPage();
}

async function signIn(page: Page, user = ana) {
  const { code } = await (await user.post("/api/console_link", {})).json();
  await page.getByLabel("Sign-in link").fill(`${cluster.url}/#sign-in=${code}`);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Presses a button, and returns the parameters with which the browser comes back to the client. */
async function answer(page: Page, name: string) {
  await page.getByRole("button", { name }).click();
  await page.waitForURL(`${site}/callback?*`);
  return new URL(page.url()).searchParams;
}

test("a client registers, is allowed less than it asked, steps up, refreshes and is revoked", async () => {
  const [{ saved, connect, finish }, page] = [sdkClient(proxy), await newPage()];
  await expect(connect("legacy")).rejects.toThrow(UnauthorizedError);
  await page.goto(saved.consentPage);
  await signIn(page, newUser(cluster, { scopes: ["memory:read"] }));
  await page.getByText("a token that may not").waitFor();
  await signIn(page);
  await page.getByRole("heading", { name: `Let “${NAME}” use Shoal?` }).waitFor();
  expect(await page.locator("dd").allTextContents()).toEqual([
    "ana",
    expect.stringMatching(/^itself/),
    new URL(site).host,
  ]);
  expect(await page.locator("label code").allTextContents()).toEqual([
    "memory:read",
    "memory:write",
    "upstream:*",
  ]);
  expect(Object.fromEntries(await answer(page, "Deny"))).toEqual({
    app: "1",
    error: "access_denied",
    state: "tide",
    iss: proxy.url,
  });
  expect((await ana.api("access_grant_list", {})).grants).toEqual([]);

  await page.goto(saved.consentPage);
  await page.getByLabel("memory:write").uncheck();
  await finish(page);
  expect(saved.tokens.scope).toBe("memory:read");
  const remember = { name: "memory_remember", arguments: { text: "The tide turns at six." } };
  await expect((await connect("legacy")).callTool(remember)).rejects.toThrow(UnauthorizedError);
  await page.goto(saved.consentPage);
  await finish(page);

  const client = await connect("legacy");
  const before = saved.tokens;
  Object.assign(saved, { tokens: { ...before, access_token: "expired" } });
  expect(await client.callTool(remember)).not.toMatchObject({ isError: true });
  expect(saved.tokens.refresh_token).not.toBe(before.refresh_token);
  expect(JSON.stringify(await ana.api("memory_notes", {}))).toContain("The tide turns");

  const { grants } = await ana.api("access_grant_list", {});
  await ana.api("access_token_revoke", { name: grants[1].id });
  const statuses = () => Promise.all(gateways.map((url) => statusOnMcp(url, before.access_token)));
  await expect.poll(statuses).toEqual([401, 401]);
  await expect(client.listTools()).rejects.toThrow(UnauthorizedError);
});

test("a client is known by its metadata document, unless that is at a private address", async () => {
  const [guarded, trusting] = await Promise.all(gateways.map((url) => tlsProxy(url)));
  onTestFinished(() => void [guarded, trusting].map(({ stop }) => stop()));
  const [{ saved, connect, finish }, page] = [sdkClient(trusting, `${site}/client.json`), await newPage()];
  await expect(connect("auto")).rejects.toThrow(UnauthorizedError);
  const consentPage: string = saved.consentPage;

  await page.goto(consentPage.replace(trusting.url, guarded.url));
  await signIn(page);
  await page.getByText("no public server").waitFor();
  expect(await page.getByRole("button").count()).toBe(0);

  await Promise.all([
    page.waitForEvent("console", (message) => message.text().includes("frame-ancestors")),
    page.goto(`${site}/?${new URLSearchParams({ frame: consentPage })}`),
  ]);

  const query = new URL(consentPage).search.replace("redirect_uri=", "other=");
  const unbound = await userWithToken({ url: gateways[1] }, ana.token).post("/api/oauth_review", { query });
  expect(await unbound.text()).toContain("needs a redirect_uri");

  await page.goto(consentPage);
  await signIn(page);
  await finish(page);
  expect((await (await connect("auto")).listTools()).tools).toContainEqual(
    expect.objectContaining({ name: "recall" }),
  );
  expect((await ana.api("access_grant_list", {})).grants.at(-1)).toMatchObject({
    client_url: `${site}/client.json`,
  });
});

test("a grant outlives an outage and a restart", async () => {
  const client = await oauthClient(cluster.url);
  const first = await client.signIn(ana);
  const [{ child: access }] = cluster.playing("access");
  await access.stop();
  expect(await client.refresh(first.refresh_token)).toMatchObject({
    status: 503,
    error: "temporarily_unavailable",
  });
  await access.start();
  const second = await client.refresh(first.refresh_token, {}, gateways[1]);
  expect(await statusOnMcp(gateways[0], second.access_token)).toBe(200);
});
