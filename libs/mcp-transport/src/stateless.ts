// What both ends of the stateless revision of MCP need, and the SDK does not export.
import { stringifyExact } from "./exact-json.ts";

export const STATELESS_VERSION = "2026-07-28";

/** The keys of `_meta` that say in each message what a session once said at its start. */
export const META = {
  version: "io.modelcontextprotocol/protocolVersion",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  capabilities: "io.modelcontextprotocol/clientCapabilities",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  subscriptionId: "io.modelcontextprotocol/subscriptionId",
} as const;

/** Shoal's own header. It tells apart stateless clients that share a token, which the protocol has no means to do. */
export const CLIENT_HEADER = "shoal-client";

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const PLAIN = /^[!-~]([\t -~]*[!-~])?$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES: readonly unknown[] = ["string", "integer", "boolean"];
/** The keywords of JSON Schema that hold schemas by name, and those that hold data, in which a key is no keyword. */
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const DATA = ["const", "default", "enum", "examples"];

type Fields = Record<string, unknown>;

export function isStateless(message: object): boolean {
  return (message as { params?: { _meta?: Fields } }).params?._meta?.[META.version] !== undefined;
}

/** The arguments that a tool's schema marks with `x-mcp-header`, by the name of the header that repeats each. */
export function mirroredArguments(schema: unknown, value: unknown): [header: string, text: string][] {
  if (value === undefined || value === null) return [];
  const { properties, "x-mcp-header": name } = (schema ?? {}) as Fields;
  if (typeof value === "object")
    return Object.entries(properties ?? {}).flatMap(([key, each]) =>
      mirroredArguments(each, (value as Fields)[key]),
    );
  if (typeof name !== "string" || !HEADER_NAME.test(name)) return [];
  const json = stringifyExact(value);
  return [[`mcp-param-${name.toLowerCase()}`, json.startsWith('"') ? String(value) : json]];
}

/** How a tool's input schema breaks the rules for `x-mcp-header`, if it does. A client must then leave the tool out. */
export function faultInHeaderMarks(inputSchema: unknown): string | undefined {
  const names = new Set<string>();
  for (const { schema, isArgument } of markedSchemas(inputSchema, true, false)) {
    const name = schema["x-mcp-header"];
    if (typeof name !== "string" || !HEADER_NAME.test(name))
      return `${stringifyExact(name)} is no header's name`;
    if (!isArgument) return `${name} is not on a property that is reached by properties alone`;
    if (!HEADER_TYPES.includes(schema.type)) return `${name} is not on a string, an integer or a boolean`;
    if (names.has(name.toLowerCase())) return `${name} is used twice`;
    names.add(name.toLowerCase());
  }
  return undefined;
}

function* markedSchemas(
  node: unknown,
  isReachable: boolean,
  isArgument: boolean,
): Generator<{ schema: Fields; isArgument: boolean }> {
  if (typeof node !== "object" || node === null) return;
  if ("x-mcp-header" in node) yield { schema: node as Fields, isArgument };
  for (const [keyword, value] of Object.entries(node)) {
    if (DATA.includes(keyword)) continue;
    const holdsArguments = isReachable && keyword === "properties";
    for (const child of SCHEMA_MAPS.includes(keyword) ? Object.values(value ?? {}) : [value])
      yield* markedSchemas(child, holdsArguments, holdsArguments);
  }
}

export function argumentHeaders(schema: unknown, args: unknown): Record<string, string> {
  const encoded = (text: string): string =>
    PLAIN.test(text) && !ENCODED.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
  return Object.fromEntries(mirroredArguments(schema, args).map(([name, text]) => [name, encoded(text)]));
}

/** Nothing if the header is absent, or its Base64 is not valid. */
export function decodeHeader(header: unknown): string | undefined {
  if (typeof header !== "string") return undefined;
  const base64 = ENCODED.exec(header)?.[1];
  if (base64 === undefined) return header;
  const bytes = Buffer.from(base64, "base64");
  return bytes.toString("base64") === base64 ? bytes.toString() : undefined;
}
