import { type Caller, clip, failure, hasScope } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { type Surface, surfaces } from "@shoal/surfaces";
import type { ClientSession } from "../protocol/sessions.ts";
import { type Directory, isOnlyForApps, type Mounted, type MountedUri } from "../upstream/directory.ts";
import type { Upstreams } from "../upstream/upstreams.ts";
import { matchOwnResource, type OwnResource, type OwnTool, ownTools, ownToolsByName } from "./own.ts";

const MAX_MOUNTED_INSTRUCTION_CHARS = 2000;
/** `search` lists no tool. `daily` lists those of ours that a coding agent needs every day, and the mounted ones. */
const LISTINGS = ["search", "daily"] as const;

/**
 * What one request may see: the toolsets that its URL picks, and of those what its token allows.
 * A token that is limited to tools sees a toolset's resources and prompts only with `<toolset>/*`.
 */
export class ClientView {
  /** Which tools are listed. Those that are not are found with `tools_search`. */
  readonly listing: "all" | (typeof LISTINGS)[number] = "all";
  readonly #picked?: string[];

  constructor(
    readonly caller: Caller,
    private readonly upstreams: Upstreams,
    picks?: string,
    private readonly client?: Pick<ClientSession, "id" | "capabilities">,
  ) {
    if (!picks) return;
    const names = picks.split(",").map((name) => name.trim());
    const toolsets = names.filter((name) => !LISTINGS.some((listing) => listing === name));
    this.listing = LISTINGS.find((listing) => names.includes(listing)) ?? "all";
    if (toolsets.length > 0) this.#picked = this.checked(toolsets);
  }

  get directory(): Directory {
    return this.upstreams.directory(this.client?.id);
  }

  /** Those whose resources and prompts are shown. */
  get surfaces(): Surface[] {
    return surfaces.filter(({ service }) => this.offers(service));
  }

  /** A tool that only lacks a scope is still found, so that its refusal can name the scope. */
  findTool(name: string): OwnTool | Mounted | undefined {
    const own = ownToolsByName.get(name);
    if (own) return this.offers(own.toolset, own.tool.name) ? own : undefined;
    const mounted =
      this.directory.tools.get(name) ?? (this.rendersApps ? this.directory.appTool(name) : undefined);
    const isOffered =
      mounted && this.offers(mounted.server, mounted.listed.name) && this.isForSpace(mounted.server);
    return isOffered ? mounted : undefined;
  }

  tools(): (OwnTool | Mounted)[] {
    const own = ownTools.filter(
      ({ toolset, tool }) => this.offers(toolset, tool.name) && hasScope(this.caller, tool.scope),
    );
    const mounted = [...this.directory.tools.values()].filter(
      ({ server, listed }) =>
        this.offers(server, listed.name) &&
        this.reaches(server) &&
        hasScope(this.caller, scopeOf({ server, listed })) &&
        (this.rendersApps || !isOnlyForApps(listed)),
    );
    return [...own, ...mounted];
  }

  listedTools(): (OwnTool | Mounted)[] {
    if (this.listing === "search") return [];
    return this.tools().filter((each) => this.listing === "all" || !("tool" in each) || each.tool.daily);
  }

  findResource(uri: string): OwnResource | MountedUri | undefined {
    const own = matchOwnResource(uri);
    if (own) return this.offers(own.surface.service) ? own : undefined;
    const mounted = this.directory.route(uri);
    return mounted && this.shows(mounted.server) ? mounted : undefined;
  }

  mounted(kind: "prompts" | "resources" | "resourceTemplates"): Mounted[] {
    return [...this.directory[kind].values()].filter(({ server }) => this.shows(server));
  }

  /** Whether anything of a mounted server may be on offer. */
  reaches(server: string): boolean {
    return this.picks(server) && this.isForSpace(server) && hasScope(this.caller, `upstream:${server}:read`);
  }

  /** Those of the toolsets in which there is something to call. */
  instructions(): string {
    const used = new Set(this.tools().map(toolsetOf));
    const own = surfaces.filter(({ service }) => used.has(service)).map(({ instructions }) => instructions);
    const servers = this.directory.servers.filter(({ name }) => used.has(name) && this.reaches(name));
    const mounted = (this.listing === "search" ? [] : servers).map(
      ({ name, listing: { instructions } }) =>
        instructions && `The server "${name}" says:\n${clip(instructions, MAX_MOUNTED_INSTRUCTION_CHARS)}`,
    );
    const unlisted =
      this.listing !== "all" &&
      `Find tools that are not listed with tools_search, and run them with tools_call. They cover: ${[...used].join(", ")}.`;
    return [...own, ...mounted, unlisted].filter(Boolean).join("\n\n");
  }

  private get rendersApps(): boolean {
    return this.client?.capabilities.extensions !== undefined;
  }

  private isForSpace(server: string): boolean {
    return this.upstreams.serves(server, this.caller.space);
  }

  private shows(server: string): boolean {
    return this.offers(server) && this.reaches(server);
  }

  private offers(toolset: string, tool?: string): boolean {
    const allowed = this.caller.tools?.some((name) => name === tool || name === `${toolset}/*`) ?? true;
    return allowed && this.picks(toolset);
  }

  private picks(toolset: string): boolean {
    return this.#picked?.includes(toolset) ?? true;
  }

  private checked(toolsets: string[]): string[] {
    const own: string[] = surfaces.map(({ service }) => service);
    if (toolsets.every((name) => own.includes(name) || this.upstreams.has(name))) return toolsets;
    const known = [...LISTINGS, ...own, ...this.upstreams.names().filter((name) => this.reaches(name))];
    throw failure("invalid", "unknown_toolset", `?tools= takes these toolsets: ${known.join(", ")}.`);
  }
}

export function toolsetOf(tool: OwnTool | Mounted): string {
  return "tool" in tool ? tool.toolset : tool.server;
}

export function scopeOf({ server, listed: { annotations } }: Pick<Mounted, "server" | "listed">): string {
  return `upstream:${server}${isObject(annotations) && annotations.readOnlyHint === true ? ":read" : ""}`;
}
