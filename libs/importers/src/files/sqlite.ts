// Reads the database of a program that may be running. Node 20 has no SQLite, so this is its WebAssembly build,
// on a file system of one read-only file: the database as of the last commit in its write-ahead log. Nothing is
// copied, written or locked, and only the pages that a query needs are read.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import type { Database, Sqlite3Static } from "@sqlite.org/sqlite-wasm";
import { unreadable } from "./input-file.ts";

const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const MAX_ATTEMPTS = 5;

export type Row = Record<string, unknown>;

export function isSqlite(head: string): boolean {
  return head.startsWith("SQLite format 3\0");
}

export class SqliteFile {
  private open?: { snapshot: Snapshot; database: Database };

  private constructor(
    private readonly path: string,
    private readonly engine: Engine,
  ) {}

  static async at(path: string): Promise<SqliteFile> {
    engine ??= startEngine();
    return new SqliteFile(path, await engine);
  }

  /** A checkpoint by the database's owner moves pages under the reader, so the query then runs again. */
  rows(sql: string, ...values: string[]): Row[] {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      this.open ??= this.engine.open(new Snapshot(this.path));
      const { snapshot, database } = this.open;
      try {
        const rows = database.selectObjects(sql, values.length > 0 ? values : undefined);
        if (snapshot.isIntact()) return rows;
      } catch (error) {
        if (snapshot.isIntact()) throw unreadable(`Its database cannot be read: ${(error as Error).message}`);
      }
      this.close();
    }
    throw new Error("Its database kept changing while it was read. Try again.");
  }

  close(): void {
    this.open?.database.close();
    this.open?.snapshot.close();
    this.open = undefined;
  }
}

class Snapshot {
  readonly size: number;
  private readonly descriptor: number;
  private readonly modifiedAt: number;
  private readonly log: Log;

  constructor(path: string) {
    this.descriptor = openSync(path, "r");
    const { size, mtimeMs } = fstatSync(this.descriptor);
    this.modifiedAt = mtimeMs;
    this.log = committedPages(logOf(path));
    this.size = this.log.size ?? size;
  }

  /** SQLite never reads across a page's end. */
  read(target: Uint8Array, offset: number): void {
    const { pages, pageBytes } = this.log;
    const page = pages.get(Math.floor(offset / pageBytes) + 1);
    if (page) target.set(page.subarray(offset % pageBytes, (offset % pageBytes) + target.length));
    else target.fill(0, readSync(this.descriptor, target, 0, target.length, offset));
    // These two bytes say that there is a write-ahead log, which SQLite would then look for.
    if (offset === 0) target.fill(1, 18, 20);
  }

  isIntact(): boolean {
    return fstatSync(this.descriptor).mtimeMs === this.modifiedAt;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

function logOf(path: string): Buffer {
  try {
    return readFileSync(`${path}-wal`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return Buffer.alloc(0);
    throw error;
  }
}

interface Log {
  pageBytes: number;
  pages: Map<number, Buffer>;
  /** Of the database after the last commit. */
  size?: number;
}

/** The log ends at the first frame with another salt or a wrong checksum: sqlite.org/fileformat2.html#walformat */
function committedPages(wal: Buffer): Log {
  const log: Log = { pageBytes: wal.length < WAL_HEADER_BYTES ? 0 : wal.readUInt32BE(8), pages: new Map() };
  if (log.pageBytes < 512 || log.pageBytes % 8 !== 0) return log;
  const view = new DataView(wal.buffer, wal.byteOffset, wal.length);
  const isLittleEndian = (wal.readUInt32BE(0) & 1) === 0;
  let [first, second] = [0, 0];
  function sum(from: number, bytes: number): void {
    for (let at = from; at < from + bytes; at += 8) {
      first = (first + view.getUint32(at, isLittleEndian) + second) >>> 0;
      second = (second + view.getUint32(at + 4, isLittleEndian) + first) >>> 0;
    }
  }

  sum(0, 24);
  const uncommitted: [number, Buffer][] = [];
  const frameBytes = FRAME_HEADER_BYTES + log.pageBytes;
  for (let at = WAL_HEADER_BYTES; at + frameBytes <= wal.length; at += frameBytes) {
    sum(at, 8);
    sum(at + FRAME_HEADER_BYTES, log.pageBytes);
    const hasSalt = view.getBigUint64(at + 8) === view.getBigUint64(16);
    if (!hasSalt || first !== view.getUint32(at + 16) || second !== view.getUint32(at + 20)) break;
    uncommitted.push([view.getUint32(at), wal.subarray(at + FRAME_HEADER_BYTES, at + frameBytes)]);
    const pageCount = view.getUint32(at + 4);
    if (pageCount === 0) continue;
    for (const [number, page] of uncommitted.splice(0)) log.pages.set(number, page);
    log.size = pageCount * log.pageBytes;
  }
  return log;
}

interface Engine {
  open(snapshot: Snapshot): { snapshot: Snapshot; database: Database };
}

let engine: Promise<Engine> | undefined;

async function startEngine(): Promise<Engine> {
  const { default: start } = await import("@sqlite.org/sqlite-wasm");
  const { capi, wasm, vfs, oo1 }: Sqlite3Static = await start();
  const files = new Map<number, Snapshot>();
  let opening: Snapshot;

  const io = new capi.sqlite3_io_methods();
  const system = new capi.sqlite3_vfs();
  Object.assign(io, { $iVersion: 1 });
  Object.assign(system, { $iVersion: 1, $szOsFile: 8, $mxPathname: 64 });
  const ioMethods = {
    xRead(file: number, target: number, bytes: number, offset: bigint) {
      files.get(file)?.read(wasm.heap8u().subarray(target, target + bytes), Number(offset));
      return 0;
    },
    xFileSize(file: number, target: number) {
      wasm.poke(target, files.get(file)?.size ?? 0, "i64");
      return 0;
    },
    xClose(file: number) {
      files.delete(file);
      return 0;
    },
    xFileControl: () => capi.SQLITE_NOTFOUND,
    // An immutable file needs neither locks nor a journal.
    xDeviceCharacteristics: () => capi.SQLITE_IOCAP_IMMUTABLE,
  };
  const systemMethods = {
    xOpen(_system: number, _name: number, file: number) {
      files.set(file, opening);
      wasm.pokePtr(file, io.pointer);
      return 0;
    },
    xFullPathname(_system: number, name: number, bytes: number, target: number) {
      wasm.cstrncpy(target, name, bytes);
      return 0;
    },
  };
  vfs.installVfs({
    io: { struct: io, methods: ioMethods as never },
    vfs: { struct: system, methods: systemMethods as never, name: "snapshot" },
  });
  return {
    open(snapshot) {
      opening = snapshot;
      return { snapshot, database: new oo1.DB({ filename: "snapshot", flags: "r", vfs: "snapshot" }) };
    },
  };
}
