import { setImmediate } from "node:timers/promises";
import {
  PromptSchema,
  ResourceSchema,
  ResourceTemplateSchema,
  ToolSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import type { McpServerConfig } from "@shoal/config";
import { clip } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { rounded } from "@shoal/mcp-transport/exact-json";
import { faultInHeaderMarks } from "@shoal/mcp-transport/stateless";
import { jsonDigest } from "../digest.ts";
import { type Fields, RPC_ERROR } from "../protocol/json-rpc.ts";
import { changedKinds, type ListItem, type Listing, type ListName } from "../protocol/listing.ts";
import type { Connection, ServerDescription } from "./connection.ts";
import { upstreamFault } from "./faults.ts";
import { plainRoot } from "./plain-root.ts";
import { screenTools } from "./tool-lists.ts";

const MAX_ENTRIES = 10_000;
const PAGE_TIMEOUT_MS = 30_000;

const LISTS = {
  tools: { method: "tools/list", kind: "tools", schema: ToolSchema },
  prompts: { method: "prompts/list", kind: "prompts", schema: PromptSchema },
  resources: { method: "resources/list", kind: "resources", schema: ResourceSchema },
  resourceTemplates: {
    method: "resources/templates/list",
    kind: "resources",
    schema: ResourceTemplateSchema,
  },
} as const;
const LIST_NAMES = Object.keys(LISTS) as ListName[];

/** Returns `known` itself if nothing has changed. */
export async function readListing(
  { name, prefix, config }: { name: string; prefix: string; config: McpServerConfig },
  connection: Connection,
  known?: Listing,
): Promise<Listing> {
  const server = await connection.ready;
  const withheld: Listing["withheld"] = [];
  const [offered = [], prompts = [], resources = [], resourceTemplates = []] = await Promise.all(
    LIST_NAMES.map((list) => readList({ name, connection, server, withheld }, list)),
  );
  const nameOf = (tool: unknown): string => String(isObject(tool) && tool.name);
  const { served, warnings, ...screened } = screenTools({ name, prefix, config }, offered.map(nameOf));
  withheld.push(...screened.withheld);
  const tools = offered.filter((tool) => served.has(nameOf(tool)));
  const digests = {
    tools: jsonDigest(tools),
    prompts: jsonDigest(prompts),
    resources: jsonDigest([resources, resourceTemplates]),
  };
  if (known && changedKinds(known, { digests }).length === 0) return known;

  const given = { tools, prompts, resources, resourceTemplates };
  const lists: Record<ListName, ListItem[]> = {
    tools: [],
    prompts: [],
    resources: [],
    resourceTemplates: [],
  };
  const validator = new AjvJsonSchemaValidator();
  for (const list of LIST_NAMES) {
    for (const item of given[list]) {
      const entry = (list === "tools" && isObject(item) ? repairTool(item, validator) : item) as ListItem;
      const reason = objectionTo(list, entry) ?? (list === "tools" ? objectionToHeaders(item) : undefined);
      if (reason) withheld.push({ name: clip(String(entry?.name), 200), reason });
      else lists[list].push(entry);
      // A schema takes milliseconds to compile, and there may be hundreds.
      if (list === "tools") await setImmediate();
    }
  }
  const { instructions, capabilities } = server;
  const offers = { completes: !!capabilities.completions, hasResources: !!capabilities.resources };
  return { ...lists, ...offers, withheld, warnings, instructions, digests };
}

interface Reading {
  name: string;
  connection: Connection;
  server: ServerDescription;
  withheld: Listing["withheld"];
}

async function readList({ name, connection, server, withheld }: Reading, list: ListName): Promise<unknown[]> {
  const { method, kind } = LISTS[list];
  if (!server.capabilities[kind]) return [];
  const timeoutMs = Math.min(connection.timeoutMs, PAGE_TIMEOUT_MS);
  const cursors = new Set<unknown>();
  let items: unknown[] = [];
  let cursor: unknown;
  do {
    cursors.add(cursor);
    const outcome = await connection.request(method, cursor ? { cursor } : {}, { timeoutMs });
    const page = "result" in outcome ? (outcome.result as Fields) : {};
    if (!Array.isArray(page[list])) {
      if ("error" in outcome && outcome.error.code === RPC_ERROR.methodNotFound) break;
      if (list === "tools") throw upstreamFault(name, "failed to list its tools");
      withheld.push({ name: method, reason: "the server failed to answer it" });
      break;
    }
    items = items.concat(page[list]);
    cursor = page.nextCursor;
  } while (cursor && !cursors.has(cursor) && items.length <= MAX_ENTRIES && cursors.size <= MAX_ENTRIES);
  if (items.length > MAX_ENTRIES) withheld.push({ name: method, reason: `cut after ${MAX_ENTRIES} entries` });
  return items.slice(0, MAX_ENTRIES);
}

/** The SDK's client compiles every output schema as it lists, and one that fails takes the list with it. */
function repairTool(
  { inputSchema, outputSchema, ...tool }: Fields,
  validator: AjvJsonSchemaValidator,
): Fields {
  const compiles = (schema: Fields): boolean => {
    try {
      return !!validator.getValidator(rounded(schema));
    } catch {
      return false;
    }
  };
  const isSound = isObject(outputSchema) && outputSchema.type === "object" && compiles(outputSchema);
  return { ...tool, inputSchema: plainRoot(inputSchema), ...(isSound && { outputSchema }) };
}

function objectionTo(list: ListName, entry: ListItem): string | undefined {
  const [fault] = LISTS[list].schema.safeParse(rounded(entry)).error?.issues ?? [];
  if (fault) return clip(`it is not valid MCP (${fault.path.join(".")}: ${fault.message})`, 300);
  const needsTasks = isObject(entry.execution) && entry.execution.taskSupport === "required";
  return needsTasks ? "it runs only as a task, which Shoal does not relay" : undefined;
}

/** Of the tool as its server lists it, since `plainRoot` moves properties. */
function objectionToHeaders(tool: unknown): string | undefined {
  const fault = faultInHeaderMarks((tool as Fields).inputSchema);
  return fault && clip(`its x-mcp-header ${fault}`, 300);
}
