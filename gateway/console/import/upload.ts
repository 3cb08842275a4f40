import { problemIn } from "@shoal/contracts/client";
import { PAGE_KEY_HEADER } from "@shoal/contracts/console";
import { failure, ShoalError } from "@shoal/contracts/problem";
import {
  type ImportProgress,
  MAX_UPLOAD_BYTES,
  UPLOAD_PATH,
  UPLOAD_TOO_LARGE,
} from "@shoal/contracts/upload";
import { createParser } from "eventsource-parser";
import { pageKey } from "../data/api.ts";
import type { Fields } from "../ui/actions.tsx";

interface Watcher {
  signal: AbortSignal;
  /** Hears what share of the file has been sent, from 0 to 1. */
  onSent(share: number): void;
  onProgress(progress: ImportProgress): void;
}

const CUT_OFF = failure(
  "unavailable",
  "unreachable",
  "The connection to Shoal broke off. What was stored stays, and another try adds the rest.",
);

/** Imports a file, and resolves to the last word on it. Unlike `fetch`, XMLHttpRequest tells how an upload goes. */
export async function upload(file: File, options: Fields, watcher: Watcher): Promise<ImportProgress> {
  if (file.size > MAX_UPLOAD_BYTES) throw failure("too_large", "too_large", UPLOAD_TOO_LARGE);
  // A browser hands over a folder as a file that cannot be read.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      const advice = "Zip a folder first, or name it to: shoal import";
      throw failure(
        "invalid",
        "unreadable_file",
        `It is a folder, or has changed since it was chosen. ${advice}`,
      );
    });
  const query = new URLSearchParams({
    name: file.name,
    modified: new Date(file.lastModified).toJSON(),
    ...options,
  });
  const request = new XMLHttpRequest();
  let latest: ImportProgress | undefined;
  let charsRead = 0;
  const parser = createParser({
    onEvent({ data }) {
      latest = JSON.parse(data) as ImportProgress;
      watcher.onProgress(latest);
    },
  });
  function readOn(): void {
    parser.feed(request.responseText.slice(charsRead));
    charsRead = request.responseText.length;
  }

  request.open("POST", `${UPLOAD_PATH}?${query}`);
  request.setRequestHeader(PAGE_KEY_HEADER, pageKey.get() ?? "");
  request.setRequestHeader("content-type", "application/octet-stream");
  request.upload.onprogress = ({ loaded, total }) => watcher.onSent(loaded / total);
  request.onprogress = readOn;
  watcher.signal.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });

  const { status, responseText: text } = request;
  if (status !== 0 && status !== 200) throw new ShoalError(problemIn({ status, text }));
  readOn();
  if (!latest?.warnings) throw CUT_OFF;
  return latest;
}
