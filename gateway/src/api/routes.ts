import {
  type Client,
  clip,
  failure,
  type OperationName,
  operations,
  requireScope,
  unchecked,
} from "@shoal/contracts";
import { upstreamList } from "@shoal/contracts/upstreams";
import { type DocumentedRoute, openApiDocument } from "@shoal/service/http/openapi";
import { errorHandler } from "@shoal/service/http/server";
import { surfaces } from "@shoal/surfaces";
import type { FastifyPluginAsync, FastifyReply } from "fastify";
import { z } from "zod";
import { cancellationOf } from "../cancellation.ts";
import { callableRoute } from "../console/callable.ts";
import { consoleRoutes } from "../console/documentation.ts";
import { noticesRoute } from "../console/notices.ts";
import { linkRoute } from "../console/sign-in.ts";
import { clientFor } from "../context.ts";
import { uploadDocumentation } from "../import/documentation.ts";
import { type UploadImporter, uploadRoute } from "../import/route.ts";
import type { Hub } from "../mcp/hub.ts";
import { consentRoutes } from "../oauth/routes.ts";

const published = new Map([...operations].filter(([, { scope }]) => scope !== "internal"));
const restRoutes = surfaces.flatMap(({ routes = [] }) => routes);

/** `/api/<operation>`, the contracts' REST routes, and the OpenAPI document of both. */
export function apiRoutes(context: Hub, importUpload: UploadImporter): FastifyPluginAsync {
  /** Its calls are cancelled if the caller leaves. */
  function clientOf(reply: FastifyReply): Client {
    const left = cancellationOf(reply.request);
    reply.raw.on("close", () => reply.raw.writableEnded || left.abort());
    return clientFor(context, reply.request, { signal: left.signal });
  }

  return async (app) => {
    app.addHook("onRequest", async ({ caller }) => {
      if (caller.tools)
        throw failure("forbidden", "mcp_only", "This token is limited to certain tools. Use /mcp.");
    });

    app.post<{ Params: { name: OperationName } }>("/api/:name", (request, reply) => {
      const { name } = request.params;
      if (!published.has(name)) {
        throw failure(
          "not_found",
          "unknown_operation",
          `There is no operation ${clip(name, 80)}. /openapi.json lists them.`,
        );
      }
      return clientOf(reply)(name, unchecked(request.body));
    });

    for (const { name, maxBytes } of published.values()) {
      if (!maxBytes) continue;
      app.post(`/api/${name}`, { bodyLimit: maxBytes }, (request, reply) =>
        clientOf(reply)(name as OperationName, unchecked(request.body)),
      );
    }

    for (const { path, run, fail } of restRoutes) {
      app.post(path, { errorHandler: errorHandler(context.logger, fail) }, (request, reply) =>
        run(request.body, clientOf(reply)),
      );
    }

    app.post(upstreamList.path, async ({ caller }) => {
      requireScope(caller, upstreamList.scope);
      return context.upstreams.status(caller);
    });

    app.register(callableRoute([...published.values(), upstreamList]));
    app.register(linkRoute(context));
    app.register(noticesRoute(context));
    app.register(uploadRoute(context, importUpload));

    app.get("/openapi.json", async () => openApiDocument("Shoal", documentedRoutes()));
  };
}

function documentedRoutes(): DocumentedRoute[] {
  const method = "post" as const;
  return [
    ...[...published.values()].map(({ name, description, scope, input, output }) => ({
      method,
      path: `/api/${name}`,
      description: `${description} Scope: ${scope}.`,
      input,
      output,
    })),
    upstreamList,
    ...consoleRoutes,
    ...consentRoutes,
    uploadDocumentation,
    ...restRoutes.map(({ path, description }) => ({ method, path, description, input: z.looseObject({}) })),
  ];
}
