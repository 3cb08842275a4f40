// What real servers send and the scripted model does not.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { stringifyExact } from "@shoal/mcp-transport/exact-json";
import { afterAll, beforeEach, expect, test } from "vitest";
import { Provider, runTurn } from "./index.ts";

let answer: (path: string, body) => [status: number, body: unknown, headers?: object];
let sent = [];
let lastBody = "";
const server = createServer(async (request, response) => {
  lastBody = await text(request);
  const body = lastBody ? JSON.parse(lastBody) : undefined;
  if (body) sent.push(body);
  const [status, reply, headers] = answer(request.url, body);
  response.writeHead(status, { ...headers }).end(typeof reply === "string" ? reply : JSON.stringify(reply));
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close().closeAllConnections());
beforeEach(() => {
  sent = [];
});

const endpoint = `http://127.0.0.1:${server.address().port}/v1`;
const provider = (kind = "openai-compatible", hooks = {}) =>
  new Provider({ kind, endpoint, model: "m", retrySeconds: [0] }, hooks);
const asking = (content: string, system = "") => ({
  system,
  tools: [],
  messages: [{ role: "user", content }],
});
const ok = { choices: [{ message: { content: "ok" }, finish_reason: "stop" }] };
const claude = (content: object[], stop_reason: string) => ({
  type: "message",
  content,
  stop_reason,
  usage: { input_tokens: 1, output_tokens: 1 },
});

test.each([
  [400, [{ error: { code: 400, message: "The input token count (9) exceeds the maximum allowed (8)." } }]],
  [400, { object: "error", message: "Too large for model with 8 maximum context length" }],
  [400, { error: "The number of tokens to keep is greater than the context length" }],
  [400, { error: { message: "input length and `max_tokens` exceed context limit" } }],
  [200, { error: { code: 400, message: "This endpoint's maximum context length is 8 tokens." } }],
  [413, "<html>Request Entity Too Large</html>"],
  [500, { error: { message: "Context size has been exceeded." } }],
])("a request that is too long is sent again shorter: %i %j", async (status, body) => {
  answer = (_, { messages }) => (messages[0].content.length > 8000 ? [status, body] : [200, ok]);
  expect((await provider().complete(asking("x".repeat(10_000)))).message.content).toBe("ok");
});

test.each([
  [404, { detail: "No model m" }, "No model m", 1],
  [308, "", "HTTP 308", 1],
  [524, "A timeout occurred", "A timeout occurred", 2],
  [429, { error: { message: "Too many tokens, please wait" } }, "please wait", 2],
])("HTTP %i names its cause, whatever its shape", async (status, body, cause, tries) => {
  answer = () => [status, body];
  await expect(provider().complete(asking("x".repeat(1000)))).rejects.toThrow(cause);
  expect(sent).toEqual(Array(tries).fill(sent[0]));
});

test("a wait that is given in milliseconds is kept, and each wait is told", async () => {
  let now = 0;
  const sleep = async (ms: number) => {
    now += ms;
  };
  answer = () => (now < 1500 ? [429, "", { "retry-after-ms": "1500" }] : [200, ok]);
  const waits = [];
  const onWait = ({ until }) => waits.push(until);
  const limited = provider(undefined, { clock: { now: () => now, sleep } });
  await limited.complete(asking("hi"), { onWait });
  expect(now).toBe(1500);
  limited.holdUntil(9000);
  await limited.complete(asking("hi"), { onWait });
  expect(waits).toEqual([1500, 9000]);
});

test("a call that the output limit cut off does not run, and the whole one before it does", async () => {
  const write = (id: string, input: object) => ({ type: "tool_use", id, name: "write", input });
  const cut = claude([write("a", { path: "a", text: "whole" }), write("b", { path: "b" })], "max_tokens");
  answer = () => [200, sent.length === 1 ? cut : claude([{ type: "text", text: "done" }], "end_turn")];
  const runs = [];
  const run = async (args: object) => ({ content: String(runs.push(args)) });
  const tools = [{ name: "write", description: "", inputSchema: { type: "object" }, run }];
  await runTurn({
    provider: provider("anthropic"),
    system: "",
    history: asking("go").messages,
    tools,
    onStep() {},
  });
  expect(runs).toEqual([{ path: "a", text: "whole" }]);
  expect(JSON.stringify(sent[1])).toContain("was cut off in this call");
});

test.each(["anthropic", "openai-compatible"])("%s: a long id keeps its digits", async (kind) => {
  const args = '{"id":1917043659912705297}';
  const use = JSON.stringify(
    claude([{ type: "tool_use", id: "a", name: "show", input: "ARGS" }], "tool_use"),
  );
  const tool_calls = [{ id: "a", function: { name: "show", arguments: args } }];
  const reply =
    kind === "anthropic" ? use.replace('"ARGS"', args) : { choices: [{ message: { tool_calls } }] };
  answer = () => [200, reply];
  const run = async (given: object) => ({ content: stringifyExact(given).replace("id", "got") });
  const steps = [];
  await runTurn({
    provider: provider(kind),
    system: "",
    history: asking("go").messages,
    tools: [{ name: "show", description: "", inputSchema: { type: "object" }, run }],
    onStep: ({ message }) => void steps.push(message),
    mayContinue: (modelCalls) => modelCalls < 2,
  });
  expect(steps.slice(0, 2)).toMatchObject([
    { toolCalls: [{ arguments: args }] },
    { content: args.replace("id", "got") },
  ]);
  expect(lastBody.replaceAll("\\", "")).toContain(args);
});

test("an empty refusal says so", async () => {
  const thinking = ["one", "two"].map((text) => ({ type: "thinking", thinking: text, signature: text }));
  answer = () => [200, claude(thinking, "refusal")];
  expect((await provider("anthropic").complete(asking("hi"))).message).toMatchObject({
    role: "assistant",
    content: expect.stringContaining("withheld"),
    reasoning: "onetwo",
  });
});

test("requests are fitted to the context that Ollama really gives, or the error says how to raise it", async () => {
  let window = 4096;
  const reply = { ...ok, system_fingerprint: "fp_ollama" };
  const chunk = { ...reply, choices: [{ delta: { content: "ok" }, finish_reason: "stop" }] };
  answer = (path, body) => {
    if (path === "/api/ps") return [200, { models: [{ name: "m:latest", context_length: window }] }];
    return [200, body.stream ? `data: ${JSON.stringify(chunk)}\n\n` : reply];
  };
  const long = "x".repeat(30_000);
  const wasWhole = () => sent.splice(0).map(({ messages }) => messages[0].content === long);

  const ollama = provider();
  await ollama.complete(asking(long));
  expect(wasWhole()).toEqual([true, false]);
  await expect(ollama.complete(asking("hi", long))).rejects.toThrow("OLLAMA_CONTEXT_LENGTH");
  window = 32_768;
  await ollama.complete(asking("hi", long));
  expect(wasWhole()).toEqual([true]);

  window = 4096;
  await ollama.complete(asking("hi"), { onDelta() {} });
  await ollama.complete(asking(long), { onDelta() {} });
  expect(wasWhole()).toEqual([false, false]);
});
