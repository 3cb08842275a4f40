import { join } from "node:path";
import { list } from "@shoal/importers/files/walk";
import { Report } from "@shoal/importers/report";
import { Importer, type ImportSettings } from "../../cli/src/import/importer.ts";
import { KnownRepositories } from "../../cli/src/import/repositories.ts";
import { rulesOf } from "../../cli/src/import/rules.ts";
import { type Files, writeFiles } from "./histories.ts";
import { scratchFolder } from "./scratch.ts";

type Options = Partial<ImportSettings> & { path?: string };

/** What `shoal import` would send for these files: for a lone one, or else for their folder, which is `files`. */
export async function readFiles(files: Files | ((folder: string) => Files), options: Options = {}) {
  const scratch = scratchFolder();
  const folder = join(scratch.path, "files");
  const written = typeof files === "function" ? files(folder) : files;
  const names = Object.keys(written);
  const [report, items, sources] = [new Report(), [], []];
  const destination = {
    conversation: async (item) => void items.push(item),
    records: async (source) => void sources.push({ ...source, records: await collected(source.records) }),
    async flush() {},
  };
  try {
    writeFiles(folder, written);
    const importer = new Importer({
      rules: rulesOf({ include: [], exclude: [] }),
      repositories: new KnownRepositories(),
      report,
      destination,
      ...options,
    });
    await importer.run([list(join(folder, options.path ?? (names.length === 1 ? names[0] : "")))]);
  } finally {
    scratch.remove();
  }
  return {
    folder,
    report,
    items,
    sources,
    said: items.map((item) => item.messages?.map(({ role, text }) => `${role}: ${text}`)),
    records: sources.flatMap((source) => source.records),
    warnings: report.warnings.join("\n").replaceAll(`${folder}/`, ""),
  };
}

export async function collected<Item>(items: AsyncIterable<Item> | Iterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}
