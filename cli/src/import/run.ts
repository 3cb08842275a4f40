import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Client } from "@shoal/contracts/client";
import { failure } from "@shoal/contracts/problem";
import type { Listing } from "@shoal/importers/files/walk";
import { Report } from "@shoal/importers/report";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { columns } from "../terminal/columns.ts";
import { print, printable } from "../terminal/output.ts";
import type { Destination, SourceCounts } from "./destination.ts";
import { importListings } from "./listings.ts";
import { listNamed } from "./mount-points.ts";
import { checkOptions, type ImportOptions } from "./options.ts";
import { progressBar } from "./progress.ts";

export async function runImport(paths: string[], options: ImportOptions): Promise<void> {
  if (options.unwatch) return (await import("./watch/followed.ts")).unfollow(paths);
  const missing = paths.find((path) => !statSync(path, { throwIfNoEntry: false }));
  if (missing !== undefined)
    throw failure("not_found", "no_such_file", `There is no file or folder ${missing}.`);
  await checkOptions(options);
  const roots = paths.map((path) => resolve(path));
  if (options.watch) return (await import("./watch/watch.ts")).watch(roots, options);

  const registry = options.local ? await import("@shoal/importers/registry") : undefined;
  const named = await listNamed(roots, options.dryRun);
  const listings = [...named, ...(registry?.listLocal() ?? [])];
  const report = new Report();
  const counter = options.dryRun ? (await import("./destination.ts")).dryRun(report) : undefined;
  await importOnce(listings, counter, report, options);

  const found = counter?.counts();
  if (found)
    print({ found, skipped: report.skipped, warnings: report.warnings }, options, () => describe(found));
  else print(report, options, String);
  if ((found?.length ?? report.added + report.updated + report.unchanged) === 0)
    throw nothingIn(listings, report, paths.length);
  if (report.failed) throw failure("invalid", "partly_imported", "A file could not be imported: see above.");
}

async function importOnce(
  listings: Listing[],
  counter: Destination | undefined,
  report: Report,
  options: ImportOptions,
): Promise<void> {
  const bytes = listings.flatMap(({ files }) => files).reduce((sum, { size }) => sum + size, 0);
  const progress = progressBar(bytes, report);
  try {
    await importListings(listings, lazyClient(options), report, {
      ...options,
      counter,
      onProgress: progress.show,
    });
  } catch (error) {
    if (report.added + report.updated > 0)
      report.warn(`Stopped after ${report} Run the same command again to import the rest.`);
    throw error;
  } finally {
    progress.clear();
    for (const warning of report.warnings) console.error(printable(warning));
  }
}

/** A file that holds nothing should not start a server. */
function lazyClient(options: ClientOptions): Client {
  let client: Promise<Client> | undefined;
  return async (...call) => {
    client ??= connect(options);
    return (await client)(...call);
  };
}

function nothingIn(listings: Listing[], report: Report, named: number): Error {
  const roots = listings
    .slice(0, named)
    .map(({ root }) => root)
    .join(", ");
  const why =
    report.skipped > 0
      ? "all that was found was skipped, for the reasons above"
      : named
        ? `there is no conversation, note or export in ${roots}. A table needs --type`
        : "there is no transcript where the coding clients keep them. If yours are elsewhere, name their folder";
  return failure("invalid", "nothing_imported", `Nothing to import: ${why}.`);
}

function describe(found: SourceCounts[]): string {
  if (found.length === 0) return "";
  const rows = found.map(({ source, repo, workspace, conversations, messages, notes, records }) => [
    source,
    repo ?? workspace ?? "-",
    ...[conversations, messages, notes, records].map((count) => count || "-"),
  ]);
  const headings = ["source", "repo or workspace", "conversations", "messages", "notes", "records"];
  return `${columns(headings, rows)}\nA dry run: nothing was imported.`;
}
