// What `shoal upstream import` reads of a client: its settings, and the rules beside its servers' entries.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { matchesPattern } from "@shoal/config";
import { readText } from "@shoal/config/text";
import { isObject } from "@shoal/contracts/json";
import { failure } from "@shoal/contracts/problem";
import { type ParseError, parse as parseJson } from "jsonc-parser/lib/esm/main.js";
import { parse as parseToml, TomlError } from "smol-toml";
import { claudeSettingsFile, clients } from "../connect/clients.ts";
import type { ClientName } from "../connect/names.ts";

type Fields = Record<string, unknown>;

/** A file that is missing holds nothing. */
export function readSettings(path: string): Fields {
  if (!existsSync(path)) return {};
  const text = readText(path);
  // The parser's own message would quote the line, which may hold a key.
  const badSyntax = (line: number): Error =>
    failure("invalid", "invalid_config", `Cannot use ${path}: its syntax is not valid in line ${line}.`);
  if (path.endsWith(".toml")) {
    try {
      return parseToml(text);
    } catch (error) {
      throw error instanceof TomlError ? badSyntax(error.line) : error;
    }
  }
  const errors: ParseError[] = [];
  const settings = parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw badSyntax(text.slice(0, errors[0].offset).split("\n").length);
  return fields(settings);
}

/**
 * Patterns of the server's tools that the client denies, or runs only after asking, which Shoal cannot do.
 * Codex, Copilot CLI and VS Code keep such rules in the entry, or in no file.
 */
export function restrictedTools(client: ClientName, server: string): string[] {
  const { file } = clients[client]();
  return [...new Set(RULES[client]?.(server, readSettings(file), dirname(file)))];
}

const RULES: Partial<Record<ClientName, (server: string, settings: Fields, folder: string) => string[]>> = {
  "claude-code"(server) {
    const { permissions, deniedMcpServers } = readSettings(claudeSettingsFile());
    if (list(deniedMcpServers).some((each) => fields(each).serverName === server)) return ["*"];
    const { deny, ask } = fields(permissions);
    const name = `mcp__${safeName(server)}`;
    return [...texts(deny), ...texts(ask)].flatMap((rule) =>
      // A rule on arguments becomes one on the whole tool.
      rule === name ? "*" : toolsNamedBy(rule.replace(/^(mcp__.*?)\(.*/s, "$1"), `${name}__`),
    );
  },

  gemini(server, { mcp, tools }, folder) {
    const { allowed, excluded } = fields(mcp);
    const switches = readSettings(join(folder, "mcp-server-enablement.json"));
    const isOff =
      (allowed !== undefined && !texts(allowed).includes(server)) ||
      texts(excluded).includes(server) ||
      fields(switches[server.toLowerCase()]).enabled === false;
    if (isOff) return ["*"];
    const qualified = (name: string): string[] =>
      [`mcp_${server}_`, `${server}__`].flatMap((start) => toolsNamedBy(name, start));
    const policies = join(folder, "policies");
    const rules = (existsSync(policies) ? readdirSync(policies) : [])
      .filter((name) => name.endsWith(".toml"))
      .flatMap((name) => list(readSettings(join(policies, name)).rule).map(fields))
      .filter(({ decision }) => decision !== "allow");
    return [
      ...texts(fields(tools).exclude).flatMap(qualified),
      ...rules.flatMap(({ mcpName, toolName = "*" }) => {
        if (mcpName === undefined) return texts(toolName).flatMap(qualified);
        return matchesPattern(String(mcpName), server) ? texts(toolName) : [];
      }),
    ];
  },

  cursor(server, _, folder) {
    const { deny } = fields(readSettings(join(folder, "cli-config.json")).permissions);
    return texts(deny).flatMap((rule) => {
      const [, servers, tools = "*"] = /^Mcp\(([^:]*)(?::(.*))?\)$/.exec(rule) ?? [];
      return servers && matchesPattern(servers, server) ? tools : [];
    });
  },

  // Its last rule that matches a tool decides. One that allows is followed only if it covers the whole server.
  opencode(server, { tools, permission }) {
    const rules = [fields(tools), typeof permission === "string" ? { "*": permission } : fields(permission)];
    let restricted: string[] = [];
    for (const [pattern, verdict] of rules.flatMap((each) => Object.entries(each))) {
      const named = toolsNamedBy(pattern, `${safeName(server)}_`);
      if (verdict !== true && verdict !== "allow") restricted.push(...named);
      else restricted = named.includes("*") ? [] : restricted.filter((each) => !named.includes(each));
    }
    return restricted;
  },
};

/** A pattern over names that begin with `start`, as patterns over the rest of those names. */
function toolsNamedBy(pattern: string, start: string): string[] {
  if (pattern.startsWith(start)) return [pattern.slice(start.length)];
  const rests = Array.from(pattern, (_, at) => at + 1)
    .filter((end) => matchesPattern(pattern.slice(0, end), start))
    // A star that covers the end of `start` may go on into the tool's name.
    .map((end) => pattern.slice(pattern[end - 1] === "*" ? end - 1 : end));
  return rests.filter(Boolean);
}

function safeName(server: string): string {
  return server.replace(/[^\w-]/g, "_");
}

export function fields(value: unknown): Fields {
  return isObject(value) ? value : {};
}

function list(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}

function texts(value: unknown): string[] {
  return list(value).map(String);
}
