import type { UpstreamStatus } from "@shoal/contracts/upstreams";
import { transportKind } from "@shoal/mcp-transport";
import type { Directory } from "./directory.ts";
import type { SessionPool } from "./pool.ts";

/** Holds no command, address or header: an admin of any space may read it. */
export function statusOf({ mount, sessions }: SessionPool, directory: Directory): UpstreamStatus {
  const { name, config, state, lastError, retryAt, listing } = mount;
  const tools = [...directory.tools.values()].filter(({ server }) => server === name);
  return {
    name,
    transport: transportKind(config),
    state,
    lastError,
    retryAt,
    sessions: sessions.size,
    tools: tools.map(({ original, listed }) => ({
      name: listed.name,
      upstreamName: original,
      description: listed.description as string | undefined,
    })),
    resources: (listing?.resources.length ?? 0) + (listing?.resourceTemplates.length ?? 0),
    prompts: listing?.prompts.length ?? 0,
    withheld: listing?.withheld ?? [],
    warnings: listing?.warnings ?? [],
    changes: mount.history.changes(),
  };
}
