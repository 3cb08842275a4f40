import type { Client } from "@shoal/contracts/client";
import type { Listing } from "@shoal/importers/files/walk";
import type { Report } from "@shoal/importers/report";
import type { Sent } from "./conversations/sent.ts";
import type { Destination } from "./destination.ts";
import type { ImportSettings } from "./importer.ts";
import { Ledger } from "./ledger.ts";
import type { ImportOptions } from "./options.ts";
import { KnownRepositories } from "./repositories.ts";
import { importConfigOf } from "./saved-rules.ts";
import { stateFile } from "./state.ts";

interface RunOptions extends Partial<ImportOptions>, Pick<ImportSettings, "only" | "following"> {
  sent?: Sent;
  /** In a dry run, it takes the server's place. */
  counter?: Destination;
  onProgress?(share: number): void;
}

/** One import, under the config's rules: what the command, the watcher and the hook share. */
export async function importListings(
  listings: Listing[],
  call: Client,
  report: Report,
  options: RunOptions,
): Promise<void> {
  const { config, notice } = await importConfigOf(options.config);
  if (notice) report.warn(notice);
  const repositories = new KnownRepositories(stateFile("repositories"));
  // With --type, even a file of conversations is read as a table.
  const ledger = options.type || options.counter ? undefined : new Ledger(call, repositories, config);
  const files = listings.flatMap((listing) => listing.files);
  await ledger?.check(files);

  // Loading the readers takes longer than all the rest of an import that finds nothing new.
  const isAllKnown =
    !options.following?.known &&
    listings.every(({ faults }) => faults.length === 0) &&
    files.every((file) => ledger?.covers(file));
  if (isAllKnown) for (const file of files) ledger?.replay(file, report);
  else {
    const [{ Importer }, { toServer }, { rulesOf }] = await Promise.all([
      import("./importer.ts"),
      import("./destination.ts"),
      import("./rules.ts"),
    ]);
    const destination = options.counter ?? toServer(call, report, options);
    const settings = { ...options, rules: rulesOf(config), repositories, ledger, report, destination };
    await new Importer(settings).run(listings, options.onProgress);
  }
  if (options.counter) return;
  await repositories.save();
  await ledger?.save();
  if (isAllKnown && !options.local) return;
  const { mayHaveOrphans, retireOrphanedNotes } = await import("./agent-files.ts");
  if (mayHaveOrphans(listings, options.local)) report.deleted += await retireOrphanedNotes(call, listings);
}
