import { setImmediate } from "node:timers/promises";
import { MAX_REQUEST_DEPTH, type Refusal, refuse, ShoalError } from "@shoal/contracts";
import type { FastifyBodyParser, FastifyRequest } from "fastify";
import pLimit, { type LimitFunction } from "p-limit";

declare module "fastify" {
  interface FastifyRequest {
    /** The body as it was sent, for a relay that must not round its numbers. */
    bodyText: string;
  }
}

/** Parsing this much takes a millisecond or more. */
const LARGE_BODY_BYTES = 128 * 1024;

/** A space's large bodies are parsed one in each turn of the event loop, so that many of them hold up no other space. */
export function bodyParser(spaceOf: (request: FastifyRequest) => string): FastifyBodyParser<Buffer> {
  const lanes = new Map<string, LimitFunction>();
  return (request, body, done) => {
    const parse = (): void => {
      request.bodyText = body.toString();
      const parsed = parseJsonBody(request.bodyText);
      if ("refused" in parsed) done(new ShoalError(parsed.refused));
      else done(null, parsed.value);
    };
    if (body.length < LARGE_BODY_BYTES) return parse();
    const space = spaceOf(request);
    const lane = lanes.get(space) ?? pLimit(1);
    lanes.set(space, lane);
    void lane(() => setImmediate().then(parse));
  };
}

export function parseJsonBody(text: string): { value: unknown } | Refusal {
  if (text === "") return { value: undefined };
  try {
    const value: unknown = JSON.parse(text);
    if (fitsDepth(value, MAX_REQUEST_DEPTH)) return { value };
    return refuse("invalid", "too_deep", `A request nests at most ${MAX_REQUEST_DEPTH} levels deep.`);
  } catch {
    return refuse("invalid", "invalid_json", "The body is not valid JSON.");
  }
}

function fitsDepth(value: unknown, levelsLeft: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levelsLeft > 0 && Object.values(value).every((item) => fitsDepth(item, levelsLeft - 1));
}
