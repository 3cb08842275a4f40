import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { followConfig, loadConfig } from "./load.ts";

const scratch = scratchFolder();
afterAll(scratch.remove);

function load(text: string) {
  const file = join(scratch.path, "config.yaml");
  writeFileSync(file, text);
  return loadConfig(file);
}

test("a server's arguments, variables and headers stay as they are written", () => {
  const { mcpServers } = load(`
mcpServers:
  env:
    command: uvx
    disabled: true
    args: [--python, 3.10, 007, "a\\tb"]
    env:
      GUILD: 123456789012345678901
      DEBUG: True
      EMPTY:
  web: { url: "http://127.0.0.1:9000/mcp", headers: { X-Version: 2.0 } }
`);
  expect(mcpServers).toMatchObject({
    env: {
      disabled: true,
      args: ["--python", "3.10", "007", "a\tb"],
      env: { GUILD: "123456789012345678901", DEBUG: "True", EMPTY: "" },
    },
    web: { headers: { "X-Version": "2.0" } },
  });
});

test("a section may be empty, and an entry may build on another", () => {
  const config = load(`
mcpServers:
  # files: { command: node }
providers:
  large: &large { kind: anthropic, model: big, temperature: 0.50 }
  small: { <<: *large, model: little }
`);
  expect(config.mcpServers).toEqual({});
  expect(config.providers.small).toEqual({ kind: "anthropic", model: "little", temperature: 0.5 });
});

test("a pattern without quotes is refused by its line", () => {
  expect(() => load("import:\n  exclude: [*.log]\n")).toThrow(/config.yaml: line 2: .* in quotes/);
});

test.each([
  ["mcpservers: {}", "mcpservers is not one of mcpServers, providers"],
  [
    "providers: { a: { kind: anthropic, model: m, apiKey: k } }",
    "apiKey is not one of kind, model, endpoint, api, apiKeyEnv",
  ],
  ["providers: { a: { kind: anthropic, model: m, endpoint: 'localhost:11434' } }", "starts with http://"],
  ["mcpServers: { a: { command: node, args: server.js } }", "args: give a list"],
])("%s is told what to write", (text, advice) => {
  expect(() => load(text)).toThrow(advice);
});

test.each(["sk-made-up-1234", `gsk_${"aB3".repeat(12)}`])(
  "a key in place of its variable is refused, unquoted",
  (key) => {
    const loading = () => load(`providers: { a: { kind: anthropic, model: m, apiKeyEnv: ${key} } }`);
    expect(loading).toThrow("the name of the variable");
    expect(loading).not.toThrow(key);
  },
);

test("a URL among the allowed hosts stands for its host", () => {
  expect(load("allowedHosts: ['https://shoal.example.net/mcp']").allowedHosts).toEqual(["shoal.example.net"]);
});

test("a followed config changes with its file, but not with a bad edit", () => {
  const file = join(scratch.path, "config.yaml");
  const latest = followConfig(file, load("swarm: { maxMyses: 1 }"));
  writeFileSync(file, "swarm: { maxMyses: 2 }");
  expect(latest().swarm.maxMyses).toBe(2);
  writeFileSync(file, "swarm: [");
  expect(latest().swarm.maxMyses).toBe(2);
});
