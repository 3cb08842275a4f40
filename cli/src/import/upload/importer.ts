import { type ForkOptions, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Config } from "@shoal/config";
import { unchecked } from "@shoal/contracts/client";
import { refuse, ShoalError } from "@shoal/contracts/problem";
import type { ImportProgress } from "@shoal/contracts/upload";
import type { UploadImporter } from "@shoal/gateway";
import type { FromReader, ToReader } from "./messages.ts";

const READER_FILE = fileURLToPath(new URL("../../../../dist/upload-reader.js", import.meta.url));

const NOTHING_YET = { share: 0, added: 0, updated: 0, unchanged: 0, skipped: 0, deleted: 0, masked: 0 };
const STOPPED = refuse(
  "internal",
  "internal_error",
  "The import stopped before its end: the server was stopping, or ran out of memory. What was stored stays, and importing the file again adds the rest.",
).refused;

/**
 * Reads each upload in a process of its own, so that no file can stall the server or use up its memory. That
 * process holds no token: its calls come back here, and go on as the uploader's.
 */
export function uploadImporter(config: Config["import"]): UploadImporter {
  return async (upload, { call, signal, onProgress }) => {
    const reader = fork(READER_FILE, {
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      signal,
      windowsHide: true,
    } as ForkOptions);
    // A process that cannot be started or reached also closes.
    reader.on("error", () => {});
    const send = (message: ToReader): boolean => reader.send(message);
    let latest: ImportProgress = NOTHING_YET;

    reader.on("message", (message: FromReader) => {
      if ("progress" in message) {
        latest = message.progress;
        return onProgress(latest);
      }
      const { id, name, input } = message;
      call(name, unchecked(input)).then(
        (output) => send({ id, output }),
        (error) => send({ id, problem: error instanceof ShoalError ? error.problem : STOPPED }),
      );
    });
    send({ job: { ...upload, config } });
    await new Promise((resolve) => reader.once("close", resolve));
    if (!latest.warnings) onProgress({ ...latest, warnings: [], problem: STOPPED });
  };
}
