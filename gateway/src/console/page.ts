import { fileURLToPath } from "node:url";
import fastifyStatic from "@fastify/static";
import { CONSOLE_PAGES } from "@shoal/contracts/console";
import { AUTHORIZE_PATH } from "@shoal/contracts/oauth";
import type { FastifyInstance } from "fastify";

const FOLDER = fileURLToPath(new URL("../../../dist/console", import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup or code.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
};

/** The console's static files. They hold no data, so they want no token. */
export async function consolePage(app: FastifyInstance): Promise<void> {
  app.addHook("onRequest", async (_request, reply) => void reply.headers(HEADERS));
  await app.register(fastifyStatic, {
    root: FOLDER,
    prefix: "/console/",
    preCompressed: true,
    wildcard: false,
    index: false,
  });
  for (const path of CONSOLE_PAGES) app.get(path, (_request, reply) => reply.sendFile("index.html"));
  // A hosted client opens the consent page in a pop-up, and must stay in touch with it to learn the outcome.
  app.get(AUTHORIZE_PATH, (_request, reply) =>
    reply.header("cross-origin-opener-policy", "unsafe-none").sendFile("index.html"),
  );
}
