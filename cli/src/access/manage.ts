import { clientOf, connect, ensureServer } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { columns } from "../terminal/columns.ts";
import { print, printable } from "../terminal/output.ts";
import { mountWarnings, toolWarnings } from "./mount-warnings.ts";

export interface SpaceOptions extends ClientOptions {
  space?: string;
}

export interface PersonOptions extends SpaceOptions {
  person?: string;
}

export interface CreateOptions extends PersonOptions {
  scope?: string[];
  tool?: string[];
  expires?: number;
  rate?: number;
}

export interface AuditOptions extends SpaceOptions {
  token?: string;
  limit?: number;
  offset?: number;
}

export async function createToken(name: string, options: CreateOptions): Promise<void> {
  const server = await ensureServer(options);
  const made = await clientOf(server)("access_token_create", {
    name,
    space: options.space,
    person: options.person,
    scopes: options.scope,
    tools: options.tool,
    expires_in_seconds: options.expires,
    calls_per_second: options.rate,
  });
  print(made, options, ({ token }) => token);
  const warnings = [...(await mountWarnings(server, made)), ...(await toolWarnings(server, made))];
  for (const warning of warnings) console.error(printable(warning));
}

export async function listTokens(options: SpaceOptions): Promise<void> {
  const call = await connect(options);
  print(await call("access_token_list", { space: options.space }), options, ({ tokens }) =>
    tokens.length === 0
      ? "No tokens yet. Make one with: shoal token create NAME"
      : columns(
          ["name", "made by", "expires", "last call", "scopes"],
          tokens.map((token) => [
            fullName(token.name, token.person),
            token.created_by,
            token.expires_at ?? "never",
            token.last_call_at ?? "never",
            token.scopes.join(" ") + (token.tools ? ` (only ${token.tools.join(" ")})` : ""),
          ]),
        ),
  );
}

export async function revokeToken(name: string, options: PersonOptions): Promise<void> {
  const call = await connect(options);
  const revoked = await call("access_token_revoke", { name, space: options.space, person: options.person });
  print(revoked, options, ({ name, person, clients }) => {
    const withIt = clients ? `, and the OAuth clients that it allowed: ${clients.join(", ")}` : "";
    return `Revoked ${fullName(name, person)}${withIt}.`;
  });
}

export async function createSpace(name: string, options: ClientOptions): Promise<void> {
  const call = await connect(options);
  print(await call("access_space_create", { name }), options, ({ created }) =>
    created
      ? `Made ${name}. Give it an admin with: shoal token create NAME --space ${name} --scope admin`
      : `${name} exists already.`,
  );
}

export async function listSpaces(options: ClientOptions): Promise<void> {
  const call = await connect(options);
  print(await call("access_space_list", {}), options, ({ spaces }) =>
    columns(
      ["space", "tokens"],
      spaces.map(({ name, tokens }) => [name, tokens]),
    ),
  );
}

export async function showAudit(options: AuditOptions): Promise<void> {
  const { space, token, limit, offset } = options;
  const call = await connect(options);
  const trail = await call("access_audit", { space, token, limit, offset });
  print(trail, options, ({ entries }) =>
    entries.length === 0
      ? "No calls recorded."
      : columns(
          ["last call", "token", "call", "calls", "failed"],
          entries.map((entry) => [
            entry.last_at,
            fullName(entry.token, entry.person),
            entry.call,
            entry.calls,
            entry.failed,
          ]),
        ),
  );
  if (trail.next_offset && !options.json) console.error(`There is more: add --offset ${trail.next_offset}`);
}

function fullName(token: string, person: string | undefined): string {
  return person ? `${token} (${person})` : token;
}
