import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { failure } from "@shoal/contracts/problem";
import { MAX_IMPORTED_TASKS, type PortableTask } from "@shoal/contracts/swarm/task-operations";
import { diskFile, textOf } from "@shoal/importers/files/input-file";
import { beadsLines, readBeads } from "@shoal/importers/tasks/beads";
import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { repoNamed } from "../memory/selection.ts";
import { mainCheckoutOf, repoOf } from "../repo.ts";
import { oneLine, print } from "../terminal/output.ts";

/** A request may be 4 MB, and a character three bytes. */
const BATCH_CHARS = 500_000;

export async function importTasks(given: string, options: ClientOptions & { repo?: string }): Promise<void> {
  const candidates = [given, join(given, "issues.jsonl"), join(given, ".beads", "issues.jsonl")];
  const path = candidates.find((each) => existsSync(each) && statSync(each).isFile());
  if (!path)
    throw failure(
      "not_found",
      "not_found",
      `There is no issues.jsonl at ${given}. Make one with: bd export -o issues.jsonl`,
    );
  const folder = dirname(resolve(path));
  const repo = repoNamed(options.repo) ?? (mainCheckoutOf(folder).gitFolder && repoOf(folder));
  const { tasks, skipped } = await readBeads(await textOf(diskFile(path, statSync(path))), repo);

  const call = await connect(options);
  const report = { added: 0, updated: 0, unchanged: 0, skipped: 0 };
  for (const batch of batchesOf(tasks)) {
    const stored = await call("swarm_import_tasks", { tasks: batch });
    for (const key of ["added", "updated", "unchanged"] as const) report[key] += stored[key];
    skipped.push(...stored.skipped.map(({ id, reason }) => ({ where: id, reason })));
  }
  report.skipped = skipped.length;
  for (const { where, reason } of skipped) console.error(oneLine(`Skipped ${where || path}: ${reason}`));
  print(
    report,
    options,
    () =>
      `${Object.entries(report)
        .map(([what, count]) => `${count} ${what}`)
        .join(", ")}.`,
  );
  if (skipped.length > 0) process.exitCode = 1;
}

function* batchesOf(tasks: readonly PortableTask[]): Generator<PortableTask[]> {
  let batch: PortableTask[] = [];
  let chars = 0;
  for (const task of tasks) {
    batch.push(task);
    chars += JSON.stringify(task).length;
    if (batch.length < MAX_IMPORTED_TASKS && chars < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

export async function exportTasks(
  options: ClientOptions & { repo?: string; prefix?: string },
): Promise<void> {
  const call = await connect(options);
  const repo = repoNamed(options.repo);
  const tasks: PortableTask[] = [];
  for (let more = true; more; ) {
    const page = await call("swarm_export_tasks", { repo, after: tasks.at(-1)?.id });
    tasks.push(...page.tasks);
    more = page.more;
  }
  for (const line of beadsLines(tasks, options.prefix)) process.stdout.write(`${line}\n`);
}
