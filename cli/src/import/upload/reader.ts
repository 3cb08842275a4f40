// The entry point of the process that imports one upload. Its argument is the upload's temporary folder.
import { rmSync } from "node:fs";
import { dirname, sep } from "node:path";
import { hasScope } from "@shoal/contracts/caller";
import type { Client } from "@shoal/contracts/client";
import { failure, type Problem, refuse, ShoalError } from "@shoal/contracts/problem";
import type { ImportProgress } from "@shoal/contracts/upload";
import { list } from "@shoal/importers/files/walk";
import { agentFileAt } from "@shoal/importers/notes/agent-files";
import { workspaceOf } from "@shoal/importers/records/names";
import { Report } from "@shoal/importers/report";
import { toServer } from "../destination.ts";
import { Importer } from "../importer.ts";
import { checkOptions } from "../options.ts";
import { type CheckoutClues, KnownRepositories, type Repository } from "../repositories.ts";
import { rulesOf } from "../rules.ts";
import { stateFile } from "../state.ts";
import type { FromReader, ToReader, UploadJob } from "./messages.ts";

const PROGRESS_MS = 200;

/** For anyone but the owner: the folders that a transcript names are not looked for on the server's disk. */
class ForeignRepositories extends KnownRepositories {
  override of({ folder }: CheckoutClues): Repository {
    return { name: folder, aliases: [], remotes: [], suspects: [] };
  }

  override namesAround(): string[] {
    return [];
  }
}

const waiting = new Map<number, { resolve(output: never): void; reject(error: Error): void }>();
let calls = 0;

const call: Client = (name, input) =>
  new Promise((resolve, reject) => {
    waiting.set(++calls, { resolve, reject });
    send({ id: calls, name, input });
  });

function send(message: FromReader, onSent?: () => void): void {
  process.send?.(message, undefined, undefined, () => onSent?.());
}

async function importFile(
  job: UploadJob,
  report: Report,
  onProgress: (share: number) => void,
): Promise<void> {
  const { path, options, caller, config } = job;
  await checkOptions(options);
  const isOwner = hasScope(caller, "owner");
  const listing = list(path);
  for (const file of listing.files) file.isForeign = !isOwner;
  await new Importer({
    ...options,
    // An agent's instructions would become notes that follow a temporary file. In a workspace they are a record.
    workspace: options.workspace ?? (agentFileAt(path) && workspaceOf(path)),
    rules: rulesOf(config),
    repositories: isOwner ? new KnownRepositories(stateFile("repositories")) : new ForeignRepositories(),
    report,
    destination: toServer(call, report, {}),
  }).run([listing], onProgress);

  if (report.added + report.updated + report.unchanged === 0) {
    const why = report.skipped > 0 ? "" : " It holds no conversation, note or export. A table needs a type.";
    throw failure("invalid", "nothing_imported", `Nothing was imported.${why}`);
  }
  if (report.failed) throw failure("invalid", "partly_imported", "Only a part could be imported.");
}

function problemOf(error: Error): Problem {
  return error instanceof ShoalError
    ? error.problem
    : refuse("invalid", "unreadable_file", `It could not be read: ${error.message}`).refused;
}

async function run(job: UploadJob): Promise<void> {
  const report = new Report();
  let share = 0;
  const progress = (): ImportProgress => {
    const { added, updated, unchanged, skipped, deleted, masked } = report;
    return { share, added, updated, unchanged, skipped, deleted, masked };
  };
  const timer = setInterval(() => send({ progress: progress() }), PROGRESS_MS);
  const problem = await importFile(job, report, (read) => {
    share = read;
  }).then(() => undefined, problemOf);
  clearInterval(timer);

  const withoutFolder = (text: string): string => text.replaceAll(dirname(job.path) + sep, "");
  const end = {
    ...progress(),
    warnings: report.warnings.map(withoutFolder),
    problem: problem && { ...problem, message: withoutFolder(problem.message) },
  };
  send({ progress: end }, () => process.exit());
}

process.on("message", (message: ToReader) => {
  if ("job" in message) return void run(message.job);
  const { id, output, problem } = message;
  if (problem) waiting.get(id)?.reject(new ShoalError(problem));
  else waiting.get(id)?.resolve(output as never);
  waiting.delete(id);
});
// The server removes the upload's folder too, unless it is killed.
process.on("exit", () => rmSync(process.argv[2] as string, { recursive: true, force: true }));
process.on("disconnect", () => process.exit());
