import { natsBus } from "@shoal/bus/nats";
import { releaseMemoryAtRest } from "@shoal/config/at-rest";
import { failure, type ServiceName } from "@shoal/contracts";
import { createHttpServer } from "@shoal/service/http/server";
import { limitStop } from "@shoal/service/http/stopping";
import { createLogger } from "@shoal/service/logger";
import { secretVariable } from "../local/secrets.ts";
import { stopOnSignal } from "./process.ts";
import { basicsOf, listen, type ServerOptions } from "./server.ts";
import { loadService } from "./services.ts";

const SHARED_VARIABLES = ["SHOAL_NATS_URL", "SHOAL_SECRET", "SHOAL_TOKEN"] as const;

export async function runGateway(options: ServerOptions): Promise<void> {
  const env = required(SHARED_VARIABLES);
  void releaseMemoryAtRest();
  const basics = basicsOf(options, createLogger(options.logLevel));
  const { createGateway } = await import("@shoal/gateway");
  const bus = await natsBus(env.SHOAL_NATS_URL);
  const gateway = createGateway({ ...basics, bus, secret: env.SHOAL_SECRET, ownerToken: env.SHOAL_TOKEN });
  const url = await listen(gateway, options);

  stopOnSignal(basics.logger, async () => {
    await gateway.close();
    await bus.close();
  });
  console.log(`The gateway is listening on ${url}`);
}

export async function runService(name: ServiceName, options: ServerOptions): Promise<void> {
  const env = required([
    ...SHARED_VARIABLES,
    "SHOAL_DATABASE_URL",
    ...(name === "swarm" ? (["SHOAL_GATEWAY_URL"] as const) : []),
  ]);
  void releaseMemoryAtRest();
  const basics = basicsOf(options, createLogger(options.logLevel));
  const { openPostgres } = await import("@shoal/event-store");
  const { adminApi } = await import("@shoal/service/http/admin");
  const bus = await natsBus(env.SHOAL_NATS_URL);
  const database = await openPostgres(env.SHOAL_DATABASE_URL);
  const gatewayUrl = async (): Promise<string> => env.SHOAL_GATEWAY_URL;
  const definition = await loadService[name]();
  const service = await definition.start({ ...basics, database, bus, secret: env.SHOAL_SECRET, gatewayUrl });
  const admin = createHttpServer(basics);
  limitStop(admin);
  admin.register(adminApi(name, { bus, ownerToken: env.SHOAL_TOKEN }));
  const url = await listen(admin, options);

  stopOnSignal(basics.logger, async () => {
    await Promise.all([admin.close(), service.stop()]);
    await Promise.all([bus.close(), database.close()]);
  });
  console.log(`The ${name} service's admin API is listening on ${url}`);
}

function required<Name extends string>(names: readonly Name[]): Record<Name, string> {
  const missing = names.filter((name) => !process.env[name]);
  if (missing.length > 0) throw failure("invalid", "missing_setting", `Set ${missing.join(", ")}.`);
  for (const name of ["SHOAL_TOKEN", "SHOAL_SECRET"] as const) secretVariable(name);
  return process.env as Record<Name, string>;
}
