import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { type Amendment, failure, type ServiceName, ShoalError } from "@shoal/contracts";
import split from "split2";
import { amended } from "./amend.ts";
import {
  type BackupHeader,
  EVENT_START,
  event,
  FORMAT_VERSION,
  type Heading,
  header,
  heading,
  type TrailPage,
  trailer,
  trailPage,
} from "./format.ts";

const MAX_LINE_CHARS = 32 * 1024 * 1024;
/** Packed, even this many three-byte characters fit in one request. */
const PAGE_CHARS = 900_000;
const PAGE_EVENTS = 4000;
/** Chunks are large, because zlib handles each on another thread, and the hand-over has a cost. */
const CHUNK_BYTES = 512 * 1024;

export interface Summary extends BackupHeader {
  events: number;
  /** The newest version of each event type in the file. */
  types: Map<ServiceName, Map<string, number>>;
}

/** Reads a whole backup, and refuses it unless every byte is as it was written and every log is complete. */
export async function checkBackup(file: string, amendments: readonly Amendment[] = []): Promise<Summary> {
  try {
    return await summarise(amended(linesOf(file), amendments));
  } catch (error) {
    if (error instanceof ShoalError || (error instanceof Error && "syscall" in error)) throw error;
    throw failure(
      "invalid",
      "damaged_backup",
      `${file} is damaged, or is not a Shoal backup. Nothing was changed.`,
    );
  }
}

async function summarise(lines: AsyncIterable<string>): Promise<Summary> {
  let summary: Summary | undefined;
  let log: { versions: Map<string, number>; head: number } | undefined;
  for await (const line of lines) {
    const value: object = JSON.parse(line);
    if (!summary) summary = { ...checkedHeader(value), events: 0, types: new Map() };
    else if ("service" in value) {
      const { service } = heading.parse(value);
      log = { versions: summary.types.get(service) ?? new Map(), head: 0 };
      summary.types.set(service, log.versions);
    } else if (log && "position" in value) {
      const { type, version, position } = event.parse(value);
      if (position !== ++log.head) throw new Error("a gap in a log");
      log.versions.set(type, Math.max(version, log.versions.get(type) ?? 0));
      summary.events++;
    } else trailPage.parse(value);
  }
  if (!summary) throw new Error("no header");
  return summary;
}

function checkedHeader(value: object): BackupHeader {
  const { version } = header.pick({ format: true, version: true }).parse(value);
  if (version <= FORMAT_VERSION) return header.parse(value);
  throw failure(
    "conflict",
    "newer_data",
    `This backup has format ${version}, from a newer Shoal. Upgrade Shoal.`,
  );
}

/** The events of a backup that was checked, in runs of one space's log, and then its audit trail. */
export async function* pagesOf(
  file: string,
  amendments: readonly Amendment[] = [],
): AsyncGenerator<(Heading & { lines: string }) | TrailPage> {
  let section: Heading | undefined;
  let [lines, count] = ["", 0];
  for await (const line of amended(linesOf(file), amendments)) {
    const isEvent = line.startsWith(EVENT_START);
    if (section && lines && (!isEvent || count === PAGE_EVENTS || lines.length + line.length > PAGE_CHARS)) {
      yield { ...section, lines };
      [lines, count] = ["", 0];
    }
    if (isEvent) [lines, count] = [`${lines}${line}\n`, count + 1];
    else if (line.startsWith('{"tallies"')) yield JSON.parse(line);
    else section = heading.safeParse(JSON.parse(line)).data;
  }
  if (section && lines) yield { ...section, lines };
}

/** Every line but the trailer. It throws at the end unless the trailer vouches for them. */
export async function* linesOf(file: string): AsyncGenerator<string> {
  // An error in any stage ends the last one, and so reaches the reader.
  const lines: AsyncIterable<string> = pipeline(
    createReadStream(file, { highWaterMark: CHUNK_BYTES }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    split({ maxLength: MAX_LINE_CHARS }),
    () => {},
  );
  const hash = createHash("sha256");
  let sealed = false;
  for await (const line of lines) {
    if (sealed) throw new Error("lines after the trailer");
    if (line.startsWith('{"sha256"')) {
      sealed = trailer.parse(JSON.parse(line)).sha256 === hash.digest("hex");
      if (!sealed) throw new Error("wrong checksum");
    } else {
      hash.update(line).update("\n");
      yield line;
    }
  }
  if (!sealed) throw new Error("no trailer");
}
