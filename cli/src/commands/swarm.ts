import { type Command, InvalidArgumentError } from "commander";
import { clientCommand, collect, command, lazyActions, wholeNumber } from "./declare.ts";
import { boardCommands } from "./swarm-board.ts";

const later = lazyActions(() => import("../swarm/operate.ts"));

const MYSIS = ["<mysis>", "its name or id"] as const;
const MESSAGE = ["<message...>", "the text, or - to read it from stdin"] as const;

export function swarmCommands(program: Command): void {
  const swarm = command(
    program,
    "swarm",
    "Run agents (myses), talk to them, and keep their task board.",
    "shoal swarm status",
  );
  const add = (name: string, description: string, example = ""): Command =>
    clientCommand(swarm, name, description, `shoal swarm ${name} ${example}`.trim());

  withSettings(
    add("create", "Create a mysis. A message wakes it.", 'scout --provider local --instructions "Be brief."'),
  )
    .argument("<name>")
    .action(later("create"));
  withSettings(add("configure", "Change a mysis's settings.", "scout --toolset default --toolset files"))
    .argument(...MYSIS)
    .action(later("configure"));
  add("start", "Start a mysis, and renew its budget.", "scout")
    .argument(...MYSIS)
    .action(later("start"));
  add("stop", "Stop a mysis. It takes no messages until it is started.", "scout")
    .argument(...MYSIS)
    .action(later("stop"));
  add(
    "delete",
    "Remove a member or a guest, and free its name. Its transcript stays until shoal erase.",
    "scout",
  )
    .argument(...MYSIS)
    .action(later("remove"));
  add("renew", "Renew every budget, and start the myses that one parked.").action(later("renew"));
  add("send", "Send a member a message.", 'scout "What did we decide about caching?"')
    .argument(...MYSIS)
    .argument(...MESSAGE)
    .action(later("send"));
  add("broadcast", "Send every member a message, which becomes the mission.", '"Work through the board."')
    .argument(...MESSAGE)
    .action(later("broadcast"));
  add("status", "Show each member's state, usage and budget.").action(later("status"));
  add("log", "Print the end of a transcript in full.", "scout --limit 20")
    .argument("[mysis]", "its name or id (default: the whole swarm)")
    .option("--limit <entries>", "how many entries", wholeNumber(1, 200), 50)
    .option("--before <position>", "go back from here", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .action(later("log"));
  add("watch", "Follow states, messages and tool calls as they happen.")
    .argument("[mysis]", "its name or id (default: the whole swarm)")
    .action(later("watch"));
  boardCommands(swarm);
}

function withSettings(declared: Command): Command {
  const positive = wholeNumber(1, Number.MAX_SAFE_INTEGER);
  return declared
    .option("--provider <name>", "a provider of the config file")
    .option("--instructions <text>", "what it is for, and how it should work")
    .option(
      "--toolset <name>",
      "default, a toolset, a mounted server or one tool; repeat it for more",
      collect,
    )
    .option(
      "--hold <tool>",
      "a tool or glob whose calls wait for your approval; repeat it for more, or give none",
      collect,
    )
    .option("--model <name>", "in place of the provider's")
    .option("--temperature <number>", "in place of the provider's", temperature)
    .option("--max-turns <count>", "its budget of turns", positive)
    .option("--max-tokens <count>", "its budget of tokens", positive);
}

function temperature(text: string): number {
  if (text.trim() && Number(text) >= 0 && Number(text) <= 2) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 to 2.");
}
