import { Argument, type Command } from "commander";
import { CLIENT_NAMES, type ClientName } from "../connect/names.ts";
import type { AddOptions, EntryOptions } from "../upstream/entries.ts";
import type { LoginOptions } from "../upstream/login.ts";
import { type ClientOptions, clientCommand, collect, command, configOption, wholeNumber } from "./declare.ts";

export function upstreamCommands(program: Command): void {
  const upstream = command(
    program,
    "upstream",
    "Mount other MCP servers, see them, and log in to them.",
    "shoal upstream list",
  );

  clientCommand(
    upstream,
    "list",
    "Show each mounted server's state and tools.",
    "shoal upstream list",
  ).action(async (options: ClientOptions) => (await import("../upstream/list.ts")).listUpstreams(options));

  const onConfig = (name: string, description: string, example: string): Command =>
    command(upstream, name, description, `shoal upstream ${name} ${example}`)
      .addOption(configOption())
      .option("--json", "print the result as JSON");
  const onEntry = (name: string, description: string, example = "docs"): Command =>
    onConfig(name, description, example).argument("<name>", "an entry of mcpServers");
  const entries = () => import("../upstream/entries.ts");

  onEntry(
    "add",
    "Mount a server, by its URL or its command.",
    "files -- npx -y @modelcontextprotocol/server-filesystem /srv/notes",
  )
    .argument("<server...>", "a URL, or after -- a command and its arguments")
    .option("--env <KEY=value>", "a variable for the command; repeatable", collect)
    .option("--header <header>", 'such as "X-Key: value"; repeatable', collect)
    .option("--allow-tool <name>", "serve only this tool; repeatable", collect)
    .option("--disable-tool <name>", "never serve this tool; repeatable", collect)
    .option("--prefix <prefix>", "goes before its tools' names (default: the name)")
    .action(async (name: string, server: string[], options: AddOptions) =>
      (await entries()).addServer(name, server, options),
    );

  onEntry("remove", "Unmount a server, and delete its entry.").action(
    async (name: string, options: EntryOptions) => (await entries()).removeServer(name, options),
  );

  onConfig("import", "Mount the servers of a client's user settings.", "claude-code")
    .addArgument(new Argument("<client>").choices(CLIENT_NAMES))
    .action(async (client: ClientName, options: EntryOptions) =>
      (await entries()).importServers(client, options),
    );

  onEntry("login", "Log in to a server that wants OAuth. Run it as the user who runs the gateway.")
    .option("--port <port>", "where the browser comes back to; 0 picks a free one", wholeNumber(0, 65535), 0)
    .option(
      "--client-id <id>",
      "a client that you registered; its secret is read from SHOAL_OAUTH_CLIENT_SECRET",
    )
    .option(
      "--client-metadata <url>",
      "a client ID metadata document that you host, for a server that takes one",
    )
    .action(async (name: string, options: LoginOptions) =>
      (await import("../upstream/login.ts")).login(name, options),
    );

  onEntry("logout", "Forget a server's OAuth tokens.").action(async (name: string, options: LoginOptions) =>
    (await import("../upstream/login.ts")).logout(name, options),
  );
}
