import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { text } from "node:stream/consumers";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { limitUnreadReplies, serializePipelines } from "./backpressure.ts";

const MIB = 1024 * 1024;
/** More than a kernel buffers for a socket. */
const LARGE = Buffer.alloc(15 * MIB);

async function serve() {
  const app = Fastify({ forceCloseConnections: true });
  const answered: ServerResponse[] = [];
  serializePipelines(app);
  limitUnreadReplies(app, ({ headers }) => String(headers.host));
  app.get("/large", (_request, reply) => {
    answered.push(reply.raw);
    reply.send(LARGE);
  });
  app.get("/small/:n", ({ url }, reply) => void reply.send(`<${url}>`));
  await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => app.close());
  function send(space: string, paths: string[], last = "") {
    const socket = connect((app.server.address() as AddressInfo).port, "127.0.0.1").on("error", () => {});
    socket.write(paths.map((path) => `GET ${path} HTTP/1.1\r\nHost: ${space}\r\n\r\n`).join("") + last);
    onTestFinished(() => void socket.destroy());
    return socket;
  }
  return { answered, send };
}

const GOODBYE = "GET /small/last HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";

test("pipelined requests wait until the reply before them is read, and are answered in order", async () => {
  const { answered, send } = await serve();
  send("a", Array(400).fill("/large"));
  await expect.poll(() => answered.length).toBeGreaterThan(0);
  const paths = Array.from({ length: 400 }, (_, n) => `/small/${n}`);
  const replies = await text(send("a", paths, GOODBYE));
  expect(replies.match(/(?<=<).*?(?=>)/g)).toEqual([...paths, "/small/last"]);
  expect(answered).toHaveLength(1);
});

test("a pipeline without end loses its connection", async () => {
  const { answered, send } = await serve();
  send("a", Array(1100).fill("/large"));
  await expect.poll(() => answered[0]?.destroyed).toBe(true);
});

test("past a space's limit its oldest unread replies are dropped, and no other space's", async () => {
  const { answered, send } = await serve();
  for (const [n, space] of [..."baaaaaa"].entries()) {
    await once(send(space, ["/large"]), "connect");
    await expect.poll(() => answered.length, { interval: 5 }).toBe(n + 1);
  }
  expect(answered.map(({ destroyed }) => destroyed)).toEqual([false, true, true, false, false, false, false]);
});
