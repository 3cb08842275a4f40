import { type Command, InvalidArgumentError, Option } from "commander";
import { clientCommand, collect, date, lazyActions, wholeNumber } from "./declare.ts";

const later = lazyActions(() => import("../swarm/board.ts"));

const TASK = ["<id>", "a task's id, or any unique start of it"] as const;
const REPO = ["--repo <repo>", "a repository: its remote, its name or a folder in it"] as const;
const LABEL = ["--label <label>", "a label; repeat it for more", collect] as const;
const ASSIGNEE = ["--assignee <name>", "the only member that may claim it"] as const;

const CHANGES = [
  ["complete", "swarm_complete_task", "Finish a task.", "Merged in 41c9"],
  ["release", "swarm_release_task", "Put a claimed task back on the board.", ""],
  ["cancel", "swarm_cancel_task", "Give a task up. Nothing waits for it any more.", ""],
  ["reopen", "swarm_reopen_task", "Put a finished task back on the board.", "It fails again"],
  ["approve", "swarm_approve", "Open a gate, or let a held tool call run.", ""],
  ["refuse", "swarm_refuse", "Keep a gate shut. What waits for it stays blocked.", "Not on a Friday"],
] as const;

export function boardCommands(swarm: Command): void {
  const add = (name: string, description: string, example = ""): Command =>
    clientCommand(swarm, name, description, `shoal swarm ${name} ${example}`.trim());

  add("inbox", "Show all that waits for you: gates, held calls, halted myses and unread messages.")
    .option("--recent", "show the newest 50 messages, read or not, and mark none as read")
    .action(later("inbox"));
  add("tasks", "Show the task board.", "--ready --repo .")
    .option("--ready", "only those that can be claimed now")
    .addOption(new Option("--status <status>").choices(["open", "claimed", "done", "cancelled", "refused"]))
    .option(...REPO)
    .option(...ASSIGNEE)
    .option(...LABEL)
    .option("--limit <count>", "at most this many", wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .action(later("tasks"));
  add("show", "Show a task with its notes, and the results that it builds on.", "3fa8")
    .argument(...TASK)
    .action(later("show"));
  withFields(add("post", "Put a task on the board.", '"Approve the release" --gate'))
    .argument("<title...>")
    .option("--parent <id>", "a task that waits for this one")
    .option("--gate", "only you resolve it, by approve or refuse")
    .action(later("post"));
  withFields(add("edit", "Change a task. Labels and dependencies are added.", "3fa8 --priority 2"))
    .argument(...TASK)
    .option("--title <text>")
    .option("--brief <text>", "replace the note that it was posted with")
    .option("--remove-depends-on <id>", "a task that it no longer waits for", collect)
    .action(later("edit"));
  add("comment", "Add a note to a task.", '3fa8 "Only on arm64"')
    .argument(...TASK)
    .argument("<text...>", "the text, or - to read it from stdin")
    .action(later("comment"));
  add("assign", "Keep a task for one member.", "3fa8 scout")
    .argument(...TASK)
    .argument("[name]", "the member (default: anyone)")
    .action(later("assign"));
  add("label", "Add labels to a task.", "3fa8 bug")
    .argument(...TASK)
    .argument("<labels...>")
    .option("--remove", "take them off")
    .action(later("label"));
  add("claim", "Take a task.", "--repo .")
    .argument("[id]", "default: the first that is ready")
    .option(...REPO)
    .option(...LABEL)
    .option("--lease <seconds>", "how long the claim lasts (default: 900)", wholeNumber(1, 86_400))
    .action(later("claim"));
  for (const [name, operation, description, note] of CHANGES)
    add(name, description, `3fa8 ${note && `"${note}"`}`)
      .argument(...TASK)
      .argument("[note...]", "a note, or - to read it from stdin")
      .action(later("change", operation));
  add(
    "import",
    "Bring a beads issues.jsonl onto the board. Running it again takes what is newer.",
    ".beads/issues.jsonl",
  )
    .argument("[path]", "the file, or a folder that has it", ".")
    .option("--repo <repo>", "their repository (default: the one that the file lies in)")
    .action(async (path, options) => (await import("../swarm/transfer.ts")).importTasks(path, options));
  add("export", "Print the board as a beads issues.jsonl.", "--repo . > issues.jsonl")
    .option(...REPO)
    .option("--prefix <prefix>", "that of the beads database (default: that of the imported issues)")
    .action(async (options) => (await import("../swarm/transfer.ts")).exportTasks(options));
  add("reservations", "Show which files are reserved, and by whom.", "--repo .")
    .option(...REPO)
    .action(later("reservations"));
}

function withFields(declared: Command): Command {
  return declared
    .option("--notes <text>", "a note")
    .option("--priority <number>", "higher goes first (default: 0)", priority)
    .option(...REPO)
    .option(...ASSIGNEE)
    .option(...LABEL)
    .option("--depends-on <id>", "a task that must finish first; repeat it for more", collect)
    .option("--not-before <time>", "it is not ready before then", date);
}

function priority(text: string): number {
  if (/^[+-]?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}
