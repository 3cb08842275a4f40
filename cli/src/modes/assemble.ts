import { embeddedBus } from "@shoal/bus";
import { SERVICES, VERSION } from "@shoal/contracts";
import { isoTime } from "@shoal/contracts/time";
import type { Database } from "@shoal/event-store";
import { createGateway, type StorageReport } from "@shoal/gateway";
import { adminApi } from "@shoal/service/http/admin";
import { healthRoute, INSTANCE_ID } from "@shoal/service/http/server";
import type { Logger } from "@shoal/service/logger";
import { AutomaticBackups } from "../backup/automatic.ts";
import { BackupFolder } from "../backup/folder.ts";
import type { DataFolder } from "../local/data-folder.ts";
import { basicsOf, listen, type ServerOptions, urlOf } from "./server.ts";
import { loadService } from "./services.ts";
import { oldCopies, whyAwaitRestore } from "./storage.ts";

export interface RunningServer {
  url: string;
  logger: Logger;
  /** What whoever started it must know. */
  warning?: string;
  stop(): Promise<void>;
}

export interface ServerSecrets {
  ownerToken: string;
  secret: string;
}

/** Wires the gateway and every service together in this process. All that needs no database is done while it opens. */
export async function assemble(
  options: ServerOptions & { databaseUrl?: string },
  folder: DataFolder,
  { ownerToken, secret }: ServerSecrets,
  opening: Promise<Database>,
  logger: Logger,
): Promise<RunningServer> {
  const basics = basicsOf(options, logger);
  const definitions = await Promise.all(SERVICES.map((name) => loadService[name]()));
  const bus = embeddedBus({ freeze: process.env.SHOAL_TEST_FREEZE_BUS === "1" });
  const backupFolder = new BackupFolder(folder.file("backups"));
  const backups = new AutomaticBackups(backupFolder, definitions);
  const storage = (): StorageReport => ({
    problems: backups.problems(),
    pendingScrubs: backups.pendingAmendments,
    oldCopies: oldCopies(folder, backupFolder, { embedded: !options.databaseUrl }),
    backups: { kept: backupFolder.backups().length, newest_at: isoTime(backupFolder.newest()?.madeAt) },
  });
  const gateway = createGateway({ ...basics, bus, secret, ownerToken, storage });
  for (const name of SERVICES) {
    gateway.register(adminApi(name, { bus, ownerToken }), { prefix: `/admin/${name}` });
    gateway.register(healthRoute, { prefix: `/admin/${name}` });
  }

  const [database] = await Promise.all([opening, gateway.ready()]);
  await backups.beforeMigration(database);
  const awaitsRestore = await whyAwaitRestore(database, definitions, backupFolder);
  if (awaitsRestore) logger.warn(awaitsRestore);

  const listening = new Promise((resolve) => gateway.server.once("listening", resolve));
  const gatewayUrl = (): Promise<string> => listening.then(() => urlOf(gateway, options));
  const services = await Promise.all(
    definitions.map((service) =>
      service.start({
        ...basics,
        database,
        bus,
        secret,
        gatewayUrl,
        awaitsRestore,
        amendBackups: (amendments) => backups.amend(amendments),
        cacheFolder: database.embedded ? folder.cacheOf(service.name) : undefined,
      }),
    ),
  );
  const url = await listen(gateway, options);
  folder.announce({ url, pid: process.pid, version: VERSION, instance: INSTANCE_ID });

  const endBackups = backups.keep(database, logger);

  async function stop(): Promise<void> {
    folder.announceProcess();
    // The services answer until the gateway is done: a request that it has taken may not have reached them yet.
    await Promise.all([gateway.close(), ...services.map((service) => service.windDown())]);
    await Promise.all(services.map((service) => service.stop()));
    await endBackups();
    await database.close();
  }
  return { url, logger, stop, warning: awaitsRestore };
}
