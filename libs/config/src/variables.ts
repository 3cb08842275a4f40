import { homedir } from "node:os";
import { resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { failure } from "@shoal/contracts/problem";
import { address } from "./fields.ts";
import { expandHome } from "./paths.ts";
import type { McpServerConfig } from "./server-entry.ts";
import { readText } from "./text.ts";

const VARIABLE = new RegExp(
  [
    /\$(?<escaped>\$\{)/,
    /\$\{(?:env:)?(?<name>[A-Za-z_]\w*|\/)(?::-(?<fallback>[^}]*))?\}/,
    /\$\{(?<ofEditor>(?:input|config|command|workspaceFolder):[^}]*)\}/,
    /\{env:(?<name2>\w+)\}/,
    /\{file:(?<file>[^}]+)\}/,
    // Bare `$NAME` counts only at the start of a value, so that a password or a script keeps its dollar signs.
    /(?<=^|^Bearer |^--?[\w-]+=)\$(?<name3>[A-Z_][A-Z0-9_]*)(?=$|[/:])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/**
 * An entry as it is run: with its variables filled in, and its own paths made absolute from `folder`. This is apart
 * from loading, since only the process that starts a server needs its secrets, and one entry must not stop the others.
 */
export function resolveServer(
  entry: McpServerConfig,
  folder: string,
  environment: NodeJS.ProcessEnv = process.env,
): McpServerConfig {
  const known: NodeJS.ProcessEnv = { ...environment, userHome: homedir(), pathSeparator: sep, "/": sep };
  const pathOf = (path: string): string => resolve(folder, expandHome(fill(path)));

  function fill(text: string): string {
    return text.replace(VARIABLE, (...match) => {
      const { escaped, fallback, ofEditor, file, name2, name3, name = name2 ?? name3 } = match.at(-1);
      if (escaped) return escaped;
      if (file) return readText(pathOf(file)).trim();
      if (ofEditor || name.startsWith("workspace"))
        throw unresolved(`only an editor knows \${${ofEditor ?? name}}. Write its value in its place`);
      const value = fallback === undefined ? known[name] : known[name] || fallback;
      if (value !== undefined) return value;
      throw unresolved(`the variable ${name} is not set where Shoal runs. Set it there, or in an envFile`);
    });
  }
  const word = (text: string): string => expandHome(fill(text));
  const filled = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));

  const fromFile = entry.envFile ? (parseEnv(readText(pathOf(entry.envFile))) as Record<string, string>) : {};
  Object.assign(known, fromFile);
  const env = { ...fromFile, ...filled(entry.env) };
  Object.assign(known, env);
  const url = entry.url && fill(entry.url);
  if (url !== undefined && !address.safeParse(url).success)
    throw unresolved("its url, with the variables filled in, does not start with http:// or https://");
  return {
    ...entry,
    command: entry.command && word(entry.command),
    args: entry.args.map(word),
    cwd: entry.cwd && pathOf(entry.cwd),
    env,
    url,
    headers: filled(entry.headers),
  };
}

function unresolved(cause: string): Error {
  return failure("invalid", "invalid_config", cause);
}
