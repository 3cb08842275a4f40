// `shoal upstream add`, `remove` and `import`. They edit the config file, which a running gateway follows.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import {
  defaultConfigFile,
  loadConfig,
  type McpServerConfig,
  resolveServer,
  serverEntry,
} from "@shoal/config";
import { editServers } from "@shoal/config/edit-servers";
import { failure } from "@shoal/contracts/problem";
import { clients } from "../connect/clients.ts";
import { CLIENTS, type ClientName } from "../connect/names.ts";
import { print, printable } from "../terminal/output.ts";
import { fields, readSettings, restrictedTools } from "./client-settings.ts";

export interface EntryOptions {
  config?: string;
  json?: boolean;
}

export interface AddOptions extends EntryOptions {
  env?: string[];
  header?: string[];
  allowTool?: string[];
  disableTool?: string[];
  prefix?: string;
}

export function addServer(name: string, [target = "", ...args]: string[], options: AddOptions): void {
  const file = fileOf(options);
  if (namesIn(file).includes(name))
    throw failure(
      "conflict",
      "name_taken",
      `${name} is mounted already. First run: shoal upstream remove ${name}`,
    );
  const isUrl = /^https?:\/\//i.test(target);
  if (isUrl ? args.length > 0 || options.env : options.header)
    throw failure("invalid", "bad_usage", "Arguments and --env go with a command, and --header with a URL.");
  const checked = check({
    ...(isUrl ? { url: target } : { command: target, args }),
    // The gateway runs in another folder than this command.
    cwd:
      !isUrl && [target, ...args].some((word) => !isAbsolute(word) && word && existsSync(word))
        ? resolve()
        : undefined,
    env: pairs(options.env, "=", "--env KEY=value"),
    headers: pairs(options.header, ":", '--header "Name: value"'),
    prefix: options.prefix,
    allowedTools: options.allowTool,
    disabledTools: options.disableTool,
  });
  if (typeof checked === "string") throw failure("invalid", "bad_usage", checked);
  editServers(file, new Map([[name, withoutDefaults(checked)]]));
  print({ name, file }, options, () => `Added ${name} to ${file}. See its state with: shoal upstream list`);
  warnIfUnresolved(name, checked, file);
}

export function removeServer(name: string, options: EntryOptions): void {
  const file = fileOf(options);
  const known = namesIn(file);
  if (!known.includes(name))
    throw failure(
      "not_found",
      "unknown_server",
      `mcpServers has no entry ${name}. It has: ${known.join(", ") || "none"}.`,
    );
  editServers(file, new Map([[name, undefined]]));
  print({ name, file }, options, () => `Removed ${name} from ${file}.`);
}

/** Copies the servers of a client's user-level settings. The client's own file stays as it is. */
export function importServers(client: ClientName, options: EntryOptions): void {
  const file = fileOf(options);
  const { file: from, servers: key } = clients[client]();
  if (!existsSync(from)) throw failure("not_found", "not_found", `There is no ${from} to import from.`);
  const known = namesIn(file);
  const added = new Map<string, McpServerConfig>();
  const skipped: { name: string; reason: string }[] = [];
  const restricted: { name: string; tools: string[] }[] = [];
  for (const [name, given] of Object.entries(fields(readSettings(from)[key]))) {
    if (name === "shoal") continue;
    const entry = known.includes(name) ? "a server of that name is mounted already" : check(given);
    if (typeof entry === "string") skipped.push({ name, reason: entry });
    else {
      const tools = restrictedTools(client, name);
      added.set(name, withRestrictions(entry, tools));
      if (tools.length > 0) restricted.push({ name, tools });
    }
  }
  if (added.size > 0)
    editServers(file, new Map([...added].map(([name, entry]) => [name, withoutDefaults(entry)])));
  const { title } = CLIENTS[client];
  print({ added: [...added.keys()], skipped, restricted, file }, options, () =>
    [
      added.size > 0 ? `Added ${[...added.keys()].join(", ")} to ${file}.` : `Nothing to add from ${from}.`,
      ...skipped.map(({ name, reason }) => `Skipped ${name}: ${reason}.`),
      ...restricted.map(
        ({ name, tools }) =>
          `Disabled ${tools.includes("*") ? name : `${tools.join(", ")} of ${name}`}, which ${title} denies or asks about first.`,
      ),
      ...(added.size > 0 ? [`Remove them from ${title}, or it has each tool twice.`] : []),
    ].join("\n"),
  );
  for (const [name, entry] of added) warnIfUnresolved(name, entry, file);
}

function withRestrictions(entry: McpServerConfig, tools: string[]): McpServerConfig {
  if (tools.includes("*")) return { ...entry, disabled: true };
  return tools.length > 0 ? { ...entry, disabledTools: [...(entry.disabledTools ?? []), ...tools] } : entry;
}

/** The entry in Shoal's spelling, or what is wrong with it. */
function check(given: unknown): McpServerConfig | string {
  const { data, error } = serverEntry.safeParse(given);
  return (
    data ??
    error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": ")).join("; ")
  );
}

function withoutDefaults({ args, env, headers, ...entry }: McpServerConfig): object {
  const filled = Object.entries({ args, env, headers }).filter(([, value]) => Object.keys(value).length > 0);
  return { ...entry, ...Object.fromEntries(filled) };
}

function warnIfUnresolved(name: string, entry: McpServerConfig, file: string): void {
  try {
    resolveServer(entry, dirname(file));
  } catch (error) {
    console.error(printable(`${name} may not start: ${(error as Error).message}`));
  }
}

function pairs(given: string[] = [], separator: string, usage: string): Record<string, string> {
  return Object.fromEntries(
    given.map((pair) => {
      const at = pair.indexOf(separator);
      if (at < 1) throw failure("invalid", "bad_usage", `Write it as ${usage}.`);
      return [pair.slice(0, at), pair.slice(at + 1).trimStart()];
    }),
  );
}

function fileOf({ config }: EntryOptions): string {
  return resolve(config ?? defaultConfigFile());
}

function namesIn(file: string): string[] {
  return existsSync(file) ? Object.keys(loadConfig(file).mcpServers) : [];
}
