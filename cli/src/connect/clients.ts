// Where each client keeps its user-level settings, and how it spells them.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { stringify } from "smol-toml";
import type { Addition } from "./changes.ts";
import { type ClientName, type HookEvent, VERDICT_PATTERN } from "./names.ts";
import { openCodePlugin } from "./opencode-plugin.ts";

/**
 * The client's time limit for a hook. It matters only if the machine stalls or the hook starts the server, since a
 * hook otherwise keeps a far shorter deadline of its own.
 */
const HOOK_TIMEOUT_SECONDS = 15;

/** The command line of each hook that is wanted. */
export type HookCommands = Partial<Record<HookEvent, string[]>>;

export interface ClientConfig {
  /** It counts as installed if one of these exists, or if its program is on the PATH. */
  traces: string[];
  program?: string;
  file: string;
  /** The key that holds its MCP servers. */
  servers: string;
  /** Absent if its config takes only commands. */
  http?(server: { url: string; headers: Record<string, string> }): object;
  stdio?(server: { command: string; args: string[] }): object;
  hooks?(commands: HookCommands): Addition[];
  /** Lets these tools run without asking: by more fields in the server's entry, or by settings elsewhere. */
  allowInEntry?(tools: string[]): object;
  allow?(tools: string[]): Addition[];
  /** Forbids the shell commands that start like these. */
  deny?(commands: string[]): Addition[];
  afterHooks?: string;
}

export const clients: Record<ClientName, () => ClientConfig> = {
  "claude-code"() {
    const home = folder("CLAUDE_CONFIG_DIR", ".claude");
    const [file, settings] = [join(folder("CLAUDE_CONFIG_DIR"), ".claude.json"), claudeSettingsFile()];
    return {
      traces: [home, file],
      program: "claude",
      file,
      servers: "mcpServers",
      http: (server) => ({ type: "http", ...server }),
      stdio: (server) => ({ type: "stdio", ...server }),
      hooks: commandHooks({ file: settings, entry: grouped(HOOK_TIMEOUT_SECONDS) }, [
        // It fires again after a compaction.
        ["SessionStart", "start"],
        ["UserPromptSubmit", "prompt"],
        ["PostToolUseFailure", "tool", "Bash|PowerShell"],
        ["PreToolUse", "edit", "Edit|MultiEdit|Write|NotebookEdit"],
        ["Stop", "stop"],
        // A turn that ran into a usage limit, or was interrupted, has no Stop.
        ["StopFailure", "stop"],
        ["SessionEnd", "stop"],
      ]),
      allow: (tools) =>
        tools.map((tool) => listItem(settings, ["permissions", "allow"], `mcp__shoal__${tool}`)),
      deny: (commands) =>
        commands.map((command) => listItem(settings, ["permissions", "deny"], `Bash(${command}:*)`)),
    };
  },

  codex() {
    const home = folder("CODEX_HOME", ".codex");
    return {
      traces: [home],
      program: "codex",
      file: join(home, "config.toml"),
      servers: "mcp_servers",
      http: ({ url, headers }) => ({ url, http_headers: headers }),
      hooks: commandHooks({ file: join(home, "hooks.json"), entry: grouped(HOOK_TIMEOUT_SECONDS) }, [
        ["SessionStart", "start"],
        ["UserPromptSubmit", "prompt"],
        ["PostToolUse", "tool", "Bash"],
        ["PreToolUse", "edit", "apply_patch"],
        ["Stop", "stop"],
      ]),
      allowInEntry: (tools) => ({
        // By itself Codex runs a write unasked if its annotations call it neither destructive nor open-world.
        default_tools_approval_mode: "prompt",
        tools: Object.fromEntries(tools.map((tool) => [tool, { approval_mode: "approve" }])),
      }),
      deny(commands) {
        const rules = commands.map(
          (command) =>
            `prefix_rule(pattern = ${JSON.stringify(command.split(" "))}, decision = "forbidden")\n`,
        );
        return [{ file: join(home, "rules", "shoal.rules"), path: [], value: rules.join("") }];
      },
      afterHooks: "Codex skips a new hook until you trust it: type /hooks in Codex.",
    };
  },

  gemini() {
    const home = join(folder("GEMINI_CLI_HOME"), ".gemini");
    const file = join(home, "settings.json");
    return {
      traces: [file, join(home, "tmp")],
      program: "gemini",
      file,
      servers: "mcpServers",
      http: (server) => ({ type: "http", ...server }),
      hooks: commandHooks({ file, entry: grouped(HOOK_TIMEOUT_SECONDS * 1000), usesPowerShell: true }, [
        ["SessionStart", "start"],
        ["BeforeAgent", "prompt"],
        ["AfterTool", "tool", "run_shell_command"],
        // Its hook before a tool can stop the call, but cannot tell the model anything.
        ["AfterTool", "edit", "write_file|replace"],
        ["AfterAgent", "stop"],
        ["SessionEnd", "stop"],
      ]),
      allow(tools) {
        // The lowest priority, so that any rule of the user's wins.
        const rule = tools.map((toolName) => ({
          mcpName: "shoal",
          toolName,
          decision: "allow",
          priority: 0,
        }));
        return [{ file: join(home, "policies", "shoal.toml"), path: [], value: stringify({ rule }) }];
      },
      deny(commandPrefix) {
        const rule = [{ toolName: "run_shell_command", commandPrefix, decision: "deny", priority: 999 }];
        return [{ file: join(home, "policies", "shoal-gates.toml"), path: [], value: stringify({ rule }) }];
      },
    };
  },

  // It asks for no tool that says that it only reads, and has no list of allowed tools for all folders.
  copilot() {
    const home = folder("COPILOT_HOME", ".copilot");
    const entry = (command: string, matcher?: string): object => ({
      type: "command",
      command,
      timeout: HOOK_TIMEOUT_SECONDS,
      ...(matcher && { matcher }),
    });
    const file = join(home, "hooks", "shoal.json");
    return {
      traces: [join(home, "config.json"), join(home, "session-state")],
      program: "copilot",
      file: join(home, "mcp-config.json"),
      servers: "mcpServers",
      http: (server) => ({ type: "http", ...server, tools: ["*"] }),
      stdio: (server) => ({ type: "stdio", ...server, tools: ["*"] }),
      hooks: commandHooks({ file, header: { version: 1 }, entry, usesPowerShell: true }, [
        ["SessionStart", "start"],
        ["UserPromptSubmit", "prompt"],
        ["PostToolUse", "tool", "Bash|bash|powershell|.*zoea_join"],
        ["PreToolUse", "shell", "Bash|bash|powershell"],
        ["PreToolUse", "edit", "Edit|Write|edit|create|apply_patch|str_replace_editor"],
        ["PreCompact", "compact"],
        ["Stop", "stop"],
      ]),
    };
  },

  cursor() {
    const home = join(homedir(), ".cursor");
    const permissions = join(home, "permissions.json");
    const entry = (command: string, matcher?: string, event?: HookEvent): object => ({
      command,
      timeout: HOOK_TIMEOUT_SECONDS,
      ...(matcher && { matcher }),
      // By default it drops a conversation's sixth follow-up, and the mail in it. The hook keeps its own limit.
      ...(event === "stop" && { loop_limit: null }),
    });
    return {
      traces: [home],
      file: join(home, "mcp.json"),
      servers: "mcpServers",
      http: (server) => server,
      stdio: (server) => ({ type: "stdio", ...server }),
      hooks: commandHooks(
        { file: join(home, "hooks.json"), header: { version: 1 }, entry, usesPowerShell: true },
        [
          ["sessionStart", "start"],
          ["beforeSubmitPrompt", "prompt"],
          ["postToolUse", "tool", "Shell|MCP:zoea_join"],
          ["beforeShellExecution", "shell", VERDICT_PATTERN.source],
          // Its hook before a tool can stop the call, but cannot tell the model anything.
          ["postToolUse", "edit", "Write|Delete"],
          ["postToolUseFailure", "tool", "Shell"],
          ["preCompact", "compact"],
          ["stop", "stop"],
        ],
      ),
      // A new list in this file would override the one in Cursor's own settings.
      allow: (tools) =>
        holds(permissions, '"mcpAllowlist"')
          ? tools.map((tool) => listItem(permissions, ["mcpAllowlist"], `shoal:${tool}`))
          : [],
    };
  },

  // This file is its Local agent's. Its hooks, and the servers of its Copilot sessions, are in Copilot CLI's files.
  vscode: () => ({
    traces: [join(appFolder(), "Code", "User")],
    file: join(appFolder(), "Code", "User", "mcp.json"),
    servers: "servers",
    http: (server) => ({ type: "http", ...server }),
    stdio: (server) => ({ type: "stdio", ...server }),
  }),

  opencode() {
    const home = join(folder("XDG_CONFIG_HOME", ".config"), "opencode");
    const files = ["opencode.jsonc", "opencode.json", "config.json"].map((name) => join(home, name));
    const file = files.find(existsSync) ?? join(home, "opencode.json");
    return {
      traces: [home],
      program: "opencode",
      file,
      servers: "mcp",
      http: (server) => ({ type: "remote", ...server, oauth: false }),
      stdio: ({ command, args }) => ({ type: "local", command: [command, ...args] }),
      // Its own rules deny commands.
      hooks: ({ shell: _, ...commands }) =>
        Object.keys(commands).length > 0
          ? [{ file: join(home, "plugins", "shoal.js"), path: [], value: openCodePlugin(commands) }]
          : [],
      allow: (tools) =>
        tools.map((tool) => ({
          file,
          path: ["permission", `shoal_${tool}`],
          value: "allow",
          optional: true,
        })),
      deny: (commands) =>
        commands.map((command) => ({
          file,
          path: ["permission", "bash", `${command}*`],
          value: "deny",
          optional: true,
        })),
    };
  },

  "claude-desktop": () => ({
    traces: [join(appFolder(), "Claude")],
    file: join(appFolder(), "Claude", "claude_desktop_config.json"),
    servers: "mcpServers",
  }),
};

export function claudeSettingsFile(): string {
  return join(folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json");
}

interface HookFile extends Pick<Addition, "file" | "header"> {
  entry(command: string, matcher: string | undefined, event: HookEvent): object;
  /** On Windows. The others use a shell that takes double quotes. */
  usesPowerShell?: boolean;
}

/** `bindings` has the client's name for an event, ours, and the tools that it is limited to. */
function commandHooks(
  { entry, usesPowerShell = false, ...place }: HookFile,
  bindings: [theirs: string, ours: HookEvent, matcher?: string][],
): ClientConfig["hooks"] {
  return (commands) =>
    bindings.flatMap(([theirs, ours, matcher]) => {
      const words = commands[ours];
      if (!words) return [];
      const value = entry(shellCommand(words, process.platform === "win32", usesPowerShell), matcher, ours);
      return { ...place, path: ["hooks", theirs], value, marker: words.slice(-4, -1).join(" ") };
    });
}

/** Claude Code's shape, which Codex and Gemini CLI took over. */
function grouped(timeout: number): HookFile["entry"] {
  return (command, matcher) => ({
    ...(matcher && { matcher }),
    hooks: [{ type: "command", command, timeout }],
  });
}

export function shellCommand(words: string[], onWindows: boolean, usesPowerShell: boolean): string {
  const quoted = (quote: (word: string) => string): string =>
    words.map((word) => (/^[\w./:-]+$/.test(word) ? word : quote(word))).join(" ");
  if (!onWindows) return quoted((word) => `'${word.replaceAll("'", "'\\''")}'`);
  // Without `&`, PowerShell takes a quoted program for a string. It reads curly quotes as quotes too.
  return usesPowerShell
    ? `& ${quoted((word) => `'${word.replace(/['‘’]/g, "$&$&")}'`)}`
    : quoted((word) => `"${word}"`);
}

function listItem(file: string, path: string[], value: string): Addition {
  return { file, path, value, marker: value, optional: true };
}

function holds(file: string, text: string): boolean {
  return existsSync(file) && readFileSync(file, "utf8").includes(text);
}

function folder(variable: string, ...underHome: string[]): string {
  return resolve(process.env[variable] || join(homedir(), ...underHome));
}

/** Where Electron apps keep their settings. */
function appFolder(): string {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  return process.platform === "win32"
    ? folder("APPDATA", "AppData", "Roaming")
    : folder("XDG_CONFIG_HOME", ".config");
}
