// While a drive is away, its mount point is an empty folder, and its notes look deleted. But that is another folder
// than the one that held them, whereas a folder that was emptied is still the same.
import { sep } from "node:path";
import { type Listing, list } from "@shoal/importers/files/walk";
import { readStateFile, stateFile, writeStateFile } from "./state.ts";

const AWAY =
  "It is empty, and is not the folder that held files at the last import, so its drive may be away. If its files are gone for good, remove it.";

/** Lists the paths that the user named. Such a folder is a fault there, which keeps the import from deleting. */
export async function listNamed(roots: readonly string[], isDryRun = false): Promise<Listing[]> {
  const listings = roots.map((root) => list(root));
  const known = readStateFile<Record<string, string>>(stateFile("folders"));
  const walked = listings.filter(({ folders }) => folders?.length);
  const isWalked = (folder: string): boolean => walked.some(({ root }) => folder.startsWith(root + sep));
  const kept = new Map(Object.entries(known).filter(([folder]) => !isWalked(folder)));
  for (const { folders = [], faults } of walked)
    for (const { path, identity, isEmpty } of folders.slice(1)) {
      const isAway = isEmpty && (known[path] ?? identity) !== identity;
      if (isAway) faults.push({ path, fault: AWAY });
      if (isAway || !isEmpty) kept.set(path, isAway ? known[path] : identity);
    }
  if (walked.length > 0 && !isDryRun) await writeStateFile(stateFile("folders"), Object.fromEntries(kept));
  return listings;
}
