// Each client, set up to talk to a scripted model alone: no update check, no telemetry, no download.
import { fileURLToPath } from "node:url";
import type { Home } from "../support/home.ts";
import type { Call } from "./model.ts";

const installed = (path: string) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const PLATFORM = `${process.platform}-${process.arch}`;

interface Driver {
  /** The model's call that runs a shell command. Beforehand, a client is allowed only those, and what the swarm's test needs. */
  shell(command: string): Call;
  /** Its call that makes a file. */
  write(path: string): Call;
  /** Writes the user's own settings, and returns how to run one prompt. */
  start(home: Home, modelUrl: string, prompt: string): { command: string[]; env: NodeJS.ProcessEnv };
}

export type RealClient = keyof typeof realClients;

const bash = (command: string) => ({ tool: "bash", args: { command, description: "Run it" } });

export const realClients = {
  codex: {
    shell: (cmd) => ({ tool: "exec_command", args: { cmd } }),
    write: (path) => ({
      tool: "exec_command",
      args: { cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\nEOF` },
    }),
    start(home, modelUrl, prompt) {
      home.write(
        ".codex/config.toml",
        `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
`,
      );
      // Nobody is there to type /hooks. The only hooks in this home are ours.
      const unattended = ["--dangerously-bypass-hook-trust"];
      return {
        command: [
          process.execPath,
          installed("@openai/codex/bin/codex.js"),
          "exec",
          "--skip-git-repo-check",
          ...unattended,
          ...["-c", 'mcp_servers.shoal.tools.zoea_join.approval_mode="approve"'],
          prompt,
        ],
        env: {},
      };
    },
  },

  gemini: {
    shell: (command) => ({ tool: "run_shell_command", args: { command } }),
    write: (file_path) => ({ tool: "write_file", args: { file_path, content: "x" } }),
    start(home, modelUrl, prompt) {
      const settings = {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
        tools: { useRipgrep: false },
      };
      home.write(".gemini/settings.json", JSON.stringify(settings, null, 2));
      return {
        command: [
          process.execPath,
          installed("@google/gemini-cli/bundle/gemini.js"),
          "-m",
          "gemini-2.5-flash",
          "--allowed-tools",
          "run_shell_command,write_file,mcp_shoal_zoea_join",
          "-p",
          prompt,
        ],
        env: {
          GEMINI_API_KEY: "none",
          GOOGLE_GEMINI_BASE_URL: modelUrl,
          GEMINI_CLI_TRUST_WORKSPACE: "true",
          METADATA_SERVER_DETECTION: "none",
        },
      };
    },
  },

  opencode: {
    shell: bash,
    write: (filePath) => ({ tool: "edit", args: { filePath, oldString: "", newString: "x" } }),
    start(home, modelUrl, prompt) {
      const scripted = {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${modelUrl}/v1` },
        models: { scripted: { limit: { context: 200_000, output: 8000 } } },
      };
      const config = {
        $schema: "https://opencode.ai/config.json",
        autoupdate: false,
        share: "disabled",
        snapshot: false,
        enabled_providers: ["scripted"],
        provider: { scripted },
        model: "scripted/scripted",
      };
      home.write(".config/opencode/opencode.json", JSON.stringify(config, null, 2));
      const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((name) => [
        `OPENCODE_DISABLE_${name}`,
        "1",
      ]);
      return {
        command: [installed(`opencode-${PLATFORM}/bin/opencode`), "run", prompt],
        env: { ...Object.fromEntries(off), npm_config_offline: "true", AWS_EC2_METADATA_DISABLED: "true" },
      };
    },
  },

  copilot: {
    shell: bash,
    write: (path) => ({ tool: "create", args: { path, file_text: "x" } }),
    start(_home, modelUrl, prompt) {
      return {
        command: [
          installed(`@github/copilot-${PLATFORM}/copilot`),
          ...["shell", "write", "shoal(zoea_join)"].flatMap((tool) => ["--allow-tool", tool]),
          "-p",
          prompt,
        ],
        env: {
          COPILOT_OFFLINE: "true",
          COPILOT_AUTO_UPDATE: "false",
          COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
          COPILOT_MODEL: "scripted",
        },
      };
    },
  },

  "claude-code": {
    shell: (command) => ({ tool: "Bash", args: { command } }),
    write: (file_path) => ({ tool: "Write", args: { file_path, content: "x" } }),
    start(_home, modelUrl, prompt) {
      return {
        command: [
          installed(`@anthropic-ai/claude-code-${PLATFORM}/claude`),
          "-p",
          prompt,
          "--allowedTools",
          "Bash,Write,mcp__shoal__zoea_join",
        ],
        env: {
          ANTHROPIC_API_KEY: "none",
          ANTHROPIC_BASE_URL: modelUrl,
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
          // Otherwise the model gets only the names, and must ask for each tool.
          ENABLE_TOOL_SEARCH: "false",
          DISABLE_AUTOUPDATER: "1",
          DISABLE_TELEMETRY: "1",
          DISABLE_ERROR_REPORTING: "1",
        },
      };
    },
  },
} satisfies Record<string, Driver>;
