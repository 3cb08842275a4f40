// The official Python SDK, as a second implementation of both ends. It is installed into .cache from PyPI.
import { execFile, spawn } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import getPort from "get-port";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SHOAL_BIN } from "../../infra/local/cluster.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { type Gateways, launchGateways, stdioMock } from "../support/upstreams/gateways.ts";
import { newUser } from "../support/user.ts";

const run = promisify(execFile);
const [VENV, SOURCES] = [resolve(".cache/python-sdk"), resolve("test/clients/python")];
const PYTHON = `${VENV}/bin/python`;
let shoal: Gateways;
let webServer: ReturnType<typeof spawn>;

beforeAll(async () => {
  await run("python3", ["-m", "venv", VENV]);
  await run(PYTHON, ["-m", "pip", "install", "--quiet", "-r", `${SOURCES}/requirements.txt`]);
  const port = await getPort({ host: "127.0.0.1" });
  webServer = spawn(PYTHON, [`${SOURCES}/server.py`, String(port)], { stdio: "ignore" });
  const servers = {
    child: { command: PYTHON, args: [`${SOURCES}/server.py`] },
    web: { url: `http://127.0.0.1:${port}/mcp` },
    old: stdioMock("kit", "old"),
  };
  shoal = await launchGateways(servers);
  await Promise.all(Object.keys(servers).map((name) => shoal.until(name, "up")));
}, 400_000);

afterAll(async () => {
  webServer?.kill();
  await shoal?.stop();
});

/** Each call is JSON text, which can hold a number that JavaScript cannot. */
async function client(plan: { mode: string; calls: string[]; bridge?: string[] }, user = newUser(shoal)) {
  const env = isolatedEnv(shoal.home, { SHOAL_URL: user.url, SHOAL_TOKEN: user.token });
  return JSON.parse((await run(PYTHON, [`${SOURCES}/client.py`, JSON.stringify(plan)], { env })).stdout);
}

test.each([
  ["auto", "HTTP", STATELESS_VERSION],
  ["auto", "the bridge", STATELESS_VERSION],
  ["legacy", "HTTP", "2025-11-25"],
  ["legacy", "the bridge", "2025-11-25"],
])(
  "in %s mode over %s, it is asked for input by each server, and numbers keep every digit",
  async (mode, via, version) => {
    const calls = [
      ...["child", "web"].flatMap((server) => [
        `["${server}_greet", {}]`,
        `["${server}_successor", {"number": 1917043659912705297}]`,
      ]),
      '["old_converse", {"note": "Your name?"}]',
    ];
    const bridge = via === "HTTP" ? undefined : [process.execPath, SHOAL_BIN, "stdio"];
    const ofPython = ["Hello, Ada", "1917043659912705298"];
    expect(await client({ mode, calls, bridge })).toEqual({
      version,
      texts: [...ofPython, ...ofPython, expect.stringContaining('"name":"Ada"')],
    });
  },
);

test.each(["auto", STATELESS_VERSION])(
  "in %s mode, each run of a script has one child, and runs at once share none",
  async (mode) => {
    const user = newUser(shoal);
    async function children(times: number) {
      const { texts } = await client({ mode, calls: Array(times).fill('["old_whoami", {}]') }, user);
      return [...new Set(texts.map((text) => JSON.parse(text).pid))];
    }
    const inTurn = [await children(2), await children(4)];
    expect(inTurn.map(({ length }) => length)).toEqual([1, 1]);
    const all = [...inTurn, ...(await Promise.all([children(3), children(3)]))].flat();
    expect(new Set(all).size).toBe(all.length);
  },
);
