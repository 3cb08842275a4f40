import { type ForkOptions, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Config } from "@shoal/config";
import { expandHome } from "@shoal/config/paths";
import { hasScope } from "@shoal/contracts/caller";
import { unchecked } from "@shoal/contracts/client";
import { refuse, ShoalError } from "@shoal/contracts/problem";
import type { ImportProgress } from "@shoal/contracts/upload";
import type { Upload, UploadImporter } from "@shoal/gateway";
import type { FromReader, ToReader } from "./messages.ts";

const READER_FILE = fileURLToPath(new URL("../../../../dist/upload-reader.js", import.meta.url));

/** What Node and git need to run, and where the owner's checkouts are remembered. */
const INHERITED = /^(PATH|PATHEXT|SYSTEMROOT|TZ|LANG|HOME|USERPROFILE|XDG_(CONFIG|STATE)_HOME)$/i;
/** The `~` in another person's transcript is not this machine's home folder. */
const FOREIGN_HOME = "/~";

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
  const [include, exclude] = [config.include.map(expandHome), config.exclude.map(expandHome)];
  return async (upload, { receive, call, signal, onProgress }) => {
    // It starts before the file arrives, so that it is there to remove it if the server is killed.
    const reader = fork(READER_FILE, [upload.scratch], {
      env: environmentFor(upload),
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      signal,
      windowsHide: true,
    } as ForkOptions);
    // A process that cannot be started or reached also closes.
    reader.on("error", () => {});
    const closed = new Promise((resolve) => reader.once("close", resolve));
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
    try {
      await receive();
      send({ job: { ...upload, config: { ...config, include, exclude } } });
      await closed;
    } finally {
      reader.kill();
    }
    if (!latest.warnings) onProgress({ ...latest, warnings: [], problem: STOPPED });
  };
}

/** None of the server's secrets. A reader's own temporary files lie beside the upload, and are removed with it. */
function environmentFor({ scratch, caller }: Upload): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...(!hasScope(caller, "owner") && { HOME: FOREIGN_HOME, USERPROFILE: FOREIGN_HOME }),
    TMPDIR: scratch,
    TEMP: scratch,
  };
}
