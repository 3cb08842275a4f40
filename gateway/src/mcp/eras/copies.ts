// Two copies of one program with one token send the same fingerprint, and nothing in the protocol tells them apart.
// Their requests do show that there is more than one: each copy begins with `server/discover`, counts its own
// request ids upwards, and keeps connections of its own. Wherever that leaves a doubt, no call shares a session.
// A program that falls back to a session needs none of this: see fingerprint-claims.ts.
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { LRUCache } from "lru-cache";
import type { Peers, Sighting } from "../../protocol/peers.ts";

/** Requests that are sent together may arrive out of order by this many. */
const MAX_SKIPPED = 1000;
const MAX_REMEMBERED_COPIES = 100;
/** A connection to another gateway counts as open for this long after its last request. */
const REMOTE_CONNECTION_MS = 120_000;
/** HTTP clients keep an idle connection for longer, so a copy that hangs up within this time has most likely exited. */
const EXIT_MS = 30_000;
/** Any other silent copy is expected back for this long. */
const EXPECTED_MS = 60 * 60_000;

interface Connection {
  closedAt?: number;
}

interface EarlierCopy {
  /** The request id that it would send next. */
  next: number;
  expectedUntil: number;
}

/** What is known of the clients that have one fingerprint. */
class Program {
  /** The id of the only copy that runs. Absent while several may. */
  sole?: string;
  /** The request id that the newest copy would send next, and the lower ones that have not arrived yet. */
  #next?: number;
  #skipped: number[] = [];
  #earlier: EarlierCopy[] = [];
  #mayHaveCopies = false;
  /** It was first seen in the middle of its count, as after a restart of the gateway, so its copies are unknown. */
  #metMidway = false;
  #connections = new Set<Connection>();
  /** The connection of the last `subscriptions/listen`, which lasts as long as its copy listens. */
  stream?: Connection;
  /** The newest copy has used a connection twice, so it does not hang up after each request. */
  #keepsConnections = false;
  #heardAt = 0;
  #remoteUntil = 0;
  #isNew = true;

  /** Whether a request is the first of a new copy, or one that the sole copy may not have sent. */
  judge(id: unknown, isDiscovery: boolean, connection: Connection, isProxied: boolean): Sighting["verdict"] {
    if (this.#isNew) return "first";
    const isCounted = isCount(id);
    const isRepeated = isCounted && id < (this.#next ?? -1) && !this.#skipped.includes(id);
    if (isRepeated || (isDiscovery && id !== this.#next)) return this.isConnected() ? "doubtful" : "first";
    const mayBeAnothers = isCounted
      ? this.mayContinueEarlier(id) || (this.#metMidway && id !== this.#next)
      : this.#mayHaveCopies;
    // A proxy's connection carries any client's requests.
    return mayBeAnothers && (isProxied || !this.#connections.has(connection)) ? "doubtful" : "same";
  }

  /** `connection` is absent if another gateway got the request. */
  note({ verdict, number, isDiscovery, copy }: Sighting, connection?: Connection, isProxied = false): void {
    if (verdict === "first") {
      this.#mayHaveCopies = !this.#isNew || !isDiscovery;
      this.#metMidway = !isDiscovery && number !== undefined && number > 1;
      this.#isNew = false;
    }
    if (verdict === "first" || (verdict === "doubtful" && this.sole)) {
      if (this.#next !== undefined)
        this.remember(this.#next, this.hasExited() ? 0 : this.#heardAt + EXPECTED_MS);
      [this.sole, this.#next, this.#skipped] = [copy, number, []];
      [this.#keepsConnections, this.stream] = [false, undefined];
    }
    if (number !== undefined) this.count(number);
    this.#heardAt = Date.now();
    if (!connection) this.#remoteUntil = this.#heardAt + REMOTE_CONNECTION_MS;
    else if (this.#connections.has(connection)) this.#keepsConnections = !isProxied;
    else this.#connections = new Set([...this.open(), connection]);
  }

  /** A new run of a program passes the request id at which the last run stopped, so that id alone proves nothing. */
  private mayContinueEarlier(id: number): boolean {
    const isAhead = id > (this.#next ?? 0);
    return this.#earlier.some(
      ({ next, expectedUntil }) => next === id && (isAhead || Date.now() < expectedUntil),
    );
  }

  private hasExited(): boolean {
    if (this.isConnected()) return false;
    if (this.stream) return this.stream.closedAt !== undefined;
    const closedAt = Math.max(...[...this.#connections].map(({ closedAt = 0 }) => closedAt));
    return this.#keepsConnections && closedAt - this.#heardAt < EXIT_MS;
  }

  private count(number: number): void {
    if (!this.sole) {
      // One of the copies has moved on by one.
      const at = this.#earlier.findIndex(({ next }) => next === number);
      if (at >= 0) this.#earlier.splice(at, 1);
      this.remember(number + 1, Date.now() + EXPECTED_MS);
    }
    const next = this.#next ?? Math.max(0, number - MAX_SKIPPED);
    if (number < next) this.#skipped = this.#skipped.filter((each) => each !== number);
    for (let each = Math.max(next, number - MAX_SKIPPED); each < number; each++) this.#skipped.push(each);
    this.#skipped.splice(0, this.#skipped.length - MAX_SKIPPED);
    this.#next = Math.max(next, number + 1);
  }

  private remember(next: number, expectedUntil: number): void {
    if (this.#earlier.push({ next, expectedUntil }) > MAX_REMEMBERED_COPIES) this.#earlier.shift();
  }

  private open(): Connection[] {
    return [...this.#connections].filter(({ closedAt }) => closedAt === undefined);
  }

  private isConnected(): boolean {
    return this.open().length > 0 || Date.now() < this.#remoteUntil;
  }
}

interface Request {
  id: unknown;
  method: string;
  socket: Socket;
  isProxied: boolean;
}

/** Follows the stateless clients that do not name themselves, on all gateways. */
export class CopyTracker {
  readonly #programs = new LRUCache<string, Program>({ max: 10_000 });
  readonly #connections = new WeakMap<Socket, Connection>();

  constructor(private readonly peers: Pick<Peers, "on" | "tell" | "tellOthers">) {
    peers.on("sighted", (fingerprint, sighting) => this.programOf(fingerprint).note(sighting));
  }

  /** The id of the copy that sent a request, unless several copies may have. */
  senderOf(fingerprint: string, { id, method, socket, isProxied }: Request): string | undefined {
    const program = this.programOf(fingerprint);
    const connection = this.connectionOf(socket);
    // The official SDKs name their streams outside the count, and give each a connection of its own.
    if (method === "subscriptions/listen" && !isCount(id)) {
      program.stream = connection;
      return program.sole;
    }
    const isDiscovery = method === "server/discover";
    const verdict = program.judge(id, isDiscovery, connection, isProxied);
    if (verdict === "first" && program.sole) this.peers.tell("ended", program.sole, null);
    const sighting = {
      verdict,
      isDiscovery,
      number: isCount(id) ? id : undefined,
      copy: verdict === "first" ? randomUUID() : undefined,
    };
    program.note(sighting, connection, isProxied);
    this.peers.tellOthers("sighted", fingerprint, sighting);
    return program.sole;
  }

  private connectionOf(socket: Socket): Connection {
    const known = this.#connections.get(socket);
    if (known) return known;
    const connection: Connection = {};
    const noteClose = (): void => {
      connection.closedAt = Date.now();
    };
    if (socket.destroyed) noteClose();
    else socket.once("close", noteClose);
    this.#connections.set(socket, connection);
    return connection;
  }

  private programOf(fingerprint: string): Program {
    const known = this.#programs.get(fingerprint);
    if (known) return known;
    const program = new Program();
    this.#programs.set(fingerprint, program);
    return program;
  }
}

function isCount(id: unknown): id is number {
  return Number.isSafeInteger(id) && (id as number) >= 0;
}
