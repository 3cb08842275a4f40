import { connect } from "../client/connect.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { columns } from "../terminal/columns.ts";
import { print } from "../terminal/output.ts";

const ON = "OAuth is on: a client can sign in once a person allows it.";
const OFF = "OAuth is off: no new client can sign in.";

export async function switchOAuth(enabled: boolean, options: ClientOptions): Promise<void> {
  const call = await connect(options);
  print(await call("access_oauth_switch", { enabled }), options, () =>
    enabled
      ? `${ON} Give it Shoal's address, ending in /mcp.`
      : `${OFF} Those that have signed in stay until you revoke them. See: shoal oauth list`,
  );
}

export async function listGrants(options: ClientOptions & { space?: string }): Promise<void> {
  const call = await connect(options);
  const [{ enabled }, { grants }] = await Promise.all([
    call("access_oauth_status", {}),
    call("access_grant_list", { space: options.space }),
  ]);
  const hasPeople = grants.some(({ person }) => person);
  const rows = grants.map((grant) => [
    grant.name,
    ...(hasPeople ? [grant.person ?? "owner"] : []),
    grant.client_name,
    grant.redirect_host,
    grant.last_call_at ?? "never",
    grant.scopes.join(" "),
  ]);
  const headings = [
    "token",
    ...(hasPeople ? ["person"] : []),
    "client",
    "redirects to",
    "last call",
    "scopes",
  ];
  print({ enabled, grants }, options, () =>
    [enabled ? ON : OFF, rows.length > 0 ? columns(headings, rows) : "No client has signed in."].join("\n"),
  );
}
