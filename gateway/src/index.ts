import type { Config } from "@shoal/config";
import { metricsRoute } from "@shoal/service/http/admin";
import { createHttpServer } from "@shoal/service/http/server";
import { limitStop } from "@shoal/service/http/stopping";
import type { FastifyInstance } from "fastify";
import { healthRoutes, type StorageReport } from "./api/health.ts";
import { apiRoutes } from "./api/routes.ts";
import { guard, tokenCheck } from "./auth/guard.ts";
import { consolePage } from "./console/page.ts";
import { sessionRoutes } from "./console/sign-in.ts";
import type { Upload, UploadImporter } from "./import/route.ts";
import { mcpEndpoint } from "./mcp/endpoint.ts";
import { createHub, type HubOptions } from "./mcp/hub.ts";
import { type OAuthOptions, oauthRoutes } from "./oauth/routes.ts";

export type { StorageReport, Upload, UploadImporter };

export interface GatewayOptions extends HubOptions, OAuthOptions {
  storage?(): StorageReport;
  importUpload: UploadImporter;
  ownerToken: string;
  config: Config;
}

/** Builds the gateway. Listening is left to the caller. */
export function createGateway(options: GatewayOptions): FastifyInstance {
  const app = createHttpServer({ ...options, spaceOf: ({ caller }) => caller?.space ?? "" });
  const hub = createHub(options);
  const oauth = oauthRoutes(options);
  const overdue = limitStop(app);
  app.addHook("onReady", () => hub.upstreams.start(options.config));
  app.addHook("onClose", () => hub.upstreams.close());

  app.register(healthRoutes(options, tokenCheck(options)));
  app.register(metricsRoute(options));
  app.register(consolePage);
  app.register(sessionRoutes(options));
  app.register(oauth.open);
  app.register(async (guarded) => {
    guard(guarded, options);
    guarded.register(oauth.guarded);
    guarded.register(mcpEndpoint(hub, overdue));
    guarded.register(apiRoutes(hub, options.importUpload));
  });
  return app;
}
