import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Entry } from "yauzl";
import { type InputFile, opener, unpacksTooLarge, unreadable } from "./input-file.ts";
import { isClutter } from "./walk.ts";

const MAX_DEPTH = 3;

export function isZip(head: string): boolean {
  return head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06");
}

/** Gives `use` the files in a zip, which can be read until it is done. */
export async function withZip(zip: InputFile, use: (files: InputFile[]) => Promise<void>): Promise<void> {
  if (zip.depth >= MAX_DEPTH) throw unreadable(`It lies in ${MAX_DEPTH} other zips. Unpack it first.`);
  if (zip.depth === 0) return withZipAt(zip.path, zip, use);
  // A zip's index is at its end, so one inside another cannot be read as it streams by.
  const scratch = await mkdtemp(join(tmpdir(), "shoal-import-"));
  const removeScratch = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  try {
    const copy = join(scratch, "inner.zip");
    await pipeline(zip.open(), createWriteStream(copy));
    await withZipAt(copy, zip, async (files) => {
      // Once open it needs no name, and so an interrupted import leaves no copy. Windows may refuse.
      await removeScratch().catch(() => {});
      await use(files);
    });
  } finally {
    await removeScratch();
  }
}

async function withZipAt(
  place: string,
  zip: InputFile,
  use: (files: InputFile[]) => Promise<void>,
): Promise<void> {
  const { default: yauzl } = await import("yauzl");
  const archive = await yauzl.openPromise(place, { autoClose: false, decodeStrings: false }).catch(() => {
    throw unreadable("The zip is damaged or incomplete. Download it again.");
  });
  try {
    const entries: Entry[] = [];
    for await (const entry of archive.eachEntry()) entries.push(entry);
    // yauzl refuses an entry that is larger than it says.
    const total = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
    if (total > zip.maxUnpackedBytes) throw unpacksTooLarge();
    const files: InputFile[] = [];
    for (const entry of entries) {
      // Many tools write UTF-8 names without saying so. A name is only a label: nothing is written under it.
      const steps = entry.fileNameRaw.toString().split(/[/\\]/);
      if (steps.at(-1) === "" || steps.some(isClutter)) continue;
      const path = join(zip.path, ...steps.filter((step) => step !== ".."));
      const file = {
        path,
        size: entry.uncompressedSize,
        modifiedAt: entry.getLastModDate().getTime(),
        version: `${entry.uncompressedSize} ${entry.crc32}`,
        maxUnpackedBytes: (zip.maxUnpackedBytes * entry.uncompressedSize) / (total || 1),
      };
      const open = opener(file, async () => {
        if (entry.isEncrypted()) throw unreadable("It has a password. Unpack the zip first.");
        return archive.openReadStreamPromise(entry);
      });
      files.push({ ...file, depth: zip.depth + 1, isForeign: zip.isForeign, open });
    }
    await use(files.sort((a, b) => (a.path < b.path ? -1 : 1)));
  } finally {
    archive.close();
  }
}
