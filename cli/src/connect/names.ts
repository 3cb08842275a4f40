/** `source` is what the importer calls a client's conversations, if it reads them. */
export const CLIENTS = {
  "claude-code": { title: "Claude Code", source: "claude-code" },
  codex: { title: "Codex", source: "codex" },
  gemini: { title: "Gemini CLI", source: "gemini-cli" },
  copilot: { title: "Copilot CLI", source: "copilot-cli" },
  cursor: { title: "Cursor", source: "cursor" },
  vscode: { title: "VS Code", source: "copilot-cli" },
  opencode: { title: "OpenCode", source: "opencode" },
  "claude-desktop": { title: "Claude Desktop", source: undefined },
} as const;

export type ClientName = keyof typeof CLIENTS;
export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];

/**
 * `stop`, the end of a turn, captures, and brings a swarm's mail. `edit` warns of reserved files.
 * `shell` denies `VERDICT_COMMANDS` in a client that has no rules for it.
 * The others recall: `tool` after a command, if it failed.
 */
export const HOOK_EVENTS = ["start", "prompt", "tool", "edit", "shell", "compact", "stop"] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** They run with the owner's token, so in an agent's shell they would open a gate that only a person may. */
export const VERDICT_COMMANDS = ["shoal swarm approve", "shoal swarm refuse"];

/** Finds one of them anywhere in a command line. */
export const VERDICT_PATTERN = new RegExp(
  `\\b(${VERDICT_COMMANDS.map((command) => command.replaceAll(" ", "\\s+")).join("|")})\\b`,
);
