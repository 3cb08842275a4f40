import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statfsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Duplex } from "node:stream";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { syncFolder, syncTree } from "@shoal/config/sync";
import { failure } from "@shoal/contracts/problem";
import type { PgliteSpec } from "./pglite.ts";

const WORKER_FILE = new URL("../../../../dist/pglite-worker.mjs", import.meta.url);
const EMPTY_DATABASE = new URL("../../../../dist/database/empty.tgz", import.meta.url);

/**
 * Of the pinned PGlite. A data directory opens only under the major version that made it. So whoever raises this
 * keeps the last PGlite of the old one as a dependency named `pglite-postgres-N`, for `major-upgrade.ts`.
 */
export const POSTGRES_MAJOR = 19;
const PGLITE = "@electric-sql/pglite";

/** With less free than this, a start that fails is put down to the disk. */
const LOW_DISK_BYTES = 64 * 2 ** 20;

export interface Engine {
  folder: string;
  /** PGlite's one session, as a socket that a Postgres driver can use. */
  socket: Duplex;
  stop(): Promise<void>;
}

export async function startEngine(folder: string, onCrash: (error: Error) => void): Promise<Engine> {
  if (!existsSync(folder)) await initialise(folder);
  const packageName = pgliteFor(folder);
  // What a crash left of a sort. A Postgres server clears it at its start, and PGlite does not.
  rmSync(join(folder, "base", "pgsql_tmp"), { recursive: true, force: true });
  const worker = await startWorker({ folder, packageName });
  const socket = new Duplex({
    read() {},
    write(chunk: Buffer, _encoding, done) {
      const request = new Uint8Array(chunk);
      worker.postMessage(request, [request.buffer]);
      done();
    },
    final(done) {
      this.push(null);
      done();
    },
  });
  worker.on("message", (reply: Uint8Array) => socket.push(reply));
  worker.on("error", onCrash);
  worker.on("exit", (code) => code === 0 || onCrash(halted()));
  return { folder, socket, stop: () => stopWorker(worker) };
}

/** The major version of the Postgres that made a data directory. */
export function majorOf(folder: string): number {
  // Without these files PGlite would make a new database over the old one, or halt without a word.
  for (const name of ["PG_VERSION", "global/pg_control"]) {
    const size = statSync(join(folder, name), { throwIfNoEntry: false })?.size;
    if (!size) throw damaged(folder, `its file ${name} is ${size === 0 ? "empty" : "missing"}`);
  }
  const major = Number(readFileSync(join(folder, "PG_VERSION"), "utf8"));
  if (!Number.isInteger(major)) throw damaged(folder, "its file PG_VERSION holds no version");
  return major;
}

function damaged(folder: string, cause: string): Error {
  return failure("internal", "damaged_store", `The database in ${folder} is damaged: ${cause}.`);
}

function pgliteFor(folder: string): string {
  const major = majorOf(folder);
  if (major === POSTGRES_MAJOR) return PGLITE;
  const name = `pglite-postgres-${major}`;
  try {
    createRequire(WORKER_FILE).resolve(name);
    return name;
  } catch {
    const remedy =
      major > POSTGRES_MAJOR
        ? "Upgrade Shoal."
        : "Run shoal backup with the Shoal that made it, and shoal restore into a new data folder.";
    const message = `${folder} was made by Postgres ${major}, and this Shoal embeds ${POSTGRES_MAJOR}. ${remedy}`;
    throw failure("conflict", "other_postgres_version", message);
  }
}

/** A data directory that is being made or deleted. */
export const stagingOf = (folder: string): string => `${folder}.draft`;
/** The old data directory, during the two renames that end a major upgrade. */
export const supersededOf = (folder: string): string => `${folder}.superseded`;

/** Takes back a major upgrade that was killed before its last rename, and clears up after one that got past it. */
export function settleUpgrade(folder: string): void {
  const [staging, superseded] = [stagingOf(folder), supersededOf(folder)];
  rmSync(staging, { recursive: true, force: true });
  if (!existsSync(superseded)) return;
  const isUpgraded = existsSync(folder);
  if (isUpgraded && majorOf(folder) <= majorOf(superseded)) {
    const message = `An upgrade was cut off, and an older Shoal has since made a new ${folder}. Your data is in ${superseded}. Move ${folder} aside, and start again.`;
    throw failure("conflict", "other_postgres_version", message);
  }
  // Renamed before it is deleted, so that half of it is never taken for the database.
  renameSync(superseded, isUpgraded ? staging : folder);
  syncFolder(dirname(folder));
  rmSync(staging, { recursive: true, force: true });
}

/** A half-made database never opens again, so it is made aside and appears in one rename. */
async function initialise(folder: string): Promise<void> {
  const staging = stagingOf(folder);
  await makeEmptyDatabase(staging);
  syncTree(staging);
  renameSync(staging, folder);
  syncFolder(dirname(folder));
}

/** Replaces whatever is at `folder`. */
export async function makeEmptyDatabase(folder: string): Promise<void> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { extract } = await import("tar");
  // Without `strict`, tar silently skips a file that a full disk has no room for.
  extract({
    file: fileURLToPath(EMPTY_DATABASE),
    cwd: folder,
    sync: true,
    strict: true,
    preserveOwner: false,
  });
}

async function startWorker(spec: PgliteSpec): Promise<Worker> {
  const { folder } = spec;
  const worker = new Worker(WORKER_FILE, { workerData: spec, execArgv: [] });
  // Postgres fails by exiting or by throwing, and in neither case does PGlite pass on its error message.
  const [ready] = await Promise.race([once(worker, "message"), once(worker, "exit")]).catch((error) => {
    if (error.code?.startsWith("ERR_") || error.code === "MODULE_NOT_FOUND") throw error;
    return [];
  });
  if (ready === "ready") return worker;
  await worker.terminate();
  const { bavail, bsize } = statfsSync(dirname(folder));
  if (bavail * bsize < LOW_DISK_BYTES) throw halted();
  throw damaged(folder, "Postgres cannot start on it, though the disk has room");
}

function halted(): Error {
  return failure(
    "unavailable",
    "database_halted",
    "The embedded database halted. If the disk is full, free some space and start again: that loses no acknowledged write.",
  );
}

async function stopWorker(worker: Worker): Promise<void> {
  worker.postMessage("close");
  await once(worker, "exit");
}
