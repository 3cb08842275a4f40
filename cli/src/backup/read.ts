import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { failure, type ServiceName, ShoalError } from "@shoal/contracts";
import split from "split2";
import {
  event,
  FORMAT_VERSION,
  type Header,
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
/** Each chunk is a trip to another thread. */
const CHUNK_BYTES = 512 * 1024;

export interface Summary extends Header {
  events: number;
  /** The newest version of each event type in the file. */
  types: Map<ServiceName, Map<string, number>>;
}

/** Reads a whole backup, and refuses it unless every byte is as it was written. */
export async function checkBackup(file: string): Promise<Summary> {
  try {
    return await summarise(linesOf(file));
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
  const hash = createHash("sha256");
  let summary: Summary | undefined;
  let versions: Map<string, number> | undefined;
  let sealed = false;
  for await (const line of lines) {
    const value: object = JSON.parse(line);
    if (sealed) throw new Error("lines after the trailer");
    if (!summary) summary = { ...checkedHeader(value), events: 0, types: new Map() };
    else if ("service" in value) {
      const { service } = heading.parse(value);
      versions = summary.types.get(service) ?? new Map();
      summary.types.set(service, versions);
    } else if (versions && "position" in value) {
      const { type, version } = event.parse(value);
      versions.set(type, Math.max(version, versions.get(type) ?? 0));
      summary.events++;
    } else if ("tallies" in value) trailPage.parse(value);
    else if (trailer.parse(value).sha256 === hash.copy().digest("hex")) sealed = true;
    else throw new Error("wrong checksum");
    hash.update(`${line}\n`);
  }
  if (!summary || !sealed) throw new Error("no trailer");
  return summary;
}

function checkedHeader(value: object): Header {
  const { version } = header.pick({ format: true, version: true }).parse(value);
  if (version <= FORMAT_VERSION) return header.parse(value);
  throw failure(
    "conflict",
    "newer_data",
    `This backup has format ${version}, from a newer Shoal. Upgrade Shoal.`,
  );
}

/** The events of a backup that was checked, in runs of one space's log, and then its audit trail. */
export async function* pagesOf(file: string): AsyncGenerator<(Heading & { lines: string }) | TrailPage> {
  let section: Heading | undefined;
  let [lines, count] = ["", 0];
  for await (const line of linesOf(file)) {
    const isEvent = line.startsWith('{"position"');
    if (section && lines && (!isEvent || count === PAGE_EVENTS || lines.length + line.length > PAGE_CHARS)) {
      yield { ...section, lines };
      [lines, count] = ["", 0];
    }
    if (isEvent) [lines, count] = [`${lines}${line}\n`, count + 1];
    else if (line.startsWith('{"tallies"')) yield JSON.parse(line);
    else section = heading.safeParse(JSON.parse(line)).data;
  }
}

function linesOf(file: string): AsyncIterable<string> {
  // An error in any stage ends the last one, and so reaches the reader.
  return pipeline(
    createReadStream(file, { highWaterMark: CHUNK_BYTES }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    split({ maxLength: MAX_LINE_CHARS }),
    () => {},
  );
}
