import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import {
  type Config,
  defaultConfigFile,
  loadConfig,
  type McpServerConfig,
  resolveServer,
  servesSpace,
} from "@shoal/config";
import { type Caller, failure, hasScope, OWNER, ShoalError } from "@shoal/contracts";
import type { UpstreamList } from "@shoal/contracts/upstreams";
import type { GatewayContext } from "../context.ts";
import type { RpcOutcome } from "../protocol/json-rpc.ts";
import { changedKinds, type Listing, type ListKind } from "../protocol/listing.ts";
import type { ClientSession } from "../protocol/sessions.ts";
import { Directories } from "./directories.ts";
import type { Directory, MountedUri, Reserved } from "./directory.ts";
import { Mount, type ResolvedEntry } from "./mount.ts";
import { SessionPool } from "./pool.ts";
import { sectionsNeedingRestart } from "./restart.ts";
import type { Downstream, Relayed, SessionHost, UpstreamSession } from "./session.ts";
import { statusOf } from "./status.ts";
import { type Watcher, watchPath } from "./watch.ts";

/** Many clients list once, as they connect, so a gateway gives its servers this long before it opens. */
const START_TIMEOUT_MS = 5000;

/** The servers that the config file mounts. */
export class Upstreams {
  #pools = new Map<string, SessionPool>();
  #configError?: string;
  #needsRestart: string[] = [];
  #onListChange?: (server: string, kinds: ListKind[]) => void;
  #configWatcher?: Watcher;
  readonly #retiring = new Set<SessionPool>();
  readonly #directories: Directories;

  constructor(
    private readonly host: GatewayContext & Omit<SessionHost, "directory">,
    reserved: Reserved,
    private readonly configFile: string | undefined,
  ) {
    const { peers } = host;
    this.#directories = new Directories(peers, () => this.mounts(), reserved);
    peers.on("sent", (client, message) => this.eachSession(client, (session) => session.fromClient(message)));
    peers.on("ended", (client) => this.eachSession(client, (session) => session.close()));
    peers.on("preferred", (client, change) => {
      if ("level" in change)
        this.eachSession(client, (session) => session.setLevel(change.level).catch(() => {}));
    });
  }

  async start(config: Config): Promise<void> {
    this.apply(config);
    this.#configWatcher = watchPath(this.configFile ?? defaultConfigFile(), () => this.reload(config));
    // The file may have changed since this process read it.
    this.reload(config);
    await Promise.race([Promise.all(this.mounts().map(({ tried }) => tried)), setTimeout(START_TIMEOUT_MS)]);
  }

  async close(): Promise<void> {
    this.#configWatcher?.stop();
    await Promise.all([...this.#pools.values(), ...this.#retiring].map((pool) => pool.close()));
  }

  get isEmpty(): boolean {
    return this.#pools.size === 0;
  }

  has(server: string): boolean {
    return this.#pools.has(server);
  }

  serves(server: string, space: string): boolean {
    const pool = this.#pools.get(server);
    return !pool || servesSpace(pool.mount.config, space);
  }

  /** False once a server is known to serve stateless clients without a session. */
  mayKeepState(server: string): boolean {
    return !this.#pools.get(server)?.mount.speaksStateless;
  }

  names(): string[] {
    return [...this.#pools.keys()];
  }

  directory(session?: string): Directory {
    return this.#directories.of(session);
  }

  onListChange(listener: (server: string, kinds: ListKind[]) => void): void {
    this.#onListChange = listener;
  }

  /** Why a tool is unknown, if its name points to a server that is not up. */
  downReasonFor(tool: string, mayKnow: (server: string) => boolean): string | undefined {
    return this.mounts().find(({ name, prefix }) => tool.startsWith(`${prefix}_`) && mayKnow(name))
      ?.downReason;
  }

  async relay(request: Relayed, downstream: Downstream): Promise<RpcOutcome> {
    const pool = this.#pools.get(request.server);
    if (!pool)
      throw failure("not_found", "unknown_server", `The server ${request.server} is no longer mounted.`);
    return pool.relay(request, downstream);
  }

  /** Keeps a subscriber's session open, or opens a new one. The next renewal makes up for a failure. */
  renewSubscription(session: ClientSession, { server, uri }: MountedUri): Promise<RpcOutcome | undefined> {
    return this.relay({ server, session, method: "resources/subscribe", params: { uri } }, {}).catch(
      () => undefined,
    );
  }

  async status(caller: Caller): Promise<UpstreamList> {
    // Whoever has just edited the config asks next, sooner than the poll would notice.
    await this.#configWatcher?.catchUp();
    const isOwner = hasScope(caller, "owner");
    const servers = [...this.#pools.values()]
      .filter(({ mount }) => isOwner || servesSpace(mount.config, caller.space))
      .map((pool) => ({
        ...statusOf(pool, this.directory()),
        spaces: isOwner ? (pool.mount.config.spaces ?? [OWNER.space]) : undefined,
      }));
    const needsRestart = this.#needsRestart.length > 0 ? this.#needsRestart : undefined;
    return { servers, configError: this.#configError, needsRestart };
  }

  private mounts(): Mount[] {
    return [...this.#pools.values()].map(({ mount }) => mount);
  }

  private eachSession(client: string, act: (session: UpstreamSession) => unknown): void {
    for (const pool of [...this.#pools.values(), ...this.#retiring]) {
      const session = pool.sessions.get(client);
      if (session) act(session);
    }
  }

  private reload(atStart: Config): void {
    try {
      const config = loadConfig(this.configFile);
      this.apply(config);
      this.#needsRestart = sectionsNeedingRestart(atStart, config);
      this.#configError = undefined;
    } catch (error) {
      this.#configError = error instanceof ShoalError ? error.message : "The config file cannot be read.";
      this.host.logger.warn("the config file is not valid, so the mounted servers stay as they are");
    }
  }

  /** A server whose entry is unchanged keeps its sessions. */
  private apply({ mcpServers }: Config): void {
    const before = this.#pools;
    const wanted = Object.entries(mcpServers).filter(([, { disabled }]) => !disabled);
    this.#pools = new Map(
      wanted.map(([name, entry]) => {
        const [resolved, kept] = [this.resolve(entry), before.get(name)];
        return [
          name,
          kept && isDeepStrictEqual(kept.mount.entry, resolved) ? kept : this.mount(name, resolved),
        ];
      }),
    );
    this.#directories.invalidate();
    for (const [name, pool] of before) {
      if (this.#pools.get(name) === pool) continue;
      this.#retiring.add(pool);
      void pool.retire().then(() => this.#retiring.delete(pool));
      this.announce(name, pool.mount.listing, undefined);
    }
  }

  private mount(name: string, entry: ResolvedEntry): SessionPool {
    const mount = new Mount(name, entry, this.host.logger, (before) =>
      this.announce(name, before, mount.listing),
    );
    return new SessionPool(mount, { ...this.host, directory: (session) => this.directory(session) });
  }

  private announce(server: string, before: Listing | undefined, after: Listing | undefined): void {
    this.#directories.invalidate();
    this.#onListChange?.(server, changedKinds(before, after));
  }

  /** Paths start at the config file, since a gateway in the background has no working folder that the user would think of. */
  private resolve(config: McpServerConfig): ResolvedEntry {
    try {
      return { config: resolveServer(config, dirname(this.configFile ?? defaultConfigFile())) };
    } catch (error) {
      return { config, fault: (error as Error).message };
    }
  }
}
