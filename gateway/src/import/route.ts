import { createWriteStream } from "node:fs";
import { mkdir, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Caller, type Client, failure, hasScope, personOf, requireScope } from "@shoal/contracts";
import {
  type ImportProgress,
  MAX_UPLOAD_BYTES,
  UPLOAD_PATH,
  UPLOAD_TOO_LARGE,
} from "@shoal/contracts/upload";
import { parseInput } from "@shoal/service/input";
import type { FastifyPluginAsync, FastifyRequest } from "fastify";
import type { z } from "zod";
import { clientFor, type GatewayContext } from "../context.ts";
import { EventStream } from "../mcp/streams/event-stream.ts";
import { uploadQuery } from "./documentation.ts";
import { makeScratch, NO_ROOM, removeAbandonedScratch, removeScratch } from "./scratch.ts";

/** Each takes a process, and room on the disk for its file. */
const MAX_IMPORTS = 4;
const MAX_SILENCE_MS = 60_000;

export interface Upload {
  /** A temporary folder that holds nothing else. */
  scratch: string;
  path: string;
  options: Omit<z.output<typeof uploadQuery>, "name" | "modified">;
  caller: Caller;
}

/** The gateway knows no file format. Whoever builds it supplies this, which resolves once the import has ended. */
export type UploadImporter = (
  upload: Upload,
  job: {
    /** Writes the file. */
    receive(): Promise<void>;
    call: Client;
    signal: AbortSignal;
    onProgress(progress: ImportProgress): void;
  },
) => Promise<void>;

/** Takes a file as the body of a request, and tells in server-sent events how its import goes. */
export function uploadRoute(context: GatewayContext, importUpload: UploadImporter): FastifyPluginAsync {
  /** Each with its uploader. A person can make more tokens, so turns go by person. */
  const running = new Map<AbortController, string>();

  function admit({ caller, headers }: FastifyRequest): AbortController {
    if (!hasScope(caller, "queries:write")) requireScope(caller, "memory:write");
    if (headers["content-length"] === undefined)
      throw failure("invalid", "bad_request", "Send the file as the body, with its Content-Length.");
    if (Number(headers["content-length"]) > MAX_UPLOAD_BYTES)
      throw failure("too_large", "too_large", UPLOAD_TOO_LARGE);
    const uploader = `${caller.space} ${personOf(caller)}`;
    // One that was just stopped may take a moment to end, and the next need not wait for that.
    const hasOne = [...running].some(([{ signal }, whose]) => whose === uploader && !signal.aborted);
    if (hasOne || running.size >= MAX_IMPORTS)
      throw failure("busy", "busy", "Another import is under way. Try again when it has ended.");
    const job = new AbortController();
    running.set(job, uploader);
    return job;
  }

  return async (app) => {
    // The handler streams the body to a file, whatever its type is said to be.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", (_request, _body, done) => done(null));
    app.addHook("onReady", removeAbandonedScratch);
    app.addHook("preClose", async () => {
      for (const job of running.keys()) job.abort();
    });

    app.post(UPLOAD_PATH, async (request, reply) => {
      const { caller } = request;
      const { name, modified, ...options } = parseInput(uploadQuery, { ...(request.query as object) });
      // One key for every batch of an import would have all but the first refused.
      if (request.headers["idempotency-key"])
        throw failure(
          "invalid",
          "invalid_input",
          "An import takes no Idempotency-Key: it is safe to repeat.",
        );
      const job = admit(request);
      const { signal } = job;
      reply.raw.on("close", () => job.abort());
      // The client may have left while its token was checked.
      if (reply.raw.destroyed) job.abort();
      let scratch: string | undefined;
      let stream: EventStream<ImportProgress> | undefined;
      try {
        scratch = await makeScratch(Number(request.headers["content-length"]));
        // Some readers take a session's id from its folder's name, so that is the same for every upload.
        const path = join(scratch, "upload", name);
        await importUpload(
          { scratch, path, options, caller },
          {
            async receive() {
              await save(request, path, signal);
              if (modified) await utimes(path, new Date(modified), new Date(modified));
              stream = new EventStream(reply);
            },
            call: clientFor(context, request, { signal }),
            signal,
            onProgress: (progress) => stream?.send(progress),
          },
        );
      } finally {
        running.delete(job);
        if (scratch) await removeScratch(scratch).finally(() => stream?.end());
      }
    });
  };
}

async function save({ raw }: FastifyRequest, path: string, signal: AbortSignal): Promise<void> {
  await mkdir(dirname(path));
  raw.setTimeout(MAX_SILENCE_MS, () => raw.destroy());
  try {
    // A pipeline destroys its source when it fails, and with the request would go the way to say why.
    await pipeline(raw.pipe(new PassThrough()), createWriteStream(path, { mode: 0o600 }), { signal });
  } catch (error) {
    raw.resume();
    if (signal.aborted) throw failure("cancelled", "cancelled", "The upload was cut off.");
    throw (error as NodeJS.ErrnoException).code === "ENOSPC" ? NO_ROOM : error;
  } finally {
    raw.setTimeout(0);
  }
}
