// JSON whose numbers survive a relay. `JSON.parse` rounds what a double cannot hold, such as a 64-bit id, and Node 20
// has no way to see the digits. So such a number travels as a marked string, which also passes through the SDK's
// transports and the bus, and gets its digits back as it leaves.
import type { FetchLike } from "@modelcontextprotocol/client";

/** Every reply is searched for it, which is quickest if its first character is rare. */
const MARK = "~shoal-exact-number-7c1e:";
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/.source;
const TOKEN = new RegExp(`\\\\.|"|${NUMBER}`, "g");
const MARKED = new RegExp(`(?<=^|[:,[])"${MARK}(${NUMBER})"(?=$|[,\\]}])`, "g");
/** Some providers take a tool call's arguments as JSON inside a string. */
const MARKED_OR_QUOTED = new RegExp(`(?<=[:,[])(\\\\?")${MARK}(${NUMBER})\\1(?=[,\\]}])`, "g");
/** A double holds 15 digits for certain, and exponents of two. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3,}(?![\w-])/;

/** A quick test: false means that `JSON.parse` loses nothing. */
export function mayHoldLongNumber(json: string): boolean {
  return LONG_NUMBER.test(json);
}

export function isExactNumber(value: unknown): value is string {
  return typeof value === "string" && value.startsWith(MARK);
}

export function markNumbers(json: string): string {
  if (!mayHoldLongNumber(json)) return json;
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    const isKept = inString || !mayHoldLongNumber(token) || String(Number(token)) === token;
    return isKept ? token : `"${MARK}${token}"`;
  });
}

export function parseExact(json: string): unknown {
  return JSON.parse(markNumbers(json));
}

export function stringifyExact(value: unknown): string {
  return unmarkNumbers(JSON.stringify(value));
}

/** A copy with ordinary numbers, for code that reads the value and does not pass it on. */
export function rounded<Value>(value: Value): Value {
  return value === undefined ? value : JSON.parse(stringifyExact(value));
}

/** Lets the SDK's HTTP transports, which call `JSON` themselves, carry exact numbers. */
export function exactFetch(fetch: FetchLike): FetchLike {
  return async (url, init) => {
    const body = typeof init?.body === "string" ? unmarkNumbers(init.body) : init?.body;
    const response = await fetch(url, { ...init, body });
    if (!response.body) return response;
    if (!response.headers.get("content-type")?.includes("text/event-stream"))
      return new Response(markNumbers(await response.text()), response);
    return new Response(response.body.pipeThrough(markingEvents()), response);
  };
}

/** For a request whose reply needs no marks, and whose body may quote JSON that has some. */
export function withDigits(init?: RequestInit): RequestInit | undefined {
  const body = init?.body;
  return typeof body === "string" && body.includes(MARK)
    ? { ...init, body: body.replace(MARKED_OR_QUOTED, "$2") }
    : init;
}

export function unmarkNumbers(json: string): string {
  return json.includes(MARK) ? json.replace(MARKED, "$1") : json;
}

/** An old SSE server's first event holds a URL instead, and digits in its session id must stay as they are. */
const JSON_DATA_LINE = /(?<![^\r\n])data:[ \t]*[{}[\]",:\d-][^\r\n]*/g;

/** No JSON token spans two lines, so each line of data is marked on its own. */
function markingEvents(): TransformStream<Uint8Array, Uint8Array> {
  const decoder = new TextDecoder();
  let partialLine = "";
  return new TransformStream({
    transform(chunk, controller) {
      const text = decoder.decode(chunk, { stream: true });
      const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
      if (end > 0) {
        const lines = partialLine + text.slice(0, end);
        controller.enqueue(Buffer.from(lines.replace(JSON_DATA_LINE, markNumbers)));
        partialLine = "";
      }
      partialLine += text.slice(end);
    },
  });
}
