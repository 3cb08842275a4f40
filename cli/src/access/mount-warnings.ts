import { servesSpace } from "@shoal/config";
import type { OutputOf } from "@shoal/contracts/registry";
import type { Server } from "../client/connect.ts";
import { upstreamsIfAllowed } from "../upstream/status.ts";

/**
 * The `upstream:` scopes of a new token that allow nothing yet. They are not refused, since a token may be
 * made before its server is mounted.
 */
export async function mountWarnings(
  server: Server,
  { name, space, scopes }: OutputOf<"access_token_create">,
): Promise<string[]> {
  const named = scopes.flatMap(
    (scope) => /^upstream:(?!\*$)(.+)/.exec(scope.replace(/:read$/, ""))?.[1] ?? [],
  );
  const mounted = named.length > 0 && (await upstreamsIfAllowed(server))?.servers;
  if (!mounted) return [];
  return named.flatMap((wanted) => {
    const found = mounted.find((each) => each.name === wanted);
    if (!found) {
      const names = mounted.map((each) => each.name).join(", ") || "none";
      return `No server named ${wanted} is mounted (mounted: ${names}), so upstream:${wanted} allows nothing yet. If that is a slip, revoke ${name} and make it again.`;
    }
    const { spaces } = found;
    return spaces && !servesSpace({ spaces }, space)
      ? `The server ${wanted} does not serve the space ${space}, so upstream:${wanted} allows nothing yet. Add ${space} to its spaces in the config file.`
      : [];
  });
}

/** The same for the tools that it is limited to. */
export async function toolWarnings(
  server: Server,
  { name, tools = [] }: OutputOf<"access_token_create">,
): Promise<string[]> {
  const mounted = tools.length > 0 && (await upstreamsIfAllowed(server))?.servers;
  if (!mounted) return [];
  const { surfaces } = await import("@shoal/surfaces");
  const toolsets = [
    ...surfaces.map((surface) => ({ name: surface.service, tools: surface.tools })),
    ...mounted,
  ];
  const known = toolsets.flatMap((toolset) => [
    `${toolset.name}/*`,
    ...toolset.tools.map((tool) => tool.name),
  ]);
  return tools
    .filter((wanted) => !known.includes(wanted))
    .map((wanted) => {
      const hint = known.includes(`${wanted}/*`) ? ` The whole toolset is ${wanted}/*.` : "";
      return `No tool or toolset is listed as ${wanted}, so that allows nothing yet.${hint} If that is a slip, revoke ${name} and make it again.`;
    });
}
