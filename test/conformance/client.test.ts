// Shoal as the client: each scenario's server is logged in to and mounted as a user would, and all that it offers is used.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { SHOAL_BIN } from "../../infra/local/cluster.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { type Gateways, launchGateways } from "../support/upstreams/gateways.ts";
import { runSuite, scoredScenarios } from "./suite.ts";

const SCORED = scoredScenarios("client", STATELESS_VERSION);
/** The suite knows this address by heart. Nothing fetches it. */
const CLIENT_METADATA = "https://conformance-test.local/client-metadata.json";

interface Scenario {
  scenario: string;
  url: string;
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: Record<string, unknown> }[];
}

let shoal: Gateways;
beforeAll(async () => {
  shoal = await launchGateways({});
});
afterAll(() => shoal.stop());

const wantsLogin = (reply: unknown) => JSON.stringify(reply).includes("shoal upstream login");

async function logIn({ url, client_id, client_secret }: Scenario) {
  const config = join(shoal.home, "login.yaml");
  writeFileSync(config, JSON.stringify({ mcpServers: { suite: { url } } }));
  const known = client_id ? ["--client-id", client_id] : ["--client-metadata", CLIENT_METADATA];
  const env = isolatedEnv(shoal.home, {
    SHOAL_CONFIG: config,
    ...(client_secret && { SHOAL_OAUTH_CLIENT_SECRET: client_secret }),
  });
  const child = spawn(process.execPath, [SHOAL_BIN, "upstream", "login", "suite", ...known], { env });
  const closed = once(child, "close");
  let said = "";
  for await (const line of createInterface(child.stderr)) {
    said += line;
    // The suite's login page agrees at once, and sends the browser back.
    if (URL.canParse(line.trim()) && line.startsWith("  http"))
      await fetch(line.trim()).catch(() => child.kill());
  }
  if ((await closed)[0] !== 0) throw new Error(said);
}

async function play(given: Scenario) {
  const name = `s${SCORED.indexOf(given.scenario)}`;
  if (given.scenario.startsWith("auth/")) await logIn(given);
  shoal.mount({ [name]: { url: given.url } });
  await expect
    .poll(async () => (await shoal.status(name))?.state, { timeout: 30_000 })
    .toMatch(/up|down|needs_login/);
  if (wantsLogin(await shoal.status(name))) await logIn(given);
  await shoal.until(name, "up");
  const client = new Client(
    { name, version: "1" },
    { capabilities: { elicitation: {}, roots: {}, sampling: {} }, versionNegotiation: { mode: "auto" } },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { confirmed: true } }));
  const requestInit = { headers: { authorization: `Bearer ${shoal.ownerToken}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${shoal.url}/mcp`), { requestInit }));
  try {
    const isMounted = (each: { name: string }) => each.name.startsWith(`${name}_`);
    const calls =
      given.toolCalls?.map((call) => ({ ...call, name: `${name}_${call.name}` })) ??
      (await client.listTools()).tools
        .filter(isMounted)
        .map(({ name }) => ({ name, arguments: { a: 2, b: 3 } }));
    for (const call of calls) {
      // Some scenarios list a tool that they do not serve.
      if (!wantsLogin(await client.callTool(call).catch(String))) continue;
      await logIn(given);
      await client.callTool(call);
    }
    if (given.scenario !== "http-standard-headers") return;
    for (const { name } of (await client.listPrompts()).prompts.filter(isMounted))
      await client.getPrompt({ name });
    for (const { uri } of (await client.listResources()).resources)
      await client.readResource({ uri }).catch(() => {});
  } finally {
    await client.close();
  }
}

test(`the scored client scenarios of ${STATELESS_VERSION} pass`, async () => {
  // The suite starts all scenarios at once, and the gateway has one config file.
  let queue: Promise<unknown> = Promise.resolve();
  const server = createServer(async (request, response) => {
    const given = (await json(request)) as Scenario;
    if (!SCORED.includes(given.scenario)) return response.writeHead(501).end();
    queue = queue
      .then(() => play(given))
      .then(
        () => response.end(),
        (error) => response.writeHead(500).end(String(error)),
      );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const handOver = fileURLToPath(new URL("hand-over.mjs", import.meta.url));
  const command = `node ${handOver} http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const outcome = await runSuite("client", STATELESS_VERSION, ["--command", command, "--timeout", "220000"]);
  expect(SCORED.length).toBeGreaterThanOrEqual(30);
  // These checks fault a request for `initialize`, with which Shoal first tries a server whose era it does not know.
  expect(outcome.failedChecks).toEqual({ "request-metadata": 2, "http-standard-headers": 1 });
});
