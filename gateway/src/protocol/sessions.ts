import { randomUUID } from "node:crypto";
import type { LoggingLevel } from "@modelcontextprotocol/sdk/types.js";
import { type Caller, failure } from "@shoal/contracts";
import { isObject } from "@shoal/contracts/json";
import { Signer } from "@shoal/service/signing";
import { LRUCache } from "lru-cache";
import type { Fields } from "./json-rpc.ts";

/** What a server may ask of a client, each with the options that a client may declare. */
const CLIENT_FEATURES = {
  roots: ["listChanged"],
  sampling: ["context", "tools"],
  elicitation: ["form", "url"],
};

const APPS_EXTENSION = "io.modelcontextprotocol/ui";
export const APPS = { [APPS_EXTENSION]: { mimeTypes: ["text/html;profile=mcp-app"] } };

/** Who a request comes from. A stateless client has no session, so its adapter makes one of these for each request. */
export interface ClientSession {
  id: string;
  space: string;
  tokenId: string;
  protocolVersion: string;
  /** Which of the server-to-client features the client declared. */
  capabilities: Record<string, Fields>;
  stateless?: {
    /** The least that this request wants. Without a level it wants no logs. */
    logLevel?: LoggingLevel;
    /** What the client says of itself, which copies of one program have in common. */
    fingerprint: string;
    /** `id` may stand for several such copies. */
    isAmbiguous?: boolean;
    /** `id` stands for one call, with which its session with a server ends. */
    isOneCall?: boolean;
  };
}

/** A session lives in its signed id alone, so any gateway serves it, also after a restart. */
export class Sessions {
  readonly #signer: Signer<ClientSession>;
  readonly #verified = new LRUCache<string, ClientSession>({ max: 10_000 });
  readonly #ended = new LRUCache<string, true>({ max: 10_000 });

  constructor(secret: string) {
    this.#signer = new Signer(secret, "session");
  }

  open({ space, tokenId }: Caller, protocolVersion: string, declared: unknown): string {
    const capabilities = knownFeatures(isObject(declared) ? declared : {});
    return this.#signer.sign({ id: randomUUID(), space, tokenId, protocolVersion, capabilities });
  }

  end(id: string): void {
    this.#ended.set(id, true);
  }

  resume(caller: Caller, header: unknown): ClientSession {
    if (typeof header !== "string") {
      throw failure(
        "invalid",
        "missing_session",
        "Send initialize first, then its Mcp-Session-Id header with each request.",
      );
    }
    const session = this.#verified.get(header) ?? this.#signer.verify(header);
    if (
      session?.tokenId !== caller.tokenId ||
      session.space !== caller.space ||
      this.#ended.has(session.id)
    ) {
      throw failure(
        "not_found",
        "unknown_session",
        "This Mcp-Session-Id has ended, or is not valid for this token. Send initialize again.",
      );
    }
    this.#verified.set(header, session);
    return session;
  }
}

/** Only known names are kept, so that a session id stays short whatever a client declares. */
export function knownFeatures(declared: Fields): ClientSession["capabilities"] {
  const features = Object.entries(CLIENT_FEATURES).flatMap(([feature, options]) => {
    const given = declared[feature];
    if (!isObject(given)) return [];
    const kept = options.filter((option) => given[option]);
    return [[feature, Object.fromEntries(kept.map((option) => [option, given[option] === true || {}]))]];
  });
  const rendersApps = isObject(declared.extensions) && APPS_EXTENSION in declared.extensions;
  return Object.fromEntries(rendersApps ? [...features, ["extensions", APPS]] : features);
}
