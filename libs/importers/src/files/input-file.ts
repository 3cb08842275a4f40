import { closeSync, openSync, readSync, statSync } from "node:fs";
import { extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { failure, type ShoalError } from "@shoal/contracts/problem";

export const MEGABYTE = 1024 * 1024;
const CHUNK_BYTES = MEGABYTE;
/** A file may have grown since it was listed. */
const SPARE_CHUNK_BYTES = 4000;
const HEAD_BYTES = 64 * 1024;
const MAX_WHOLE_FILE_BYTES = 256 * MEGABYTE;
// Exports and transcripts pack to between a third and a twentieth of their size.
const MAX_RATIO = 64;
const SPARE_BYTES = 32 * MEGABYTE;
/** zstd's own default limit. */
const MAX_WINDOW_BYTES = 128 * MEGABYTE;
/** Four bytes can stand for a block of 128 KB, so a slice unpacks to at most 32 MB. */
const PACKED_SLICE_BYTES = 1024;

/** A file on disk or in a zip. */
export interface InputFile {
  /** Absolute. It runs through a zip as through a folder. */
  path: string;
  size: number;
  modifiedAt: number;
  /** It changes whenever the content may have. */
  version: string;
  /** It stays through a rename. Only a file on a disk that records times of creation has one. */
  identity?: string;
  /** What it may unpack to. The files in a zip share the zip's. */
  maxUnpackedBytes: number;
  /** How many zips it lies in. */
  depth: number;
  /** It comes from another machine, so this one's folders say nothing about it. */
  isForeign?: boolean;
  /** `onRead` hears what share of the file has been read, from 0 to 1. */
  open(onRead?: (share: number) => void): AsyncIterable<Buffer>;
}

/** A file's `open`, from a way to get its stored bytes. */
export function opener(
  { path, size, maxUnpackedBytes }: Pick<InputFile, "path" | "size" | "maxUnpackedBytes">,
  stored: () => Promise<AsyncIterable<Buffer>>,
): InputFile["open"] {
  async function* counted(onRead?: (share: number) => void): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of await stored()) {
      bytes += chunk.length;
      onRead?.(Math.min(1, bytes / size));
      yield chunk;
    }
  }
  return (onRead) => (/\.zst$/i.test(path) ? unpacked(counted(onRead), maxUnpackedBytes) : counted(onRead));
}

type Stats = { size: number; mtimeMs: number; ctimeMs?: number; ino?: number; birthtimeMs?: number };

export function diskFile(path: string, stats: Stats): InputFile {
  const file = { path, size: stats.size, maxUnpackedBytes: SPARE_BYTES + stats.size * MAX_RATIO };
  const open = opener(file, async () => chunksOf(path, stats.size));
  const identity = stats.birthtimeMs ? identityOf(stats) : undefined;
  const modifiedAt = Math.floor(stats.mtimeMs);
  return { ...file, modifiedAt, version: versionOf(path, stats), identity, depth: 0, open };
}

export function versionOf(path: string, stats: Stats): string {
  // A SQLite database's newest rows are in its write-ahead log.
  const log = path.endsWith(".db") ? statSync(`${path}-wal`, { throwIfNoEntry: false }) : undefined;
  // A program can set a file's time of modification back, but not its time of change.
  return [stats, log].flatMap((each) => (each ? [each.size, each.mtimeMs, each.ctimeMs] : [])).join(" ");
}

/** Tells a file or folder from another that took its name. An inode's number alone is soon used again. */
export function identityOf({ ino, birthtimeMs }: Stats): string {
  return `${ino} ${birthtimeMs}`;
}

/** The first chunk is small, since often only the head is wanted. Reading in this thread costs less than a stream. */
async function* chunksOf(path: string, expectedBytes: number): AsyncGenerator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    for (let total = 0; ; ) {
      const wanted = total === 0 ? HEAD_BYTES : CHUNK_BYTES;
      const chunk = Buffer.allocUnsafe(
        Math.min(wanted, Math.max(expectedBytes - total, 0) + SPARE_CHUNK_BYTES),
      );
      const bytes = readSync(descriptor, chunk);
      if (bytes === 0) return;
      total += bytes;
      yield chunk.subarray(0, bytes);
      // Lets requests to the server go on.
      await setImmediate();
    }
  } finally {
    closeSync(descriptor);
  }
}

/** In lower case, without the dot, and looking past `.zst`. */
export function extensionOf(path: string): string {
  return extname(path.replace(/\.zst$/i, ""))
    .slice(1)
    .toLowerCase();
}

/** Enough of the start to tell what a file is. */
export async function headOf(file: InputFile): Promise<string> {
  let head = "";
  for await (const chunk of file.open()) {
    head += chunk.toString("utf8", 0, HEAD_BYTES);
    if (head.length >= HEAD_BYTES / 4) break;
  }
  return head;
}

/** A table or a note, whole. `onGuess` hears if it is not Unicode, and which encoding it was taken to be in. */
export async function textOf(
  file: InputFile,
  encoding?: string,
  onGuess?: (notice: string) => void,
): Promise<string> {
  if (file.size > MAX_WHOLE_FILE_BYTES)
    throw unreadable(`It is larger than ${MAX_WHOLE_FILE_BYTES / MEGABYTE} MB. Split it.`);
  const { decode } = await import("./decode.ts");
  const text = await decode(await buffer(file.open()), encoding, onGuess);
  return text.replace(/\r\n?/g, "\n").normalize("NFC");
}

/** What is wrong with a file. Whoever catches it adds the file's name. */
export function unreadable(message: string): ShoalError {
  return failure("invalid", "unreadable_file", message);
}

export function unpacksTooLarge(): ShoalError {
  return unreadable(
    `It unpacks to more than ${MAX_RATIO} times its size plus ${SPARE_BYTES / MEGABYTE} MB. Unpack it first.`,
  );
}

async function* unpacked(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  const { Decompress } = await import("fzstd");
  const ready: Buffer[] = [];
  let left = maxBytes;
  const zstd: InstanceType<typeof Decompress> = new Decompress((block) => {
    // fzstd shifts its whole window after each block, and has no option to limit the window's size.
    const window = (zstd as unknown as { s?: { w?: Uint8Array } }).s?.w?.length ?? 0;
    left -= Math.max(block.length, window / MAX_RATIO);
    if (left < 0 || window > MAX_WINDOW_BYTES) throw unpacksTooLarge();
    ready.push(Buffer.from(block));
  });
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PACKED_SLICE_BYTES) {
      zstd.push(chunk.subarray(at, at + PACKED_SLICE_BYTES));
      yield* ready.splice(0);
    }
  }
  zstd.push(new Uint8Array(), true);
  yield* ready;
}
