// What keeps a client that sends requests and never reads the replies from filling the server's memory.
import type { ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyInstance, FastifyRequest } from "fastify";

const MAX_PIPELINED_REQUESTS = 1000;
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;
/** A smaller reply goes straight into the kernel's buffer for its socket. */
const MIN_COUNTED_BYTES = 16 * 1024;

declare module "fastify" {
  interface FastifyReply {
    /** Tells the limit how much of a hijacked reply waits to be read. Other replies are counted as they are sent. */
    countUnread(bytes: number): void;
  }
}

/**
 * Answers a connection's requests one at a time. Node would start all pipelined requests at once, and keep their
 * replies until the client has read the earlier ones.
 */
export function serializePipelines(app: FastifyInstance): void {
  const waiting = new WeakMap<Socket, number>();
  app.addHook("onRequest", ({ socket }, { raw: response }, done) => {
    // Node gives a response its socket once the one before it has been written out.
    if (response.socket) return done();
    const count = (change: number): number => {
      waiting.set(socket, (waiting.get(socket) ?? 0) + change);
      return waiting.get(socket) ?? 0;
    };
    if (count(1) > MAX_PIPELINED_REQUESTS) socket.destroy();
    response.once("socket", () => {
      count(-1);
      // Node is still handing the socket over, and would finish twice a response that is sent from here.
      process.nextTick(done);
    });
  });
}

/** Caps the bytes that wait to be read by each space, over all its connections. */
export function limitUnreadReplies(app: FastifyInstance, spaceOf: (request: FastifyRequest) => string): void {
  const backlogs = new Map<string, Backlog>();
  app.decorateReply("countUnread", function (bytes: number) {
    const space = spaceOf(this.request);
    const backlog = backlogs.get(space) ?? new Backlog(MAX_UNREAD_BYTES);
    backlogs.set(space, backlog);
    backlog.count(this.raw, bytes);
  });
  app.addHook("onSend", (_request, reply, payload, done) => {
    const isWhole = typeof payload === "string" || Buffer.isBuffer(payload);
    if (isWhole && payload.length >= MIN_COUNTED_BYTES) reply.countUnread(Buffer.byteLength(payload));
    done();
  });
}

/** One space's unread replies. Past the limit, those that have waited longest lose their connection. */
class Backlog {
  readonly #bytes = new Map<ServerResponse, number>();
  #total = 0;

  constructor(private readonly maxBytes: number) {}

  count(response: ServerResponse, bytes: number): void {
    if (response.destroyed) return;
    const before = this.#bytes.get(response);
    if (before === undefined) {
      const release = (): void => {
        response.off("drain", release).off("close", release);
        this.remove(response);
      };
      response.on("drain", release).on("close", release);
    }
    this.#bytes.set(response, bytes);
    this.#total += bytes - (before ?? 0);
    for (const oldest of this.#bytes.keys()) {
      if (this.#total <= this.maxBytes) break;
      this.remove(oldest);
      oldest.destroy();
    }
  }

  private remove(response: ServerResponse): void {
    this.#total -= this.#bytes.get(response) ?? 0;
    this.#bytes.delete(response);
  }
}
