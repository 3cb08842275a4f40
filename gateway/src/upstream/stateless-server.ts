import { setTimeout } from "node:timers/promises";
import type { ServerCapabilities } from "@modelcontextprotocol/client";
import { VERSION } from "@shoal/contracts";
import { META, STATELESS_VERSION } from "@shoal/mcp-transport/stateless";
import { type Fields, metaOf, type RpcOutcome } from "../protocol/json-rpc.ts";
import type { RequestLimits } from "./pending.ts";

export const CLIENT_INFO = { name: "shoal", version: VERSION };
const ACKNOWLEDGE_MS = 3000;
const RELISTEN_MS = 1000;
/** The longest that a timer can wait. */
const FOREVER_MS = 2 ** 31 - 1;
const DONE: RpcOutcome = { result: {} };

export interface RequestOptions extends Partial<RequestLimits> {
  /** These three reach only a stateless server. The first two replace the connection's own. */
  capabilities?: Fields;
  logLevel?: unknown;
  headers?: Record<string, string>;
}

type Send = (method: string, params: Fields, options: RequestOptions) => Promise<RpcOutcome>;

/** Speaks to a stateless server as if it had a session, so that the rest of the gateway knows one kind of server. */
export class StatelessServer {
  #logLevel: unknown;
  /** By URI. The stream for changes of the lists has the empty one. */
  readonly #subscriptions = new Map<unknown, AbortController>();

  constructor(
    private readonly send: Send,
    private readonly capabilities: Fields,
  ) {}

  async request(method: string, params: Fields = {}, options: RequestOptions = {}): Promise<RpcOutcome> {
    switch (method) {
      case "ping":
        return this.request("server/discover", {}, options);
      case "logging/setLevel":
        this.#logLevel = params.level;
        return DONE;
      case "resources/subscribe":
        return this.listen(params.uri, { resourceSubscriptions: [params.uri] });
      case "resources/unsubscribe":
        this.#subscriptions.get(params.uri)?.abort();
        this.#subscriptions.delete(params.uri);
        return DONE;
    }
    const _meta = {
      ...metaOf(params),
      [META.version]: STATELESS_VERSION,
      [META.clientInfo]: CLIENT_INFO,
      [META.capabilities]: options.capabilities ?? this.capabilities,
      [META.logLevel]: options.logLevel ?? this.#logLevel,
    };
    return this.send(method, { ...params, _meta }, options);
  }

  async watchLists({ tools, prompts, resources }: ServerCapabilities): Promise<void> {
    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
    };
    if (Object.values(filter).some(Boolean)) await this.listen("", filter);
  }

  close(): void {
    for (const subscription of this.#subscriptions.values()) subscription.abort();
  }

  /** Resolves once the server has taken or refused the subscription. A stream that ends is opened again. */
  private listen(key: unknown, notifications: Fields): Promise<RpcOutcome> {
    const subscription = new AbortController();
    const { signal } = subscription;
    this.#subscriptions.get(key)?.abort();
    this.#subscriptions.set(key, subscription);
    const follow = async (onAcknowledged: () => void): Promise<RpcOutcome> => {
      while (!signal.aborted) {
        const options = { signal, onAcknowledged, timeoutMs: FOREVER_MS };
        const outcome = await this.request("subscriptions/listen", { notifications }, options).catch(
          () => DONE,
        );
        if ("error" in outcome) return outcome;
        await setTimeout(RELISTEN_MS);
      }
      return DONE;
    };
    return new Promise((resolve) => {
      void Promise.race([follow(() => resolve(DONE)), setTimeout(ACKNOWLEDGE_MS, DONE)]).then(resolve);
    });
  }
}
