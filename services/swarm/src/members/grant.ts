import { type Config, servesSpace } from "@shoal/config";
import { type Caller, failure, hasScope } from "@shoal/contracts";
import type { MysisSettings } from "@shoal/contracts/swarm/events";
import { surfaces, type Tool } from "@shoal/surfaces";

/** Entries for a token's `tools`, and the scopes that they are of use with. */
interface Toolset {
  tools: string[];
  scopes: string[];
}

/** A mysis is given its messages, and has no second identity. */
const FOR_OUTSIDERS = ["zoea_join", "zoea_inbox"];

export const OWN_TOOLS = surfaces.flatMap(({ service, tools }) =>
  tools.filter(({ name }) => !FOR_OUTSIDERS.includes(name)).map((tool) => ({ ...tool, service })),
);

type OwnTool = Tool & { service: string };

function isDefault({ service, name, annotations }: OwnTool): boolean {
  return service === "swarm" || name === "memory_remember" || annotations.readOnlyHint === true;
}

/** What a mysis's token may do: the toolsets named, as far as its creator may use them. */
export function grantFor(
  toolsets: readonly string[],
  creator: Caller,
  mounted: Config["mcpServers"],
): MysisSettings["grant"] {
  const mcpServers = Object.fromEntries(
    Object.entries(mounted).filter(([, server]) => servesSpace(server, creator.space)),
  );
  const granted = toolsets.map((name) => {
    const toolset = ownToolset(name, creator) ?? upstreamToolset(name, mcpServers);
    if (!toolset) {
      const known = ["default", ...surfaces.map(({ service }) => service), ...Object.keys(mcpServers)];
      throw failure(
        "invalid",
        "unknown_toolset",
        `There is no toolset ${name}. Name one tool, or one of: ${known.join(", ")}.`,
      );
    }
    const scopes = toolset.scopes.filter((scope) => hasScope(creator, scope));
    if (scopes.length > 0) return { ...toolset, scopes };
    throw failure("forbidden", "insufficient_scope", `This token cannot use ${name}, so it cannot grant it.`);
  });
  return {
    tools: [...new Set(granted.flatMap(({ tools }) => tools))],
    scopes: [...new Set(granted.flatMap(({ scopes }) => scopes))],
    by: creator.tokenId,
    person: creator.person,
    expiresAt: creator.expiresAt,
    callsPerSecond: creator.callsPerSecond,
  };
}

function ownToolset(name: string, creator: Caller): Toolset | undefined {
  const named = OWN_TOOLS.filter((tool) =>
    name === "default" ? isDefault(tool) : [tool.service, tool.name].includes(name),
  );
  if (named.length === 0) return undefined;
  const usable = named.filter(({ scope }) => hasScope(creator, scope));
  return {
    tools: usable.map((tool) => tool.name),
    scopes: usable.flatMap(({ service, annotations }) =>
      annotations.readOnlyHint ? [`${service}:read`] : [`${service}:read`, `${service}:write`],
    ),
  };
}

function upstreamToolset(name: string, servers: Config["mcpServers"]): Toolset | undefined {
  if (Object.hasOwn(servers, name)) return { tools: [`${name}/*`], scopes: [`upstream:${name}`] };
  const owners = Object.entries(servers).filter(
    ([server, { prefix = server }]) => prefix === "" || name.startsWith(`${prefix}_`),
  );
  return owners.length > 0
    ? { tools: [name], scopes: owners.map(([server]) => `upstream:${server}`) }
    : undefined;
}
