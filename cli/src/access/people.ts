import { PERSON_SCOPES } from "@shoal/contracts/access/scopes";
import { INVITATION_FRAGMENT } from "@shoal/contracts/console";
import { failure } from "@shoal/contracts/problem";
import { baseUrl, clientOf, connect, ensureServer, isLoopback } from "../client/connect.ts";
import { columns } from "../terminal/columns.ts";
import { print, printable } from "../terminal/output.ts";
import type { SpaceOptions } from "./manage.ts";

export interface InviteOptions extends SpaceOptions {
  url?: string;
  scope?: string[];
  upstream?: string[];
  expires?: number;
  again?: boolean;
}

export interface EraseOptions extends SpaceOptions {
  keepShared?: boolean;
  yes?: boolean;
}

export async function invite(name: string, options: InviteOptions): Promise<void> {
  const given = options.url === undefined ? undefined : baseUrl(options.url, "--url");
  const server = await ensureServer(options);
  const mounts = options.upstream?.map((mount) => `upstream:${mount}`);
  const made = await clientOf(server)("access_person_invite", {
    name,
    space: options.space,
    scopes: mounts ? [...(options.scope ?? PERSON_SCOPES), ...mounts] : options.scope,
    expires_in_seconds: options.expires,
    again: options.again,
  });
  const url = given ?? server.url;
  const link = `${url}/${INVITATION_FRAGMENT}${made.code}`;
  print({ ...made, link }, options, () => link);
  if (options.json) return;
  const advice = [
    `This link signs ${made.name} in, once, until ${made.expires_at}. Send it to them alone. They run:`,
    "  shoal login 'THE LINK'",
    "  shoal setup",
    "They will see the whole task board, and of memory only what is shared.",
    !given &&
      isLoopback(url) &&
      "Only this machine reaches that address. For another, put the server's own address before the #, or use --url. See docs/team.md.",
  ];
  console.error(printable(advice.filter(Boolean).join("\n")));
}

export async function listPeople(options: SpaceOptions): Promise<void> {
  const call = await connect(options);
  print(await call("access_person_list", { space: options.space }), options, ({ people }) =>
    people.length === 0
      ? "Nobody has been invited. Invite someone with: shoal invite NAME"
      : columns(
          ["name", "state", "tokens", "added by", "invited until", "last call"],
          people.map((person) => [
            person.name,
            person.admin ? `${person.state}, admin` : person.state,
            person.tokens,
            person.added_by,
            person.invited_until ?? "",
            person.last_call_at ?? "never",
          ]),
        ),
  );
}

export async function removePerson(name: string, options: SpaceOptions): Promise<void> {
  const call = await connect(options);
  print(
    await call("access_person_remove", { name, space: options.space }),
    options,
    ({ name, revoked }) =>
      `Removed ${name}, and revoked ${revoked} token${revoked === 1 ? "" : "s"}. What they stored stays as private or shared as it was.`,
  );
}

export async function erasePerson(name: string, options: EraseOptions): Promise<void> {
  const { space, keepShared, yes } = options;
  const call = await connect(options);
  const counts = await call("access_person_erase", { name, space, keep_shared: keepShared, dry_run: !yes });
  const table = columns(
    [yes ? "erased" : "would erase", "count"],
    [
      ["conversations and notes", counts.memory],
      ["records", counts.queries],
      ["chains of thought, models and tags", counts.models],
      ["members and held calls", counts.swarm],
    ],
  );
  print(counts, options, () => table);
  if (!yes)
    throw failure(
      "invalid",
      "unconfirmed",
      "Nothing was erased. It cannot be undone: add --yes to go ahead.",
    );
}
