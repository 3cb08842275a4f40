import { setTimeout } from "node:timers/promises";
import type { FetchLike } from "@modelcontextprotocol/client";
import type { McpServerConfig } from "@shoal/config";
import { ShoalError } from "@shoal/contracts";
import type { UpstreamStatus } from "@shoal/contracts/upstreams";
import type { Logger } from "@shoal/service/logger";
import { type Fields, RPC_ERROR, type RpcMessage, rpcError } from "../protocol/json-rpc.ts";
import { isListChange, type Listing } from "../protocol/listing.ts";
import { APPS } from "../protocol/sessions.ts";
import { Connection, type ConnectionOptions, timeoutMsOf } from "./connection.ts";
import { isFault, upstreamFault } from "./faults.ts";
import { upstreamFetch } from "./fetch.ts";
import { safeText } from "./names.ts";
import { StoredLogin } from "./oauth/stored-login.ts";
import { readListing } from "./read-listing.ts";
import { ToolHistory } from "./tool-history.ts";
import { type Watcher, watchPath } from "./watch.ts";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 30_000;
/** After this long in good health, a server's earlier failures are forgotten. */
const STEADY_MS = 30_000;
const REFRESH_MS = 60_000;
const MIN_REFRESH_MS = 500;
const STDERR_KEPT_CHARS = 1000;
/** Some servers list a tool only to a client that could serve it. */
const ALL_CAPABILITIES = { roots: {}, sampling: {}, elicitation: { form: {}, url: {} }, extensions: APPS };

export interface ResolvedEntry {
  config: McpServerConfig;
  /** Why its variables could not be filled in. Such a server is never started. */
  fault?: string;
}

/**
 * One configured server. A session of the gateway's own, which never carries a client's call,
 * keeps its listing fresh and shows whether it is well.
 */
export class Mount {
  readonly config: McpServerConfig;
  readonly prefix: string;
  readonly history: ToolHistory;
  state: UpstreamStatus["state"] = "starting";
  listing?: Listing;
  lastError?: UpstreamStatus["lastError"];
  retryAt?: string;
  /** What the last probe for a stateless client found. After one that failed, later clients are spared the wait. */
  speaksStateless?: boolean;
  /** Resolves once the first start has worked or failed. */
  readonly tried: Promise<void>;

  #markTried = (): void => {};
  #connection?: Connection;
  /** Set if `initialize` does not serve. */
  #needsStateless = false;
  #failures = 0;
  #stderr = "";
  #stopped = false;
  #wakeup = new AbortController();
  readonly #fetch?: FetchLike;
  readonly #loginWatcher?: Watcher;

  constructor(
    readonly name: string,
    readonly entry: ResolvedEntry,
    private readonly logger: Logger,
    private readonly onListing: (before: Listing | undefined) => void,
  ) {
    const { config, fault } = entry;
    this.config = config;
    this.history = new ToolHistory(name, logger);
    this.prefix = safeText(config.prefix ?? name);
    this.tried = new Promise((resolve) => {
      this.#markTried = resolve;
    });
    if (fault) {
      this.state = "down";
      this.report(upstreamFault(name, `cannot be started: ${fault.replace(/\.$/, "")}`));
      this.#markTried();
      return;
    }
    if (config.url !== undefined) {
      const login = new StoredLogin(config.url);
      this.#fetch = upstreamFetch(login, timeoutMsOf(config));
      this.#loginWatcher = watchPath(login.file, () => this.wake());
    }
    void this.supervise();
  }

  /** A server of both eras is met in its client's, so that nothing needs translating. */
  connect(
    options: Pick<ConnectionOptions, "capabilities" | "onMessage" | "onEnd" | "onStderr">,
    forStatelessClient = false,
  ): Connection {
    const { name, config } = this;
    const discoversFirst = this.#needsStateless || (forStatelessClient && this.speaksStateless !== false);
    const connection = new Connection({ ...options, name, config, discoversFirst, fetch: this.#fetch });
    connection.ready.then(
      ({ isStateless }) => {
        if (forStatelessClient) this.speaksStateless = isStateless;
        else this.#needsStateless = isStateless;
      },
      () => {},
    );
    return connection;
  }

  /** Those of a client's capabilities that this server may use. */
  permitted(capabilities: Fields): Fields {
    return this.config.roots === false ? { ...capabilities, roots: undefined } : capabilities;
  }

  /** Why the server cannot be used just now, if so. */
  get downReason(): string | undefined {
    if (this.state === "up") return undefined;
    return this.lastError?.message ?? `The server ${this.name} is still starting. Try again shortly.`;
  }

  /** Callers must not start a child more often than the back-off does. */
  get isBackingOff(): boolean {
    if (this.entry.fault) return true;
    return this.config.url === undefined && this.state === "down" && this.#failures > 1;
  }

  /** Lists again, or retries, without waiting. */
  wake(): void {
    this.#wakeup.abort();
  }

  report({ message }: Error, stderr?: string): void {
    if (message !== this.lastError?.message) this.logger.warn({ server: this.name }, message);
    this.lastError = { message, at: new Date().toISOString(), stderr };
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#loginWatcher?.stop();
    this.wake();
    await this.#connection?.close();
  }

  private async supervise(): Promise<void> {
    while (!this.#stopped) {
      const fault = await this.follow().catch((error) => this.asFault(error));
      if (this.#stopped) break;
      const delayMs = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, MAX_RETRY_MS);
      if (!isFault(fault, "upstream_expired") || this.#failures > 1) this.markDown(fault, delayMs);
      await this.#connection?.close();
      if (this.#stopped) break;
      this.#wakeup = new AbortController();
      await this.pause(delayMs);
    }
    this.#markTried();
  }

  /** Rejects when the connection ends. */
  private async follow(): Promise<never> {
    const startedAt = Date.now();
    this.#stderr = "";
    const connection = this.connect({
      capabilities: this.permitted(ALL_CAPABILITIES),
      onMessage: (message) => this.receive(connection, message),
      onEnd: () => {
        if (this.state === "up" && Date.now() - startedAt > STEADY_MS) this.#failures = 0;
        this.wake();
      },
      onStderr: (text) => {
        this.#stderr = (this.#stderr + text).slice(-4 * STDERR_KEPT_CHARS);
      },
    });
    this.#connection = connection;
    for (;;) {
      this.#wakeup = new AbortController();
      this.markUp(await readListing(this, connection, this.listing));
      await setTimeout(MIN_REFRESH_MS);
      await this.pause(REFRESH_MS);
      // Also finds out about a server that lists nothing.
      await connection.request("ping", undefined, { timeoutMs: Math.min(connection.timeoutMs, REFRESH_MS) });
    }
  }

  private receive(connection: Connection, { id, method }: RpcMessage): void {
    if (isListChange(method)) this.wake();
    if (id === undefined) return;
    if (method === "roots/list") connection.post({ jsonrpc: "2.0", id, result: { roots: [] } });
    else connection.post(rpcError(id, RPC_ERROR.methodNotFound, "No client is behind this session."));
  }

  private markUp(listing: Listing): void {
    const before = this.listing;
    this.listing = listing;
    this.state = "up";
    this.retryAt = undefined;
    if (listing !== before) {
      this.history.note(listing.tools);
      this.onListing(before);
    }
    this.#markTried();
  }

  private markDown(fault: ShoalError, delayMs: number): void {
    this.state = isFault(fault, "upstream_login") ? "needs_login" : "down";
    this.retryAt = new Date(Date.now() + delayMs).toISOString();
    this.report(fault, this.withoutSecrets(this.#stderr).trim().slice(-STDERR_KEPT_CHARS) || undefined);
    this.#markTried();
  }

  private withoutSecrets(text: string): string {
    const secrets = [
      ...Object.values(this.config.env),
      ...this.config.args.filter((arg) => /:\/\/|=/.test(arg) || Object.values(process.env).includes(arg)),
    ];
    return secrets
      .filter(({ length }) => length >= 6)
      .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
  }

  private asFault(error: unknown): ShoalError {
    return error instanceof ShoalError
      ? error
      : upstreamFault(this.name, "sent a listing that cannot be used");
  }

  private pause(milliseconds: number): Promise<void> {
    return setTimeout(milliseconds, undefined, { signal: this.#wakeup.signal }).catch(() => {});
  }
}
