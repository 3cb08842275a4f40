// The watcher's imports. They run in a process of their own, which ends when there is nothing to do: a process that
// has loaded the readers, or has held a large import, never gives that memory back.
import { hash } from "node:crypto";
import { join, relative, sep } from "node:path";
import type { Client } from "@shoal/contracts/client";
import { type Listing, list, type UnreadablePath } from "@shoal/importers/files/walk";
import { agentFileAt } from "@shoal/importers/notes/agent-files";
import { Vault } from "@shoal/importers/records/markdown/vault";
import { workspaceOf } from "@shoal/importers/records/names";
import type { SourceOptions } from "@shoal/importers/records/sources";
import { type LocalFolder, localFolders } from "@shoal/importers/registry";
import { Report } from "@shoal/importers/report";
import { retireOrphanedNotes } from "../agent-files.ts";
import type { Sent } from "../conversations/sent.ts";
import { importListings } from "../listings.ts";
import { listNamed } from "../mount-points.ts";
import type { ImportOptions } from "../options.ts";
import { importConfigOf } from "../saved-rules.ts";
import { DiskIndex } from "./disk-index.ts";
import type { Versions } from "./folder-changes.ts";

/** Of the threads that were sent last. Any other is sent whole when it next grows. */
const THREADS_REMEMBERED = 200;

/** What every import is told. */
export interface Assignment {
  options: ImportOptions;
  sent: Sent;
  /** The files that have vanished since the last import. */
  gone: string[];
  /** Where the vaults' indexes lie. */
  indexes: string;
}

export interface JobResult {
  warnings: string[];
  /** What to print, if anything was stored. */
  summary?: string;
  sent: Sent;
  /** Why it did not finish. What it sent until then still counts. */
  trouble?: string;
}

export const jobs = {
  async settings(
    _call: Client,
    { config: file }: Pick<ImportOptions, "config">,
  ): Promise<{ rules: string; notice?: string; localFolders: LocalFolder[] }> {
    const { config, notice } = await importConfigOf(file);
    return { rules: JSON.stringify(config), notice, localFolders: localFolders() };
  },

  transcripts(
    call: Client,
    job: Assignment & { changed: { root: string; paths: string[]; faults: UnreadablePath[] }[] },
  ): Promise<JobResult> {
    const listings = job.changed.map(({ root, paths, faults }) => ({ ...listingOf(root, paths), faults }));
    return run(call, job, listings);
  },

  /** A source deletes what it lacks, so those of the `others` that share a workspace with the roots are read too. */
  async whole(
    call: Client,
    job: Assignment & { roots: string[]; others: string[] },
  ): Promise<JobResult & { vaults: Map<string, Versions>; holdsNotes: boolean }> {
    const workspaceFor = (root: string): string => job.options.workspace ?? workspaceOf(root);
    const workspaces = new Set(job.roots.map(workspaceFor));
    const sharing = job.others.filter((root) => workspaces.has(workspaceFor(root)));
    const read: string[] = [];
    const listings = await listNamed([...job.roots, ...sharing]);
    const outcome = await run(call, job, listings, {
      onVault(root, index) {
        DiskIndex.create(indexFolder(job, root), index);
        read.push(root);
      },
    });
    // Changes count from the files that were read. The watcher's own listing is older, and may lack one of them.
    const vaults = listings
      .filter(({ root, folders }) => read.includes(root) && folders?.length)
      .map(({ root, files }) => [root, new Map(files.map(({ path, version }) => [path, version]))] as const);
    return { ...outcome, vaults: new Map(vaults), holdsNotes: read.length > 0 };
  },

  async notes(
    call: Client,
    job: Assignment & { root: string; paths: string[] },
  ): Promise<JobResult & { isOutdated: boolean }> {
    const { root, paths, gone, options } = job;
    const index = new DiskIndex(indexFolder(job, root));
    const known = new Vault(options, index);
    for (const path of gone) known.remove(relative(root, path).replaceAll(sep, "/").normalize("NFC"));
    const outcome = await run(call, job, [listingOf(root, paths)], { known });
    index.save();
    return { ...outcome, isOutdated: known.isOutdated };
  },
};

export type Jobs = typeof jobs;
export type RunJob = <Name extends keyof Jobs>(
  name: Name,
  job: Parameters<Jobs[Name]>[1],
) => Promise<Awaited<ReturnType<Jobs[Name]>>>;

async function run(
  call: Client,
  { options, sent, gone }: Assignment,
  listings: Listing[],
  following?: SourceOptions["following"],
): Promise<JobResult> {
  const report = new Report();
  let trouble: string | undefined;
  try {
    if (gone.some(agentFileAt)) await retireOrphanedNotes(call);
    await importListings(listings, call, report, { ...options, sent, following });
  } catch (error) {
    trouble = (error as Error).message;
  }
  const summary = options.json ? JSON.stringify(report) : String(report);
  return {
    trouble,
    warnings: report.warnings,
    summary: report.added + report.updated + report.deleted > 0 ? summary : undefined,
    sent: new Map([...sent].slice(-THREADS_REMEMBERED)),
  };
}

function listingOf(root: string, paths: readonly string[]): Listing {
  return { root, files: paths.flatMap((path) => list(path).files), faults: [] };
}

function indexFolder({ indexes }: Assignment, root: string): string {
  return join(indexes, hash("sha256", root).slice(0, 16));
}
