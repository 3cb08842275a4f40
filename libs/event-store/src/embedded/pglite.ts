// PGlite as Shoal runs it: durable, and small in memory.
import { constants, fsyncSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import type { PGlite } from "@electric-sql/pglite";
import type { NodeFS } from "@electric-sql/pglite/nodefs";
import { syncFile, syncFolder } from "@shoal/config/sync";

const SETTINGS = {
  // The default, mmap, is filled with zeros in WebAssembly, which makes the whole page cache resident from the start.
  // This way a page takes memory once it is used: a small store costs little, and a large one gets all of the cache.
  shared_memory_type: "sysv",
  shared_buffers: "128MB",
  fsync: "on",
  // The default, fdatasync, is a stub in this build.
  wal_sync_method: "fsync",
  // Filling a new segment with zeros would hold up every caller.
  wal_init_zero: "off",
  // A segment that is kept for reuse keeps its content, erased text included.
  wal_recycle: "off",
  max_wal_size: "128MB",
  // Nothing analyses in the background, and callers wait while we do.
  default_statistics_target: "25",
  gin_pending_list_limit: "256",
  random_page_cost: "1.1",
  work_mem: "16MB",
};

const WRITABLE = constants.O_WRONLY | constants.O_RDWR;

export interface PgliteSpec {
  folder: string;
  /** The package that holds the folder's major version of Postgres. */
  packageName: string;
}

export async function openPglite({ folder, packageName }: PgliteSpec): Promise<PGlite> {
  const [main, files, { pg_trgm }] = await Promise.all([
    import(packageName) as Promise<{ PGlite: typeof PGlite }>,
    import(`${packageName}/nodefs`) as Promise<{ NodeFS: typeof NodeFS }>,
    import(`${packageName}/contrib/pg_trgm`),
  ]);

  class LightPglite extends main.PGlite {
    /** PGlite's first statement. What it would read serves only PGlite's own parser of replies, which we do not use. */
    override async _initArrayTypes(): Promise<void> {
      keepParserUnoptimised(this.Module as unknown as Emscripten);
    }
  }

  const pglite = new LightPglite({
    fs: durableFiles(new files.NodeFS(folder)),
    extensions: { pg_trgm },
    startParams: [
      ...main.PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
      ...Object.entries(SETTINGS).flatMap(([name, value]) => ["-c", `${name}=${value}`]),
    ],
  });
  await pglite.waitReady;
  return pglite;
}

interface Emscripten {
  FS: { isDir(mode: number): boolean };
  NODEFS: {
    realPath(node: unknown): string;
    stream_ops: { fsync?(stream: { nfd: number; flags: number; node: { mode: number } }): number };
  };
  stringToNewUTF8(text: string): number;
  _raw_parser(text: number, mode: number): number;
}

/** Stock PGlite never syncs a file, so a power cut would lose acknowledged writes. */
function durableFiles(files: NodeFS): NodeFS {
  const init = files.init.bind(files);
  files.init = async (...args) => {
    const initialised = await init(...args);
    initialised.emscriptenOpts.preRun?.push((module) => {
      const { FS, NODEFS } = module as unknown as Emscripten;
      NODEFS.stream_ops.fsync = ({ nfd, flags, node }) => {
        if (FS.isDir(node.mode)) syncFolder(NODEFS.realPath(node));
        // After a crash, Postgres syncs each file through a handle that only reads, which Windows refuses.
        else if (process.platform === "win32" && (flags & WRITABLE) === 0) syncFile(NODEFS.realPath(node));
        else fsyncSync(nfd);
        return 0;
      };
    });
    // Postgres aborts when it cannot write its WAL. PGlite would swallow that, and spin for ever.
    Object.assign(initialised.emscriptenOpts, { onAbort: () => process.exit(1) });
    return initialised;
  };
  return files;
}

/**
 * Postgres's SQL grammar is one function with thousands of branches, which Node 24 needs 600 MB to optimise
 * (nodejs/node#63421), though parsing is a small part of any statement. V8 compiles a WebAssembly function at its first
 * call and decides then whether it may ever be optimised, so that call is made here, on an empty text.
 */
function keepParserUnoptimised(postgres: Emscripten): void {
  // Up to Node 22, V8 has another optimiser, which does it in 10 MB.
  if (Number.parseInt(process.versions.node, 10) <= 22) return;
  const text = postgres.stringToNewUTF8("");
  // The flag names the only function that may be optimised. Number 0 is an import, which has no code.
  setFlagsFromString("--wasm-tier-up-filter=0");
  postgres._raw_parser(text, 0);
  setFlagsFromString("--wasm-tier-up-filter=-1");
}
