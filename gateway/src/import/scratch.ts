// An upload is not masked yet, so it lies in a folder that only this user can open, and no longer than its server runs.
import { mkdtemp, readdir, rm, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failure } from "@shoal/contracts";

const SCRATCH_NAME = /^shoal-upload-(\d+)-\w{6}$/;
/** The database may be on the same disk. */
const SPARE_BYTES = 256 * 1024 ** 2;

export const NO_ROOM = failure(
  "unavailable",
  "disk_full",
  "The server's temporary folder has no room for this file. Import it with: shoal import",
);

export async function makeScratch(bytes: number): Promise<string> {
  const { bavail, bsize } = await statfs(tmpdir());
  if (bavail * bsize < bytes + Math.min(bytes, SPARE_BYTES)) throw NO_ROOM;
  return mkdtemp(join(tmpdir(), `shoal-upload-${process.pid}-`));
}

export function removeScratch(scratch: string): Promise<void> {
  return rm(scratch, { recursive: true, force: true });
}

/** For the start of a server: removes what a power cut or a killed container has left. */
export async function removeAbandonedScratch(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const pid = Number(SCRATCH_NAME.exec(name)?.[1]);
    // In a container, each start has the same id. Another user's folder cannot be removed.
    if (pid && (pid === process.pid || !isOwnProcess(pid)))
      await removeScratch(join(tmpdir(), name)).catch(() => {});
  }
}

function isOwnProcess(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
