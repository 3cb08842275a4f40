import { Teams } from "@shoal/service/teams";
import { surfaces } from "@shoal/surfaces";
import type { GatewayContext } from "../context.ts";
import { Peers } from "../protocol/peers.ts";
import { Preferences } from "../protocol/preferences.ts";
import type { Reserved } from "../upstream/directory.ts";
import { Upstreams } from "../upstream/upstreams.ts";
import { matchOwnResource, ownToolsByName } from "./own.ts";
import { TOOLS_CALL, TOOLS_SEARCH } from "./tool-search.ts";

const RESERVED: Reserved = {
  tools: new Set([...ownToolsByName.keys(), TOOLS_SEARCH.name, TOOLS_CALL.name]),
  prompts: new Set(
    surfaces.flatMap(({ prompts = [] }) => (Array.isArray(prompts) ? prompts.map(({ name }) => name) : [])),
  ),
  hasResource: (uri) => matchOwnResource(uri) !== undefined,
};

/** What the parts of the MCP endpoint share. */
export interface Hub extends GatewayContext {
  peers: Peers;
  preferences: Preferences;
  upstreams: Upstreams;
  teams: Teams;
  ownPaths: readonly string[];
}

export interface HubOptions extends GatewayContext {
  /** The file that the config came from, if one was named. */
  configFile?: string;
  /** Where Shoal keeps its data, config and tokens. No client's root may lead a mounted server there. */
  ownPaths: readonly string[];
}

export function createHub({ bus, logger, secret, configFile, ownPaths }: HubOptions): Hub {
  const peers = new Peers(bus, logger);
  const shared = { bus, logger, secret, ownPaths, peers, preferences: new Preferences(peers) };
  return { ...shared, teams: new Teams(bus), upstreams: new Upstreams(shared, RESERVED, configFile) };
}
