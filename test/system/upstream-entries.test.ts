import { loadConfig } from "@shoal/config";
import { expect, test } from "vitest";
import { newHome } from "../support/home.ts";

test("servers are added, imported from a client and removed", async () => {
  const home = newHome();
  const upstream = (...args: string[]) => home.shoal(["upstream", ...args]);
  const mounted = () => loadConfig(home.at(".config/shoal/config.yaml")).mcpServers;
  home.write(
    ".codex/config.toml",
    `[mcp_servers]
shoal = { url = "http://127.0.0.1:7465/mcp" }
files = { command = "other" }
docs = { url = "https://docs.example.net/mcp", bearer_token_env_var = "DOCS_KEY", disabled_tools = ["edit"] }
careful = { command = "x", default_tools_approval_mode = "prompt" }
`,
  );

  await upstream("add", "files", "--env", "A=b=c", "--disable-tool", "write_file", "--", "npx", "-y", "3.10");
  const { stdout, stderr } = await upstream("import", "codex", "--json");
  expect(JSON.parse(stdout)).toMatchObject({
    added: ["docs"],
    skipped: [{ name: "files" }, { name: "careful" }],
  });
  expect(stderr).toContain("DOCS_KEY is not set");
  expect(mounted()).toMatchObject({
    files: { command: "npx", args: ["-y", "3.10"], env: { A: "b=c" }, disabledTools: ["write_file"] },
    docs: { headers: { Authorization: expect.stringContaining("DOCS_KEY") }, disabledTools: ["edit"] },
  });
  await upstream("remove", "files");
  expect(Object.keys(mounted())).toEqual(["docs"]);

  home.write(".claude.json", JSON.stringify({ mcpServers: { git: { command: "git-mcp" } } }));
  home.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["mcp__git__push"] } }));
  expect((await upstream("import", "claude-code")).stdout).toContain("Disabled push of git");
  expect(mounted().git.disabledTools).toEqual(["push"]);
});
