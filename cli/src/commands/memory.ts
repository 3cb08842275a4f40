import { RESTORE_DAYS } from "@shoal/contracts/memory/limits";
import { type Command, Option } from "commander";
import { clientCommand, collect, date, wholeNumber } from "./declare.ts";

const recalling = () => import("../memory/recall.ts");
const keeping = () => import("../memory/keep.ts");

const FILTERS = [
  "source",
  "repo",
  "from",
  "to",
  "tag",
  "project",
  "file",
  "branch",
  "author",
  "mine",
  "shared",
];

export function withSelection(command: Command): Command {
  return command
    .option("--source <source>", "only from this source, such as chatgpt")
    .option("--repo <repo>", "only from this repository: a remote, or a folder such as .")
    .option("--from <date>", "only from this day on", date)
    .option("--to <date>", "only up to this day", date);
}

function withFilters(command: Command): Command {
  return withSelection(command)
    .option("--tag <tag>", "only with this tag; may be repeated", collect)
    .option("--branch <name>", "only sessions on this git branch")
    .option("--author <person>", "only what this person saved")
    .option("--mine", "only what you saved")
    .option("--shared", "only what is shared")
    .option("--project <id>", "in this project (default: default)")
    .option("-n, --limit <rows>", "how many rows", wholeNumber(1, 100));
}

function withRanking(command: Command): Command {
  return withFilters(command)
    .option("--file <path>", "only sessions that changed this file, or one whose path ends in it")
    .option("--prefer-repo <repo>", "rank this repository first")
    .option("--as-of <time>", "only what memory held at this time", date);
}

function workspaceOption(): Option {
  return new Option("--workspace <name>", "the record's workspace, if several have its id");
}

export function memoryCommands(program: Command): void {
  withRanking(
    clientCommand(
      program,
      "search",
      "Search conversations, steps, notes, records, thoughts and tasks. --json leaves out records, thoughts and tasks.",
      `shoal search 'pool "too many clients"' --repo .\n  shoal search --records "pruning roses"`,
    ),
  )
    .argument("<text...>", "keywords, a quoted phrase or a question")
    .addOption(
      new Option("--records", "look in imported notes and tables instead, for all of the words").conflicts([
        ...FILTERS,
        "preferRepo",
        "asOf",
      ]),
    )
    .action(async (words, options) => (await recalling()).search(words.join(" "), options));

  withRanking(
    clientCommand(
      program,
      "ask",
      "Gather cited evidence on a question.",
      `shoal ask "Why did we drop Redis?"`,
    ),
  )
    .argument("<question...>")
    .action(async (words, options) => (await recalling()).ask(words.join(" "), options));

  withFilters(
    clientCommand(
      program,
      "list",
      "List conversations and notes, the most recently active first.",
      "shoal list --source claude-code --from 2026-01-01",
    ),
  )
    .option("--file <path>", "only sessions that changed this file, or one whose path ends in it")
    .option("--notes", "only notes")
    .addOption(
      new Option("--forgotten", "what is forgotten and can be restored").conflicts([
        ...FILTERS,
        "file",
        "branch",
        "notes",
      ]),
    )
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(async (options) => (await recalling()).list(options));

  withFilters(
    clientCommand(program, "blame", "List the sessions that changed a file.", "shoal blame src/pool.ts"),
  )
    .argument("<path>", "a file here, or the end of a path in any repository")
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(async (path, options) => (await import("../memory/blame.ts")).blame(path, options));

  clientCommand(
    program,
    "show",
    "Print a conversation with its steps, a note or a record.",
    "shoal show 3f2a91c0\n  shoal show 3f2a91c0#12",
  )
    .argument("<id>", "or any unique start of it; ID#12 reads around a message, and ID#s3 around a step")
    .option(
      "-C, --context <rows>",
      "how many messages and steps on each side (default: 5)",
      wholeNumber(1, 10_000),
    )
    .option("--no-steps", "only the messages")
    .addOption(workspaceOption())
    .action(async (id, options) => (await import("../memory/show.ts")).show(id, options));

  clientCommand(
    program,
    "share",
    "Let your team read a conversation, a note, or a repository's sessions or notes. Alone, tell what you share.",
    "shoal share 3f2a91c0\n  shoal share --repo .\n  shoal share --notes --dry-run\n  shoal share --repo . --undo",
  )
    .argument("[id]", "a conversation or a note of yours")
    .option("--repo <repo>", "all your sessions there, past and future: a remote, or a folder such as .")
    .option("--notes", "your notes about --repo instead, or about any repository")
    .option("--undo", "take it back")
    .option("--dry-run", "with --repo or --notes: only count")
    .action(async (id, options, command: Command) => {
      const isBulk = options.repo !== undefined || options.notes;
      if (id !== undefined && (isBulk || options.dryRun))
        command.error("error: an id cannot be given with --repo, --notes or --dry-run");
      if (id === undefined && !isBulk && (options.undo || options.dryRun))
        command.error("error: say what is meant: an id, --repo or --notes");
      await (await import("../memory/share.ts")).share(id, options);
    });

  clientCommand(
    program,
    "forget",
    `Hide a conversation or a note, and erase it after ${RESTORE_DAYS} days.`,
    "shoal forget ID",
  )
    .argument("<id>")
    .action(async (id, options) => (await keeping()).forget(id, options));

  clientCommand(
    program,
    "undo-forget",
    "Bring back what was forgotten.",
    "shoal list --forgotten\n  shoal undo-forget ID",
  )
    .argument("<id>")
    .action(async (id, options) => (await keeping()).undoForget(id, options));

  withSelection(
    clientCommand(
      program,
      "erase",
      "Destroy things for good: one by its id, or all that match.",
      "shoal erase ID --yes\n  shoal erase --source chatgpt --to 2024-12-31",
    ),
  )
    .argument(
      "[id]",
      "the whole id of a conversation, a note, a record, a thinking session, or a swarm's member or task",
    )
    .addOption(workspaceOption().conflicts(FILTERS))
    .option("--yes", "do it; without this, only count")
    .action(async (id, options, command: Command) => {
      const hasFilter = FILTERS.some((name) => name in options);
      if ((id !== undefined) === hasFilter)
        command.error("error: give either an id, or any of --repo, --source, --from and --to");
      await (await keeping()).erase(id, options);
    });
}
