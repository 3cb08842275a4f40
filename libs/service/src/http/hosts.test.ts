import Fastify from "fastify";
import { expect, test } from "vitest";
import { hostGuard, ownOrigin } from "./hosts.ts";

const ALLOWED = ["Shoal.example.net"];

async function isLetIn(headers: Record<string, string>) {
  const app = Fastify().addHook("onRequest", hostGuard(ALLOWED));
  app.get("/", async () => "in");
  return (await app.inject({ url: "/", headers })).body === "in";
}

test.each([
  ["127.0.0.1:7465", {}, "http://127.0.0.1:7465"],
  ["localhost:7466", {}, "http://localhost:7466"],
  ["localhost:8443", { "x-forwarded-proto": "https, http" }, "https://localhost:8443"],
  ["shoal.example.net:7465", {}, "http://shoal.example.net:7465"],
  ["SHOAL.example.net", {}, "https://shoal.example.net"],
  ["shoal.example.net:443", { "x-forwarded-proto": "http" }, "https://shoal.example.net"],
  ["127.0.0.1:7465", { "x-forwarded-host": "shoal.example.net:8443" }, "https://shoal.example.net:8443"],
  ["127.0.0.1:7465", { "x-forwarded-host": "other.example" }, "http://127.0.0.1:7465"],
  ["127.0.0.1:7465", { "x-forwarded-host": "shoal.example.net:1@other.example" }, "http://127.0.0.1:7465"],
  ["127.0.0.1:7465", { "x-forwarded-proto": "javascript" }, "http://127.0.0.1:7465"],
])("Host %s with %j is the origin %s", (host, headers, origin) => {
  expect(ownOrigin(ALLOWED)({ host, headers, socket: { localPort: 7465 } as never })).toBe(origin);
});

test.each([
  ["[::1]:7465", true],
  ["shoal.example.net:8443", true],
  ["other.example", false],
  ["localhost:1@other.example", false],
  ['localhost:1", realm="x', false],
])("Host %s is let in: %s", async (host, isAllowed) => {
  expect(await isLetIn({ host })).toBe(isAllowed);
});

test.each([
  ["https://shoal.example.net:8443", true],
  ["https://shoal.example.net:9000", false],
])(
  "behind a proxy on port 8443 that rewrites Host, a page at %s is let in: %s",
  async (origin, isAllowed) => {
    expect(
      await isLetIn({ host: "127.0.0.1:7465", "x-forwarded-host": "shoal.example.net:8443", origin }),
    ).toBe(isAllowed);
  },
);
