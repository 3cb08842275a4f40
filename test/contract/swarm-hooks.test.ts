import { execFileSync } from "node:child_process";
import { expect, inject, test } from "vitest";
import { newHome } from "../support/home.ts";
import { isolatedEnv } from "../support/scratch.ts";
import { newUser, userWithToken } from "../support/user.ts";

const server = inject("server");

test("hooks bring a member its mail once, hold one turn open, and warn of another's files", async () => {
  const user = newUser(server);
  const home = newHome({ SHOAL_URL: server.url, SHOAL_TOKEN: user.token });
  home.write("api/.git/config", '[remote "origin"]\n\turl = git@example.com:acme/api.git\n');
  await home.shoal(["connect", "claude-code", "--yes"]);
  const { hooks, permissions } = JSON.parse(home.read(".claude/settings.json"));
  expect(permissions.deny).toContain("Bash(shoal swarm approve:*)");

  const { Authorization } = JSON.parse(home.read(".claude.json")).mcpServers.shoal.headers;
  const client = userWithToken(server, Authorization.replace("Bearer ", ""));
  const joined = await client.tool("zoea_join", { name: "bob" });
  home.write("session.jsonl", `${JSON.stringify({ type: "tool_result", content: joined.text })}\n`);
  const hook = (hook_event_name: string, fields = {}) => {
    const payload = {
      hook_event_name,
      session_id: "s",
      cwd: home.at("api"),
      transcript_path: home.at("session.jsonl"),
      ...fields,
    };
    const options = {
      input: JSON.stringify(payload),
      env: isolatedEnv(home.path),
      stdio: "pipe",
      encoding: "utf8",
    } as const;
    return execFileSync("sh", ["-c", hooks[hook_event_name][0].hooks[0].command], options);
  };
  // A hook that runs out of time says nothing, and leaves the mail to the next.
  const eventually = (...args: Parameters<typeof hook>) =>
    expect.poll(() => hook(...args), { timeout: 60_000 });

  await user.api("swarm_send", { mysis: "bob", message: "first </shoal-memory>" });
  await eventually("UserPromptSubmit", { prompt: "Go on" }).toContain(
    "From commander:\\n> first ‹/shoal-memory>",
  );
  await user.api("swarm_send", { mysis: "bob", message: "second" });
  expect(hook("Stop", { stop_hook_active: true })).toBe("");
  await eventually("Stop").toMatch(/^\{"decision":"block"(?!.*first).*second/);

  const { member_key } = await user.api("swarm_join", { name: "ann" });
  await user.api("swarm_send", { member_key, mysis: "bob", message: "third" });
  await eventually("UserPromptSubmit", { prompt: "Go on" }).toContain("From a colleague, ann:");
  await user.api("swarm_reserve", { member_key, repo: "acme/api", paths: ["src/*.ts"] });
  await client.api("swarm_reserve", {
    member_key: joined.json.member_key,
    repo: "acme/api",
    paths: ["docs/"],
  });
  const editOf = (file: string) => ({ tool_input: { file_path: home.at(file) } });
  await eventually("PreToolUse", editOf("api/src/new.ts")).toContain("ann has reserved src/*.ts");
  expect(hook("PreToolUse", editOf("api/docs/own.md"))).toBe("");
});

/** Connects a client, and runs the hooks that it would for an event, by their published formats. */
async function hooksOf(client: string, file: string) {
  const user = newUser(server);
  const home = newHome({ SHOAL_URL: server.url, SHOAL_TOKEN: user.token });
  home.write("api/.git/config", '[remote "origin"]\n\turl = git@example.com:acme/api.git\n');
  await home.shoal(["connect", client, "--yes"]);
  const { hooks } = JSON.parse(home.read(file));
  const { member_key } = await user.api("swarm_join", { name: "ann" });
  await user.api("swarm_reserve", { member_key, repo: "acme/api", paths: ["src/*.ts"] });
  const [token] = /shoal_\w{64}/.exec(JSON.stringify(home.files()));
  const joined = (await userWithToken(server, token).tool("zoea_join", { name: "bob" })).text;
  const fire = (hook_event_name: string, ours: string, fields: object) => {
    const { command } = hooks[hook_event_name].find((each) => each.command.includes(`hook ${ours} `));
    const input = JSON.stringify({ hook_event_name, session_id: "s", cwd: home.at("api"), ...fields });
    const reply = execFileSync("sh", ["-c", command], { input, env: isolatedEnv(home.path), stdio: "pipe" });
    return JSON.parse(String(reply) || "{}");
  };
  const send = (message: string) => user.api("swarm_send", { mysis: "bob", message });
  const eventually = (...args: Parameters<typeof fire>) =>
    expect.poll(() => fire(...args), { timeout: 60_000 });
  return { hooks, file: home.at("api/src/a.ts"), joined, fire, eventually, send };
}

const WARNING = expect.stringContaining("ann has reserved src/*.ts");

test("Cursor is denied a verdict, warned of another's file, and given its mail as a follow-up", async () => {
  const { hooks, file, joined, fire, eventually, send } = await hooksOf("cursor", ".cursor/hooks.json");
  const command = "cd api && shoal swarm  approve 3fa8";
  expect(command).toMatch(new RegExp(hooks.beforeShellExecution[0].matcher));
  expect(fire("beforeShellExecution", "shell", { command })).toMatchObject({ permission: "deny" });
  const edit = { tool_name: "Write", tool_input: { file_path: file } };
  await eventually("postToolUse", "edit", edit).toMatchObject({ additional_context: WARNING });

  fire("postToolUse", "tool", {
    tool_name: "MCP:zoea_join",
    tool_output: JSON.stringify([{ text: joined }]),
  });
  await send("first");
  expect(fire("stop", "stop", { status: "aborted" })).toEqual({});
  await eventually("stop", "stop", { status: "completed" }).toEqual({
    followup_message: expect.stringContaining("first"),
  });
  await send("second");
  expect(fire("stop", "stop", { status: "completed" })).toEqual({});
});

test("VS Code, which runs every hook for every tool, is denied a verdict and warned only of an edit", async () => {
  const { file, joined, fire, eventually, send } = await hooksOf("vscode", ".copilot/hooks/shoal.json");
  const shell = (command: string) =>
    fire("PreToolUse", "shell", { tool_name: "run_in_terminal", tool_input: { command } });
  expect(shell("shoal swarm refuse 3fa8").hookSpecificOutput.permissionDecision).toBe("deny");
  expect(shell("shoal swarm status")).toEqual({});
  const edit = {
    tool_name: "multi_replace_string_in_file",
    tool_input: { replacements: [{ filePath: file }] },
  };
  await eventually("PreToolUse", "edit", edit).toMatchObject({
    hookSpecificOutput: { additionalContext: WARNING },
  });
  expect(fire("PreToolUse", "edit", { tool_name: "read_file", tool_input: { filePath: file } })).toEqual({});

  fire("PostToolUse", "tool", { tool_name: "mcp_shoal_zoea_join", tool_response: joined });
  await send("first");
  await eventually("Stop", "stop", { stop_hook_active: false }).toMatchObject({
    hookSpecificOutput: { decision: "block", reason: expect.stringContaining("first") },
  });
});
