import { closeSync, fsyncSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** Forces a folder's entries to disk. Windows cannot sync a folder, and NTFS journals its entries anyway. */
export function syncFolder(path: string): void {
  if (process.platform !== "win32") sync(openSync(path, "r"));
}

/** Forces a folder and all that is in it to disk. */
export function syncTree(path: string): void {
  for (const entry of readdirSync(path, { withFileTypes: true }))
    (entry.isDirectory() ? syncTree : syncFile)(join(path, entry.name));
  syncFolder(path);
}

/** Windows syncs only a file that is open for writing. */
export function syncFile(path: string): void {
  sync(openSync(path, "r+"));
}

function sync(descriptor: number): void {
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
