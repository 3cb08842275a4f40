import { createHash, randomInt } from "node:crypto";
import { statSync, utimesSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { replaceFileByStream } from "@shoal/config/replace-file";
import { type Amendment, type LogSource, type ServiceName, VERSION } from "@shoal/contracts";
import { amended } from "./amend.ts";
import { type BackupHeader, FORMAT, FORMAT_VERSION, type Heading } from "./format.ts";
import { checkBackup, linesOf } from "./read.ts";

/** Chunks are large, because zlib handles each on another thread, and the hand-over has a cost. */
const CHUNK_CHARS = 256 * 1024;

export type Sources = readonly (readonly [ServiceName, LogSource])[];

/** Writes every log and the audit trail to `file`, which appears whole or not at all. Returns the number of events. */
export async function writeBackup(file: string, sources: Sources): Promise<number> {
  let events = 0;

  async function* content(): AsyncGenerator<string> {
    const createdAt = new Date().toISOString();
    yield line({
      format: FORMAT,
      version: FORMAT_VERSION,
      id: randomInt(2 ** 31),
      shoal: VERSION,
      createdAt,
    } satisfies BackupHeader);
    // The swarm is backed up first, so that every write which its log credits to an agent is in the other logs'
    // backups too.
    const swarmFirst = sources.toSorted(([a], [b]) => Number(b === "swarm") - Number(a === "swarm"));
    for (const [service, source] of swarmFirst) {
      for (const { space } of await source.positions()) {
        yield line({ service, space } satisfies Heading);
        let page = { lines: "", position: 0, head: Infinity };
        // Up to the head of the last page, not of the first: an erasure made meanwhile must be in the file.
        while (page.position < page.head) {
          page = await source.page(space, page.position);
          yield page.lines;
        }
        events += page.position;
      }
    }
    for (const [, source] of sources) yield* sideRowsOf(source);
  }

  await writeChecked(file, content());
  return events;
}

/** Replaces a backup by its amended self. It keeps its time, by which backups fall due. */
export async function rewriteBackup(
  file: string,
  amendments: readonly Amendment[],
  signal: AbortSignal,
): Promise<void> {
  async function* content(): AsyncGenerator<string> {
    let chunk = "";
    for await (const text of amended(linesOf(file), amendments)) {
      chunk += `${text}\n`;
      if (chunk.length < CHUNK_CHARS) continue;
      signal.throwIfAborted();
      yield chunk;
      chunk = "";
    }
    yield chunk;
  }
  const { atime, mtime } = statSync(file);
  await writeChecked(file, content(), (temporary) => utimesSync(temporary, atime, mtime));
}

/** The file gets its name only once it has been read back as a restore would read it. */
function writeChecked(
  file: string,
  content: AsyncIterable<string>,
  finish?: (temporary: string) => void,
): Promise<void> {
  return replaceFileByStream(
    file,
    (sink) => pipeline(withTrailer(content), createGzip({ level: 3, chunkSize: CHUNK_CHARS }), sink),
    async (temporary) => {
      await checkBackup(temporary);
      finish?.(temporary);
    },
  );
}

async function* sideRowsOf({ sideTables }: LogSource): AsyncGenerator<string> {
  for (const [name, readAfter] of Object.entries(sideTables)) {
    let rows = await readAfter("");
    for (let last = rows.at(-1); last; last = rows.at(-1)) {
      yield line({ [name]: rows });
      rows = await readAfter(last.id);
    }
  }
}

async function* withTrailer(lines: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const text of lines) {
    hash.update(text);
    yield text;
  }
  yield line({ sha256: hash.digest("hex") });
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
