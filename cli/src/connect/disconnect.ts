import { rmSync } from "node:fs";
import { replaceFile } from "@shoal/config/replace-file";
import { failure } from "@shoal/contracts/problem";
import { print, printable } from "../terminal/output.ts";
import { PendingEdits, withClientsLocked } from "./changes.ts";
import { clients } from "./clients.ts";
import { removeRuleFile } from "./connect.ts";
import { allConnections, type Connection, connectionFile, connectionOf, hookFolder } from "./connection.ts";
import { retire } from "./credentials.ts";
import { CLIENTS, type ClientName } from "./names.ts";
import { plan } from "./plan.ts";

export async function disconnectCommand(
  name: ClientName | undefined,
  options: { json?: boolean },
): Promise<void> {
  const chosen = allConnections().filter(({ client }) => client === (name ?? client));
  const disconnected = await disconnectClients(chosen.map(({ client }) => client));
  print({ disconnected }, options, () =>
    chosen.length === 0
      ? `${name ? `${name} is not` : "No client is"} connected.`
      : disconnected.map((client) => `Disconnected ${CLIENTS[client].title}.`).join("\n"),
  );
}

/** One that fails does not hold up the others. Returns those that are disconnected. */
export async function disconnectClients(names: ClientName[]): Promise<ClientName[]> {
  const disconnected: ClientName[] = [];
  for (const client of names) {
    try {
      await disconnect(client, names);
      disconnected.push(client);
    } catch (error) {
      console.error(`shoal: ${printable((error as Error).message)}`);
      process.exitCode = 1;
    }
  }
  return disconnected;
}

async function disconnect(client: ClientName, leaving: ClientName[]): Promise<void> {
  const record = connectionFile(client);
  const connection = await withClientsLocked(() => {
    const found = connectionOf(client);
    if (!found) return undefined;
    const changes = new PendingEdits();
    changes.replace(found.applied, []);
    if (client === "copilot" && !leaving.includes("vscode")) handBackToVsCode(changes, found);
    changes.write();
    replaceFile(record, JSON.stringify({ ...found, recall: false, capture: false, applied: [] }));
    return found;
  });
  if (!connection) return;
  removeRuleFile(client);
  rmSync(hookFolder(record), { recursive: true, force: true });
  await retire(connection).catch((error: Error) => {
    const next = `Run this again later, or delete ${record} if the server is gone for good.`;
    const state = `Shoal is out of ${client}'s config, but the token ${connection.made?.name} is not revoked.`;
    throw failure("unavailable", "not_revoked", `${state} ${error.message} ${next}`);
  });
  rmSync(record, { force: true });
}

/** VS Code reads Copilot CLI's files, and still needs Shoal in them. */
function handBackToVsCode(changes: PendingEdits, copilot: Connection): void {
  const vscode = connectionOf("vscode");
  const url = vscode?.url;
  if (!vscode || !url || copilot.applied.length === 0) return;
  const added = changes.replace([], plan(vscode, { url, token: vscode.token }, [clients.copilot()]));
  const applied = [...vscode.applied, ...added];
  replaceFile(connectionFile("vscode"), JSON.stringify({ ...vscode, applied }, null, 2));
}
