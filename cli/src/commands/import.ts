import { type Command, Option } from "commander";
import type { ExportOptions } from "../export/run.ts";
import type { ImportOptions } from "../import/options.ts";
import { clientCommand, collect, configOption } from "./declare.ts";
import { withSelection } from "./memory.ts";

export function importCommands(program: Command): void {
  clientCommand(
    program,
    "import",
    "Import chat exports, coding transcripts, notes and tables. Run again, it adds only what is new.",
    "shoal import --local\n  shoal import ~/Downloads/chatgpt-export.zip\n  shoal import people.csv --type person",
  )
    .argument("[paths...]", "files, folders or zips")
    .option(
      "--local",
      "find the transcripts of Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI, OpenCode, Cline and Roo",
    )
    .addOption(
      new Option("--watch", "keep following the conversations, notes and tables").conflicts("dryRun"),
    )
    .addOption(
      new Option("--unwatch", "stop following these paths in the background").conflicts([
        "watch",
        "local",
        "dryRun",
      ]),
    )
    .option("--dry-run", "only count, by source and repo")
    .option(
      "--include-erased",
      "bring back conversations and records that were erased, and an export's that you deleted",
    )
    .addOption(new Option("--type <tag>", "read the files as tables, and tag each row").conflicts("local"))
    .option("--table <name>", "which sheet of a workbook, or which list of a JSON object, holds the rows")
    .option("--header", "a table's first line names its columns")
    .option("--no-header", "a table's first line is a row")
    .option("--totals", "a table's last line holds totals")
    .option("--no-totals", "a table has no totals: keep lines that look like them")
    .option("--workspace <name>", "where records go (default: the name of the file or folder)")
    .addOption(new Option("--date-order <order>", "how to read 03/04/2025").choices(["dmy", "mdy"]))
    .addOption(new Option("--decimal <sign>", "how to read 1,234 and 1.234").choices(["point", "comma"]))
    .option("--encoding <name>", "of tables and notes, if it is not found, such as windows-1250")
    .addOption(configOption())
    .addOption(new Option("--watch-jobs", "run the imports of the watcher that started this").hideHelp())
    .action(async (paths: string[], options: ImportOptions & { watchJobs?: true }, command: Command) => {
      if (options.watchJobs) return (await import("../import/watch/job-process.ts")).serveJobs();
      if (paths.length === 0 && !options.local) command.error("error: give a file or folder, or --local");
      await (await import("../import/run.ts")).runImport(paths, options);
    });

  withSelection(
    clientCommand(
      program,
      "export",
      "Write out conversations and notes: as JSONL, which shoal import reads back, or as Markdown.",
      "shoal export > memory.jsonl",
    ),
  )
    .addOption(
      new Option("--format <format>", "default: jsonl, or markdown for a .md file").choices([
        "jsonl",
        "markdown",
      ]),
    )
    .option("-o, --output <file>", "write to this file, not to stdout")
    .option("--tag <tag>", "only with this tag; may be repeated", collect)
    .action(async (options: ExportOptions) => (await import("../export/run.ts")).runExport(options));
}
