import { busClient } from "@shoal/bus";
import { type Readiness, SERVICES, type ServiceName, systemCaller } from "@shoal/contracts";
import { READINESS_PATH } from "@shoal/contracts/console";
import type { FastifyPluginAsync, FastifyRequest } from "fastify";
import type { GatewayContext } from "../context.ts";

const PROBE_TIMEOUT_MS = 2000;

/** What a mode knows of the storage beyond the services' own tables. */
export interface StorageReport {
  problems: string[];
  pendingScrubs: number;
  /** Copies of the database that erasure does not reach. */
  oldCopies: string[];
  backups: Readiness["backups"];
}

export function healthRoutes(
  { bus, storage }: GatewayContext & { storage?: () => StorageReport },
  hasToken: (request: FastifyRequest) => Promise<boolean>,
): FastifyPluginAsync {
  const call = busClient(bus, systemCaller("default"));
  const probe = async (service: ServiceName) => ({
    service,
    health: await call(`${service}_health`, {}, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).catch(
      () => undefined,
    ),
  });

  async function readiness(): Promise<Readiness> {
    const probes = await Promise.all(SERVICES.map(probe));
    const up = probes.flatMap(({ health }) => health ?? []);
    const own = storage?.();
    const reports = own ? [...up, own] : up;
    const problems = [...new Set(reports.flatMap((report) => report.problems))];
    return {
      status: up.length === 0 ? "down" : up.length < probes.length || problems.length > 0 ? "degraded" : "ok",
      services: Object.fromEntries(probes.map(({ service, health }) => [service, health ? "up" : "down"])),
      problems,
      pending_scrubs: reports.reduce((sum, report) => sum + report.pendingScrubs, 0),
      old_copies: own?.oldCopies ?? [],
      backups: own?.backups,
      database_id: probes.find(({ service }) => service === "memory")?.health?.databaseId,
    };
  }

  return async (app) => {
    // `/health` and `/ready` are the names that clients of the memory REST routes use.
    app.get("/health", async () => ({ status: "ok" }));
    for (const path of ["/readyz", "/ready", READINESS_PATH]) {
      app.get(path, async (request, reply) => {
        const [{ status, services, ...details }, isKnown] = await Promise.all([
          readiness(),
          hasToken(request),
        ]);
        // One service being down must not take the gateway, and so the others, out of a load balancer.
        return reply.code(status === "down" ? 503 : 200).send({ status, services, ...(isKnown && details) });
      });
    }
  };
}
