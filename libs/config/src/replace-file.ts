// write-file-atomic makes a temporary file, syncs it, renames it, and removes it after a fault. We fill that file in the
// library's hook, because its own write takes no stream, and does not notice when a full disk cuts it short.
import { createWriteStream, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Writable } from "node:stream";
import writeFileAtomic from "write-file-atomic";
import { syncFolder } from "./sync.ts";

const BUSY = { attempts: 50, pauseMs: 20 };

/** Atomic: a reader, or a start after a crash, finds the old content or the new, and never a mix. */
export function replaceFile(path: string, content: string | Buffer, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (let attempt = 1; ; attempt++) {
    try {
      writeFileAtomic.sync(path, "", {
        mode,
        tmpfileCreated: (temporary) => writeFileSync(temporary, content),
      });
      break;
    } catch (error) {
      if (attempt === BUSY.attempts || !isHeldOpen(error)) throw namingTheFile(path, error);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, BUSY.pauseMs);
    }
  }
  syncFolder(dirname(realpathSync(path)));
}

/** For content too large to hold in memory. `check` reads what was written. If it or `fill` fails, the old file stays. */
export async function replaceFileByStream(
  path: string,
  fill: (sink: Writable) => Promise<void>,
  check?: (temporary: string) => Promise<unknown>,
): Promise<void> {
  // A device or a pipe must be written to, and not replaced.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) return fill(createWriteStream(path));
  async function tmpfileCreated(temporary: string): Promise<void> {
    await fill(createWriteStream(temporary));
    await check?.(temporary);
  }
  await writeFileAtomic(path, "", { mode: 0o600, tmpfileCreated }).catch((error) => {
    throw namingTheFile(path, error);
  });
  syncFolder(dirname(realpathSync(path)));
}

/** Windows does not rename over a file while a reader or a virus scanner has it open. */
function isHeldOpen(error: unknown): boolean {
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  return process.platform === "win32" && syscall === "rename" && ["EPERM", "EACCES", "EBUSY"].includes(code);
}

/** Makes an error name the user's file, and not the temporary one beside it. */
function namingTheFile(path: string, error: unknown): unknown {
  const failed = error as NodeJS.ErrnoException;
  if (failed.path?.startsWith(path)) failed.path = path;
  return error;
}
