import { unescape as percentDecode } from "node:querystring";
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import type { Caller } from "@shoal/contracts";
import type { Teams } from "@shoal/service/teams";
import type { Resource, Surface, Tool } from "@shoal/surfaces";
import { surfaces } from "@shoal/surfaces";
import type { Fields } from "../protocol/json-rpc.ts";
import type { Mounted } from "../upstream/directory.ts";

/** The SDK's matcher throws on a very long one. */
const MAX_URI_CHARS = 100_000;
/** The owner is listed tools even while the access service hangs. */
const TEAM_WAIT_MS = 2000;

export interface OwnTool {
  tool: Tool;
  toolset: string;
  listed: Fields & { name: string };
  /** What someone who works alone is listed instead, if that differs. */
  listedAlone?: OwnTool["listed"];
}

export interface OwnResource {
  surface: Surface;
  resource: Resource;
  variables: Record<string, string>;
}

export const ownTools: OwnTool[] = surfaces.flatMap(({ service, tools }) =>
  tools.map((tool) => {
    const { name, description, inputSchema, annotations, forTeams } = tool;
    const listed = { name, description, inputSchema: advertised(inputSchema), annotations };
    const properties = Object.entries(inputSchema.properties ?? {}).filter(
      ([key]) => !forTeams?.includes(key),
    );
    const listedAlone = forTeams && {
      ...listed,
      inputSchema: advertised({ ...inputSchema, properties: Object.fromEntries(properties) }),
    };
    return { tool, toolset: service, listed, listedAlone };
  }),
);

export const ownToolsByName = new Map(
  ownTools.flatMap((own) => [own.tool.name, ...(own.tool.aliases ?? [])].map((name) => [name, own] as const)),
);

const ownResources = surfaces.flatMap((surface) =>
  (surface.resources ?? []).map((resource) => ({
    surface,
    resource,
    template: new UriTemplate(resource.uri),
  })),
);

/** How these tools are described to a caller. */
export async function listingsFor(
  teams: Teams,
  caller: Caller,
  tools: readonly (OwnTool | Mounted)[],
): Promise<OwnTool["listed"][]> {
  const alone = tools.map((each) => ("tool" in each ? each.listedAlone : undefined));
  const isAlone = alone.some(Boolean) && !(await teams.includes(caller, AbortSignal.timeout(TEAM_WAIT_MS)));
  return tools.map(({ listed }, at) => (isAlone && alone[at]) || listed);
}

export function matchOwnResource(uri: string): OwnResource | undefined {
  if (uri.length > MAX_URI_CHARS) return undefined;
  for (const { surface, resource, template } of ownResources) {
    const matched = template.match(uri);
    if (!matched) continue;
    const variables = Object.entries(matched).map(([name, value]) => [name, percentDecode(String(value))]);
    return { surface, resource, variables: Object.fromEntries(variables) };
  }
  return undefined;
}

/** Without our own mark, which guides coercion and would tell a model nothing. */
function advertised(schema: unknown): unknown {
  return JSON.parse(JSON.stringify(schema, (key, value) => (key === "coerce" ? undefined : value)));
}
