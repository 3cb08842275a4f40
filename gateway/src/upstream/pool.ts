import type { Bus } from "@shoal/bus";
import { failure } from "@shoal/contracts";
import type { RpcOutcome } from "../protocol/json-rpc.ts";
import type { ClientSession } from "../protocol/sessions.ts";
import { isFault } from "./faults.ts";
import { askHolder, serveAsHolder } from "./forwarding.ts";
import type { Mount } from "./mount.ts";
import { type Downstream, type Relayed, type SessionHost, UpstreamSession } from "./session.ts";

const DEFAULT_MAX_SESSIONS = 32;

/** The sessions that this gateway holds with one server, by client session. */
export class SessionPool {
  readonly sessions = new Map<string, UpstreamSession>();
  /** The open sessions, and the ended ones whose child process has not exited yet. */
  readonly #alive = new Set<UpstreamSession>();
  #retired = false;

  constructor(
    readonly mount: Mount,
    private readonly host: SessionHost & { bus: Bus },
  ) {}

  /** Uses the client's session, on whichever gateway it is; if there is none, one opens here. */
  async relay(request: Relayed, downstream: Downstream): Promise<RpcOutcome> {
    const elsewhere = this.held(request.session)
      ? undefined
      : await askHolder(this.host.bus, request, downstream);
    return elsewhere ?? this.call(request, downstream);
  }

  /** Lets the calls in flight finish. */
  async retire(): Promise<void> {
    this.#retired = true;
    for (const session of this.#alive) session.retire();
    const gone = [...this.#alive].map((session) => session.ended.then(() => session.close()));
    await Promise.all([this.mount.stop(), ...gone]);
  }

  async close(): Promise<void> {
    await Promise.all([this.retire(), ...[...this.#alive].map((session) => session.close())]);
  }

  private async call(request: Relayed, downstream: Downstream): Promise<RpcOutcome> {
    try {
      return await this.sessionFor(request.session).call(request, downstream);
    } catch (error) {
      if (!isFault(error, "upstream_expired")) throw error;
      return this.sessionFor(request.session).call(request, downstream);
    }
  }

  private held({ id }: ClientSession): UpstreamSession | undefined {
    const session = this.sessions.get(id);
    return session?.isEnded ? undefined : session;
  }

  private sessionFor(client: ClientSession): UpstreamSession {
    return this.held(client) ?? this.open(client);
  }

  private open(client: ClientSession): UpstreamSession {
    const { mount, host } = this;
    if (this.#retired)
      throw failure(
        "unavailable",
        "upstream_failed",
        `The server ${mount.name} is being stopped. Try again.`,
      );
    if (mount.isBackingOff)
      throw failure("unavailable", "upstream_failed", `${mount.downReason} Shoal is restarting it.`);
    this.makeRoom();
    const session = new UpstreamSession(mount, client, host);
    const stopServing = serveAsHolder(
      host.bus,
      { server: mount.name, session: client },
      (request, downstream) => this.call(request, downstream),
    );
    this.sessions.set(client.id, session);
    this.#alive.add(session);
    void session.ended.then(async () => {
      if (this.sessions.get(client.id) === session) this.sessions.delete(client.id);
      stopServing();
      await session.close();
      this.#alive.delete(session);
    });
    return session;
  }

  /** Few clients end their sessions, so at the cap the one that has been idle longest is closed. */
  private makeRoom(): void {
    const { name, config } = this.mount;
    const open = [...this.sessions.values()].filter(({ isEnded }) => !isEnded);
    if (open.length < (config.maxSessions ?? DEFAULT_MAX_SESSIONS)) return;
    const [oldest] = open.filter(({ isIdle }) => isIdle).sort((a, b) => a.lastUsedAt - b.lastUsedAt);
    if (!oldest) {
      const message = `All ${open.length} sessions with the server ${name} are in use. Try again shortly, or raise its maxSessions.`;
      throw failure("busy", "upstream_busy", message);
    }
    void oldest.close();
  }
}
