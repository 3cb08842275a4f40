import { natsBus } from "@shoal/bus/nats";
import { loadConfig } from "@shoal/config";
import { createGateway } from "@shoal/gateway";
import { createLogger } from "@shoal/service/logger";
import { expect } from "vitest";
import { launch } from "./launch.ts";
import { selfSigned, tlsServer } from "./tls-proxy.ts";
import { owner } from "./user.ts";

/**
 * Access and memory behind two gateways, with OAuth on, and a client's own site. The site has the client's metadata
 * document, which only the second gateway may fetch. Any other page of it frames the address in `?frame=`.
 */
export async function launchOAuthCluster(metadata: (site: string) => object) {
  const cluster = await launch({ mode: "cluster", replicas: { queries: 0, models: 0, swarm: 0 } });
  await owner(cluster).api("access_oauth_switch", { enabled: true });

  const certificate = await selfSigned();
  const siteServer = await tlsServer(certificate, ({ url }, response) => {
    const { pathname, searchParams } = new URL(url, site);
    if (pathname === "/client.json")
      response.end(JSON.stringify({ ...metadata(site), client_id: site + url }));
    else
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(`<iframe src="${searchParams.get("frame") ?? ""}">`);
  });
  const site = `https://127.0.0.1:${siteServer.port}`;

  // It runs in this process, since no setting lets a gateway fetch metadata from loopback.
  const bus = await natsBus(cluster.nats.url);
  const trusting = createGateway({
    ...cluster.address,
    bus,
    config: loadConfig(cluster.configFile),
    configFile: cluster.configFile,
    logger: createLogger("error"),
    allowedHosts: [],
    ownPaths: [],
    importUpload: () => expect.unreachable(),
    clientDocuments: { ca: certificate.cert, allowIPAddressList: ["127.0.0.1"] },
  });

  return {
    ...cluster,
    site,
    gateways: [cluster.url, await trusting.listen({ host: "127.0.0.1", port: 0 })],
    async stop() {
      siteServer.stop();
      await trusting.close();
      await bus.close();
      await cluster.stop();
    },
  };
}
