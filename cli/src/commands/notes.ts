import { type Command, Option } from "commander";
import { clientCommand, collect, date, wholeNumber } from "./declare.ts";

const notes = () => import("../memory/notes.ts");

const REPO = "only this repository's notes and those that apply everywhere: a remote, or a folder such as .";
const PROJECT = "in this project (default: default)";

function withLifeCycle(command: Command): Command {
  return command
    .option("--pin", "show it at the start of every session")
    .option("--no-pin", "unpin it")
    .option("--supersedes <id>", "a note that it replaces; may be repeated", collect);
}

export function noteCommands(program: Command): void {
  withLifeCycle(
    clientCommand(
      program,
      "remember",
      "Save a short note.",
      `shoal remember "Deploy with make ship" --key deploy --repo .`,
    )
      .argument("<text...>")
      .option("--key <key>", "supersede the note that has this key in the same repository")
      .option("--repo <repo>", "the repository that it is about: a remote, or a folder such as .")
      .addOption(
        new Option("--visibility <who>", "in a team (default: shared with --repo, else private)").choices([
          "private",
          "shared",
        ]),
      )
      .option("--tag <tag>", "may be repeated", collect)
      .option("--project <id>", PROJECT)
      .option("--expires <date>", "the last day, or the time, that it holds", date),
  ).action(async (words, options) => (await notes()).remember(words.join(" "), options));

  const group = program
    .command("notes")
    .description("List, review and edit notes.")
    .addHelpText("after", "\nExample:\n  shoal notes --repo .\n  shoal notes review");

  clientCommand(group, "list", "List notes, the newest first.", "shoal notes --repo . --all", {
    isDefault: true,
  })
    .option("--repo <repo>", REPO)
    .option("--project <id>", PROJECT)
    .option("--all", "also those that have expired or were superseded")
    .option("-n, --limit <rows>", "how many rows (default: 100)", wholeNumber(1, 1000))
    .option("--offset <rows>", "leave out the newest", wholeNumber(0, 2 ** 30))
    .action(async (options) => (await notes()).list(options));

  clientCommand(
    group,
    "review",
    "Show the notes that compete, are about to expire, or are old.",
    "shoal notes review",
  )
    .option("--repo <repo>", REPO)
    .option("--project <id>", PROJECT)
    .action(async (options) => (await notes()).review(options));

  withLifeCycle(
    clientCommand(group, "edit", "Change a note.", `shoal notes edit ID "Deploy with kamal" --pin`)
      .argument("<id>", "its id, or the start of it")
      .argument("[text...]", "its new text")
      .option("--tag <tag>", "in place of its tags; may be repeated", collect)
      .option("--expires <date>", "the last day, or the time, that it holds; or never", (text) =>
        text === "never" ? text : date(text),
      )
      .option("--revive", "bring it back, if it has expired or was superseded"),
  ).action(async (id, words, options) => (await notes()).edit(id, words.join(" ") || undefined, options));

  clientCommand(
    program,
    "handoff",
    "Say where a session stopped, for the next agent.",
    `codex "Go on. $(shoal handoff)"`,
  )
    .argument("[id]", "a conversation's id, or the client's (default: the repository's last session)")
    .option("--repo <repo>", "a remote, or a folder (default: the repository that you are in)")
    .option("--project <id>", PROJECT)
    .option("--max-chars <chars>", "how long it may be (default: 6000)", wholeNumber(1000, 36_000))
    .action(async (id, options) => (await notes()).handoff(id, options));
}
