import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { surfaces } from "@shoal/surfaces";
import type { Server } from "../client/connect.ts";
import { shoalCommand } from "../local/self.ts";
import { mainCheckoutOf } from "../repo.ts";
import type { Addition } from "./changes.ts";
import { type ClientConfig, clients } from "./clients.ts";
import { type Choices, connectionFile, connectionOf } from "./connection.ts";
import { type ClientName, HOOK_EVENTS, VERDICT_COMMANDS } from "./names.ts";

export const DEFAULT_TOOLS = "daily";
/** Stands for plain `/mcp`. */
const ALL_TOOLS = "all";

/** No mounted server can take one of these names, so allowing them allows nothing else. */
const READ_ONLY_TOOLS = [
  ...surfaces.flatMap(({ tools }) =>
    tools.flatMap(({ name, annotations }) => (annotations.readOnlyHint ? name : [])),
  ),
  "tools_search",
];

/**
 * The configs that a client's connection writes. VS Code reads Copilot CLI's files too, so it writes those
 * unless Copilot CLI is connected itself.
 */
export function configsOf(client: ClientName, hasCopilot = !!connectionOf("copilot")): ClientConfig[] {
  return [clients[client](), ...(client === "vscode" && !hasCopilot ? [clients.copilot()] : [])];
}

/** All that goes into the client's files. */
export function plan(choices: Choices, server: Server, configs = configsOf(choices.client)): Addition[] {
  const { client, recall, capture } = choices;
  const wanted = HOOK_EVENTS.filter((event) => recall || event === "shell" || (event === "stop" && capture));
  const commands = wanted.map((event) => [
    event,
    shoalCommand("hook", event, client, connectionFile(client)),
  ]);
  return configs.flatMap((config) => [
    serverEntry(config, choices, server),
    ...(config.hooks?.(Object.fromEntries(commands)) ?? []),
    ...((recall && config.allow?.(READ_ONLY_TOOLS)) || []),
    ...(config.deny?.(VERDICT_COMMANDS) ?? []),
  ]);
}

export function mcpUrl(server: string, tools = DEFAULT_TOOLS): string {
  return `${server}/mcp${tools === ALL_TOOLS ? "" : `?tools=${tools.split(",").map(encodeURIComponent)}`}`;
}

function serverEntry(config: ClientConfig, choices: Choices, { url, token }: Server): Addition {
  const { client, stdio, recall, tools = DEFAULT_TOOLS } = choices;
  const place = { file: config.file, path: [config.servers, "shoal"] };
  const allowed = recall ? config.allowInEntry?.(READ_ONLY_TOOLS) : {};
  if (config.http && !stdio && !isInRepository(config.file)) {
    const entry = config.http({ url: mcpUrl(url, tools), headers: { Authorization: `Bearer ${token}` } });
    return { ...place, value: { ...entry, ...allowed }, secret: true };
  }
  const picks = tools === ALL_TOOLS ? [] : ["--tools", tools];
  const [command, ...args] = shoalCommand("stdio", "--connection", connectionFile(client), ...picks);
  return { ...place, value: { ...(config.stdio?.({ command, args }) ?? { command, args }), ...allowed } };
}

/** Dotfiles are often a repository, or links into one, and a token must not be committed. */
function isInRepository(path: string): boolean {
  return existsSync(path) ? mainCheckoutOf(path).gitFolder !== undefined : isInRepository(dirname(path));
}
