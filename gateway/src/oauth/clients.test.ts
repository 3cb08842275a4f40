import { OAuthError } from "@node-oauth/oauth2-server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { documentedClient, register, registeredClient } from "./clients.ts";
import { readParameters } from "./parameters.ts";
import { isAmong, isLocal } from "./redirects.ts";
import { readRefreshToken, writeRefreshToken } from "./tokens.ts";

const ADDRESS = "https://chat.example/client.json";
const CALLBACK = "https://chat.example/callback";
const CURSOR = "cursor://anysphere.cursor-mcp/oauth/callback";
const DOCUMENT = { client_id: ADDRESS, client_name: "Chat", redirect_uris: [CALLBACK] };
const SEEDED = { seed: 1, numRuns: 200 };

test("a document must be its own, name its client, and let it do without a key", () => {
  const keyed = { ...DOCUMENT, token_endpoint_auth_method: "private_key_jwt" };
  const either = { ...keyed, token_endpoint_auth_methods_supported: ["none", "private_key_jwt"] };
  expect(documentedClient(ADDRESS, either)).toEqual({ name: "Chat", redirectUris: [CALLBACK] });
  expect(() => documentedClient(ADDRESS, keyed)).toThrow("method none");
  expect(() => documentedClient(`${ADDRESS}?2`, DOCUMENT)).toThrow("not the address");
  expect(() => documentedClient(ADDRESS, { ...DOCUMENT, client_name: undefined })).toThrow("client_name");
});

test.each([
  ["http://localhost:5001/cb", true],
  ["http://127.0.0.1/cb?app=1", true],
  [CALLBACK, true],
  ["http://127.0.0.1:5001/cb", false],
  ["http://localhost:5001/cb/", false],
  ["http://localhost:5001@other.example/cb", false],
  ["http://localhost.other.example/cb", false],
  ["https://chat.example:8443/callback", false],
  [`${CALLBACK}#x`, false],
  [CURSOR, true],
  [CURSOR.replace("mcp/", "mcp:1/"), false],
  ["app://callback", false],
])("the redirect to %s is allowed: %s", (uri, isAllowed) => {
  const redirect_uris = [
    "http://localhost/cb",
    "http://127.0.0.1:80/cb?app=1",
    CALLBACK,
    CURSOR,
    "app://callback",
  ];
  expect(isAmong(documentedClient(ADDRESS, { ...DOCUMENT, redirect_uris }).redirectUris, uri)).toBe(
    isAllowed,
  );
});

test("of an app's schemes only an editor's are taken, and they count as local", () => {
  const apps = [CURSOR, "vscode://publisher.extension/mcp-auth/callback"];
  const others = [
    "javascript://localhost/%0Aalert(1)",
    "file://localhost/etc/hosts",
    "ftp://localhost/cb",
    "x-safari-https://chat.example/cb",
    "cursor:///cb",
    "cursor://me@host/cb",
  ];
  expect(register({ redirect_uris: [...others, ...apps] })).toMatchObject({ redirect_uris: apps });
  expect([...apps, CALLBACK].map(isLocal)).toEqual([true, true, false]);
});

test("an id gives back what was registered, with a name that is one short, visible line", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 200, size: "max" }), (text) => {
    const metadata = { client_name: `\u202E${text}\n`, redirect_uris: [CALLBACK] };
    const { client_id, client_name } = register(metadata) as Record<string, string>;
    expect(registeredClient(client_id)).toEqual({ name: client_name, redirectUris: [CALLBACK] });
    expect(client_name).toMatch(/^\P{C}{1,60}$/u);
  });
  fc.assert(property, SEEDED);
});

test("any other id or metadata is unknown or refused, and never a fault", () => {
  const shaped = fc.tuple(fc.string(), fc.array(fc.oneof(fc.string(), fc.webUrl())));
  const property = fc.property(fc.oneof(fc.jsonValue(), shaped), (value) => {
    const id = Buffer.from(JSON.stringify(value)).toString("base64url");
    for (const read of [() => registeredClient(id), () => register(value)]) {
      try {
        read();
      } catch (error) {
        expect(error).toBeInstanceOf(OAuthError);
      }
    }
  });
  fc.assert(property, SEEDED);
});

test("an empty parameter is absent, and one with two values is refused", () => {
  expect(readParameters("?state=a+b%26c&scope=&resource=r&resource=r")).toEqual({
    state: "a b&c",
    resource: "r",
  });
  expect(() => readParameters("redirect_uri=a&redirect_uri=b")).toThrow("redirect_uri has two values");
});

test("a refresh token gives back its claims, and depends on the salt", () => {
  const claims = fc.record({ family: fc.stringMatching(/^[0-9a-f]{32}$/), generation: fc.nat() });
  const property = fc.property(claims, (each) => {
    expect(readRefreshToken(writeRefreshToken(each, "salt"))).toEqual(each);
    expect(writeRefreshToken(each, "salt")).not.toBe(writeRefreshToken(each, "pepper"));
  });
  fc.assert(property, SEEDED);
});
