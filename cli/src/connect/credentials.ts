import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { hasScope } from "@shoal/contracts/caller";
import { ShoalError } from "@shoal/contracts/problem";
import { clientOf, ensureLocalServer, type Server } from "../client/connect.ts";
import { DataFolder } from "../local/data-folder.ts";
import type { Connection, Credential } from "./connection.ts";
import type { ClientName } from "./names.ts";

const TIMEOUT_MS = 30_000;

/** The client's token from before if this server still takes it as this person's in this space, else a new one. */
export async function credentialFor(
  client: ClientName,
  server: Server,
  earlier: Credential | undefined,
  sameServer: boolean,
): Promise<Credential> {
  const call = clientOf(server);
  const me = await call("access_whoami", {}, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const mayMake = hasScope(me, "tokens");
  // The old token is never sent to a different server, unless that one lists it, as one restored from a backup does.
  const isListed = async (id: string): Promise<boolean> =>
    (await call("access_token_list", {})).tokens.some((token) => token.id === id);
  if (earlier?.made && (sameServer || (mayMake && (await isListed(earlier.made.id))))) {
    const held = await clientOf({ ...server, token: earlier.token })("access_whoami", {}).catch(
      unless("invalid_token"),
    );
    if (held?.space === me.space && held.person === me.person)
      return { token: earlier.token, made: earlier.made };
  }
  if (!mayMake) return { token: server.token };

  const elsewhere = `${client}@${hostname().slice(0, 60)}-${randomBytes(2).toString("hex")}`;
  const { token, id, name } =
    (await call("access_token_create", { name: client }).catch(unless("name_taken"))) ??
    (await call("access_token_create", { name: elsewhere }));
  return { token, made: { id, name } };
}

/** Starts the server if it is local and not running. */
export async function serverOf({ target, token }: Connection): Promise<Server> {
  return { url: "url" in target ? target.url : await ensureLocalServer(new DataFolder(target.data)), token };
}

/** The token revokes itself, so this works whoever is logged in now. */
export async function retire(connection: Connection): Promise<void> {
  if (!connection.made) return;
  const call = clientOf(await serverOf(connection));
  await call("access_token_retire", {}, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    unless("invalid_token"),
  );
}

function unless(code: string): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ShoalError && error.problem.code === code) return undefined;
    throw error;
  };
}
