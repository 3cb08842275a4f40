import { closeSync, fstatSync, openSync, rmSync, statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";

const RETRY_MS = 20;

/** Returns the way to release the lock, or nothing if it is taken. The kernel holds it, so a crash frees it. */
export function tryLockFile(path: string): (() => void) | undefined {
  // Windows locks no file that is open only for appending.
  const descriptor = openSync(path, "a+", 0o600);
  const release = (): void => closeSync(descriptor);
  // The last holder may have deleted the file after we opened it, and a lock on a deleted file keeps nobody out.
  if (tryLock(descriptor) && statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(descriptor).ino)
    return release;
  release();
  return undefined;
}

/** Waits for the lock, and returns nothing if that takes too long. Releasing it deletes the file. */
export async function waitForLockFile(path: string, timeoutMs: number): Promise<(() => void) | undefined> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; ) {
    const release = tryLockFile(path);
    if (release) {
      return () => {
        rmSync(path, { force: true });
        release();
      };
    }
    await setTimeout(RETRY_MS);
  }
  return undefined;
}
