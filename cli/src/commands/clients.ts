import { Argument, type Command, Option } from "commander";
import type { AutostartOptions } from "../autostart/switch.ts";
import type { ConnectOptions } from "../connect/connect.ts";
import { CLIENT_NAMES, type ClientName, HOOK_EVENTS } from "../connect/names.ts";
import type { StdioOptions } from "../connect/stdio.ts";
import type { SetupOptions } from "../setup/setup.ts";
import {
  type ClientOptions,
  clientCommand,
  command,
  configOption,
  dataOption,
  noteTypedData,
} from "./declare.ts";

export function clientCommands(program: Command): void {
  withChoices(
    clientCommand(
      program,
      "setup",
      "Connect the clients on this machine, import their history, and capture from now on.",
      "shoal setup\n  shoal setup --yes --no-capture",
    ).option("-y, --yes", "go ahead without asking, capture included"),
  )
    .option("--no-import", "leave the history alone")
    .option("--embeddings", "also download the model that searches by meaning")
    .option("--undo", "disconnect every client, and keep what is stored")
    .action(async (options: SetupOptions) => (await import("../setup/setup.ts")).setup(options));

  withChoices(
    clientCommand(
      program,
      "connect",
      "Give a client a token, and add Shoal to its config.",
      "shoal connect codex --yes --capture",
    ).option("-y, --yes", "turn recall on without asking"),
  )
    .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES))
    .action(async (client: ClientName, options: ConnectOptions) =>
      (await import("../connect/connect.ts")).connectCommand(client, options),
    );

  clientCommand(
    program,
    "disconnect",
    "Revoke a client's token, and undo shoal connect.",
    "shoal disconnect --all",
  )
    .addArgument(new Argument("[client]", "the client").choices(CLIENT_NAMES))
    .option("--all", "every connected client")
    .action(
      async (client: ClientName | undefined, options: ClientOptions & { all?: true }, self: Command) => {
        if (!client === !options.all) self.error("error: name one client, or give --all");
        await (await import("../connect/disconnect.ts")).disconnectCommand(client, options);
      },
    );

  clientCommand(program, "context", "Print what a session in this repository starts with.", "shoal context")
    // The hooks that 0.2.1 installed call it with these, until shoal setup replaces them.
    .addOption(new Option("--hook <client>").choices(CLIENT_NAMES).hideHelp())
    .addOption(connectionOption().hideHelp())
    .action(
      async ({ hook, connection, ...options }: ClientOptions & { hook?: ClientName; connection?: string }) =>
        hook
          ? (await import("../hooks/run.ts")).runHook(
              "start",
              hook,
              connection ?? (await import("../connect/connection.ts")).connectionFile(hook),
            )
          : (await import("../context/show.ts")).showContext(options),
    );

  // `main.ts` runs a whole command line of this itself. The declaration gives the help, and names what is missing.
  command(
    program,
    "hook",
    "Answer a client's hook. shoal connect installs these calls.",
    "shoal hook start codex ~/.local/state/shoal/clients/codex.json",
  )
    .addArgument(new Argument("<event>", "what happened in the client").choices(HOOK_EVENTS))
    .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES))
    .argument("<connection>", "the record that shoal connect wrote");

  program
    .command("capture <connection>", { hidden: true })
    .action(async (connection: string) => (await import("../hooks/capture.ts")).captureQueued(connection));

  command(program, "stdio", "Serve MCP on stdio, from the shared server.", "shoal stdio --tools memory")
    .addOption(dataOption())
    .addOption(connectionOption())
    .option("--tools <toolsets>", "only these toolsets, such as memory,queries")
    .hook("preAction", noteTypedData)
    .action(async (options: StdioOptions) => (await import("../connect/stdio.ts")).bridge(options));

  clientCommand(
    program,
    "autostart",
    "Run the server and capture conversations, from login on.",
    "shoal autostart on",
  )
    .addArgument(new Argument("[state]", "without it, show the state").choices(["on", "off"]))
    .addOption(configOption())
    .option("--print", "only show the files")
    .action(async (state: "on" | "off" | undefined, options: AutostartOptions) =>
      (await import("../autostart/switch.ts")).autostart(state, options),
    );

  clientCommand(
    program,
    "login <url>",
    "Use another machine's server from now on. Give its address, or the link of an invitation.",
    "shoal login http://127.0.0.1:7466",
  )
    .addOption(new Option("--token <token>", "default: ask, or read it from stdin").env("SHOAL_TOKEN"))
    .action(async (url: string, options: ClientOptions & { token?: string }) =>
      (await import("../client/login.ts")).login(url, options),
    );
  clientCommand(
    program,
    "logout",
    "Forget the login, and use the local server again.",
    "shoal logout",
  ).action(async (options: ClientOptions) => (await import("../client/login.ts")).logout(options));
}

/** The options that `setup` and `connect` share. */
function withChoices(declared: Command): Command {
  return declared
    .option("--recall", "add the hooks that recall, and allow Shoal's read-only tools")
    .option("--no-recall", "add neither, and remove earlier ones")
    .option("--capture", "store each turn as it ends")
    .option("--no-capture", "do not, and stop doing so")
    .option("--tools <toolsets>", "such as memory,queries, or all (default: daily)")
    .option(
      "--stdio",
      "go through shoal stdio, which starts the server and keeps the token out of the config",
    )
    .option("--no-stdio", "use HTTP")
    .addOption(configOption())
    .option("--print", "only show the change");
}

function connectionOption(): Option {
  return new Option("--connection <file>", "use the server and token that shoal connect stored there");
}
