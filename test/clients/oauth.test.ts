import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../browser/chromium.ts";
import { type Home, newHome } from "../support/home.ts";
import { launch } from "../support/launch.ts";
import { launchOAuthCluster } from "../support/oauth-cluster.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { tlsProxy } from "../support/tls-proxy.ts";
import { owner, type User } from "../support/user.ts";
import { realClients } from "./clients.ts";
import { scriptedModel } from "./model.ts";

const FACT = "The canary fleet lives in Reykjavik.";
const CONFIG = ".codex/config.toml";
const CREDENTIALS = ".codex/.credentials.json";
const CLAUDE_CREDENTIALS = ".claude/.credentials.json";
const CONSENT_PAGE = /https:\S+authorize\S+(?=\s)/;
const RECALL = { calls: [{ tool: "recall", args: { query: "canary fleet" } }] };

function runIn(home: Home, env: NodeJS.ProcessEnv, program: string, args: string[]) {
  const running = promisify(execFile)(program, args, { cwd: home.path, env, timeout: 120_000 });
  running.child.stdin?.end();
  return running;
}

async function allowInBrowser(user: User, consentPage: string) {
  // Shoal fetches a client id that is an address, and these tests stay on this machine.
  expect(URL.parse(new URL(consentPage).searchParams.get("client_id"))?.hostname).toBeOneOf([
    undefined,
    "127.0.0.1",
  ]);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  const { code } = await (await user.post("/api/console_link", {})).json();
  await page.goto(`${consentPage}#sign-in=${code}`);
  await page.getByRole("button", { name: "Allow" }).click();
}

test("behind a TLS proxy, Codex registers, signs in through the browser, refreshes and recalls", async () => {
  const server = await launch({ mode: "embedded" });
  const proxy = await tlsProxy(server.url);
  const model = await scriptedModel(RECALL);
  for (const { stop } of [server, proxy, model]) onTestFinished(() => stop());
  const [user, home] = [owner(server), newHome()];
  await user.api("access_oauth_switch", { enabled: true });
  await user.api("memory_remember", { text: FACT });

  const [node, codex, ...prompt] = realClients.codex.start(home, model.url, "Where is it?").command;
  const entry = `[mcp_servers.shoal]\nurl = "${proxy.url}/mcp?tools=daily"\n`;
  home.write(CONFIG, `mcp_oauth_credentials_store = "file"\n${home.read(CONFIG)}${entry}`);
  home.write("ca.pem", proxy.cert);
  const env = isolatedEnv(home.path, {
    HTTP_PROXY: model.url,
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1,localhost",
    CODEX_CA_CERTIFICATE: home.at("ca.pem"),
    BROWSER: "true",
  });
  const run = (args: string[]) => runIn(home, env, node, [codex, ...args]);

  const login = run(["mcp", "login", "shoal", "--oauth-client-registration", "dcr"]);
  let printed = "";
  login.child.stdout?.on("data", (chunk) => {
    printed += chunk;
  });
  const consentPage = () => CONSENT_PAGE.exec(printed)?.[0];
  await Promise.race([login, expect.poll(consentPage, { timeout: 60_000 }).toBeDefined()]);
  await Promise.all([login, allowInBrowser(user, consentPage())]);
  expect((await user.api("access_grant_list", {})).grants).toMatchObject([{ client_name: "Codex" }]);

  home.write(CREDENTIALS, home.read(CREDENTIALS).replace(/("expires_at": ?)\d+/, "$1 1"));
  await run(prompt);
  expect(model.requests.at(-1)).toContain(FACT);
  expect(model.turnedAway).toEqual([]);
  expect(JSON.stringify(await user.api("access_events", {}))).toContain("GrantRefreshed");
});

test("behind a TLS proxy, Claude Code signs in by a metadata document, refreshes and recalls", async () => {
  const redirect_uris = ["http://localhost/callback", "http://127.0.0.1/callback"];
  const cluster = await launchOAuthCluster(() => ({ client_name: "Claude Code", redirect_uris }));
  const [proxy, model] = [await tlsProxy(cluster.gateways[1]), await scriptedModel(RECALL)];
  for (const { stop } of [cluster, proxy, model]) onTestFinished(() => stop());
  const [user, home] = [owner(cluster), newHome()];
  await user.api("memory_remember", { text: FACT });

  const started = realClients["claude-code"].start(home, model.url, "Where is it?");
  const [claude, ...prompt] = started.command;
  home.write("ca.pem", proxy.cert);
  const env = isolatedEnv(home.path, {
    ...started.env,
    HTTP_PROXY: model.url,
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1,localhost",
    NODE_EXTRA_CA_CERTS: home.at("ca.pem"),
    MCP_OAUTH_CLIENT_METADATA_URL: `${cluster.site}/client.json`,
    BROWSER: "true",
  });
  const run = (program: string, ...args: string[]) => runIn(home, env, program, args);
  await run(
    claude,
    "mcp",
    "add",
    "--scope",
    "user",
    "--transport",
    "http",
    "shoal",
    `${proxy.url}/mcp?tools=daily`,
  );

  // It signs in only at a terminal. The session, and with it this tmux server, ends when the sign-in does.
  const tmux = (...args: string[]) => run("tmux", "-S", home.at("tmux"), ...args);
  await tmux("new-session", "-d", "-x", "2000", claude, "mcp", "login", "shoal");
  onTestFinished(() =>
    tmux("kill-server").then(
      () => {},
      () => {},
    ),
  );
  const consentPage = async () => CONSENT_PAGE.exec((await tmux("capture-pane", "-p", "-J")).stdout)?.[0];
  await expect.poll(consentPage, { timeout: 60_000, interval: 500 }).toBeDefined();
  await allowInBrowser(user, await consentPage());
  await expect.poll(() => home.read(CLAUDE_CREDENTIALS), { timeout: 60_000 }).toContain('"refreshToken"');
  expect((await user.api("access_grant_list", {})).grants).toMatchObject([
    { client_url: `${cluster.site}/client.json` },
  ]);

  home.write(CLAUDE_CREDENTIALS, home.read(CLAUDE_CREDENTIALS).replace(/("expiresAt": ?)\d+/, "$1 1"));
  await run(claude, ...prompt, "mcp__shoal__recall");
  expect(model.requests.at(-1)).toContain(FACT);
  expect(JSON.stringify(await user.api("access_events", {}))).toContain("GrantRefreshed");
});
