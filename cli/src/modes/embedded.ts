import { existsSync, rmSync } from "node:fs";
import { releaseMemoryAtRest } from "@shoal/config/at-rest";
import { failure, ShoalError } from "@shoal/contracts/problem";
import type { Database } from "@shoal/event-store";
import { majorOf, POSTGRES_MAJOR, settleUpgrade } from "@shoal/event-store/embedded/engine";
import { openEmbedded } from "@shoal/event-store/embedded/open";
import { createLogger, type Logger } from "@shoal/service/logger";
import { BackupFolder } from "../backup/folder.ts";
import { DataFolder } from "../local/data-folder.ts";
import { tryLockFolder } from "../local/lock.ts";
import { secretVariable } from "../local/secrets.ts";
import type { RunningServer } from "./assemble.ts";
import { exitOnFault, stopOnSignal } from "./process.ts";
import type { ServerOptions } from "./server.ts";
import { loadService } from "./services.ts";
import { recoveryStep } from "./storage.ts";

export interface EmbeddedOptions extends ServerOptions {
  data: string;
  databaseUrl?: string;
}

export async function serve(options: EmbeddedOptions): Promise<void> {
  void releaseMemoryAtRest();
  const { url, logger, stop, warning } = await startEmbedded(options);
  const folder = new DataFolder(options.data);
  folder.onStopRequest(stopOnSignal(logger, stop));
  console.log(welcome(url, folder));
  if (warning) console.error(`shoal: ${warning}`);
}

/** Embedded mode: the gateway and every service in this process, on one database. */
export async function startEmbedded(options: EmbeddedOptions): Promise<RunningServer> {
  const folder = new DataFolder(options.data);
  if (!tryLockFolder(folder)) {
    throw failure(
      "conflict",
      "folder_in_use",
      `Another shoal serve is using ${folder.path}. Stop it with: shoal stop`,
    );
  }
  folder.announceProcess();
  const secrets = {
    ownerToken: secretVariable("SHOAL_TOKEN") ?? folder.secret("token"),
    secret: secretVariable("SHOAL_SECRET") ?? folder.secret("secret"),
  };
  const logger = createLogger(options.logLevel);
  // The database takes longest, so it starts before the rest is even loaded.
  const opening = openDatabase(options, folder, logger);
  const assembling = import("./assemble.ts").then(({ assemble }) =>
    assemble(options, folder, secrets, opening, logger),
  );
  return (await Promise.all([opening, assembling]))[1];
}

async function openDatabase(
  { databaseUrl }: EmbeddedOptions,
  folder: DataFolder,
  logger: Logger,
): Promise<Database> {
  if (databaseUrl) return (await import("@shoal/event-store")).openPostgres(databaseUrl);
  const backups = new BackupFolder(folder.file("backups"));
  return openOwnDatabase(folder, backups, exitOnFault(logger, "the database crashed")).catch((error) => {
    if (!(error instanceof ShoalError && error.problem.code === "damaged_store")) throw error;
    throw failure("internal", "damaged_store", `${error.message} ${recoveryStep(folder, backups)}`);
  });
}

async function openOwnDatabase(
  folder: DataFolder,
  backups: BackupFolder,
  onCrash: (error: Error) => void,
): Promise<Database> {
  const path = folder.file("postgres");
  settleUpgrade(path);
  if (!existsSync(path)) {
    // What was derived from another database must not be taken for this one's.
    rmSync(folder.file("cache"), { recursive: true, force: true });
    if (existsSync(backups.path) && !backups.newest())
      console.error(`shoal: ${path} is missing, and ${backups.path} holds no backup. Starting empty.`);
  } else if (majorOf(path) < POSTGRES_MAJOR) {
    console.error(
      `Moving ${path} from Postgres ${majorOf(path)} to ${POSTGRES_MAJOR}. It is safe to interrupt this.`,
    );
    const { upgradeMajor } = await import("@shoal/event-store/embedded/major-upgrade");
    const services = await Promise.all(Object.values(loadService).map((load) => load()));
    await upgradeMajor(
      path,
      Object.fromEntries(services.map(({ name, migrations }) => [name, migrations])),
      onCrash,
    );
  }
  return openEmbedded(path, onCrash);
}

/** Shows where the token is, never the token: terminals get recorded and shared. */
function welcome(url: string, folder: DataFolder): string {
  const token = process.env.SHOAL_TOKEN
    ? "$SHOAL_TOKEN"
    : `$(cat '${folder.file("token").replaceAll("'", "'\\''")}')`;
  return [
    `Shoal is listening on ${url}`,
    "See what it holds with: shoal open",
    "Connect your clients with: shoal setup",
    "Or by hand, for example:",
    `  claude mcp add --scope user --transport http shoal ${url}/mcp --header "Authorization: Bearer ${token}"`,
  ].join("\n");
}
