import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { readSettings, restrictedTools } from "./client-settings.ts";

const claude = (permissions: object) => ({ ".claude/settings.json": { permissions } });
const opencode = (settings: object) => ({ ".config/opencode/opencode.json": settings });

test.each([
  [
    "claude-code",
    claude({ deny: ["mcp__files__write", "mcp__files2", "Bash(rm *)"], ask: ["mcp__files__move(to:*)"] }),
    ["write", "move"],
  ],
  ["claude-code", claude({ deny: ["mcp__files"] }), ["*"]],
  ["claude-code", claude({ deny: ["mcp__*"] }), ["*"]],
  ["claude-code", claude({ deny: ["mcp__*__drop"] }), expect.arrayContaining(["drop"])],
  ["claude-code", claude({ allow: ["mcp__files"] }), []],
  ["gemini", { ".gemini/settings.json": { mcp: { allowed: ["other"] } } }, ["*"]],
  ["gemini", { ".gemini/mcp-server-enablement.json": { files: { enabled: false } } }, ["*"]],
  [
    "gemini",
    {
      ".gemini/settings.json": { tools: { exclude: ["mcp_files_write", "run_shell_command"] } },
      ".gemini/policies/mine.toml": `rule = [
        { mcpName = "files", toolName = ["move"], decision = "deny" },
        { mcpName = "files", toolName = "read", decision = "allow" },
        { mcpName = "other", decision = "deny" }]`,
    },
    ["write", "move"],
  ],
  [
    "cursor",
    { ".cursor/cli-config.json": { permissions: { deny: ["Mcp(*:write)", "Shell(rm)"] } } },
    ["write"],
  ],
  ["opencode", opencode({ tools: { "files*": false } }), ["*"]],
  [
    "opencode",
    opencode({ permission: { "*": "ask", "files_*": "allow", files_write: "deny", bash: {} } }),
    ["write"],
  ],
] as const)("%s with %j restricts %j", (client, files, expected) => {
  const home = scratchFolder();
  onTestFinished(() => {
    vi.unstubAllEnvs();
    home.remove();
  });
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home.path);
  for (const name of ["CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"]) vi.stubEnv(name, "");
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home.path, path)), { recursive: true });
    writeFileSync(join(home.path, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  expect(restrictedTools(client, "files")).toEqual(expected);
});

test.each([
  ["a.json", '{\n  "key": sk-secret\n}'],
  ["a.toml", "a = 1\nkey = sk-secret"],
])("bad syntax in %s is named by its line, and not quoted", (name, text) => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  writeFileSync(join(folder.path, name), text);
  expect(() => readSettings(join(folder.path, name))).toThrow(/: its syntax is not valid in line 2\.$/);
});
