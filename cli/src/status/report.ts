import type { Readiness } from "@shoal/contracts/backup";
import { failure, ShoalError } from "@shoal/contracts/problem";
import { clientOf, findServer, type Server } from "../client/connect.ts";
import { send } from "../client/http.ts";
import type { ClientOptions } from "../commands/declare.ts";
import { describeEmbeddings } from "../embeddings/describe.ts";
import { rulesNotices } from "../import/saved-rules.ts";
import { DataFolder } from "../local/data-folder.ts";
import { isLocked } from "../local/lock.ts";
import { print } from "../terminal/output.ts";
import { upstreamSection, upstreamsIfAllowed } from "../upstream/status.ts";
import { clientStatuses, describeClients } from "./clients.ts";

const TIMEOUT_MS = 15_000;

export async function showStatus(options: ClientOptions): Promise<void> {
  const server = await findServer(options);
  if (!server) throw failure("unavailable", "not_running", whyNoServer(new DataFolder(options.data)));
  const readiness: Readiness = await readinessOf(server);
  await checkToken(server);
  const clients = await clientStatuses(clientOf(server));
  const upstreams = await upstreamsIfAllowed(server);
  // The token may lack the scope, or the service may be down, which the lines above it show.
  const embeddings = await clientOf(server)(
    "memory_embeddings_status",
    {},
    { signal: AbortSignal.timeout(TIMEOUT_MS) },
  ).catch(() => undefined);
  const notices = await rulesNotices();
  print(
    { url: server.url, ...readiness, upstreams, clients, embeddings, import_notices: notices },
    options,
    ({ url, status, services }) =>
      [
        `Shoal at ${url}: ${status}`,
        ...Object.entries(services).map(([name, state]) => `  ${name.padEnd(8)} ${state}`),
        ...storageSection(readiness),
        ...(embeddings ? [describeEmbeddings(embeddings)] : []),
        ...notices.map((notice) => `Import: ${notice}`),
        ...upstreamSection(upstreams),
        describeClients(clients),
      ].join("\n"),
  );
  if (readiness.status !== "ok") process.exitCode = 1;
}

function whyNoServer(folder: DataFolder): string {
  return isLocked(folder)
    ? `The server on ${folder.path} does not answer: it is starting, stopping or frozen. To end it: shoal stop`
    : `No server runs on ${folder.path}. Start one with: shoal serve`;
}

function storageSection({ problems = [], pending_scrubs = 0, old_copies = [] }: Readiness): string[] {
  return [
    ...problems.map((problem) => `Problem: ${problem}`),
    ...(pending_scrubs > 0
      ? [
          `Pending: erased text and revoked tokens are still being removed from the disk and automatic backups (${pending_scrubs} left).`,
        ]
      : []),
    ...old_copies.map(
      (name) => `Erasure does not reach ${name} in the data folder. Delete it once you no longer need it.`,
    ),
  ];
}

async function readinessOf({ url, token }: Server): Promise<Readiness> {
  const { text } = await send(`${url}/readyz`, {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (text.startsWith("{") && text.includes('"services":{')) return JSON.parse(text);
  throw failure("unavailable", "not_shoal", `What answers at ${url} is not Shoal.`);
}

/** A service that is down is part of the status. A token that is refused makes the rest of it unknown. */
async function checkToken(server: Server): Promise<void> {
  await clientOf(server)("access_whoami", {}, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error) => {
    if (error instanceof ShoalError && error.problem.kind === "unauthenticated") throw error;
  });
}
