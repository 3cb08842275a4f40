import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../browser/chromium.ts";
import { newHome } from "../support/home.ts";
import { launch } from "../support/launch.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { tlsProxy } from "../support/tls-proxy.ts";
import { owner, type User } from "../support/user.ts";
import { realClients } from "./clients.ts";
import { scriptedModel } from "./model.ts";

const FACT = "The canary fleet lives in Reykjavik.";
const CONFIG = ".codex/config.toml";
const CREDENTIALS = ".codex/.credentials.json";

async function allowInBrowser(user: User, consentPage: string) {
  // Shoal would fetch a client id that is an address, and this test stays on this machine.
  expect(URL.canParse(new URL(consentPage).searchParams.get("client_id"))).toBe(false);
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
  const model = await scriptedModel({ calls: [{ tool: "recall", args: { query: "canary fleet" } }] });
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
  function run(args: string[]) {
    const running = promisify(execFile)(node, [codex, ...args], { cwd: home.path, env, timeout: 120_000 });
    running.child.stdin?.end();
    return running;
  }

  const login = run(["mcp", "login", "shoal", "--oauth-client-registration", "dcr"]);
  let printed = "";
  login.child.stdout?.on("data", (chunk) => {
    printed += chunk;
  });
  const consentPage = () => /https:\S+authorize\S+(?=\s)/.exec(printed)?.[0];
  await Promise.race([login, expect.poll(consentPage, { timeout: 60_000 }).toBeDefined()]);
  await Promise.all([login, allowInBrowser(user, consentPage())]);
  expect((await user.api("access_grant_list", {})).grants).toMatchObject([{ client_name: "Codex" }]);

  home.write(CREDENTIALS, home.read(CREDENTIALS).replace(/("expires_at": ?)\d+/, "$1 1"));
  await run(prompt);
  expect(model.requests.at(-1)).toContain(FACT);
  expect(model.turnedAway).toEqual([]);
  expect(JSON.stringify(await user.api("access_events", {}))).toContain("GrantRefreshed");
});
