import { type Command, InvalidArgumentError, Option } from "commander";
import type { AuditOptions, CreateOptions, PersonOptions, SpaceOptions } from "../access/manage.ts";
import type { EraseOptions, InviteOptions } from "../access/people.ts";
import { type ClientOptions, clientCommand, collect, command, wholeNumber } from "./declare.ts";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

const work = (): Promise<typeof import("../access/manage.ts")> => import("../access/manage.ts");
const peopleWork = (): Promise<typeof import("../access/people.ts")> => import("../access/people.ts");
const oauthWork = (): Promise<typeof import("../access/oauth.ts")> => import("../access/oauth.ts");

export function accessCommands(program: Command): void {
  const token = command(program, "token", "Make, list and revoke tokens.", "shoal token create laptop");
  clientCommand(
    token,
    "create <name>",
    "Make a token, and print it. It cannot be shown again.",
    "shoal token create ci --scope memory:read --expires 30d",
  )
    .addOption(spaceOption())
    .option("--person <name>", "whose it is (default: yours)")
    .option(
      "--scope <scope>",
      "such as memory:read, upstream:files, upstream:files:read or admin; repeatable (default: all but tokens and admin)",
      collect,
    )
    .option("--tool <name>", "only this MCP tool, or a toolset as files/*; repeatable", collect)
    .option("--expires <duration>", "such as 45m, 12h or 30d (default: never)", seconds)
    .option("--rate <calls>", "calls a second (default: the server's limit)", wholeNumber(1, 1_000_000))
    .action(async (name: string, options: CreateOptions) => (await work()).createToken(name, options));
  clientCommand(
    token,
    "list",
    "List your tokens, or as an admin the space's.",
    "shoal token list --space acme",
  )
    .addOption(spaceOption())
    .action(async (options: SpaceOptions) => (await work()).listTokens(options));
  clientCommand(token, "revoke <name>", "Revoke a token, by its name or id.", "shoal token revoke ci")
    .addOption(spaceOption())
    .option("--person <name>", "whose, if several people have a token of that name")
    .action(async (name: string, options: PersonOptions) => (await work()).revokeToken(name, options));

  clientCommand(
    program,
    "invite <name>",
    "Print a one-time link with which a person signs in. Name yourself to add a machine.",
    "shoal invite ana --url https://shoal.example.net",
  )
    .addOption(spaceOption())
    .option("--url <url>", "the address at which they reach the server (default: the one that you use)")
    .option(
      "--scope <scope>",
      "such as admin; repeatable (default: Shoal's own services, and tokens)",
      collect,
    )
    .option("--upstream <server>", "also this mounted server, or * for all; repeatable", collect)
    .option("--expires <duration>", "how long the link works, up to 30d (default: 7d)", seconds)
    .option("--again", "for the owner: the person who has or had this name, with all that they stored")
    .action(async (name: string, options: InviteOptions) => (await peopleWork()).invite(name, options));
  const people = command(program, "people", "List, remove and erase people.", "shoal people list");
  clientCommand(people, "list", "List a space's people.", "shoal people list")
    .addOption(spaceOption())
    .action(async (options: SpaceOptions) => (await peopleWork()).listPeople(options));
  clientCommand(
    people,
    "remove <name>",
    "End all of a person's tokens and invitations.",
    "shoal people remove ana",
  )
    .addOption(spaceOption())
    .action(async (name: string, options: SpaceOptions) => (await peopleWork()).removePerson(name, options));
  clientCommand(
    people,
    "erase <name>",
    "As the owner, destroy for good all that a removed person stored.",
    "shoal people erase ana --keep-shared --yes",
  )
    .addOption(spaceOption())
    .option("--keep-shared", "spare the conversations and notes that they shared")
    .option("--yes", "do it; without this, only count")
    .action(async (name: string, options: EraseOptions) => (await peopleWork()).erasePerson(name, options));

  const oauth = command(
    program,
    "oauth",
    "Let clients such as ChatGPT sign in with OAuth.",
    "shoal oauth on",
  );
  clientCommand(oauth, "on", "As the owner, let clients ask people for access.", "shoal oauth on").action(
    async (options: ClientOptions) => (await oauthWork()).switchOAuth(true, options),
  );
  clientCommand(oauth, "off", "As the owner, admit no new clients.", "shoal oauth off").action(
    async (options: ClientOptions) => (await oauthWork()).switchOAuth(false, options),
  );
  clientCommand(oauth, "list", "List the clients that have signed in. Each is a token.", "shoal oauth list")
    .addOption(spaceOption())
    .action(async (options: SpaceOptions) => (await oauthWork()).listGrants(options));

  const space = command(program, "space", "Make and list spaces, as the owner.", "shoal space create acme");
  clientCommand(space, "create <name>", "Make a space.", "shoal space create acme").action(
    async (name: string, options: ClientOptions) => (await work()).createSpace(name, options),
  );
  clientCommand(space, "list", "List the spaces.", "shoal space list").action(
    async (options: ClientOptions) => (await work()).listSpaces(options),
  );

  clientCommand(program, "audit", "Show who called what, by the hour.", "shoal audit --token ci")
    .addOption(spaceOption())
    .option("--token <name>", "only this token's calls")
    .option("--limit <rows>", "rows to show (default: 50)", wholeNumber(1, 5000))
    .option("--offset <rows>", "rows to skip", wholeNumber(0, Number.MAX_SAFE_INTEGER))
    .action(async (options: AuditOptions) => (await work()).showAudit(options));
}

function spaceOption(): Option {
  return new Option("--space <name>", "for the owner: a space other than default");
}

function seconds(duration: string): number {
  const [, count, unit = ""] = /^([1-9]\d*)([smhd])$/.exec(duration) ?? [];
  const perUnit = UNIT_SECONDS[unit];
  if (!perUnit) throw new InvalidArgumentError("Give a number and s, m, h or d, such as 30d.");
  return Number(count) * perUnit;
}
