import {
  LINK_PATH,
  NOTICES_PATH,
  PAGE_KEY_HEADER,
  SIGN_IN_PATH,
  SIGN_OUT_PATH,
} from "@shoal/contracts/console";
import { describe, expect, inject, test } from "vitest";
import { newUser, type User, userWithToken } from "../support/user.ts";

const server = inject("server");

const post = (path: string, body: unknown, headers = {}) =>
  fetch(server.url + path, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json", ...headers },
  });

const codeFor = async (user: User) => (await (await user.post(LINK_PATH, {})).json()).code;

async function sessionOf(user: User) {
  const response = await post(SIGN_IN_PATH, { code: await codeFor(user) });
  const [cookie, ...attributes] = response.headers.getSetCookie()[0].split("; ");
  return { attributes, headers: { cookie, [PAGE_KEY_HEADER]: (await response.json()).page_key } };
}

async function listen(user: User) {
  const { body } = await user.http(NOTICES_PATH);
  const stop = new AbortController();
  const feed = { text: "", ended: false, close: () => stop.abort() };
  const sink = new WritableStream({ write: (text) => void Object.assign(feed, { text: feed.text + text }) });
  const end = () => Object.assign(feed, { ended: true });
  body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, { signal: stop.signal }).then(end, end);
  return feed;
}

test("the page wants no token, and comes compressed under a strict policy", async () => {
  for (const path of ["/", "/memory?q=x", "/console/main.js"]) {
    const { status, headers } = await fetch(server.url + path);
    expect([status, headers.get("content-encoding")]).toEqual([200, "gzip"]);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  }
  expect((await fetch(`${server.url}/console/shoal.js`)).status).toBe(404);
});

test("all that the page loads at first comes to less than 150 KB", async () => {
  const page = await (await fetch(server.url)).text();
  const paths = ["/", ...page.matchAll(/(?<=(?:src|href)=")[^"]+/g)].map(String);
  const replies = await Promise.all(paths.map((path) => fetch(server.url + path, { method: "HEAD" })));
  const sizes = replies.map(({ headers }) => Number(headers.get("content-length")));
  expect(Math.max(...sizes)).toBeGreaterThan(50_000);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(150_000);
});

describe("signing in", () => {
  test("of many who race for a link, one gets in", async () => {
    const code = await codeFor(newUser(server));
    const replies = await Promise.all(Array.from({ length: 8 }, () => post(SIGN_IN_PATH, { code })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(401)]);
    expect((await post(SIGN_IN_PATH, { code: 7 })).status).toBe(400);
    expect((await post(LINK_PATH, {})).status).toBe(401);
  });

  test("a session acts as its token, only with both of its halves, and makes no links", async () => {
    const user = newUser(server, { name: "reader", scopes: ["memory:read"] });
    const [{ attributes, headers }, other] = [await sessionOf(user), await sessionOf(user)];
    const statusWith = async (sent: object) => (await post("/api/access_whoami", {}, sent)).status;
    expect(attributes).toEqual(expect.arrayContaining(["HttpOnly", "SameSite=Strict", "Path=/api"]));
    expect(await (await post("/api/access_whoami", {}, headers)).json()).toMatchObject({
      name: "reader",
      space: user.space,
    });
    expect((await post("/api/memory_remember", { text: "x" }, headers)).status).toBe(403);

    expect(await statusWith({ cookie: headers.cookie })).toBe(401);
    expect(await statusWith({ ...headers, cookie: "" })).toBe(401);
    expect(await statusWith({ ...headers, cookie: other.headers.cookie })).toBe(401);
    expect(await statusWith({ ...headers, origin: "http://127.0.0.1:1" })).toBe(403);
    expect((await post(LINK_PATH, {}, headers)).status).toBe(401);
    expect((await post(LINK_PATH, {}, { ...headers, authorization: "Bearer other" })).status).toBe(401);
  });

  test("a sign-out ends its own session, and no other", async () => {
    const user = newUser(server);
    const [{ headers }, other] = [await sessionOf(user), await sessionOf(user)];
    expect((await post(SIGN_OUT_PATH, {}, headers)).headers.get("set-cookie")).toContain("Max-Age=0");
    expect((await post("/api/access_whoami", {}, headers)).status).toBe(401);
    expect((await post("/api/access_whoami", {}, other.headers)).status).toBe(200);
    expect((await post(SIGN_OUT_PATH, {}, headers)).status).toBe(200);
  });
});

test("the feed tells of the logs that its token may read, in its own space, until the token is revoked", async () => {
  const admin = newUser(server);
  const { token } = await admin.api("access_token_create", { name: "reader", scopes: ["memory:read"] });
  const [feed, strangers] = [await listen(userWithToken(server, token)), await listen(newUser(server))];
  await admin.api("record_save", { name: "Not for this token" });
  await admin.api("memory_remember", { text: "Neap tides are weak." });
  await expect.poll(() => feed.text).toContain('"service":"memory"');
  expect(feed.text).not.toContain("queries");

  await admin.api("access_token_revoke", { name: "reader" });
  await expect.poll(() => feed.ended).toBe(true);
  expect(strangers.text).not.toContain("data:");
  strangers.close();
});
