import { once } from "node:events";
import { request } from "node:http";
import { createServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { generate } from "selfsigned";

/** A certificate for this machine and for `names`. Whoever trusts `cert` as an authority accepts it. */
export async function selfSigned(...names: string[]) {
  const altNames = [
    ...["localhost", ...names].map((value) => ({ type: 2 as const, value })),
    { type: 7 as const, ip: "127.0.0.1" },
  ];
  const { cert, private: key } = await generate([{ name: "commonName", value: "Shoal tests" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames }],
  });
  return { cert, key };
}

/** An HTTPS server on loopback. */
export async function tlsServer(certificate: ServerOptions, handle: Parameters<typeof createServer>[1]) {
  const server = createServer(certificate, handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { server, port, stop: () => server.close().closeAllConnections() };
}

/** A reverse proxy that ends TLS as Caddy does by default. It gives each request to the next target in turn. */
export async function tlsProxy(...targets: string[]) {
  const certificate = await selfSigned();
  let turn = 0;
  const { port, stop } = await tlsServer(certificate, (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const forwarded = request(
      targets[turn++ % targets.length] + url,
      { method, headers: { ...headers, "x-forwarded-proto": "https" }, agent: false },
      (response) => {
        outgoing.writeHead(response.statusCode as number, response.headers).flushHeaders();
        response.on("error", () => outgoing.destroy()).pipe(outgoing);
      },
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => outgoing.writableEnded || forwarded.destroy());
  });
  return { url: `https://localhost:${port}`, cert: certificate.cert, stop };
}
