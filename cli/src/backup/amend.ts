// Brings a backup up to date with what a restore must not undo: erasures, revocations and overwritten events. Events
// are matched by identity and not by position, because after a restore the log and its older backups may hold
// different events at one position.
import type { Amendment, ArchivedEvent } from "@shoal/contracts";
import { EVENT_START, HEADING_START } from "./format.ts";

/** An event's data comes last on its line. Inside a string, these quotes would be escaped. */
const DATA_KEY = ',"data":';

type Envelope = Omit<ArchivedEvent, "data">;

/** A backup's lines, without its trailer, as they are once amended. Amending twice changes nothing more. */
export async function* amended(
  lines: AsyncIterable<string>,
  amendments: readonly Amendment[],
): AsyncGenerator<string> {
  const unseen = new Map<string, LogAmender>();
  for (const { service, space, effect, event } of amendments) {
    const heading = JSON.stringify({ service, space });
    const amender = unseen.get(heading) ?? new LogAmender();
    unseen.set(heading, amender);
    amender.add(effect, event);
  }

  let log: LogAmender | undefined;
  for await (const line of lines) {
    if (line.startsWith(EVENT_START)) {
      yield log?.amend(line) ?? line;
      continue;
    }
    if (log) yield* log.missing();
    log = line.startsWith(HEADING_START) ? unseen.get(line) : undefined;
    unseen.delete(line);
    yield line;
  }
  if (log) yield* log.missing();
  // A space that is newer than the backup must keep its tombstones too.
  for (const [heading, amender] of unseen) {
    const missing = amender.missing();
    if (missing.length > 0) yield* [heading, ...missing];
  }
}

/** Amends one space's log in one service. */
class LogAmender {
  /** By stream, its latest erasure, until the backup turns out to hold it. */
  readonly #erasures = new Map<string, ArchivedEvent>();
  /** Keyed by each event's identity, as is the next map. */
  readonly #additions = new Map<string, ArchivedEvent>();
  readonly #overwrites = new Map<string, ArchivedEvent>();
  #head = 0;

  add(effect: Amendment["effect"], event: ArchivedEvent): void {
    if (effect === "erase") this.#erasures.set(event.stream, event);
    else if (effect === "append") this.#additions.set(identityOf(event), event);
    // One commit may give a stream several events of a type, which only their positions tell apart.
    else this.#overwrites.set(`${event.position} ${identityOf(event)}`, event);
  }

  amend(line: string): string {
    const end = line.indexOf(DATA_KEY);
    const event: Envelope = JSON.parse(`${line.slice(0, end)}}`);
    const identity = identityOf(event);
    this.#head = event.position;
    this.#additions.delete(identity);

    const erasure = this.#erasures.get(event.stream);
    if (erasure && identityOf(erasure) !== identity) return lineOf({ ...event, data: null });
    // What follows the erasure was saved anew.
    this.#erasures.delete(event.stream);

    const overwrite = this.#overwrites.get(`${event.position} ${identity}`);
    return overwrite && line.slice(end + DATA_KEY.length) !== "null}" ? lineOf(overwrite) : line;
  }

  /** The lines to add after the log's last. */
  missing(): string[] {
    return [...this.#erasures.values(), ...this.#additions.values()].map((event, index) =>
      lineOf({ ...event, position: this.#head + index + 1 }),
    );
  }
}

function identityOf({ stream, type, at, traceId }: Envelope): string {
  return `${at} ${traceId} ${type} ${stream}`;
}

function lineOf({ position, at, version, stream, type, actor, traceId, data }: ArchivedEvent): string {
  return JSON.stringify({ position, at, version, stream, type, actor, traceId, data });
}
