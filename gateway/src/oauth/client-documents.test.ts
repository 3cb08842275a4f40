// Every name here resolves to this machine, through a resolver of the test's own.
import type { LookupFunction } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selfSigned, tlsServer } from "../../../test/support/tls-proxy.ts";
import { ClientDocuments, type DocumentOptions } from "./client-documents.ts";

const NOT_PUBLIC = "no public server";
let site: Awaited<ReturnType<typeof tlsServer>>;
let ca: string;
let connections = 0;
const asked: string[] = [];

beforeAll(async () => {
  const certificate = await selfSigned("client.test");
  ca = certificate.cert;
  site = await tlsServer(certificate, ({ url = "" }, response) => {
    asked.push(url);
    if (url === "/moved") response.writeHead(302, { location: "/elsewhere" }).end();
    else if (url === "/endless") response.write(" ".repeat(20_000));
    else if (url === "/stalled") response.write("{");
    else if (url !== "/silent") response.end(url === "/page" ? "<html>" : '\uFEFF{"client_name": "Chat"}');
  });
  site.server.on("connection", () => connections++);
});
afterAll(() => site.stop());

/** Answers each question with the next address, and then keeps to the last. */
function resolver(...addresses: string[]): LookupFunction {
  return (_name, { all }, done) => {
    const address = (addresses.length > 1 ? addresses.shift() : addresses[0]) as string;
    const family = address.includes(":") ? 6 : 4;
    setImmediate(() => (all ? done(null, [{ address, family }]) : done(null, address, family)));
  };
}

const documents = (options?: DocumentOptions) =>
  new ClientDocuments({ ca, lookup: resolver("127.0.0.1"), ...options });
/** Takes the test's server for a public one. */
const trusting = (options?: DocumentOptions) => documents({ allowIPAddressList: ["127.0.0.1"], ...options });
const at = (path: string, host = "client.test") => `https://${host}:${site.port}${path}`;

test.each([
  ["client.test", "127.0.0.1"],
  ["client.test", "::ffff:127.0.0.1"],
  ["127.0.0.1", "127.0.0.1"],
  ["[::ffff:7f00:1]", "127.0.0.1"],
])("%s at %s is never connected to", async (host, address) => {
  const before = connections;
  await expect(documents({ lookup: resolver(address) }).fetch(at("/c", host))).rejects.toThrow(NOT_PUBLIC);
  expect(connections).toBe(before);
});

test("a name is resolved once for a fetch, and checked again at the next", async () => {
  const rebinding = trusting({ lookup: resolver("127.0.0.1", "::ffff:127.0.0.1") });
  expect(await rebinding.fetch(at("/c"))).toEqual({ client_name: "Chat" });
  await expect(rebinding.fetch(at("/c"))).rejects.toThrow(NOT_PUBLIC);
});

test.each([
  ["/moved", "HTTP 302"],
  ["/endless", "larger than 16 KiB"],
  ["/page", "not JSON"],
  ["/stalled", "took too long"],
  ["/silent", "took too long"],
])("%s is refused: %s", async (path, cause) => {
  const timeoutMs = cause === "took too long" ? 150 : undefined;
  await expect(trusting({ timeoutMs }).fetch(at(path))).rejects.toThrow(cause);
  expect(asked).not.toContain("/elsewhere");
});

test("the address must be plain https with a path, and the certificate valid", async () => {
  const odd = [
    at("/c").replace("https", "http"),
    at("/"),
    at("/a/../c"),
    at("/c#x"),
    at("/c", "me@client.test"),
  ];
  for (const address of [...odd, at("/c", "2130706433")])
    await expect(trusting().fetch(address)).rejects.toThrow("plain https URL");
  await expect(trusting().fetch(at("/c", "other.test"))).rejects.toThrow(NOT_PUBLIC);
});
