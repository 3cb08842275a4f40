// Two copies of one program with one token send the same fingerprint, and nothing in the protocol tells them apart.
// Their requests do show that there is more than one: each copy begins with `server/discover`, counts its own
// request ids upwards, and keeps connections of its own. Wherever that leaves a doubt, no call shares a session.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Peers, Sighting } from "../../protocol/peers.ts";

/** Requests that are sent together may arrive out of order by this many. */
const MAX_SKIPPED = 1000;
const MAX_REMEMBERED_COPIES = 100;
/** A connection to another gateway counts as open for this long after its last request. */
const REMOTE_CONNECTION_MS = 120_000;

export interface Connection {
  readonly destroyed: boolean;
}

/** What is known of the clients that have one fingerprint. */
class Program {
  /** The id of the only copy that runs. Absent while several may. */
  sole?: string;
  /** The request id that the newest copy would send next, and the lower ones that have not arrived yet. */
  #next?: number;
  #skipped: number[] = [];
  /** The ids that earlier copies would send next, should they still run. */
  #awaited: number[] = [];
  #mayHaveCopies = false;
  /** It was first seen in the middle of its count, as after a restart of the gateway, so its copies are unknown. */
  #metMidway = false;
  #connections = new Set<Connection>();
  #remoteUntil = 0;
  #isNew = true;

  /** Whether a request is the first of a new copy, or one that the sole copy may not have sent. */
  judge(id: unknown, isDiscovery: boolean, connection: Connection, isProxied: boolean): Sighting["verdict"] {
    if (this.#isNew) return "first";
    const isCounted = isCount(id);
    const isRepeated = isCounted && id < (this.#next ?? -1) && !this.#skipped.includes(id);
    if (isRepeated || (isDiscovery && id !== this.#next)) return this.isConnected() ? "doubtful" : "first";
    const mayBeAnothers = isCounted
      ? this.#awaited.includes(id) || (this.#metMidway && id !== this.#next)
      : this.#mayHaveCopies;
    // A proxy's connection carries any client's requests.
    return mayBeAnothers && (isProxied || !this.#connections.has(connection)) ? "doubtful" : "same";
  }

  /** `connection` is absent if another gateway got the request. */
  note({ verdict, number, isDiscovery, copy }: Sighting, connection?: Connection): void {
    if (verdict === "first") {
      this.#mayHaveCopies = !this.#isNew || !isDiscovery;
      this.#metMidway = !isDiscovery && number !== undefined && number > 1;
      this.#isNew = false;
    }
    if (verdict === "first" || (verdict === "doubtful" && this.sole)) {
      if (this.#next !== undefined) this.remember(this.#next);
      [this.sole, this.#next, this.#skipped] = [copy, number, []];
    }
    if (number !== undefined) this.count(number);
    if (!connection) this.#remoteUntil = Date.now() + REMOTE_CONNECTION_MS;
    else if (!this.#connections.has(connection)) this.#connections = new Set([...this.open(), connection]);
  }

  private count(number: number): void {
    if (!this.sole) {
      // One of the copies has moved on by one.
      const at = this.#awaited.indexOf(number);
      if (at >= 0) this.#awaited.splice(at, 1);
      this.remember(number + 1);
    }
    const next = this.#next ?? Math.max(0, number - MAX_SKIPPED);
    if (number < next) this.#skipped = this.#skipped.filter((each) => each !== number);
    for (let each = Math.max(next, number - MAX_SKIPPED); each < number; each++) this.#skipped.push(each);
    this.#skipped.splice(0, this.#skipped.length - MAX_SKIPPED);
    this.#next = Math.max(next, number + 1);
  }

  private remember(next: number): void {
    if (this.#awaited.push(next) > MAX_REMEMBERED_COPIES) this.#awaited.shift();
  }

  private open(): Connection[] {
    return [...this.#connections].filter(({ destroyed }) => !destroyed);
  }

  private isConnected(): boolean {
    return this.open().length > 0 || Date.now() < this.#remoteUntil;
  }
}

export interface Request {
  id: unknown;
  method: string;
  connection: Connection;
  isProxied: boolean;
}

/** Follows the stateless clients that do not name themselves, on all gateways. */
export class Copies {
  readonly #programs = new LRUCache<string, Program>({ max: 10_000 });

  constructor(private readonly peers: Pick<Peers, "on" | "tell" | "tellOthers">) {
    peers.on("sighted", (fingerprint, sighting) => this.programOf(fingerprint).note(sighting));
  }

  /** The id of the copy that sent a request, unless several copies may have. */
  senderOf(fingerprint: string, { id, method, connection, isProxied }: Request): string | undefined {
    const program = this.programOf(fingerprint);
    // The official SDK names its streams outside the count, and gives each a connection of its own.
    if (method === "subscriptions/listen" && !isCount(id)) return program.sole;
    const isDiscovery = method === "server/discover";
    const verdict = program.judge(id, isDiscovery, connection, isProxied);
    if (verdict === "first" && program.sole) this.peers.tell("ended", program.sole, null);
    const sighting = {
      verdict,
      isDiscovery,
      number: isCount(id) ? id : undefined,
      copy: verdict === "first" ? randomUUID() : undefined,
    };
    program.note(sighting, connection);
    this.peers.tellOthers("sighted", fingerprint, sighting);
    return program.sole;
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
