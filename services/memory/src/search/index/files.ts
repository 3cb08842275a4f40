import { hash } from "node:crypto";
import { type FileHandle, mkdir, open, readdir, rm } from "node:fs/promises";
import { endianness } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import { replaceFileByStream } from "@shoal/config/replace-file";
import { VERSION } from "@shoal/contracts";
import { z } from "zod";
import type { Snapshot } from "./search-index.ts";

/** Raise it with any change to what an index holds, or to how text becomes terms. */
const FORMAT = 6;
/** Which characters make up a word depends on the Unicode tables of the Node that runs. */
const WRITER = `shoal-index ${FORMAT} ${VERSION} ${process.versions.unicode} ${endianness()}`;
const MAX_HEADER_BYTES = 16_384;
/** Other work runs between two chunks. */
const CHUNK_BYTES = 4 * 2 ** 20;
const CHECKSUM_BYTES = 4;
const WORD_BYTES = Uint32Array.BYTES_PER_ELEMENT;

/** Which log a snapshot is of, and how much of it. */
export interface LogMark {
  position: number;
  /** Tells the event at that position from any other log's. */
  lastEvent: string;
}

const size = z.number().int().min(0);
const header = z.object({
  writer: z.literal(WRITER),
  space: z.string(),
  position: size,
  lastEvent: z.string(),
  jsonBytes: size,
  arrayLengths: z.array(size),
});

/**
 * The snapshots in a folder, a file for each space: a line of JSON that describes the rest, the snapshot's JSON and
 * arrays, and a CRC-32 of all that. A file that is not exactly what this version wrote for the space counts as absent.
 */
export class IndexFiles {
  constructor(private readonly folder: string) {}

  async write(space: string, mark: LogMark, { json, arrays }: Snapshot): Promise<void> {
    const state = Buffer.from(json);
    const sizes = { jsonBytes: state.length, arrayLengths: arrays.map(({ length }) => length) };
    const line = Buffer.from(`${JSON.stringify({ writer: WRITER, space, ...mark, ...sizes })}\n`);
    function* content(): Generator<Uint8Array> {
      let checksum = 0;
      for (const chunk of [line, state, ...arrays].flatMap(chunksOf)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      yield new Uint8Array(Uint32Array.of(checksum).buffer);
    }
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFileByStream(this.pathOf(space), (sink) => pipeline(content(), sink));
  }

  /** Reads only the first line, so the rest may still be damaged. */
  markOf(space: string): Promise<LogMark | undefined> {
    return this.withFile(space, async (_file, described) => described);
  }

  read(space: string): Promise<Snapshot | undefined> {
    return this.withFile(space, async (file, { jsonBytes, arrayLengths }, line) => {
      const state = Buffer.alloc(jsonBytes);
      // Each has room to grow, which takes no memory until it is written.
      const arrays = arrayLengths.map((length) => new Uint32Array(2 * length).subarray(0, length));
      const stored = new Uint32Array(1);
      let [checksum, position] = [crc32(line), line.length];
      for (const chunk of [state, ...arrays].flatMap(chunksOf)) {
        position += (await file.read(chunk, 0, chunk.length, position)).bytesRead;
        checksum = crc32(chunk, checksum);
      }
      await file.read(new Uint8Array(stored.buffer), 0, CHECKSUM_BYTES, position);
      return stored[0] === checksum ? { json: state.toString(), arrays } : undefined;
    });
  }

  async remove(space: string): Promise<void> {
    await rm(this.pathOf(space), { force: true, recursive: true });
  }

  /** Also removes the draft that a crash may have left, so call it only while nothing is being written. */
  async removeAllBut(spaces: readonly string[]): Promise<void> {
    const kept = new Set(spaces.map((space) => this.pathOf(space)));
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (const name of await readdir(this.folder)) {
      const path = join(this.folder, name);
      if (!kept.has(path)) await rm(path, { force: true, recursive: true });
    }
  }

  private async withFile<Result>(
    space: string,
    use: (file: FileHandle, described: z.output<typeof header>, line: Buffer) => Promise<Result>,
  ): Promise<Result | undefined> {
    let file: FileHandle | undefined;
    try {
      file = await open(this.pathOf(space));
      const { buffer } = await file.read(Buffer.alloc(MAX_HEADER_BYTES), 0, MAX_HEADER_BYTES, 0);
      const line = buffer.subarray(0, buffer.indexOf("\n") + 1);
      const described = header.parse(JSON.parse(line.toString()));
      const arrayBytes = described.arrayLengths.reduce((sum, length) => sum + length * WORD_BYTES, 0);
      const isWhole =
        (await file.stat()).size === line.length + described.jsonBytes + arrayBytes + CHECKSUM_BYTES;
      return isWhole && described.space === space ? await use(file, described, line) : undefined;
    } catch {
      // Whatever is wrong with the file, the log has all that it held.
      return undefined;
    } finally {
      await file?.close();
    }
  }

  /** By a digest, since some file systems ignore the case of names. */
  private pathOf(space: string): string {
    return join(this.folder, `${hash("sha256", space).slice(0, 32)}.index`);
  }
}

function chunksOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array[] {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  return Array.from({ length: Math.ceil(byteLength / CHUNK_BYTES) }, (_, at) =>
    bytes.subarray(at * CHUNK_BYTES, (at + 1) * CHUNK_BYTES),
  );
}
