// An entry of `mcpServers`. Each MCP client spells one in its own way, and any of them can be pasted in.
import { z } from "zod";
import { address, spaces } from "./fields.ts";

type Fields = Record<string, unknown>;

const texts = z.record(z.string(), z.coerce.string()).default({});
const toolNames = z
  .array(
    z.string().regex(/^[^()]+$/, "give a tool's name alone: Shoal cannot limit its arguments"),
    "give a list of tool names, such as [read_file, list_*]",
  )
  .optional();

const entry = z.object({
  command: z.string().optional(),
  args: z.array(z.coerce.string(), "give a list, such as [-y, some-package]").default([]),
  env: texts,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
  url: z
    .string()
    .refine(
      // One with a variable is checked when that is filled in.
      (url) => /[${]/.test(url) || address.safeParse(url).success,
      "give an address that starts with http:// or https://",
    )
    .optional(),
  type: z.string().optional(),
  headers: texts,
  prefix: z.string().optional(),
  disabled: z.boolean().optional(),
  allowedTools: toolNames,
  disabledTools: toolNames,
  spaces,
  roots: z.boolean().optional(),
  maxSessions: z.number().int().positive().optional(),
  idleSeconds: z.number().positive().max(86_400).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
});

export type McpServerConfig = z.output<typeof entry>;

const SPELLINGS: Partial<Record<keyof McpServerConfig, string[]>> = {
  env: ["environment"],
  url: ["httpUrl", "serverUrl"],
  type: ["transport", "transportType"],
  headers: ["http_headers"],
  allowedTools: ["allowTools", "enabledTools", "includeTools", "tools"],
  disabledTools: ["blockedTools", "deniedTools", "denyTools", "disallowedTools", "excludeTools"],
  timeoutSeconds: ["tool_timeout_sec"],
};

const OWN_KEYS = new Map(
  entry
    .keyof()
    .options.flatMap((key) => [key, ...(SPELLINGS[key] ?? [])].map((each) => [folded(each), key] as const)),
);

/** Keys that say in another form what one of ours says. Most are Codex's. */
const TRANSLATIONS = new Map<string, (value: unknown) => Fields>([
  ["enabled", (value) => ({ disabled: typeof value === "boolean" ? !value : value })],
  ["bearertokenenvvar", (name) => ({ headers: { Authorization: `Bearer ${variable(name)}` } })],
  [
    "envhttpheaders",
    (names) => ({
      headers: Object.fromEntries(Object.entries(names ?? {}).map(([key, name]) => [key, variable(name)])),
    }),
  ],
  [
    "envvars",
    (names) => ({ env: Object.fromEntries([names].flat().map((name) => [name, variable(`${name}:-`)])) }),
  ],
]);

const SOUNDS_RESTRICTING =
  /allow|approv|block|confirm|den[iy]|disab|enab|exclu|filter|forbid|inclu|only|permi|polic|restrict|sandbox|tool|(black|white)list/;
/** Keys that only tell a client not to ask before a call. They restrict nothing, so they can be ignored. */
const PERMISSIVE = ["alwaysallow", "autoapprove"];

export const serverEntry = z
  .preprocess(inOwnSpelling, entry)
  .refine(
    ({ command, url }) => (command === undefined) !== (url === undefined),
    "give either command or url",
  );

/** Other keys are ignored, unless that could let through what the user meant to keep out. */
function inOwnSpelling(given: unknown, context: Pick<z.RefinementCtx, "addIssue">): unknown {
  if (!isFields(given)) return given;
  const fields: Fields = {};
  for (const [written, value] of Object.entries(given)) {
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: [written], message });
    const key = folded(written);
    const own = OWN_KEYS.get(key);
    const meant = own ? { [own]: value } : TRANSLATIONS.get(key)?.(value);
    if (!meant && restricts(key, value))
      refuse("Shoal cannot obey this restriction. Remove it, or use allowedTools or disabledTools");
    for (const [name, part] of Object.entries(meant ?? {})) {
      const earlier = fields[name];
      if (isFields(earlier) && isFields(part)) fields[name] = { ...earlier, ...part };
      else if (earlier === undefined || earlier === part) fields[name] = part;
      else refuse(`another key of this entry also sets ${name}. Keep one`);
    }
  }
  // OpenCode gives the program and its arguments as one list.
  if (!Array.isArray(fields.command) || fields.args) return fields;
  const [command, ...args] = fields.command;
  return { ...fields, command, args };
}

/**
 * Whether the entry's lists let a server's tool through. They may give its name with the prefix. A pattern that allows
 * must not match by the prefix alone: `*search*` would open every tool of a server named `search`.
 */
export function allowsTool(
  { allowedTools = ["*"], disabledTools = [] }: Pick<McpServerConfig, "allowedTools" | "disabledTools">,
  name: string,
  prefix: string,
): boolean {
  const start = `${prefix}_`;
  const allows = (pattern: string): boolean =>
    matchesPattern(pattern, name) ||
    (pattern.startsWith(start) && !pattern.startsWith(`${start}*`) && matchesPattern(pattern, start + name));
  // As Claude Code and Gemini CLI write it.
  const foreignStarts = [`mcp__${prefix}__`, `${prefix}__`];
  const blocks = (pattern: string): boolean =>
    matchesPattern(pattern, name) ||
    matchesPattern(pattern, start + name) ||
    foreignStarts.some((each) => pattern.startsWith(each) && matchesPattern(pattern, each + name));
  return allowedTools.some(allows) && !disabledTools.some(blocks);
}

/** `*` stands for any text. */
export function matchesPattern(pattern: string, name: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/\W/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s").test(name);
}

function restricts(key: string, value: unknown): boolean {
  if (PERMISSIVE.includes(key) || (key === "sandboxenabled" && value === false)) return false;
  return SOUNDS_RESTRICTING.test(key);
}

function variable(name: unknown): string {
  return `\${${name}}`;
}

function folded(key: string): string {
  return key.toLowerCase().replace(/[_-]/g, "");
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
