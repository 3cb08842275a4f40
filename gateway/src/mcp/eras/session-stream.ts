import type { LoggingLevel } from "@modelcontextprotocol/sdk/types.js";
import { Signer } from "@shoal/service/signing";
import type { FastifyReply } from "fastify";
import type { ClientSession } from "../../protocol/sessions.ts";
import { EventStream } from "../streams/event-stream.ts";
import type { Listener } from "../streams/listeners.ts";
import { type Endpoint, type McpRequest, viewOf } from "./era.ts";

/** The SDK's client reconnects only twice, so its two waits must together outlast a restart. */
const RECONNECT_MS = 3000;
const MAX_BOOKMARK_CHARS = 8000;
/** Clients of earlier revisions fail on an event without data. */
const BOOKMARKS_SINCE = "2025-11-25";

interface Bookmark {
  session: string;
  level?: LoggingLevel;
  subscriptions: string[];
}

/** The `GET` streams of sessions: one for each, on any gateway. */
export class SessionStreams {
  readonly #bookmarks: Signer<Bookmark>;

  constructor(private readonly endpoint: Endpoint) {
    const { hub, listeners } = endpoint;
    this.#bookmarks = new Signer(hub.secret, "bookmark");
    hub.peers.on("preferred", (session) => {
      for (const listener of listeners.of(session)) this.bookmark(listener);
    });
  }

  open(session: ClientSession, request: McpRequest, reply: FastifyReply): void {
    const { hub } = this.endpoint;
    const view = viewOf(hub, request, session);
    const lastEventId = request.headers["last-event-id"]?.toString();
    hub.peers.tell("listening", session.id, null);
    if (lastEventId) this.restore(session.id, lastEventId);
    const stream = new EventStream(reply);
    const listener: Listener = {
      session,
      view,
      stream,
      subscriptions: () => hub.preferences.of(session.id)?.subscriptions ?? new Map(),
      tell: (message) => hub.preferences.wants(session, message) && stream.send(message),
    };
    stream.retryAfter(RECONNECT_MS);
    this.bookmark(listener);
    this.endpoint.listen(listener, reply);
  }

  /** A gateway stores nothing, so the client holds its own preferences, as the id of its last event. */
  private bookmark(listener: Listener): void {
    if (listener.session.protocolVersion < BOOKMARKS_SINCE) return;
    const session = listener.session.id;
    const preferred = this.endpoint.hub.preferences.of(session);
    if (!preferred) return;
    const id = this.#bookmarks.sign({
      session,
      level: preferred.level,
      subscriptions: [...preferred.subscriptions.keys()],
    });
    if (id.length <= MAX_BOOKMARK_CHARS) listener.stream.bookmark(id);
  }

  private restore(session: string, lastEventId: string): void {
    const { peers, preferences } = this.endpoint.hub;
    const bookmark = this.#bookmarks.verify(lastEventId);
    if (bookmark?.session !== session || preferences.of(session)) return;
    if (bookmark.level) peers.tell("preferred", session, { level: bookmark.level });
    for (const subscribe of bookmark.subscriptions) peers.tell("preferred", session, { subscribe });
  }
}
