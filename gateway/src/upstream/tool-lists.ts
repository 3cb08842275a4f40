// An entry's `allowedTools` and `disabledTools`, held against the tools that its server has.
import { allowsTool, type McpServerConfig } from "@shoal/config";
import { resembles } from "@shoal/config/misspelling";
import type { Listing } from "../protocol/listing.ts";
import { hashedName } from "./names.ts";

interface ConfiguredServer {
  name: string;
  prefix: string;
  config: McpServerConfig;
}

export interface Screening extends Pick<Listing, "withheld" | "warnings"> {
  served: Set<string>;
}

/** A misspelt name in `disabledTools` would leave its tool open, so the tools that it may mean are withheld. */
export function screenTools(
  { name: server, prefix, config }: ConfiguredServer,
  tools: readonly string[],
): Screening {
  const named = (pattern: string): string[] =>
    tools.filter(
      (tool) =>
        pattern === hashedName({ name: server, prefix }, tool) ||
        !allowsTool({ disabledTools: [pattern] }, tool, prefix),
    );
  const served = new Set(tools.filter((tool) => allowsTool(config, tool, prefix)));
  const { withheld, warnings }: Omit<Screening, "served"> = { withheld: [], warnings: [] };
  for (const pattern of config.disabledTools ?? []) {
    const found = named(pattern);
    for (const tool of found) served.delete(tool);
    if (found.length > 0) continue;
    warnings.push(`disabledTools has ${pattern}, which names none of its tools.`);
    const starts = ["", prefix, `mcp_${server}`];
    for (const tool of served)
      if (starts.some((start) => resembles(pattern, start + tool)) && served.delete(tool))
        withheld.push({ name: tool, reason: `${pattern} in disabledTools may be a misspelling of it` });
  }
  for (const pattern of config.allowedTools ?? [])
    if (pattern !== "*" && !tools.some((tool) => allowsTool({ allowedTools: [pattern] }, tool, prefix)))
      warnings.push(`allowedTools has ${pattern}, which names none of its tools.`);
  return { served, withheld, warnings };
}
